/* Which nodes and elements of a box mesh each rank has. Nothing here is collective. */
#ifndef FEM_MESH_LAYOUT_H
#define FEM_MESH_LAYOUT_H

#include <quern/boxes.h>
#include <quern/shape.h>

QN_BEGIN_C

typedef enum {
    FEM_DECOMPOSE_NODE, /* elements along a cut belong to both sides */
    FEM_DECOMPOSE_ELEM  /* every element belongs to one rank */
} fem_decomposition;

typedef struct {
    int64_t elements[3];
    int order; /* 1: hex8, 2: hex27 */
    fem_decomposition decompose;
    double bubble[3];
} fem_mesh_spec;

QN_INLINE int64_t fem_mesh_intervals(const fem_mesh_spec *spec, int axis) {
    return spec->order * spec->elements[axis];
}

QN_INLINE qn_box fem_mesh_nodes(const fem_mesh_spec *spec) {
    return qn_box_of_size(fem_mesh_intervals(spec, 0) + 1, fem_mesh_intervals(spec, 1) + 1,
                          fem_mesh_intervals(spec, 2) + 1);
}

/* The coordinate of a plane of nodes, by the bubble map. */
QN_INLINE double fem_mesh_coordinate(const fem_mesh_spec *spec, int axis, int64_t node) {
    const double s = (double)node / (double)fem_mesh_intervals(spec, axis), bump = s * (1 - s);
    return s + spec->bubble[axis] * bump * bump;
}

/* All zeros is an empty layout. */
typedef struct {
    fem_mesh_spec spec;
    int rank, ranks;
    qn_box *owned, *used; /* every rank's nodes */
    qn_box elements;      /* this rank's */
} fem_mesh_layout;

/* The caller owns *layout. */
qn_status fem_layout_create(const fem_mesh_spec *spec, int rank, int ranks,
                            fem_mesh_layout *layout) QN_MUST_CHECK;

/* A hex8 mesh of the same domain with no more nodes on any axis, whose nodes go to the ranks that
 * have the same region of `fine`. A rank uses every coarse node next to a fine one that it owns. */
qn_status fem_layout_coarsen(const fem_mesh_layout *fine, const int64_t elements[3],
                             fem_mesh_layout *coarse) QN_MUST_CHECK;

void fem_layout_free(fem_mesh_layout *layout);

static inline qn_box fem_layout_owned(const fem_mesh_layout *layout) {
    return layout->owned[layout->rank];
}
static inline qn_box fem_layout_used(const fem_mesh_layout *layout) {
    return layout->used[layout->rank];
}

/* The elements whose first node this rank owns. Over all ranks they tile the mesh. */
qn_box fem_layout_owned_elements(const fem_mesh_layout *layout);

/* Cuts what `outer` has beyond `inner` into boxes, some of which may be empty. */
enum { FEM_SHELL_BOXES = 6 };
void fem_box_shell(qn_box outer, qn_box inner, qn_box shell[FEM_SHELL_BOXES]);

/* A launch over a box. The kernel's indices are (z, y, x). */
static inline qn_shape fem_box_shape(qn_box box) {
    const int64_t begin[3] = {box.lo[2], box.lo[1], box.lo[0]};
    const int64_t end[3] = {box.hi[2], box.hi[1], box.hi[0]};
    return qn_box_volume(box) > 0 ? qn_ranges(3, begin, end) : qn_range_3d(0, 0, 0);
}

QN_END_C

#endif
