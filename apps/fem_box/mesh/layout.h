/* Which nodes and elements of a box mesh each rank has. Nothing here is collective. */
#ifndef FEM_MESH_LAYOUT_H
#define FEM_MESH_LAYOUT_H

#include <quern/boxes.h>
#include <quern/shape.h>

QN_BEGIN_C

typedef enum {
    DECOMPOSE_NODE, /* elements along a cut belong to both sides */
    DECOMPOSE_ELEM  /* every element belongs to one rank */
} decomposition;

typedef struct {
    int64_t elements[3];
    int order; /* 1: hex8, 2: hex27 */
    decomposition decompose;
    double bubble[3];
} mesh_spec;

QN_INLINE int64_t mesh_intervals(const mesh_spec *spec, int axis) {
    return spec->order * spec->elements[axis];
}

QN_INLINE qn_box mesh_nodes(const mesh_spec *spec) {
    return qn_box_of_size(mesh_intervals(spec, 0) + 1, mesh_intervals(spec, 1) + 1,
                          mesh_intervals(spec, 2) + 1);
}

/* The coordinate of a plane of nodes, by the bubble map. */
QN_INLINE double mesh_coordinate(const mesh_spec *spec, int axis, int64_t node) {
    const double s = (double)node / (double)mesh_intervals(spec, axis), bump = s * (1 - s);
    return s + spec->bubble[axis] * bump * bump;
}

/* All zeros is an empty layout. */
typedef struct {
    mesh_spec spec;
    int rank, ranks;
    qn_box *owned, *used; /* every rank's nodes */
    qn_box elements;      /* this rank's */
} mesh_layout;

/* The caller owns *layout. */
qn_status layout_create(const mesh_spec *spec, int rank, int ranks,
                        mesh_layout *layout) QN_MUST_CHECK;

/* A hex8 mesh of the same domain with no more nodes on any axis, whose nodes go to the ranks that
 * have the same region of `fine`. A rank uses every coarse node next to a fine one that it owns. */
qn_status layout_coarsen(const mesh_layout *fine, const int64_t elements[3],
                         mesh_layout *coarse) QN_MUST_CHECK;

void layout_free(mesh_layout *layout);

static inline qn_box layout_owned(const mesh_layout *layout) {
    return layout->owned[layout->rank];
}
static inline qn_box layout_used(const mesh_layout *layout) {
    return layout->used[layout->rank];
}

/* The elements whose first node this rank owns. Over all ranks they tile the mesh. */
qn_box layout_owned_elements(const mesh_layout *layout);

/* Cuts what `outer` has beyond `inner` into boxes, some of which may be empty. */
enum { SHELL_BOXES = 6 };
void box_shell(qn_box outer, qn_box inner, qn_box shell[SHELL_BOXES]);

/* A launch over a box. The kernel's indices are (z, y, x). */
static inline qn_shape box_shape(qn_box box) {
    const int64_t begin[3] = {box.lo[2], box.lo[1], box.lo[0]};
    const int64_t end[3] = {box.hi[2], box.hi[1], box.hi[0]};
    return qn_box_volume(box) > 0 ? qn_ranges(3, begin, end) : qn_range_3d(0, 0, 0);
}

QN_END_C

#endif
