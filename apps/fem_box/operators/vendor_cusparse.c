/* cuSPARSE's products of CSR and of sliced ELL. It works on the matrix where it lies. */
#include "operators/vendor.h"

#ifdef QUERN_CUSPARSE_FILE
#include <cusparse.h>
#endif

/* Sliced ELL and preprocessing came by CUDA 12.4. */
#if defined(CUSPARSE_VERSION) && CUSPARSE_VERSION >= 12300
#define HAS_CUSPARSE

#include <stdlib.h>

#include <quern/native.h>
#include <quern/vendor.h>

static struct {
    QN_SYMBOL_SLOT(cusparseCreate);
    QN_SYMBOL_SLOT(cusparseDestroy);
    QN_SYMBOL_SLOT(cusparseSetStream);
    QN_SYMBOL_SLOT(cusparseGetErrorString);
    QN_SYMBOL_SLOT(cusparseCreateCsr);
    QN_SYMBOL_SLOT(cusparseCreateSlicedEll);
    QN_SYMBOL_SLOT(cusparseDestroySpMat);
    QN_SYMBOL_SLOT(cusparseCreateDnVec);
    QN_SYMBOL_SLOT(cusparseDnVecSetValues);
    QN_SYMBOL_SLOT(cusparseDestroyDnVec);
    QN_SYMBOL_SLOT(cusparseSpMV_bufferSize);
    QN_SYMBOL_SLOT(cusparseSpMV_preprocess);
    QN_SYMBOL_SLOT(cusparseSpMV);
} sparse;

typedef struct {
    cusparseHandle_t handle;
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t in, out;
    cusparseSpMVAlg_t algorithm;
    qn_u8_1d buffer;
} plan;

static const double one = 1, zero = 0;

/* The arguments that the three calls of a product share. */
#define PRODUCT(p)                                                                                 \
    (p)->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, (p)->matrix, (p)->in, &zero, (p)->out,    \
        CUDA_R_64F, (p)->algorithm

static qn_status status_of(cusparseStatus_t status) {
    if (status == CUSPARSE_STATUS_SUCCESS) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "cuSPARSE failed: %s", sparse.cusparseGetErrorString(status));
}

static qn_status load(QN_UNUSED qn_exec *exec) {
    const qn_symbol symbols[] = {QN_SYMBOL(sparse, cusparseCreate),
                                 QN_SYMBOL(sparse, cusparseDestroy),
                                 QN_SYMBOL(sparse, cusparseSetStream),
                                 QN_SYMBOL(sparse, cusparseGetErrorString),
                                 QN_SYMBOL(sparse, cusparseCreateCsr),
                                 QN_SYMBOL(sparse, cusparseCreateSlicedEll),
                                 QN_SYMBOL(sparse, cusparseDestroySpMat),
                                 QN_SYMBOL(sparse, cusparseCreateDnVec),
                                 QN_SYMBOL(sparse, cusparseDnVecSetValues),
                                 QN_SYMBOL(sparse, cusparseDestroyDnVec),
                                 QN_SYMBOL(sparse, cusparseSpMV_bufferSize),
                                 QN_SYMBOL(sparse, cusparseSpMV_preprocess),
                                 QN_SYMBOL(sparse, cusparseSpMV)};
    return qn_load_library(QUERN_CUSPARSE_FILE, symbols, QN_COUNT_OF(symbols));
}

static qn_status describe_matrix(const fem_vendor_matrix *given, int64_t rows, plan *made) {
    const fem_sparse_matrix *matrix = &given->matrix;
    if (matrix->column_offsets.extent[0] == 0) {
        made->algorithm = CUSPARSE_SPMV_CSR_ALG1;
        return status_of(
            sparse.cusparseCreateCsr(&made->matrix, rows, rows, given->entries, given->offsets.data,
                                     matrix->columns.data, matrix->values.data, CUSPARSE_INDEX_32I,
                                     CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
    }
    made->algorithm = CUSPARSE_SPMV_SELL_ALG1;
    return status_of(sparse.cusparseCreateSlicedEll(
        &made->matrix, rows, rows, given->entries, matrix->values.extent[0], FEM_SLICE_ROWS,
        given->offsets.data, matrix->columns.data, matrix->values.data, CUSPARSE_INDEX_32I,
        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F));
}

static qn_status multiply(const fem_vendor_matrix *given, qn_const_f64_1d in, qn_f64_1d out) {
    const plan *made = given->state;
    QN_TRY(status_of(sparse.cusparseSetStream(made->handle, qn_cuda_stream(given->exec))));
    QN_TRY(status_of(sparse.cusparseDnVecSetValues(made->in, (void *)in.data)));
    QN_TRY(status_of(sparse.cusparseDnVecSetValues(made->out, out.data)));
    return status_of(sparse.cusparseSpMV(PRODUCT(made), made->buffer.data));
}

static qn_status make_plan(const fem_vendor_matrix *given, qn_f64_1d in, qn_f64_1d out) {
    plan *made = given->state;
    const int64_t rows = in.extent[0];
    size_t bytes = 0;
    QN_TRY(status_of(sparse.cusparseCreate(&made->handle)));
    QN_TRY(status_of(sparse.cusparseSetStream(made->handle, qn_cuda_stream(given->exec))));
    QN_TRY(describe_matrix(given, rows, made));
    QN_TRY(status_of(sparse.cusparseCreateDnVec(&made->in, rows, in.data, CUDA_R_64F)));
    QN_TRY(status_of(sparse.cusparseCreateDnVec(&made->out, rows, out.data, CUDA_R_64F)));
    QN_TRY(status_of(sparse.cusparseSpMV_bufferSize(PRODUCT(made), &bytes)));
    QN_TRY(qn_view_create(given->exec, &made->buffer, "cuSPARSE's buffer", QN_DEVICE,
                          (int64_t)bytes + 1));
    return status_of(sparse.cusparseSpMV_preprocess(PRODUCT(made), made->buffer.data));
}

/* The plan depends on the pattern alone. */
static qn_status update(fem_vendor_matrix *given) {
    if (given->state) return QN_OK;
    given->state = calloc(1, sizeof(plan));
    if (!given->state) return qn_fail(QN_SYSTEM_FAILED, "out of memory for cuSPARSE's plan");
    const int64_t rows = given->rows;
    qn_f64_1d both;
    QN_TRY(qn_view_create(given->exec, &both, "trial vectors", QN_DEVICE, 2 * rows));
    const qn_status status =
        make_plan(given, qn_view_range(both, 0, rows), qn_view_range(both, rows, 2 * rows));
    qn_view_free(given->exec, &both);
    return status;
}

static void release(fem_vendor_matrix *given) {
    plan *made = given->state;
    qn_view_free(given->exec, &made->buffer);
    if (made->in) sparse.cusparseDestroyDnVec(made->in);
    if (made->out) sparse.cusparseDestroyDnVec(made->out);
    if (made->matrix) sparse.cusparseDestroySpMat(made->matrix);
    if (made->handle) sparse.cusparseDestroy(made->handle);
    free(made);
}

#endif

const fem_vendor fem_cusparse = {
    .name = "cusparse",
    .on_gpu = true,
    .takes_slices = true,
    .entry_bytes = 1,
#ifdef HAS_CUSPARSE
    .load = load,
    .update = update,
    .multiply = multiply,
    .release = release,
#endif
};
