/* The test matrices. An entry depends only on its row and column, so a matrix has the same bits on
 * every back end and any number of ranks. */
#ifndef MATRICES_H
#define MATRICES_H

#include <quern/view.h>

#define GS_MATRIX_KINDS "random|prescribed|lauchli|krylov"
typedef enum {
    GS_MATRIX_RANDOM,
    GS_MATRIX_PRESCRIBED,
    GS_MATRIX_LAUCHLI,
    GS_MATRIX_KRYLOV
} gs_matrix_kind;

/* Up to here, the phases of the prescribed matrix's cosines are exact in double precision. */
#define GS_MATRIX_MAX_ROWS (INT64_C(1) << 40)

typedef struct {
    gs_matrix_kind kind;
    int64_t rows, cols; /* of the whole matrix */
    double condition;   /* prescribed and lauchli */
    int64_t block;      /* krylov */
    uint64_t seed;
} gs_matrix_recipe;

/* Fills the tall matrix `a` with the rows from `first_row`. `spare` has the same shape, and is
 * overwritten for a prescribed matrix. */
qn_status gs_matrix_generate(qn_exec *exec, const gs_matrix_recipe *recipe, int64_t first_row,
                             qn_f64_2d a, qn_f64_2d spare) QN_MUST_CHECK;

/* `to` becomes `from` with row i of the whole matrix multiplied by least + i step. They may be the
 * same. */
qn_status gs_matrix_weigh_rows(qn_exec *exec, double least, double step, int64_t first_row,
                               qn_const_f64_2d from, qn_f64_2d to) QN_MUST_CHECK;

#endif
