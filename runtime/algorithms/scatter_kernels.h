/* A target's values are added in pieces of QN_PIECE, so that a crowded target keeps many workers
 * busy: one kernel adds up each whole piece, and a second adds each target's pieces and the rest.
 */
#ifndef QUERN_ALGORITHMS_SCATTER_KERNELS_H
#define QUERN_ALGORITHMS_SCATTER_KERNELS_H

#include <quern/kernel.h>
#include <quern/view.h>

enum { QN_PIECE = 256 };

/* One pair of `values` and `sums` is used. Floats are added as doubles, and rounded once. */
typedef struct {
    qn_const_i32_1d offsets, order;
    qn_f64_1d pieces; /* element p: the whole piece, if any, that holds slot p * QN_PIECE */
    bool single;
    qn_const_f64_strided values;
    qn_f64_strided sums;
    qn_const_f32_strided single_values;
    qn_f32_strided single_sums;
} qn_scatter_args;

typedef qn_scatter_args qn_scatter_pieces_args, qn_scatter_targets_args;
QN_DECLARE_KERNEL(qn_scatter_pieces);
QN_DECLARE_KERNEL(qn_scatter_targets);

#endif
