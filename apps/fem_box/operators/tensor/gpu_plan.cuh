/* The shape of the GPU's blocks of threads, and of their cubes in shared memory. */
#ifndef FEM_OPERATORS_TENSOR_GPU_PLAN_CUH
#define FEM_OPERATORS_TENSOR_GPU_PLAN_CUH

#include "operators/tensor/tensor.h"

struct fem_gpu_shape {
    int batch, threads;
    int blocks;      /* that a multiprocessor should hold, which limits the registers */
    int plane, cube; /* strides; a line along x has one double for each point */
};

/* Shared memory serves half a warp at once if their doubles differ modulo this. */
enum { FEM_BANKS = 16 };

__host__ __device__ constexpr fem_gpu_shape fem_gpu_shape_of(fem_integral integral, int order,
                                                             bool recomputed) {
    /* By the points along an axis: elements that nearly fill a few warps with their columns,
     * and enough small ones that their shares of a vertex or an edge fill whole sectors of memory.
     * The second row is for diffusion's stored factors, which with the cubes stay under 99 kB. */
    constexpr int batches[2][11] = {{0, 0, 32, 14, 16, 5, 7, 3, 2, 1, 1},
                                    {0, 0, 64, 28, 16, 10, 4, 3, 2, 1, 1}};
    const int points = FEM_POINTS_1D(integral, order), columns = points * points;
    const int batch = batches[FEM_HAS_DIFFUSION(integral) && !recomputed][points],
              plane = columns | 1;
    const int file_registers = 65536;
    int registers = 128;
    if (recomputed && FEM_HAS_DIFFUSION(integral) && points >= 8) registers = 168;
    /* Stored mass needs few registers, and gains from more blocks in their place. */
    if (!recomputed && !FEM_HAS_DIFFUSION(integral) && points <= 7)
        registers = points <= 6 ? 64 : 80;
    /* The columns of one element then carry on in the banks where the last one's ended. If they
     * fill the banks anyway, an odd stride spreads the same node of each element over them. */
    int cube = (order + 1) * plane;
    if (columns % FEM_BANKS == 0)
        cube |= 1;
    else
        while (batch > 1 && (cube - columns) % FEM_BANKS != 0) cube++;
    const int threads = (batch * columns + 31) / 32 * 32;
    return {batch, threads, file_registers / (threads * registers), plane, cube};
}

/* How many blocks of an operator's kernel the GPU runs at once. */
qn_status fem_gpu_resident_blocks(const fem_tensor_operator *tensor, int threads,
                                  int64_t *blocks) QN_MUST_CHECK;

#endif
