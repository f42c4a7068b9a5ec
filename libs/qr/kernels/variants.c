#include "variants.h"

#include <inttypes.h>

#include "householder.h"

static const qr_kernels portable_kernels = {.sweep = qr_portable_sweep, .sweep_cols = QR_PANEL};

static const qr_kernels cpu_kernels = {.mgs_step = qr_cpu_mgs_step,
                                       .project = qr_cpu_project,
                                       .sweep = qr_cpu_sweep,
                                       .sweep_cols = QN_QR_MAX_COLS};

static const qr_kernels *tuned_kernels(QN_UNUSED const qn_exec *exec) {
#if QN_HAVE_CUDA
    static const qr_kernels cuda_kernels = {.mgs_step = qr_cuda_mgs_step,
                                            .project = qr_cuda_project,
                                            .sweep = qr_cuda_sweep,
                                            .sweep_cols = QR_PANEL,
                                            .solve = qr_cuda_solve,
                                            .gram = qr_cuda_gram};
    if (qn_exec_backend(exec) == QN_BACKEND_CUDA) return &cuda_kernels;
#endif
    return &cpu_kernels;
}

static qn_status require_vendor(const char *name, const qr_kernels *kernels, bool suits,
                                const char *backends) {
    if (!suits)
        return qn_fail(QN_BAD_INPUT, "the %s variant is not available here: it runs only on %s",
                       name, backends);
    if (!kernels)
        return qn_fail(
            QN_BAD_INPUT,
            "the %s variant is not available in this build; install the library and build again",
            name);
    return QN_OK;
}

qn_status qr_find_kernels(const qn_exec *exec, qn_qr_variant variant, const qr_kernels **kernels) {
    const bool host = qn_exec_is_host(exec), cuda = qn_exec_backend(exec) == QN_BACKEND_CUDA;
    const char *on_host = "the serial and openmp back ends", *on_cuda = "the cuda back end";
    switch (variant) {
    case QN_QR_TUNED: *kernels = tuned_kernels(exec); return QN_OK;
    case QN_QR_PORTABLE: *kernels = &portable_kernels; return QN_OK;
    case QN_QR_BLAS:
        *kernels = qr_blas_kernels();
        return require_vendor("blas", *kernels, host, on_host);
    case QN_QR_MKL:
        *kernels = qr_mkl_kernels();
        return require_vendor("mkl", *kernels, host, on_host);
    case QN_QR_CUBLAS:
        *kernels = qr_cublas_kernels();
        return require_vendor("cublas", *kernels, cuda, on_cuda);
    case QN_QR_LAPACK:
        *kernels = qr_lapack_kernels();
        return require_vendor("lapack", *kernels, host, on_host);
    case QN_QR_CUSOLVER:
        *kernels = qr_cusolver_kernels();
        return require_vendor("cusolver", *kernels, cuda, on_cuda);
    }
    return qn_fail(QN_BAD_INPUT, "there is no QR variant %d", (int)variant);
}

qn_status qr_require_int(int64_t count) {
    if (count <= INT32_MAX) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "a vendor's variant takes up to %d rows on a rank, not %" PRId64
                   "; use more ranks",
                   INT32_MAX, count);
}

qn_status qr_copy_upper(qn_qr *qr, qn_f64_2d r, qn_f64_2d a) {
    return qn_launch(qr->exec, qr_upper, qn_range_2d(qr->cols, qr->cols), .a = a.ro, .r = r);
}
