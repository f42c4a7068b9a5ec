/* MKL's inspector-executor product. It may keep the matrix in any format that it likes. Its product
 * with a fused dot product is slower than the two apart. */
#include "operators/vendor.h"

#ifdef QUERN_MKL_FILE

#include <mkl_spblas.h>
#include <quern/vendor.h>

static struct {
    QN_SYMBOL_SLOT(mkl_sparse_d_create_csr);
    QN_SYMBOL_SLOT(mkl_sparse_set_mv_hint);
    QN_SYMBOL_SLOT(mkl_sparse_optimize);
    QN_SYMBOL_SLOT(mkl_sparse_d_mv);
    QN_SYMBOL_SLOT(mkl_sparse_destroy);
} mkl;

static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};

static qn_status status_of(sparse_status_t status) {
    if (status == SPARSE_STATUS_SUCCESS) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "MKL failed with the sparse status %d", (int)status);
}

static qn_status load(qn_exec *exec) {
    const qn_symbol symbols[] = {
        QN_SYMBOL(mkl, mkl_sparse_d_create_csr), QN_SYMBOL(mkl, mkl_sparse_set_mv_hint),
        QN_SYMBOL(mkl, mkl_sparse_optimize), QN_SYMBOL(mkl, mkl_sparse_d_mv),
        QN_SYMBOL(mkl, mkl_sparse_destroy)};
    QN_TRY(qn_load_library(QUERN_MKL_FILE, symbols, QN_COUNT_OF(symbols)));
    qn_blas_set_threads(QUERN_MKL_FILE, qn_exec_threads(exec));
    return QN_OK;
}

static void release(fem_vendor_matrix *given) {
    mkl.mkl_sparse_destroy(given->state);
    given->state = NULL;
}

/* MKL works on a copy, so new values need a new inspection. */
static qn_status update(fem_vendor_matrix *given) {
    enum { EXPECTED_CALLS = 1000000 };
    const MKL_INT rows = (MKL_INT)given->rows;
    sparse_matrix_t handle = NULL;
    if (given->state) release(given);
    QN_TRY(status_of(mkl.mkl_sparse_d_create_csr(
        &handle, SPARSE_INDEX_BASE_ZERO, rows, rows, given->offsets.data, given->offsets.data + 1,
        given->matrix.columns.data, given->matrix.values.data)));
    given->state = handle;
    QN_TRY(status_of(mkl.mkl_sparse_set_mv_hint(handle, SPARSE_OPERATION_NON_TRANSPOSE, general,
                                                EXPECTED_CALLS)));
    return status_of(mkl.mkl_sparse_optimize(handle));
}

static qn_status multiply(const fem_vendor_matrix *given, qn_const_f64_1d in, qn_f64_1d out) {
    return status_of(mkl.mkl_sparse_d_mv(SPARSE_OPERATION_NON_TRANSPOSE, 1, given->state, general,
                                         in.data, 0, out.data));
}

#endif

const fem_vendor fem_mkl = {
    .name = "mkl",
    .entry_bytes = 24,
#ifdef QUERN_MKL_FILE
    .load = load,
    .update = update,
    .multiply = multiply,
    .release = release,
#endif
};
