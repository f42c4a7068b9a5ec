/* The check of a batch: every product is applied to a random vector, and compared with its factors
 * applied in turn. That costs a pass over the data, where a second product would cost k. */
#ifndef GEMM_RESIDUAL_H
#define GEMM_RESIDUAL_H

#include <quern/gemm.h>

/* The largest relative residual of any row of any matrix, after `gemm` has run. `old_c` holds what
 * C was before, as row-major doubles in device memory. Not collective. */
qn_status gemm_largest_residual(qn_exec *exec, const qn_gemm *gemm, const double *old_c,
                                double *residual) QN_MUST_CHECK;

/* What rounding can make of that. Entries of random sign allow a tighter limit than the worst case.
 */
double gemm_residual_limit(const qn_gemm *gemm, bool random_signs);

/* The device memory that gemm_largest_residual takes, at most. */
double gemm_residual_bytes(int64_t n, int64_t k);

#endif
