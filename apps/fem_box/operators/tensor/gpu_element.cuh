/* What a block of GPU threads does with the values of a batch of elements in its shared memory.
 *
 * Slopes are taken straight from the nodes, in eight contractions each way, which passes a fifth
 * less through shared memory than interpolating first. */
#ifndef FEM_OPERATORS_TENSOR_GPU_ELEMENT_CUH
#define FEM_OPERATORS_TENSOR_GPU_ELEMENT_CUH

#include "operators/tensor/gpu_lines.cuh"
#include "operators/tensor/gpu_plan.cuh"
#include "operators/tensor/gpu_stage.cuh"
#include "physics/upright.h"

template <fem_integral INTEGRAL, int ORDER, bool RECOMPUTED>
struct fem_gpu_elements {
    static constexpr int P = ORDER + 1, Q = FEM_POINTS_1D(INTEGRAL, ORDER);
    static constexpr bool COLLOCATED = INTEGRAL == FEM_COLLOCATED_DIFFUSION;
    static constexpr bool DIFFUSES = FEM_HAS_DIFFUSION(INTEGRAL), WEIGHS = FEM_HAS_MASS(INTEGRAL);
    static constexpr fem_gpu_shape SHAPE = fem_gpu_shape_of(INTEGRAL, ORDER, RECOMPUTED);
    static constexpr int BATCH = SHAPE.batch, THREADS = SHAPE.threads, BLOCKS = SHAPE.blocks;
    static constexpr int COLUMNS = BATCH * Q * Q, FACTORS = FEM_FACTORS(INTEGRAL);

    static constexpr int aligned(int doubles) {
        return (doubles + FEM_BATCH_UNIT - 1) / FEM_BATCH_UNIT * FEM_BATCH_UNIT;
    }

    /* Shared memory has the cubes of values, those of slopes along x and y, and the geometry. */
    static constexpr int X = BATCH * SHAPE.cube, Y = 2 * X, STAGE = aligned(DIFFUSES ? 3 * X : X);
    static constexpr int GEOMETRY = RECOMPUTED ? 24 * BATCH : aligned(FACTORS * Q * COLUMNS);
    static constexpr int SHARED = STAGE + fem_gpu_stage<GEOMETRY, THREADS>::DOUBLES;

    template <int STEP>
    using lines = fem_gpu_lines<fem_rule_of(INTEGRAL), P, Q, STEP>;
    using columns = lines<SHAPE.plane>;

    double *const shared;
    const unsigned thread = threadIdx.x;
    int line_x, line_y;
    double point_x, point_y, weight; /* of this thread's column */
    fem_gpu_stage<GEOMETRY, THREADS> geometry;

    __device__ fem_gpu_elements(const fem_tensor_basis *basis, const int16_t *schedule,
                                double *memory)
        : shared(memory), geometry(memory + STAGE) {
        const int x = thread % Q, y = thread / Q % Q;
        line_x = __ldg(schedule + thread);
        line_y = __ldg(schedule + THREADS + thread);
        point_x = __ldg(&basis->point[x]);
        point_y = __ldg(&basis->point[y]);
        weight = __ldg(&basis->weight[x]) * __ldg(&basis->weight[y]);
    }

    /* Starts a batch's geometry on its way, once the last one's has been used. */
    __device__ void request_geometry(const fem_element_geometry &all, unsigned batch) {
        geometry.request((RECOMPUTED ? all.nodes.data : all.factors.data) +
                         (int64_t)batch * GEOMETRY);
    }

    /* The last threads do this, since they have the fewest lines. */
    __device__ void find_trilinear_terms() const {
        const int coordinate = THREADS - 1 - (int)thread;
        if (coordinate >= 3 * BATCH) return;
        double terms[8];
        fem_load_line<8, 3 * BATCH>(geometry.data + coordinate, terms);
        fem_trilinear_terms(terms);
        fem_store_line<8, 3 * BATCH>(geometry.data + coordinate, terms);
    }

    __device__ double factor(int z, int f) const {
        return geometry.data[(z * FACTORS + f) * COLUMNS + thread];
    }

