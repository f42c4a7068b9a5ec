/* Interpolation between the nodes of two levels, axis by axis, and its transpose. The coarse nodes
 * need not be among the fine ones. Dirichlet nodes take no part.
 *
 * A rank works on its patch of the coarse level, whichever ranks own those nodes. So the one
 * exchange of a transfer also gathers a level onto fewer ranks, or scatters it. */
#ifndef FEM_SOLVERS_TRANSFER_H
#define FEM_SOLVERS_TRANSFER_H

#include "mesh/space.h"

QN_BEGIN_C

/* Along one axis, each target node is a weighted sum of a few source nodes. */
typedef struct {
    int64_t first;    /* target */
    qn_i32_2d source; /* (target, tap) */
    qn_f64_2d weight;
} fem_axis_taps;

/* All zeros is an empty transfer. */
typedef struct {
    const fem_node_space *fine, *coarse;
    qn_box patch;
    qn_halo *halo;        /* from the coarse nodes' owners to the patches */
    qn_f64_1d lone_patch; /* the patch's values, on a rank that has no coarse vectors */
    bool corrects_ghosts; /* every rank's patch also surrounds its fine ghosts */
    fem_axis_taps down[3], up[3];
    qn_box halfway_box; /* coarse in y and z, fine in x */
    qn_f64_1d halfway;
} fem_level_transfer;

/* Local. Borrows the spaces. The caller frees *transfer, even after a failure. */
qn_status fem_transfer_create(const fem_node_space *fine, const fem_node_space *coarse,
                              fem_level_transfer *transfer) QN_MUST_CHECK;
void fem_transfer_free(fem_level_transfer *transfer);

/* Collective. coarse = P^T (load - product), at the owned nodes; its ghosts are left with partial
 * sums. Here and below, the vectors of a level on which this rank owns nothing may be empty. */
qn_status fem_transfer_restrict(const fem_level_transfer *transfer, qn_const_f64_1d load,
                                qn_const_f64_1d product, qn_f64_1d coarse) QN_MUST_CHECK;

/* Collective. fine += P coarse. With `corrects_ghosts`, ghosts of `fine` that were up to date stay
 * so, which saves the next product its exchange. */
qn_status fem_transfer_prolong(const fem_level_transfer *transfer, qn_f64_1d coarse,
                               qn_f64_1d fine) QN_MUST_CHECK;

QN_END_C

#endif
