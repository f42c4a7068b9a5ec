/* The surface on the host. Every rank has all its elements, so that a flight can end where it
 * began and no hit depends on the partition. Values of the elements are shared evenly among the
 * ranks. Calls are collective unless they say otherwise. */
#ifndef SPARTA_SCAN_GEOMETRY_SURFACE_H
#define SPARTA_SCAN_GEOMETRY_SURFACE_H

#include <quern/script.h>

#include "geometry/surface_file.h"
#include "geometry/trace.h"

typedef struct {
    qn_app *app;
    sp_bounds box;
    sp_surface_mesh host, device; /* they borrow the same memory on a CPU */
    qn_i32_2d neighbours;         /* across each edge, numbered as in polygon.h; or SP_NO_ELEMENT */
    bool reaches_face[6];         /* whether a body does */
    double gas_volume;            /* from the elements alone */
    int64_t version;              /* grows when elements are added */

    qn_groups groups;
    qn_span share;  /* the elements whose values this rank has */
    qn_columns set; /* of those */
    qn_f64_1d areas;
} sp_surface;

/* Both local. It has no elements yet, and must stay where it is. */
qn_status sp_surface_create(qn_app *app, sp_surface *surface) QN_MUST_CHECK;
void sp_surface_destroy(sp_surface *surface);

static inline int64_t sp_surface_count(const sp_surface *surface) {
    return surface->host.elements.extent[0];
}

/* Appends copies of the draft's elements, with their groups and transparency. Refuses a surface
 * that leaves the box, or that does not part the box into gas and bodies. It is then as it was;
 * after success, copies of the meshes dangle. */
qn_status sp_surface_add(sp_surface *surface, const qn_script_box *box,
                         const sp_surface_draft *draft) QN_MUST_CHECK;

/* The host's part of that. Gives a surface that has no mesh the old elements and the new, which it
 * owns even after a fault. With a single rank, the app needs no more than an executor. */
qn_status sp_surface_build_mesh(sp_surface *grown, const qn_script_box *box,
                                sp_const_element_1d old,
                                const sp_surface_draft *draft) QN_MUST_CHECK;

/* Local. To be called when the groups or the wall models of the host's elements have changed. */
qn_status sp_surface_upload(sp_surface *surface) QN_MUST_CHECK;

/* Local. Whether any element that `accepts`, transparent or not, touches the box. */
typedef bool sp_element_filter(const void *context, int32_t number, const sp_element *element);
bool sp_surface_touches(const sp_surface *surface, const sp_bounds *box, sp_element_filter *accepts,
                        const void *context);

/* ---- surface_storage.c: a field of the set is a dataset [element, column] ---- */

/* The elements and their groups, if there are any, in a restart file. */
qn_status sp_surface_write_restart(const sp_surface *surface, qn_file *file) QN_MUST_CHECK;
qn_status sp_surface_read_restart(sp_surface *surface, const qn_script_box *box,
                                  const qn_file *file) QN_MUST_CHECK;

/* For VTK, a single column has no axis. */
qn_status sp_surface_write_field(const sp_surface *surface, qn_file *file, const char *path,
                                 qn_f64_2d field, bool for_vtk) QN_MUST_CHECK;
qn_status sp_surface_read_field(const sp_surface *surface, const qn_file *file, const char *path,
                                qn_f64_2d field) QN_MUST_CHECK;

/* The second block of a VTKHDF file, with each element's id, type, area and normal. */
#define SP_SURFACE_FIELDS "/VTKHDF/surface/CellData/"
qn_status sp_surface_write_vtk(const sp_surface *surface, qn_file *file) QN_MUST_CHECK;

/* ---- soundness.c ---- */

/* Finds the neighbours, and refuses bodies that are open, inverted, overlapping or of no thickness.
 */
qn_status sp_surface_require_sound(sp_surface *surface) QN_MUST_CHECK;

/* Local. Refuses bodies that a periodic face cuts, and that do not go on from the opposite one. */
qn_status sp_surface_require_periodic(const sp_surface *surface, int axis) QN_MUST_CHECK;

/* ---- overlap.c ---- */

/* Local. Whether two elements meet other than in the vertices and the edge that they share, or come
 * within `gap` of that. */
bool sp_elements_overlap(const sp_element *a, const sp_element *b, int dimension, double gap);

#endif
