#include "arithmetic.h"

#include <quern/native.h>

#include "streams.h"

static int steps(const trial *t) {
    return qn_exec_backend(t->exec) == QN_BACKEND_CUDA ? CUDA_STEPS : HOST_STEPS;
}

static qn_status prepare(trial *t) {
    int64_t chains = (int64_t)qn_exec_threads(t->exec) * HOST_THREAD_CHAINS;
#if QN_HAVE_CUDA
    if (qn_exec_backend(t->exec) == QN_BACKEND_CUDA)
        chains = (int64_t)qn_cuda_multiprocessors(t->exec) * CUDA_MULTIPROCESSOR_CHAINS;
#endif
    QN_TRY(create_streams(t, chains, QN_DEVICE));
    t->items *= steps(t);
    return QN_OK;
}

static qn_status run_chains(trial *t, chain_kind kind) {
#if QN_HAVE_CUDA
    if (qn_exec_backend(t->exec) == QN_BACKEND_CUDA) return run_cuda_chains(t, kind);
#endif
    return run_host_chains(t, kind);
}

static qn_status run_double(trial *t) {
    return run_chains(t, CHAIN_DOUBLE);
}

static qn_status run_single(trial *t) {
    return run_chains(t, CHAIN_SINGLE);
}

static qn_status run_tensor(trial *t) {
    return run_chains(t, CHAIN_TENSOR);
}

static qn_status verify(trial *t, int64_t *errors) {
    return verify_streams(t, 1, 0, steps(t), errors);
}

#define PEAK                                                                                       \
    .figure = GIGAFLOPS, .any_variant = true, .prepare = prepare, .reset = reset_streams,          \
    .verify = verify

const measurement arithmetic_measurements[] = {
    {"fma", PEAK, .flops = 2, .run = run_double},
    {"fma_single", PEAK, .flops = 2, .run = run_single},
    {"fma_tensor", PEAK, .flops = 2 * TENSOR_DEPTH, .needs = GPU, .run = run_tensor},
    {0}};
