/* What the deck has asked for so far. Sizes are global. */
#ifndef GEMM_SETTINGS_H
#define GEMM_SETTINGS_H

#include "peers/peers.h"

#include <quern/app.h>
#include <quern/gemm.h>

#define GEMM_VARIANTS "tuned|portable|xsmm|blas|cublas|mkl"

typedef enum {
    GEMM_TUNED,
    GEMM_PORTABLE,
    GEMM_XSMM,
    GEMM_BLAS,
    GEMM_CUBLAS,
    GEMM_MKL
} gemm_variant;
typedef enum { GEMM_RIGHT, GEMM_LEFT, GEMM_INTERLEAVED } gemm_layout;

enum { GEMM_OPERAND_A, GEMM_OPERAND_B, GEMM_OPERAND_C, GEMM_OPERANDS };
enum { GEMM_AUTOMATIC = -1, GEMM_LARGEST_EXTENT = INT32_MAX };
#define GEMM_LARGEST_BATCH (INT64_C(1) << 48)

typedef struct {
    int64_t m, n, k, batch;
    qn_gemm_precision precision;
    gemm_layout layout;
    bool transposed[GEMM_OPERANDS];
    double alpha, beta;
    int64_t leading[GEMM_OPERANDS], stride[GEMM_OPERANDS]; /* or AUTOMATIC */
    char input[QN_PATH_LIMIT];                             /* "" for random matrices */
    int64_t seed;
    gemm_variant variant;
} gemm_settings;

extern const char *const gemm_variant_names[], *const gemm_layout_names[],
                                                   *const gemm_precision_names[];

/* The name of an operand in messages; its dataset is "/" and the name. */
static inline char gemm_operand_name(int operand) {
    return (char)('A' + operand);
}

/* The program's state begins with its settings, which these commands change. */
qn_status gemm_set_size(void *state, qn_args *args);
qn_status gemm_set_batch(void *state, qn_args *args);
qn_status gemm_set_precision(void *state, qn_args *args);
qn_status gemm_set_layout(void *state, qn_args *args);
qn_status gemm_set_transpose(void *state, qn_args *args);
qn_status gemm_set_alpha(void *state, qn_args *args);
qn_status gemm_set_beta(void *state, qn_args *args);
qn_status gemm_set_leading(void *state, qn_args *args);
qn_status gemm_set_stride(void *state, qn_args *args);
qn_status gemm_set_matrices(void *state, qn_args *args);
qn_status gemm_set_variant(void *state, qn_args *args);

gemm_settings gemm_default_settings(gemm_variant variant);

/* The CPU library that a variant stands for, or NULL. */
const gemm_library *gemm_library_of(gemm_variant variant);

/* Refuses settings that contradict each other, the back end or the build. */
qn_status gemm_check_settings(const gemm_settings *settings, const qn_exec *exec) QN_MUST_CHECK;

#endif
