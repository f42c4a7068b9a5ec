#include "settings.h"

#include <math.h>

const char *const gemm_variant_names[] = {"tuned", "portable", "xsmm", "blas", "cublas", "mkl"};
const char *const gemm_layout_names[] = {"right", "left", "interleaved"};
const char *const gemm_precision_names[] = {"double", "single"};

gemm_settings gemm_default_settings(gemm_variant variant) {
    return (gemm_settings){.m = 8,
                           .n = 8,
                           .k = 8,
                           .batch = 1,
                           .alpha = 1,
                           .beta = 1,
                           .leading = {GEMM_AUTOMATIC, GEMM_AUTOMATIC, GEMM_AUTOMATIC},
                           .stride = {GEMM_AUTOMATIC, GEMM_AUTOMATIC, GEMM_AUTOMATIC},
                           .seed = 1,
                           .variant = variant};
}

qn_status gemm_set_size(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->m = qn_arg_int(args, "m", 0, GEMM_LARGEST_EXTENT);
    settings->n = qn_arg_int(args, "n", 0, GEMM_LARGEST_EXTENT);
    settings->k = qn_arg_int(args, "k", 0, GEMM_LARGEST_EXTENT);
    return qn_args_end(args);
}

qn_status gemm_set_batch(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->batch = qn_arg_int(args, "batch", 0, GEMM_LARGEST_BATCH);
    return qn_args_end(args);
}

qn_status gemm_set_precision(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->precision = (qn_gemm_precision)qn_arg_choice_of(
        args, "precision", gemm_precision_names, QN_COUNT_OF(gemm_precision_names));
    return qn_args_end(args);
}

qn_status gemm_set_layout(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->layout = (gemm_layout)qn_arg_choice_of(args, "layout", gemm_layout_names,
                                                     QN_COUNT_OF(gemm_layout_names));
    return qn_args_end(args);
}

/* BLAS's capitals are accepted too. */
static bool read_transpose(qn_args *args, const char *what) {
    return qn_arg_choice(args, what, "n|t|N|T") % 2 == 1;
}

qn_status gemm_set_transpose(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->transposed[GEMM_OPERAND_A] = read_transpose(args, "transa");
    settings->transposed[GEMM_OPERAND_B] = read_transpose(args, "transb");
    return qn_args_end(args);
}

qn_status gemm_set_alpha(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->alpha = qn_arg_real(args, "alpha");
    return qn_args_end(args);
}

qn_status gemm_set_beta(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->beta = qn_arg_real(args, "beta");
    return qn_args_end(args);
}

static qn_status read_for_each_operand(qn_args *args, const char *what, int64_t most,
                                       int64_t values[GEMM_OPERANDS]) {
    for (int operand = 0; operand < GEMM_OPERANDS; operand++)
        values[operand] =
            qn_arg_is(args, "auto") ? GEMM_AUTOMATIC : qn_arg_int(args, what, 0, most);
    return qn_args_end(args);
}

qn_status gemm_set_leading(void *state, qn_args *args) {
    gemm_settings *settings = state;
    return read_for_each_operand(args, "leading dimension", GEMM_LARGEST_EXTENT, settings->leading);
}

qn_status gemm_set_stride(void *state, qn_args *args) {
    gemm_settings *settings = state;
    QN_TRY(read_for_each_operand(args, "batch stride", GEMM_LARGEST_BATCH, settings->stride));
    if (settings->stride[GEMM_OPERAND_C] == 0)
        return qn_args_fail(args, "only A and B can be shared; C needs a stride above 0, or auto");
    return QN_OK;
}

qn_status gemm_set_matrices(void *state, qn_args *args) {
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

qn_status gemm_set_variant(void *state, qn_args *args) {
    gemm_settings *settings = state;
    settings->variant = (gemm_variant)qn_arg_choice_of(args, "variant", gemm_variant_names,
                                                       QN_COUNT_OF(gemm_variant_names));
    return qn_args_end(args);
}

const gemm_library *gemm_library_of(gemm_variant variant) {
    switch (variant) {
    case GEMM_XSMM: return &gemm_xsmm;
    case GEMM_BLAS: return &gemm_blas;
    case GEMM_MKL: return &gemm_mkl;
    default: return NULL;
    }
}

static qn_status check_variant(const gemm_settings *settings, const qn_exec *exec) {
    const gemm_variant variant = settings->variant;
    const char *name = gemm_variant_names[variant];
    if (variant == GEMM_TUNED || variant == GEMM_PORTABLE) return QN_OK;
    if (variant == GEMM_CUBLAS && qn_exec_backend(exec) != QN_BACKEND_CUDA)
        return qn_fail(
            QN_BAD_INPUT,
            "the cublas variant is not available without a GPU; run with --backend cuda");
    if (variant != GEMM_CUBLAS && !qn_exec_is_host(exec))
        return qn_fail(QN_BAD_INPUT,
                       "the %s variant is not available off the CPU; run with --backend openmp",
                       name);
    const gemm_library *library = gemm_library_of(variant);
    if (library && !library->routines)
        return qn_fail(QN_BAD_INPUT,
                       "the %s variant is not available in this build; install %s and rebuild",
                       name, library->name);
    const bool left = library && library->takes_left;
    const bool interleaved = library && library->takes_interleaved;
    if ((settings->layout == GEMM_LEFT && !left) ||
        (settings->layout == GEMM_INTERLEAVED && !interleaved))
        return qn_fail(
            QN_BAD_INPUT, "the %s variant is not available in layout %s; it needs layout right%s",
            name, gemm_layout_names[settings->layout], interleaved ? " or interleaved" : "");
    return QN_OK;
}

qn_status gemm_check_settings(const gemm_settings *settings, const qn_exec *exec) {
    if (!isfinite(qn_gemm_rounded(settings->precision, settings->alpha)) ||
        !isfinite(qn_gemm_rounded(settings->precision, settings->beta)))
        return qn_fail(QN_BAD_INPUT, "alpha %g or beta %g is too large for single precision",
                       settings->alpha, settings->beta);
    for (int operand = 0; operand < GEMM_OPERANDS; operand++)
        if (settings->stride[operand] > 0 && settings->layout != GEMM_RIGHT)
            return qn_fail(QN_BAD_INPUT, "in layout %s, the stride of %c must be 0 or auto",
                           gemm_layout_names[settings->layout], gemm_operand_name(operand));
    return check_variant(settings, exec);
}
