/* The implementations behind qn_gemm_batched. Each gets a valid problem in which no size is zero,
 * and in which the rows of C are contiguous if its rows or its columns were. */
#ifndef GEMM_VARIANTS_H
#define GEMM_VARIANTS_H

#include <quern/gemm.h>

QN_BEGIN_C

/* These two also take k = 0. */
qn_status qn_gemm_portable_f32(qn_exec *exec, const qn_gemm *gemm);
qn_status qn_gemm_portable_f64(qn_exec *exec, const qn_gemm *gemm);

qn_status qn_gemm_cpu_f32(qn_exec *exec, const qn_gemm *gemm);
qn_status qn_gemm_cpu_f64(qn_exec *exec, const qn_gemm *gemm);

qn_status qn_gemm_cuda(qn_exec *exec, const qn_gemm *gemm);

qn_status qn_gemm_cublas(qn_exec *exec, const qn_gemm *gemm);

/* Whether cuBLAS can be loaded, and takes the problem's sizes and strides. */
bool qn_gemm_cublas_takes(const qn_gemm *gemm);

/* Whether the same entry of consecutive matrices lies at consecutive addresses. */
QN_INLINE bool batch_is_contiguous(qn_gemm_strides strides) {
    return strides.pack > 1 || strides.batch == 1;
}

QN_END_C

#endif
