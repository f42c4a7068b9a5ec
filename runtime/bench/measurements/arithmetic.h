/* Peak arithmetic. Each element of b starts a chain of multiply-adds, x = x * 1 + 1, which ends in
 * a. Every worker keeps enough chains in registers to fill its pipelines. */
#ifndef QUERN_BENCH_ARITHMETIC_H
#define QUERN_BENCH_ARITHMETIC_H

#include "bench/measurement.h"

enum {
    HOST_CHAIN_VECTORS = 12,
    HOST_THREAD_CHAINS = HOST_CHAIN_VECTORS * QN_VECTOR_BYTES / sizeof(float),
    HOST_STEPS = 1 << 18,
    CUDA_THREAD_CHAINS = 16,
    CUDA_BLOCK_THREADS = 256,
    CUDA_MULTIPROCESSOR_CHAINS = 8 * CUDA_BLOCK_THREADS * CUDA_THREAD_CHAINS,
    CUDA_STEPS = 1 << 12,
    TENSOR_DEPTH = 8 /* multiply-adds in a step on tensor cores, which together add 1 */
};

QN_BEGIN_C

typedef enum { CHAIN_DOUBLE, CHAIN_SINGLE, CHAIN_TENSOR } chain_kind;

qn_status run_host_chains(trial *t, chain_kind kind);
qn_status run_cuda_chains(trial *t, chain_kind kind);

QN_END_C

#endif
