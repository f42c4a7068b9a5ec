/* The contractions of the tuned GPU form. A thread holds one line of an element in registers, and
 * the lines turn from axis to axis through cubes in shared memory.
 *
 * They are even-odd products, which also use that a constant has no slope and keeps its value. So
 * the nodes are taken relative to the line's middle, and a column of each matrix is never needed.
 * That matters here, where loading an entry costs more instructions than using it. */
#ifndef FEM_OPERATORS_TENSOR_GPU_LINES_CUH
#define FEM_OPERATORS_TENSOR_GPU_LINES_CUH

#include "basis/tabulate.h"

#define FEM_UNROLLED(i, count) QN_UNROLL(16) for (int i = 0; (i) < (count); (i)++)

template <int COUNT, int STEP>
__device__ void fem_load_line(const double *cube, double *line) {
    FEM_UNROLLED(i, COUNT) line[i] = cube[i * STEP];
}

template <int COUNT, int STEP>
__device__ void fem_store_line(double *cube, const double *line) {
    FEM_UNROLLED(i, COUNT) cube[i * STEP] = line[i];
}

/* Adding this to a number is no instruction, which is not so for +0. */
constexpr double FEM_EMPTY_SUM = -0.0;

template <int COUNT>
__device__ double fem_add_products(double sum, const double *a, const double *b) {
    FEM_UNROLLED(j, COUNT) sum += a[j] * b[j];
    return sum;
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

    static constexpr bool COLLOCATED = RULE == FEM_LOBATTO;
    static constexpr int INNER = (P - 1) / 2; /* the middle node, or the first of the middle two */

    /* From a line of nodes in a cube to the values and the slopes at the points. */
    __device__ static void to_points(const double *cube, double *values, double *slopes) {
        constexpr fem_halved_matrix value = MATRIX<false, false>, slope = MATRIX<false, true>;
        double nodes[P], even[FEM_MAX_HALF], odd[FEM_MAX_HALF];
        fem_load_line<P, STEP>(cube, nodes);
        fem_split_line(P, nodes, even, odd);
        const double inner = P % 2 ? even[INNER] : even[INNER] / 2;
        FEM_UNROLLED(j, INNER) even[j] = fma(P % 2 ? -2.0 : -1.0, even[INNER], even[j]);
        if (values && COLLOCATED) fem_load_line<P, 1>(nodes, values);
        FEM_UNROLLED(i, (Q + 1) / 2) {
            const bool middle = 2 * i + 1 == Q;
            if (values && !COLLOCATED) {
                const double mean = fem_add_products<INNER>(inner, value.even[i], even);
                values[i] = middle ? mean : fem_add_products<P / 2>(mean, value.odd[i], odd);
                if (!middle) values[Q - 1 - i] = fma(2.0, mean, -values[i]);
            }
            if (slopes) {
                const double mean = fem_add_products<P / 2>(FEM_EMPTY_SUM, slope.odd[i], odd);
                slopes[i] = middle ? mean : fem_add_products<INNER>(mean, slope.even[i], even);
                if (!middle) slopes[Q - 1 - i] = fma(2.0, mean, -slopes[i]);
            }
        }
    }

    /* The transpose of that. */
    __device__ static void to_nodes(double *cube, const double *values, const double *slopes) {
        constexpr fem_halved_matrix value = MATRIX<true, false>, slope = MATRIX<true, true>;
        const bool spreads = values && !COLLOCATED;
        double nodes[P], even[2][FEM_MAX_HALF], odd[2][FEM_MAX_HALF];
        if (spreads) fem_split_line(Q, values, even[0], odd[0]);
        if (slopes) fem_split_line(Q, slopes, even[1], odd[1]);
        double left = FEM_EMPTY_SUM; /* of the values' sum, for the inner nodes */
        if (spreads) FEM_UNROLLED(j, (Q + 1) / 2) left += even[0][j];
        FEM_UNROLLED(i, INNER + 1) {
            double mean = i < INNER ? FEM_EMPTY_SUM : P % 2 ? left : left / 2;
            if (i < INNER) {
                if (spreads) mean = fem_add_products<(Q + 1) / 2>(mean, value.even[i], even[0]);
                if (slopes) mean = fem_add_products<Q / 2>(mean, slope.odd[i], odd[1]);
                left = fma(-2.0, mean, left);
            }
            nodes[i] = mean;
            if (2 * i + 1 == P) break;
            if (spreads) nodes[i] = fem_add_products<Q / 2>(nodes[i], value.odd[i], odd[0]);
            if (slopes) nodes[i] = fem_add_products<(Q + 1) / 2>(nodes[i], slope.even[i], even[1]);
            nodes[P - 1 - i] = fma(2.0, mean, -nodes[i]);
        }
        if (values && COLLOCATED)
            FEM_UNROLLED(i, P) nodes[i] = slopes ? nodes[i] + values[i] : values[i];
        fem_store_line<P, STEP>(cube, nodes);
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
