#include "settings.h"

#include "peers/peers.h"

#include <math.h>

const char *const variant_names[] = {"tuned", "portable", "xsmm", "blas", "cublas"};
const char *const layout_names[] = {"right", "left", "interleaved"};
const char *const precision_names[] = {"double", "single"};

gemm_settings default_settings(gemm_variant variant) {
    return (gemm_settings){.m = 8,
                           .n = 8,
                           .k = 8,
                           .batch = 1,
                           .alpha = 1,
                           .beta = 1,
                           .leading = {AUTOMATIC, AUTOMATIC, AUTOMATIC},
                           .stride = {AUTOMATIC, AUTOMATIC, AUTOMATIC},
                           .seed = 1,
                           .variant = variant};
}

qn_status set_size(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->m = qn_arg_int(args, "m", 0, LARGEST_EXTENT);
    settings->n = qn_arg_int(args, "n", 0, LARGEST_EXTENT);
    settings->k = qn_arg_int(args, "k", 0, LARGEST_EXTENT);
    return qn_args_end(args);
}

qn_status set_batch(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->batch = qn_arg_int(args, "batch", 0, LARGEST_BATCH);
    return qn_args_end(args);
}

qn_status set_precision(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->precision = (qn_gemm_precision)qn_arg_choice_of(args, "precision", precision_names,
                                                              QN_COUNT_OF(precision_names));
    return qn_args_end(args);
}

qn_status set_layout(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->layout =
        (gemm_layout)qn_arg_choice_of(args, "layout", layout_names, QN_COUNT_OF(layout_names));
    return qn_args_end(args);
}

/* BLAS's capitals are accepted too. */
static bool read_transpose(qn_args *args, const char *what) {
    return qn_arg_choice(args, what, "n|t|N|T") % 2 == 1;
}

qn_status set_transpose(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->transposed[OPERAND_A] = read_transpose(args, "transa");
    settings->transposed[OPERAND_B] = read_transpose(args, "transb");
    return qn_args_end(args);
}

qn_status set_alpha(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->alpha = qn_arg_real(args, "alpha");
    return qn_args_end(args);
}

qn_status set_beta(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->beta = qn_arg_real(args, "beta");
    return qn_args_end(args);
}

static qn_status read_for_each_operand(qn_args *args, const char *what, int64_t most,
                                       int64_t values[OPERANDS]) {
    for (int operand = 0; operand < OPERANDS; operand++)
        values[operand] = qn_arg_is(args, "auto") ? AUTOMATIC : qn_arg_int(args, what, 0, most);
    return qn_args_end(args);
}

qn_status set_leading(void *state, qn_args *args) {
    gemm_settings *settings = state;
    return read_for_each_operand(args, "leading dimension", LARGEST_EXTENT, settings->leading);
}

qn_status set_stride(void *state, qn_args *args) {
    gemm_settings *settings = state;
    QN_TRY(read_for_each_operand(args, "batch stride", LARGEST_BATCH, settings->stride));
    if (settings->stride[OPERAND_C] == 0)
        return qn_args_fail(args, "only A and B can be shared; C needs a stride above 0, or auto");
    return QN_OK;
}

qn_status set_matrices(void *state, qn_args *args) {
    gemm_settings *settings = state;
    if (qn_arg_choice(args, "source of the matrices", "random|file") == 0) {
        settings->input[0] = '\0';
        settings->seed = qn_arg_int(args, "seed", 0, INT64_MAX);
    } else {
        qn_arg_copy(args, "file name", settings->input, sizeof settings->input);
        if (settings->input[0] == '\0') return qn_args_fail(args, "the file name is empty");
    }
    return qn_args_end(args);
}

qn_status set_variant(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->variant =
        (gemm_variant)qn_arg_choice_of(args, "variant", variant_names, QN_COUNT_OF(variant_names));
    return qn_args_end(args);
}

static qn_status check_variant(const gemm_settings *settings, const qn_exec *exec) {
    const gemm_variant variant = settings->variant;
    const char *name = variant_names[variant];
    if (variant == TUNED || variant == PORTABLE) return QN_OK;
    if (variant == CUBLAS && qn_exec_backend(exec) != QN_BACKEND_CUDA)
        return qn_fail(
            QN_BAD_INPUT,
            "the cublas variant is not available without a GPU; run with --backend cuda");
    if (variant != CUBLAS && !qn_exec_is_host(exec))
        return qn_fail(QN_BAD_INPUT,
                       "the %s variant is not available off the CPU; run with --backend openmp",
                       name);
    if ((variant == XSMM && !xsmm_is_built) || (variant == BLAS && !blas_is_built))
        return qn_fail(QN_BAD_INPUT,
                       "the %s variant is not available in this build; install %s and rebuild",
                       name, variant == XSMM ? "LIBXSMM" : "a BLAS with cblas.h");
    if (settings->layout != RIGHT)
        return qn_fail(QN_BAD_INPUT, "the %s variant needs layout right, not %s", name,
                       layout_names[settings->layout]);
    return QN_OK;
}

qn_status check_settings(const gemm_settings *settings, const qn_exec *exec) {
    if (!isfinite(qn_gemm_rounded(settings->precision, settings->alpha)) ||
        !isfinite(qn_gemm_rounded(settings->precision, settings->beta)))
        return qn_fail(QN_BAD_INPUT, "alpha %g or beta %g is too large for single precision",
                       settings->alpha, settings->beta);
    for (int operand = 0; operand < OPERANDS; operand++)
        if (settings->stride[operand] > 0 && settings->layout != RIGHT)
            return qn_fail(QN_BAD_INPUT, "in layout %s, the stride of %c must be 0 or auto",
                           layout_names[settings->layout], operand_name(operand));
    return check_variant(settings, exec);
}
