/* The product of a pack of elements, one in each lane. The loops along a line are compiled for each
 * count of nodes and points, so that a line stays in registers. */
#include "operators/tensor/cpu.h"

enum { CACHE_LINE = 64, MOST_POINTS = 2 * FEM_MAX_HALF };

#define EACH_OF_LINE(i, count) QN_UNROLL(10) for (int i = 0; (i) < (count); (i)++)
#define EACH_ROLLED(i, count) QN_UNROLL(1) for (int i = 0; (i) < (count); (i)++)

#ifdef __SANITIZE_ADDRESS__ /* a copy for each count would get its own checks, and compile slowly  \
                             */
#define FOR_EACH_COUNT QN_OUTLINED
#else
#define FOR_EACH_COUNT QN_INLINE
#endif

QN_INLINE void look_ahead(fem_lookahead *ahead) {
    EACH_ROLLED(n, ahead->fetches) {
        __builtin_prefetch(ahead->next, 0, 2);
        ahead->next += ahead->step;
    }
}

/* out = matrix in, for lines whose points lie `step` apart. */
QN_INLINE void map_line(const fem_halved_matrix *matrix, bool flips, int rows, int columns,
                        int step, const qn_pack *in, bool adds, qn_pack *out) {
    qn_pack line[MOST_POINTS];
    EACH_OF_LINE(i, columns) line[i] = in[i * step];
    fem_even_odd(matrix, flips, rows, columns, line, line);
    EACH_OF_LINE(i, rows) out[i * step] = adds ? out[i * step] + line[i] : line[i];
}

/* ---- Between nodes and points, in place ---- */

FOR_EACH_COUNT void interpolate(int nodes, int points, bool back,
                                const fem_halved_matrix *restrict matrix, qn_pack *restrict cube,
                                fem_lookahead *restrict ahead) {
    const int rows = back ? nodes : points, columns = back ? points : nodes;
    const int step[3] = {1, points, fem_plane_step(points)};
    FEM_EACH_AXIS(turn) {
        const int axis = back ? 2 - turn : turn, a = axis == 0 ? 1 : 0, b = axis == 2 ? 1 : 2;
        const int along_a = a < axis ? points : nodes, along_b = b < axis ? points : nodes;
        EACH_ROLLED(j, along_b) {
            EACH_ROLLED(i, along_a) {
                qn_pack *line = cube + i * step[a] + j * step[b];
                map_line(matrix, false, rows, columns, step[axis], line, false, line);
                look_ahead(ahead);
            }
        }
    }
}

typedef void interpolation(const fem_halved_matrix *restrict matrix, qn_pack *restrict cube,
                           fem_lookahead *restrict ahead);

#define INTERPOLATION(name, nodes, points, back)                                                   \
    static void name##_##nodes##_##points(const fem_halved_matrix *restrict matrix,                \
                                          qn_pack *restrict cube, fem_lookahead *restrict ahead) { \
        interpolate(nodes, points, back, matrix, cube, ahead);                                     \
    }
#define INTERPOLATIONS(nodes, points)                                                              \
    INTERPOLATION(to_points, nodes, points, false) INTERPOLATION(to_nodes, nodes, points, true)
