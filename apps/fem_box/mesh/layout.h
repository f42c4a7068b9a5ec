/* Which nodes and elements of a box mesh each rank has. A rank works out its own and its
 * neighbours' by descending the partition's groups, so nothing here is collective or keeps a table
 * of the ranks. */
#ifndef FEM_MESH_LAYOUT_H
#define FEM_MESH_LAYOUT_H

#include <quern/halo.h>
#include <quern/shape.h>

QN_BEGIN_C

typedef enum {
    FEM_DECOMPOSE_NODE, /* elements along a cut belong to both sides */
    FEM_DECOMPOSE_ELEM  /* every element belongs to one rank */
} fem_decomposition;

/* Of a rank's nodes and elements; see numbering.h. */
typedef enum { FEM_LEXICOGRAPHIC, FEM_BY_ENTITY, FEM_SHUFFLED } fem_numbering;

typedef struct {
    int64_t elements[3];
    int order; /* 1: hex8, 2: hex27, and so on */
    fem_decomposition decompose;
    double bubble[3]; /* for orders 1 and 2, and not with the next */
    double kershaw;   /* that map's epsilon, or 0 for none */
    fem_numbering numbering;
    /* Borrowed, and NULL but on some of multigrid's levels: where each plane of nodes lies before
     * the maps, in steps of an even grid that ends at the last. */
    const int32_t *ticks[3];
} fem_mesh_spec;

QN_INLINE int64_t fem_mesh_intervals(const fem_mesh_spec *spec, int axis) {
    return spec->order * spec->elements[axis];
}

QN_INLINE qn_box fem_mesh_nodes(const fem_mesh_spec *spec) {
    return qn_box_of_size(fem_mesh_intervals(spec, 0) + 1, fem_mesh_intervals(spec, 1) + 1,
                          fem_mesh_intervals(spec, 2) + 1);
}

QN_INLINE int64_t fem_mesh_tick(const fem_mesh_spec *spec, int axis, int64_t node) {
    return spec->ticks[axis] ? spec->ticks[axis][node] : node;
}

/* Where a plane of nodes lies in [0, 1] before the maps. */
QN_INLINE double fem_mesh_fraction(const fem_mesh_spec *spec, int axis, int64_t node) {
    return (double)fem_mesh_tick(spec, axis, node) /
           (double)fem_mesh_tick(spec, axis, fem_mesh_intervals(spec, axis));
}

/* The first plane of `to` that is at or beyond a plane of `from`. It rises with `node`, and the end
 * of one mesh's planes gives the end of the other's. */
QN_INLINE int64_t fem_mesh_plane_from(const fem_mesh_spec *from, const fem_mesh_spec *to, int axis,
                                      int64_t node) {
    const int64_t last = fem_mesh_intervals(from, axis);
    int64_t low = 0, high = fem_mesh_intervals(to, axis);
    if (node > last) return high + 1;
    const int64_t tick =
        qn_ceil_div(fem_mesh_tick(from, axis, node) * fem_mesh_tick(to, axis, high),
                    fem_mesh_tick(from, axis, last));
    if (!to->ticks[axis]) return tick;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (to->ticks[axis][middle] < tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* The coordinate of a plane of nodes, by the bubble map, for orders 1 and 2. points.h has the nodes
 * of any mesh. */
QN_INLINE double fem_mesh_coordinate(const fem_mesh_spec *spec, int axis, int64_t node) {
    const double s = fem_mesh_fraction(spec, axis, node), bump = s * (1 - s);
    return s + spec->bubble[axis] * bump * bump;
}

/* All zeros is an empty layout. It owns no memory. */
typedef struct fem_mesh_layout fem_mesh_layout;
struct fem_mesh_layout {
    fem_mesh_spec spec;
    int rank, ranks;
    const fem_mesh_layout *finer; /* borrowed; NULL for a deck's own mesh */
    int gathered;                 /* a group of up to so many ranks leaves its nodes to its first */
    bool like_original;           /* a rank that owns nothing still uses the nodes at its cut */
    qn_box owned, used, elements; /* this rank's nodes and elements */
};

/* A rank that owns no node uses none. */
fem_mesh_layout fem_layout_of(const fem_mesh_spec *spec, int rank, int ranks);

/* The same with the original fixture's lists, on as many ranks as that is sure to run on. */
fem_mesh_layout fem_layout_of_fixture(const fem_mesh_spec *spec, int rank, int ranks);

/* A hex8 mesh of the same domain with no more nodes on any axis, whose nodes go to the groups that
 * have the same region of `fine`. It borrows `ticks`. `gathered` is at least that of `fine`. */
fem_mesh_layout fem_layout_coarsen(const fem_mesh_layout *fine, const int64_t elements[3],
                                   int32_t *const ticks[3], int gathered);

typedef enum {
    FEM_OWNED,
    FEM_USED,
    /* Of a coarse mesh: the nodes around the finer ones that a rank owns. A rank that owns coarse
     * nodes too has its patch among those that it uses. */
    FEM_PATCH
} fem_node_role;

/* This rank's nodes in a role. */
qn_box fem_layout_nodes(const fem_mesh_layout *layout, fem_node_role role);

/* What each other rank has of `box` in a role, from the next rank up, cyclically. The caller passes
 * *parts to free(). */
qn_status fem_layout_overlaps(const fem_mesh_layout *layout, fem_node_role role, qn_box box,
                              qn_halo_part **parts, int *count) QN_MUST_CHECK;

/* Sets a plan that brings each rank the nodes that it has in a role, from their owners. A field
 * holds the box `storage`, or with NULL the owned box and then the received blocks. */
qn_status fem_layout_plan(const fem_mesh_layout *layout, fem_node_role role, const qn_box *storage,
                          qn_halo *halo) QN_MUST_CHECK;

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