    /* The element of the batch that this thread's column is in. */
    __device__ int element() const { return thread / (Q * Q); }

    /* Gives the column's energy. */
    __device__ double act_at_points(double values[Q], double slopes[3][Q]) const {
        constexpr fem_tensor_basis basis = columns::BASIS;
        fem_trilinear_column column;
#pragma unroll
        for (int d = 0; d < 3 * RECOMPUTED; d++) {
            double terms[8];
            fem_load_line<8, 3 * BATCH>(geometry.data + d * BATCH + element(), terms);
            fem_place_column(terms, point_x, point_y, d, &column);
        }
        fem_upright_column upright;
        if (RECOMPUTED && DIFFUSES) upright = fem_stand_upright(&column, weight);
        double energy = 0;
#pragma unroll
        for (int z = 0; z < Q; z++) {
            if (WEIGHS) {
                fem_point_metric metric;
                if (RECOMPUTED) metric = fem_column_metric(&column, basis.point[z]);
                const double value = values[z];
                values[z] *= RECOMPUTED ? fem_mass_factor(&metric, weight * basis.weight[z])
                                        : factor(z, FACTORS - 1);
                energy += value * values[z];
            }
            if (!DIFFUSES) continue;
            const double slope[3] = {slopes[0][z], slopes[1][z], slopes[2][z]};
            double flux[3], factors[FEM_DIFFUSION_FACTORS];
            if (RECOMPUTED) {
                fem_diffuse_upright(&upright, basis.point[z], basis.weight[z], slope, flux);
            } else {
#pragma unroll
                for (int f = 0; f < FEM_DIFFUSION_FACTORS; f++) factors[f] = factor(z, f);
                fem_diffuse(factors, slope, flux);
            }
            FEM_EACH_AXIS(d) {
                energy += slope[d] * flux[d];
                slopes[d][z] = flux[d];
            }
        }
        return energy;
    }

    template <bool BACK>
    __device__ void along_x() const {
        if (line_x < 0) return;
        lines<1>::template contract<BACK, DIFFUSES>(shared + line_x, shared + X + line_x);
    }

    template <bool BACK>
    __device__ void along_y() const {
        if (line_y < 0) return;
        lines<Q>::template contract<BACK, DIFFUSES>(shared + line_y, shared + Y + line_y);
        if (DIFFUSES && !COLLOCATED)
            lines<Q>::template contract<BACK, false>(shared + X + line_y, nullptr);
    }

    __device__ double along_z() const {
        if (thread >= COLUMNS) return 0;
        double *cube = shared + thread % (Q * Q) + element() * SHAPE.cube;
        double values[Q], slopes[3][Q];
        columns::to_points(cube, WEIGHS ? values : nullptr, DIFFUSES ? slopes[2] : nullptr);
        if (DIFFUSES) columns::to_points(cube + X, slopes[0], nullptr);
        if (DIFFUSES) columns::to_points(cube + Y, slopes[1], nullptr);
        const double energy = act_at_points(values, slopes);
        columns::to_nodes(cube, WEIGHS ? values : nullptr, DIFFUSES ? slopes[2] : nullptr);
        if (DIFFUSES) columns::to_nodes(cube + X, slopes[0], nullptr);
        if (DIFFUSES) columns::to_nodes(cube + Y, slopes[1], nullptr);
        return energy;
    }

    /* From the nodes, which the threads have just written, through the points. Gives this thread's
     * energy. The geometry is `fresh` the first time that it is used. */
    __device__ double forth(bool fresh) {
        if (RECOMPUTED && fresh) geometry.await();
        __syncthreads();
        if (RECOMPUTED && fresh) find_trilinear_terms();
        along_x<false>();
        if (!COLLOCATED) __syncthreads();
        along_y<false>();
        if (!RECOMPUTED && fresh) geometry.await();
        __syncthreads();
        const double energy = along_z();
        __syncthreads();
        return energy;
    }

    __device__ void back() const {
        along_y<true>();
        __syncthreads();
        along_x<true>();
        __syncthreads();
    }
};

#endif