#define INTERPOLATION_ENTRY(nodes, points)                                                         \
    [nodes][(points) - (nodes)] = {to_points_##nodes##_##points, to_nodes_##nodes##_##points},
#define EACH_BASIS(X)                                                                              \
    X(2, 2) X(3, 3) X(2, 3) X(3, 4) X(4, 5) X(5, 6) X(6, 7) X(7, 8) X(8, 9) X(9, 10)

EACH_BASIS(INTERPOLATIONS)

static const struct {
    interpolation *to_points, *to_nodes;
} interpolations[FEM_MAX_NODES_1D + 1][2] = {EACH_BASIS(INTERPOLATION_ENTRY)};

/* ---- At the points ---- */

static void weigh(fem_pack_work *work) {
    const int points = work->tensor->basis.points, plane = points * points;
    const qn_pack *factor = work->factors;
    qn_pack energy[2] = {0};
    for (int z = 0; z < points; z++) {
        qn_pack *values = work->values + z * fem_plane_step(points);
        for (int q = 0; q < plane; q++) {
            const qn_pack value = values[q], weighed = *factor++ * value;
            const qn_pack sum = energy[0] + value * weighed; /* two sums take turns */
            energy[0] = energy[1];
            energy[1] = sum;
            values[q] = weighed;
        }
    }
    work->energy += energy[0] + energy[1];
}

/* A line along x. Its slopes along y and z become fluxes, and its values what the flux along x and
 * any mass give back. Gives its energy. */
QN_INLINE qn_pack diffuse_line(int points, bool reacts, const fem_halved_basis *basis,
                               const qn_pack *factors, qn_pack *values, qn_pack *slopes_y,
                               qn_pack *slopes_z) {
    qn_pack along[MOST_POINTS], energy = qn_pack_of(0);
    map_line(&basis->derivative, true, points, points, 1, values, false, along);
    EACH_OF_LINE(x, points) {
        const qn_pack *factor = factors + x * (FEM_DIFFUSION_FACTORS + reacts);
        const qn_pack slope[3] = {along[x], slopes_y[x], slopes_z[x]};
        qn_pack flux[3];
        fem_diffuse(factor, slope, flux);
        energy += fem_dot(slope, flux);
        along[x] = flux[0];
        slopes_y[x] = flux[1];
        slopes_z[x] = flux[2];
        if (!reacts) continue;
        energy += factor[FEM_DIFFUSION_FACTORS] * values[x] * values[x];
        values[x] *= factor[FEM_DIFFUSION_FACTORS];
    }
    map_line(&basis->derivative_back, true, points, points, 1, along, reacts, values);
    return energy;
}

/* A plane at a time, so that only the slopes across the planes need a cube. */
FOR_EACH_COUNT void diffuse(int points, bool reacts, const fem_halved_basis *restrict basis,
                            qn_pack *restrict values, fem_pack_work *restrict work) {
    const int plane = fem_plane_step(points);
    const qn_pack *factors = work->factors;
    qn_pack *slopes_y = work->slopes_y, *slopes_z = work->slopes_z;
    EACH_ROLLED(q, points * points) {
        map_line(&basis->derivative, true, points, points, plane, values + q, false, slopes_z + q);
        look_ahead(&work->ahead);
    }
    EACH_ROLLED(z, points) {
        qn_pack *level = values + z * plane;
        EACH_ROLLED(x, points) {
            map_line(&basis->derivative, true, points, points, points, level + x, false,
                     slopes_y + x);
            look_ahead(&work->ahead);
        }
        EACH_ROLLED(y, points) {
            look_ahead(&work->ahead);
            work->energy += diffuse_line(points, reacts, basis, factors, level + y * points,
                                         slopes_y + y * points, slopes_z + z * plane + y * points);
            factors += points * (FEM_DIFFUSION_FACTORS + reacts);
            look_ahead(&work->ahead);
        }
        EACH_ROLLED(x, points) {
            map_line(&basis->derivative_back, true, points, points, points, slopes_y + x, true,
                     level + x);
            look_ahead(&work->ahead);
        }
    }
    EACH_ROLLED(q, points * points) {
        map_line(&basis->derivative_back, true, points, points, plane, slopes_z + q, true,
                 values + q);
        look_ahead(&work->ahead);
    }
}

typedef void diffusion(const fem_halved_basis *restrict basis, qn_pack *restrict values,
                       fem_pack_work *restrict work);

#define DIFFUSION(points, reacts)                                                                  \
    static void diffuse_##points##_##reacts(const fem_halved_basis *restrict basis,                \
                                            qn_pack *restrict values,                              \
                                            fem_pack_work *restrict work) {                        \
        diffuse(points, reacts, basis, values, work);                                              \
    }
#define DIFFUSION_ENTRY(points, reacts) [points][reacts] = diffuse_##points##_##reacts,
#define EACH_DIFFUSION(X)                                                                          \
    X(2, 1) X(3, 1) X(2, 0) X(3, 0) X(4, 0) X(5, 0) X(6, 0) X(7, 0) X(8, 0) X(9, 0) X(10, 0)

EACH_DIFFUSION(DIFFUSION)

static diffusion *const diffusions[MOST_POINTS + 1][2] = {EACH_DIFFUSION(DIFFUSION_ENTRY)};

/* ---- Factors that are not stored ---- */

