/* The shape of the GPU's blocks of threads, and of their cubes in shared memory. */
#ifndef FEM_OPERATORS_TENSOR_GPU_PLAN_CUH
#define FEM_OPERATORS_TENSOR_GPU_PLAN_CUH

#include "operators/tensor/tensor.h"

struct fem_gpu_shape {
    int batch, threads;
    int blocks;      /* that a multiprocessor should hold, which limits the registers */
    bool staged;     /* the geometry comes ahead of time, into shared memory */
    int plane, cube; /* strides; a line along x has one double for each point */
};

/* Shared memory serves half a warp at once if their doubles differ modulo this. */
enum { FEM_BANKS = 16 };

__host__ __device__ constexpr fem_gpu_shape fem_gpu_shape_of(fem_integral integral, int order,
                                                             bool recomputed) {
    /* By the points along an axis: elements that nearly fill a few warps with their columns. */
    constexpr int batches[] = {0, 0, 32, 14, 8, 5, 4, 3, 2, 1, 1};
    constexpr int file_registers = 65536, registers = 128;
    const int points = FEM_POINTS_1D(integral, order), columns = points * points;
    const int batch = batches[points], plane = columns | 1;
    /* A thread can hold all the factors of a short column in its registers. */
    const bool staged = recomputed || integral == FEM_MASS || points > 5;
    /* The columns of one element then carry on in the banks where the last one's ended. */
    int cube = (order + 1) * plane;
    while (batch > 1 && (cube - columns) % FEM_BANKS != 0) cube++;
    const int threads = (batch * columns + 31) / 32 * 32;
    return {batch, threads, file_registers / (threads * registers), staged, plane, cube};
}

/* How many blocks of an operator's kernel the GPU runs at once. */
qn_status fem_gpu_resident_blocks(const fem_tensor_operator *tensor, int threads,
                                  int64_t *blocks) QN_MUST_CHECK;

#endif
