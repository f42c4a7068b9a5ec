/* The contractions of the tuned GPU form. A thread holds one line of an element in registers, and
 * the lines turn from axis to axis through cubes in shared memory. */
#ifndef FEM_OPERATORS_TENSOR_GPU_LINES_CUH
#define FEM_OPERATORS_TENSOR_GPU_LINES_CUH

#include "basis/tabulate.h"

template <int COUNT, int STEP>
__device__ void fem_load_line(const double *cube, double *line) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) line[i] = cube[i * STEP];
}

template <int COUNT, int STEP>
__device__ void fem_store_line(double *cube, const double *line) {
#pragma unroll
    for (int i = 0; i < COUNT; i++) cube[i * STEP] = line[i];
}

/* For P nodes and Q points, whose values lie STEP apart. A null line is one that is not wanted. */
template <fem_quadrature_rule RULE, int P, int Q, int STEP>
struct fem_gpu_lines {
    /* The entries go into the instructions. From constant memory the compiler would read them far
     * ahead, into the registers that the lines need. */
    static constexpr fem_tensor_basis BASIS = fem_tabulate_basis(P - 1, RULE, Q);
    template <bool BACK, bool SLOPES>
    static constexpr fem_halved_matrix MATRIX = fem_halve(SLOPES ? &BASIS.slope : &BASIS.value,
                                                          BACK, BACK ? P : Q, BACK ? Q : P);

    template <bool BACK, bool SLOPES>
    __device__ static void multiply(const double *in, double *out) {
        if constexpr (RULE == FEM_LOBATTO && !SLOPES) {
            fem_load_line<P, 1>(in, out);
        } else {
            constexpr fem_halved_matrix matrix = MATRIX<BACK, SLOPES>;
            fem_even_odd(&matrix, SLOPES, BACK ? P : Q, BACK ? Q : P, in, out);
        }
    }

    /* From a line of nodes in a cube to the values and the slopes at the points. */
    __device__ static void to_points(const double *cube, double *values, double *slopes) {
        double nodes[P];
        fem_load_line<P, STEP>(cube, nodes);
        if (values) multiply<false, false>(nodes, values);
        if (slopes) multiply<false, true>(nodes, slopes);
    }

    /* The transpose of that. It overwrites the lines that it is given. */
    __device__ static void to_nodes(double *cube, double *values, double *slopes) {
        if (values) multiply<true, false>(values, values);
        if (slopes) multiply<true, true>(slopes, slopes);
#pragma unroll
        for (int i = 0; i < P; i++)
            if (values && slopes) values[i] += slopes[i];
        fem_store_line<P, STEP>(cube, values ? values : slopes);
    }

    /* Either, for a line whose values stay in their cube, with any SLOPES in another. */
    template <bool BACK, bool SLOPES>
    __device__ static void contract(double *cube, double *slope_cube) {
        double values[Q], slopes[Q];
        if (BACK) {
            fem_load_line<Q, STEP>(cube, values);
            if (SLOPES) fem_load_line<Q, STEP>(slope_cube, slopes);
            to_nodes(cube, values, SLOPES ? slopes : nullptr);
        } else {
            to_points(cube, values, SLOPES ? slopes : nullptr);
            if (RULE != FEM_LOBATTO) fem_store_line<Q, STEP>(cube, values);
            if (SLOPES) fem_store_line<Q, STEP>(slope_cube, slopes);
        }
    }
};

#endif