QN_INLINE void recompute(bool diffuses, const fem_tensor_basis *basis, const double *corners,
                         qn_pack *restrict factors) {
    const int points = basis->points, count = diffuses ? FEM_DIFFUSION_FACTORS : 1;
    for (int y = 0; y < points; y++) {
        for (int x = 0; x < points; x++) {
            const fem_trilinear_column column =
                fem_column_at(corners, QN_PACK, basis->point[x], basis->point[y]);
            for (int z = 0; z < points; z++) {
                const fem_point_metric metric = fem_column_metric(&column, basis->point[z]);
                const qn_pack weight =
                    qn_pack_of(basis->weight[x] * basis->weight[y] * basis->weight[z]);
                qn_pack *factor = factors + count * (x + points * (y + points * z));
                if (diffuses)
                    fem_diffusion_factors(&metric, weight, factor);
                else
                    *factor = fem_mass_factor(&metric, weight);
            }
        }
    }
}

/* ---- A pack ---- */

int64_t fem_pack_work_room(const fem_tensor_operator *tensor) {
    const fem_tensor_method method = tensor->data.method;
    const int points = tensor->basis.points;
    const int factors = method.recomputed ? FEM_FACTORS(method.integral) : 0;
    return QN_PACK *
           ((2 * points + 1) * fem_plane_step(points) + factors * points * points * points);
}

/* Spreads a pack's geometry over the calls of look_ahead. */
static fem_lookahead lookahead_of(const fem_tensor_operator *tensor, int64_t bytes) {
    const fem_integral integral = tensor->data.method.integral;
    const int64_t nodes = tensor->basis.nodes, points = tensor->basis.points;
    int64_t calls = FEM_HAS_DIFFUSION(integral) ? 6 * points * points : 0;
    if (integral != FEM_COLLOCATED_DIFFUSION)
        calls += 2 * (nodes * nodes + nodes * points + points * points);
    calls *= tensor->data.components;
    const int64_t fetches = qn_ceil_div(bytes, calls * CACHE_LINE);
    return (fem_lookahead){.step = qn_ceil_div(bytes, calls * fetches), .fetches = (int)fetches};
}

fem_pack_work fem_pack_work_in(const fem_tensor_operator *tensor, double *room) {
    const fem_element_geometry *geometry = &tensor->data.geometry;
    const bool stored = !tensor->data.method.recomputed;
    const int points = tensor->basis.points, plane = fem_plane_step(points);
    fem_pack_work work = {.tensor = tensor,
                          .geometry = stored ? geometry->factors.data : geometry->nodes.data,
                          .stride =
                              stored ? geometry->factors.stride[0] : geometry->nodes.stride[0],
                          .values = (qn_pack *)room};
    work.slopes_z = work.values + points * plane;
    work.slopes_y = work.slopes_z + points * plane;
    work.recomputed = work.slopes_y + plane;
    work.ahead = lookahead_of(tensor, work.stride * (int64_t)sizeof(double));
    return work;
}

void fem_pack_begin(fem_pack_work *work, int64_t pack) {
    const fem_tensor_method method = work->tensor->data.method;
    const double *geometry = work->geometry + pack * work->stride;
    const bool last = pack + 1 == work->tensor->data.geometry.nodes.extent[0];
    work->ahead.next = (const char *)(last ? geometry : geometry + work->stride);
    work->energy = qn_pack_of(0);
    work->factors = method.recomputed ? work->recomputed : (const qn_pack *)geometry;
    if (!method.recomputed) return;
    if (FEM_HAS_DIFFUSION(method.integral))
        recompute(true, &work->tensor->basis, geometry, work->recomputed);
    else
        recompute(false, &work->tensor->basis, geometry, work->recomputed);
}

void fem_pack_multiply(fem_pack_work *work) {
    const fem_integral integral = work->tensor->data.method.integral;
    const fem_halved_basis *basis = &work->tensor->halved;
    const int nodes = work->tensor->basis.nodes, points = work->tensor->basis.points;
    if (integral != FEM_COLLOCATED_DIFFUSION)
        interpolations[nodes][points - nodes].to_points(&basis->value, work->values, &work->ahead);
    if (FEM_HAS_DIFFUSION(integral))
        diffusions[points][FEM_HAS_MASS(integral)](basis, work->values, work);
    else
        weigh(work);
    if (integral != FEM_COLLOCATED_DIFFUSION)
        interpolations[nodes][points - nodes].to_nodes(&basis->value_back, work->values,
                                                       &work->ahead);
}
