/* Vendor libraries, loaded at first use so that a program starts on a host that lacks them.
 *
 * In CMake, quern_use_vendor(target BLAS) defines QUERN_BLAS_FILE if it finds the library. Then:
 *
 *     static struct { QN_SYMBOL_SLOT(cblas_dgemm); } blas;
 *
 *     const qn_symbol symbols[] = {QN_SYMBOL(blas, cblas_dgemm)};
 *     QN_TRY(qn_load_library(QUERN_BLAS_FILE, symbols, QN_COUNT_OF(symbols)));
 *     blas.cblas_dgemm(...);
 */
#ifndef QUERN_VENDOR_H
#define QUERN_VENDOR_H

#include <quern/status.h>

QN_BEGIN_C

typedef struct {
    const char *name;
    void *slot; /* the function pointer to set */
} qn_symbol;

/* Both follow a header that renames the function with a macro, as cublas_v2.h does. */
#define QN_SYMBOL_SLOT(function) __typeof__(function) *function
#define QN_SYMBOL(table, function)                                                                 \
    { QN_SYMBOL_NAME(function), (void *)&(table).function }
#define QN_SYMBOL_NAME(function) #function

/* Loads `file`, or else a library of the same name from the system's search path, and sets every
 * slot. The library stays loaded until the process ends. */
qn_status qn_load_library(const char *file, const qn_symbol *symbols, int count) QN_MUST_CHECK;

/* For a program that may load cuBLAS or cuSOLVER, to call before it makes an executor. The GPU then
 * gets each kernel at its first launch, where loading all of theirs would take seconds, so the
 * program must warm up before it times anything. CUDA_MODULE_LOADING overrides this. */
void qn_load_gpu_kernels_lazily(void);

/* Sets the thread count of the OpenBLAS, MKL, BLIS or FlexiBLAS that `file` is or uses. Any other
 * BLAS is left to its own environment variables. Call it before anything else of MKL's: it also
 * makes MKL share this program's OpenMP threads, unless MKL_THREADING_LAYER says otherwise. */
void qn_blas_set_threads(const char *file, int threads);

QN_END_C

#endif
