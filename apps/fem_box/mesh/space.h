/* The solvers' vectors, which are of two kinds.
 *
 * In lattice order a vector holds the rank's used box of nodes, x fastest, between two guards of
 * zeros. A neighbour is then always at the same distance, and a stencil may run off the box without
 * a test, since its coefficient there is zero.
 *
 * A numbered vector is indexed by the fixture's local ids, as in an unstructured code. It may have
 * several components, which lie one after the other with zeros between them.
 *
 * Ghosts are the nodes that are used but not owned. They are zero in CG's residuals and in
 * products of the operator, so that dot products need not skip them. */
#ifndef FEM_MESH_SPACE_H
#define FEM_MESH_SPACE_H

#include <quern/halo.h>

#include "mesh/fixture.h"

QN_BEGIN_C

/* What kernels need to know of a space. */
typedef struct {
    int order;
    qn_box owned, used;
    qn_box unknown; /* the whole mesh's nodes that have no Dirichlet value */
    qn_box rows;    /* where this rank computes the operator: its share, if the node is a ghost */
    int64_t line, plane, origin;
    qn_const_i32_1d ids; /* of a numbered space, by lattice index; otherwise empty */
} fem_node_lattice;

QN_INLINE int64_t fem_lattice_index(const fem_node_lattice *lattice, int64_t x, int64_t y,
                                    int64_t z) {
    return lattice->origin + x + lattice->line * y + lattice->plane * z;
}

/* Where a used node is in a vector of either kind, or in the first component. */
QN_KERNEL_INLINE int64_t fem_node_index(const fem_node_lattice *lattice, int64_t x, int64_t y,
                                        int64_t z) {
    const int64_t index = fem_lattice_index(lattice, x, y, z);
    return lattice->ids.extent[0] > 0 ? qn_at(lattice->ids, index) : index;
}

/* Whether this rank has the node's row, and that is a row of the identity. */
QN_INLINE bool fem_lattice_fixes(const fem_node_lattice *lattice, int64_t x, int64_t y, int64_t z) {
    return qn_box_contains(lattice->owned, x, y, z) && !qn_box_contains(lattice->unknown, x, y, z);
}

/* The nodes along an axis that share an element of this rank with a node. */
QN_INLINE qn_span fem_lattice_reach(const fem_node_lattice *lattice, int axis, int64_t node) {
    const int64_t reach = lattice->order == 2 && (node & 1) == 0 ? 2 : 1;
    const qn_span span = {QN_MAX(node - reach, lattice->used.lo[axis]),
                          QN_MIN(node + reach + 1, lattice->used.hi[axis])};
    return span;
}

/* All zeros is an empty space. */
typedef struct {
    qn_exec *exec;
    qn_comm *comm;
    fem_mesh_layout layout;
    fem_node_lattice lattice;
    int64_t length; /* of a vector */
    qn_span nodes;  /* the indices between the guards, over all components */
    qn_halo *halo;

    const fem_box_fixture *fixture; /* of a numbered space, whose halo is that one's; else NULL */
    int components;
    int64_t component_stride;

    /* In lattice order, a product is cut in three if it is long enough to hide an exchange. All
     * ranks agree. */
    bool overlaps;
    qn_box interior;    /* owned rows that need no ghost, and are computed while ghosts travel */
    qn_box later;       /* owned rows in whole lines, which are computed once ghosts have come */
    qn_i32_2d shell;    /* (row, axis): the other rows */
    int64_t ghost_rows; /* they start the shell, which has no others if the product is not cut */
} fem_node_space;

/* A vector's length for a box with these sides, as a double so that it cannot overflow. */
double fem_space_length(const double side[3], int order);

/* Local. The caller has set space->layout, and frees the space even after a failure. */
qn_status fem_space_create(qn_exec *exec, qn_comm *comm, qn_box unknown,
                           fem_node_space *space) QN_MUST_CHECK;

/* The same for a mesh whose numbering is not lexicographic. It borrows `fixture`. A component's
 * stride is a multiple of the unit. */
enum { FEM_NUMBERED_UNIT = 128 };
qn_status fem_space_create_numbered(qn_exec *exec, qn_comm *comm, qn_box unknown, int components,
                                    const fem_box_fixture *fixture,
                                    fem_node_space *space) QN_MUST_CHECK;

void fem_space_free(fem_node_space *space);

/* Local. A zeroed vector, which the caller owns. */
qn_status fem_space_vector(const fem_node_space *space, const char *label,
                           qn_f64_1d *vector) QN_MUST_CHECK;

/* Local. The length to give vectors that lie end to end, so that they use different cache sets. */
int64_t fem_space_stride(const fem_node_space *space);

/* Local. A vector's used box, without the guards. */
qn_f64_1d fem_space_nodes(const fem_node_space *space, qn_f64_1d vector);

/* Local. Borrows one component of a vector. */
qn_f64_1d fem_space_component(const fem_node_space *space, qn_f64_1d vector, int component);

/* Local. Zeroes the ghosts of all components. */
qn_status fem_space_clear_ghosts(const fem_node_space *space, qn_f64_1d vector) QN_MUST_CHECK;

/* The rest are collective, and take all the components. */

/* Copies owners' values to the ghosts. */
qn_status fem_space_share_begin(const fem_node_space *space, qn_f64_1d vector) QN_MUST_CHECK;
qn_status fem_space_share_end(const fem_node_space *space) QN_MUST_CHECK;
qn_status fem_space_share(const fem_node_space *space, qn_f64_1d vector) QN_MUST_CHECK;

/* Adds the ghosts to their owners' values, and zeroes them. */
qn_status fem_space_collect(const fem_node_space *space, qn_f64_1d vector) QN_MUST_CHECK;

/* Makes a sum over this rank's elements whole at the owned nodes, and zero at the ghosts. */
qn_status fem_space_complete(const fem_node_space *space, qn_f64_1d vector) QN_MUST_CHECK;

/* The 2-norm of a - b over the nodes of a box, where `b` may be an empty view. */
qn_status fem_space_distance(const fem_node_space *space, qn_box box, qn_const_f64_1d a,
                             qn_const_f64_1d b, double *distance) QN_MUST_CHECK;

QN_END_C

#endif
