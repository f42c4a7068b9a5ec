/* This rank's share of a batch: its arrays in the layout that the deck asked for. */
#ifndef GEMM_PROBLEM_H
#define GEMM_PROBLEM_H

#include "settings.h"

#include <quern/view.h>

/* A, B or C as it is stored, so before any transposition. */
typedef struct {
    int64_t rows, columns;
    int64_t first, count; /* this rank's matrices; a shared operand has matrix 0 alone */
    qn_gemm_strides strides;
    qn_u8_1d storage;
} gemm_operand;

typedef struct {
    gemm_settings settings; /* with the sizes that an input file gave */
    gemm_operand operand[GEMM_OPERANDS];
    qn_gemm gemm;

    /* Row-major doubles through which each operand arrives. C comes last and stays, for the check.
     */
    qn_f64_1d incoming;
} gemm_problem;

/* Collective. Checks that the problem fits in memory, then allocates and fills it. Whether or not
 * it succeeds, the caller frees *problem. */
qn_status gemm_problem_create(qn_app *app, const gemm_settings *settings,
                              gemm_problem *problem) QN_MUST_CHECK;

/* Leaves an all-zero problem, and accepts one. */
void gemm_problem_free(qn_exec *exec, gemm_problem *problem);

/* Gives C the values that it had at first. */
qn_status gemm_problem_restore_c(qn_exec *exec, const gemm_problem *problem) QN_MUST_CHECK;

/* Collective. Writes /C [batch, m, n] to app->fields. C cannot be restored afterwards. */
qn_status gemm_problem_write_c(qn_app *app, const gemm_problem *problem) QN_MUST_CHECK;

/* The arithmetic and the least memory traffic of one product, over all ranks. */
double gemm_problem_flops(const gemm_problem *problem);
double gemm_problem_bytes(const gemm_problem *problem);

#endif
