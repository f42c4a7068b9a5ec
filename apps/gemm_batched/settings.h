/* What the deck has asked for so far. Sizes are global. */
#ifndef GEMM_SETTINGS_H
#define GEMM_SETTINGS_H

#include <quern/app.h>
#include <quern/gemm.h>

#define GEMM_VARIANTS "tuned|portable|xsmm|blas|cublas"

typedef enum { TUNED, PORTABLE, XSMM, BLAS, CUBLAS } gemm_variant;
typedef enum { RIGHT, LEFT, INTERLEAVED } gemm_layout;

enum { OPERAND_A, OPERAND_B, OPERAND_C, OPERANDS };
enum { AUTOMATIC = -1, LARGEST_EXTENT = INT32_MAX };
#define LARGEST_BATCH (INT64_C(1) << 48)

typedef struct {
    int64_t m, n, k, batch;
    qn_gemm_precision precision;
    gemm_layout layout;
    bool transposed[OPERANDS];
    double alpha, beta;
    int64_t leading[OPERANDS], stride[OPERANDS]; /* or AUTOMATIC */
    char input[QN_PATH_LIMIT];                   /* "" for random matrices */
    int64_t seed;
    gemm_variant variant;
} gemm_settings;

extern const char *const variant_names[], *const layout_names[], *const precision_names[];

/* The name of an operand in messages; its dataset is "/" and the name. */
static inline char operand_name(int operand) {
    return (char)('A' + operand);
}

/* The program's state begins with its settings, which these commands change. */
qn_status set_size(void *state, qn_args *args);
qn_status set_batch(void *state, qn_args *args);
qn_status set_precision(void *state, qn_args *args);
qn_status set_layout(void *state, qn_args *args);
qn_status set_transpose(void *state, qn_args *args);
qn_status set_alpha(void *state, qn_args *args);
qn_status set_beta(void *state, qn_args *args);
qn_status set_leading(void *state, qn_args *args);
qn_status set_stride(void *state, qn_args *args);
qn_status set_matrices(void *state, qn_args *args);
qn_status set_variant(void *state, qn_args *args);

gemm_settings default_settings(gemm_variant variant);

/* Refuses settings that contradict each other, the back end or the build. */
qn_status check_settings(const gemm_settings *settings, const qn_exec *exec) QN_MUST_CHECK;

#endif
