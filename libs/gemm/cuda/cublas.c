/* cuBLAS's strided batch. It holds matrices by columns, so it computes C' = B' A'. */
#include "../variants.h"

#ifdef QUERN_CUBLAS_FILE

#include <quern/native.h>
#include <quern/vendor.h>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <limits.h>

enum { MOST_DEVICES = 64 };

/* A handle belongs to one device and should be used by one thread. It is kept until the process
 * ends, because making one takes milliseconds. */
static _Thread_local struct {
    QN_SYMBOL_SLOT(cublasCreate);
    QN_SYMBOL_SLOT(cublasSetStream);
    QN_SYMBOL_SLOT(cublasGetStatusString);
    QN_SYMBOL_SLOT(cublasSgemmStridedBatched);
    QN_SYMBOL_SLOT(cublasDgemmStridedBatched);
    bool loaded;
    cublasHandle_t handle[MOST_DEVICES];
} cublas;

static qn_status load(void) {
    if (cublas.loaded) return QN_OK;
    const qn_symbol symbols[] = {
        QN_SYMBOL(cublas, cublasCreate), QN_SYMBOL(cublas, cublasSetStream),
        QN_SYMBOL(cublas, cublasGetStatusString), QN_SYMBOL(cublas, cublasSgemmStridedBatched),
        QN_SYMBOL(cublas, cublasDgemmStridedBatched)};
    QN_TRY(qn_load_library(QUERN_CUBLAS_FILE, symbols, QN_COUNT_OF(symbols)));
    cublas.loaded = true;
    return QN_OK;
}

static qn_status status_of(cublasStatus_t status) {
    if (status == CUBLAS_STATUS_SUCCESS) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "cuBLAS failed: %s", cublas.cublasGetStatusString(status));
}

static qn_status get_handle(qn_exec *exec, cublasHandle_t *handle) {
    int device = 0;
    QN_TRY(load());
    QN_TRY(qn_cuda_status(cudaGetDevice(&device), "cuBLAS"));
    if (device >= MOST_DEVICES)
        return qn_fail(QN_SYSTEM_FAILED, "cuBLAS runs on the first %d GPUs only", MOST_DEVICES);
    if (!cublas.handle[device]) QN_TRY(status_of(cublas.cublasCreate(&cublas.handle[device])));
    *handle = cublas.handle[device];
    return status_of(cublas.cublasSetStream(*handle, qn_cuda_stream(exec)));
}

typedef struct {
    cublasOperation_t operation;
    int leading; /* 0 if cuBLAS cannot describe the operand */
} operand;

static operand describe(qn_gemm_strides strides, int64_t rows, int64_t columns) {
    if (strides.pack == 1 && QN_MAX(strides.row, strides.column) <= INT_MAX) {
        if (strides.column == 1 && strides.row >= columns)
            return (operand){CUBLAS_OP_N, (int)strides.row};
        if (strides.row == 1 && strides.column >= rows)
            return (operand){CUBLAS_OP_T, (int)strides.column};
    }
    return (operand){CUBLAS_OP_N, 0};
}

static bool describable(const qn_gemm *gemm) {
    const operand c = describe(gemm->c_strides, gemm->m, gemm->n);
    return describe(gemm->a_strides, gemm->m, gemm->k).leading &&
           describe(gemm->b_strides, gemm->k, gemm->n).leading && c.leading &&
           c.operation == CUBLAS_OP_N && gemm->batch <= INT_MAX && gemm->m <= INT_MAX &&
           gemm->n <= INT_MAX && gemm->k <= INT_MAX;
}

static cublasStatus_t multiply(cublasHandle_t handle, const qn_gemm *gemm) {
    const operand a = describe(gemm->a_strides, gemm->m, gemm->k);
    const operand b = describe(gemm->b_strides, gemm->k, gemm->n);
    const int m = (int)gemm->m, n = (int)gemm->n, k = (int)gemm->k, batch = (int)gemm->batch;
    const int c_leading = (int)gemm->c_strides.row;
    if (gemm->precision == QN_GEMM_DOUBLE)
        return cublas.cublasDgemmStridedBatched(
            handle, b.operation, a.operation, n, m, k, &gemm->alpha, gemm->b, b.leading,
            gemm->b_strides.batch, gemm->a, a.leading, gemm->a_strides.batch, &gemm->beta, gemm->c,
            c_leading, gemm->c_strides.batch, batch);
    const float alpha = (float)gemm->alpha, beta = (float)gemm->beta;
    return cublas.cublasSgemmStridedBatched(handle, b.operation, a.operation, n, m, k, &alpha,
                                            gemm->b, b.leading, gemm->b_strides.batch, gemm->a,
                                            a.leading, gemm->a_strides.batch, &beta, gemm->c,
                                            c_leading, gemm->c_strides.batch, batch);
}

bool qn_gemm_cublas_takes(const qn_gemm *gemm) {
    return describable(gemm) && load() == QN_OK;
}

qn_status qn_gemm_cublas(qn_exec *exec, const qn_gemm *gemm) {
    if (!describable(gemm))
        return qn_fail(QN_BAD_INPUT, "the cublas variant needs contiguous rows or columns, as in "
                                     "the right layout, and sizes under 2^31");
    cublasHandle_t handle = NULL;
    QN_TRY(get_handle(exec, &handle));
    qn_event event = {.kind = QN_EVENT_FOR, .label = "gemm_cublas"};
    qn_event_begin(exec, &event);
    const cublasStatus_t status = multiply(handle, gemm);
    qn_event_end(exec, &event);
    return status_of(status);
}

#else

bool qn_gemm_cublas_takes(QN_UNUSED const qn_gemm *gemm) {
    return false;
}

qn_status qn_gemm_cublas(QN_UNUSED qn_exec *exec, QN_UNUSED const qn_gemm *gemm) {
    return qn_fail(QN_BAD_INPUT,
                   "the cublas variant is not available in this build; install cuBLAS and rebuild");
}

#endif
