/* The tensor operator and its diagonal, from one source for every order and back end. A team takes
 * a pack of elements, whose values it keeps in cubes of scratch memory. */
#include <quern/kernel.h>

#include "operators/tensor/factors.h"

/* The last slopes overwrite the values, unless mass needs those too. */
QN_INLINE int cubes_for(fem_integral integral) {
    return integral == FEM_LEAN_REACTION ? 4 : 3;
}

typedef struct {
    fem_tensor_data data;
    fem_tensor_product product;
    qn_f64_1d energies;
} tensor_elements_args, tensor_diagonals_args;
QN_DECLARE_KERNEL(tensor_elements);
QN_DECLARE_KERNEL(tensor_diagonals);

typedef struct {
    const qn_team *team;
    const fem_tensor_data *data;
    int64_t first; /* element */
    int nodes, points, volume;
    double *values, *slopes[3]; /* cubes with a pack at each point; the nodes take a corner */
} element_work;

QN_KERNEL_INLINE element_work start_work(const fem_tensor_data *data, qn_team *team) {
    element_work work;
    work.team = team;
    work.data = data;
    work.first = team->league_rank * QN_PACK;
    work.nodes = data->basis->nodes;
    work.points = data->basis->points;
    work.volume = work.points * work.points * work.points;
    const int64_t cube = (int64_t)work.volume * QN_PACK, cubes = cubes_for(data->method.integral);
    work.values = qn_team_scratch(team, double, cubes *cube);
    FEM_EACH_AXIS(d) work.slopes[d] = work.values + (1 + d) % cubes * cube;
    return work;
}

/* One step of sum factorisation. Its matrix is `matrix`, entry by entry times any `times`. */
typedef struct {
    const fem_basis_matrix *matrix, *times;
    bool back; /* transposed */
    bool adds;
} contraction;

/* Lines along the axis go from size[axis] values to `rows`. `out` may be `in`. */
QN_OUTLINED void contract(const element_work *work, contraction by, int axis, int rows, int size[3],
                          const double *in, double *out) {
    const int step[3] = {QN_PACK, QN_PACK * work->points, QN_PACK * work->points * work->points};
    const int a = axis == 0 ? 1 : 0, b = axis == 2 ? 1 : 2, along = step[axis];
    QN_TEAM_FOR(work->team, line, 0, (int64_t)size[a] * size[b]) {
        const int start = (int)line % size[a] * step[a] + (int)line / size[a] * step[b];
        qn_pack old[FEM_MAX_POINTS_1D];
        for (int j = 0, from = start; j < size[axis]; j++, from += along)
            old[j] = qn_pack_load(in + from);
        for (int i = 0, to = start; i < rows; i++, to += along) {
            qn_pack sum = by.adds ? qn_pack_load(out + to) : qn_pack_of(0);
            for (int j = 0; j < size[axis]; j++) {
                const int row = by.back ? j : i, column = by.back ? i : j;
                const double entry = by.matrix->of[row][column];
                sum += (by.times ? entry * by.times->of[row][column] : entry) * old[j];
            }
            qn_pack_store(out + to, sum);
        }
    }
    size[axis] = rows;
    qn_team_barrier(work->team);
}

/* From the nodes to the points, or back. */
QN_KERNEL_INLINE void interpolate(const element_work *work, bool back) {
    const contraction by = {&work->data->basis->value, NULL, back, false};
    const int from = back ? work->points : work->nodes;
    int size[3] = {from, from, from};
    for (int axis = 0; axis < 3; axis++)
        contract(work, by, axis, back ? work->nodes : work->points, size, work->values,
                 work->values);
}

/* From the values to the slopes, or back. */
QN_KERNEL_INLINE void differentiate(const element_work *work, bool back) {
    int size[3] = {work->points, work->points, work->points};
    FEM_EACH_AXIS(turn) {
        const int axis = back ? 2 - turn : turn;
        double *slopes = work->slopes[axis];
        const contraction by = {&work->data->basis->derivative, NULL, back,
                                back && slopes != work->values};
        contract(work, by, axis, work->points, size, back ? slopes : work->values,
                 back ? work->values : slopes);
    }
}

/* Copies between the vectors of one component and the values. */
QN_OUTLINED void restrict_nodes(const element_work *work, const fem_tensor_product *product,
                                int component, bool back) {
    const fem_restriction *restriction = &work->data->restriction;
    const int64_t offset = component * restriction->component_stride;
    double *slots = restriction->slots.data + component * restriction->slots.stride[0];
    QN_TEAM_FOR(work->team, place, 0, restriction->entries.extent[1]) {
        const fem_element_point node =
            fem_point_numbered(0, work->nodes, qn_at(restriction->lexicographic, place));
        const int64_t at = node.at[0] + work->points * (node.at[1] + work->points * node.at[2]);
        for (int lane = 0; lane < QN_PACK; lane++) {
            double *value = work->values + at * QN_PACK + lane;
            if (!back) *value = 0;
            if (work->first + lane >= restriction->elements) continue;
            const uint32_t entry = qn_at(restriction->entries, work->first + lane, place);
            const bool dropped = fem_entry_is_fixed(entry) && !product->unconstrained;
            const int32_t number = fem_entry_node(entry);
            if (back) {
                *fem_share_place(entry, qn_at(restriction->slices, number / FEM_SLICE),
                                 product->out.data + offset, slots) = dropped ? 0 : *value;
            } else if (!dropped) {
                *value = qn_at(product->in, offset + number);
            }
        }
    }
    qn_team_barrier(work->team);
}

/* Gives this thread's part of the energy. */
QN_KERNEL_INLINE qn_pack act_at_points(const element_work *work) {
    qn_pack energy = qn_pack_of(0);
    QN_TEAM_FOR(work->team, q, 0, work->volume) {
        qn_pack factors[FEM_MOST_FACTORS], slope[3], flux[3];
        fem_factors_at(work->data, fem_point_numbered(work->first, work->points, (int)q), factors);
        if (FEM_HAS_MASS(work->data->method.integral)) {
            const qn_pack value = qn_pack_load(work->values + q * QN_PACK);
            qn_pack_store(work->values + q * QN_PACK, factors[FEM_DIFFUSION_FACTORS] * value);
            energy += factors[FEM_DIFFUSION_FACTORS] * value * value;
        }
        if (!FEM_HAS_DIFFUSION(work->data->method.integral)) continue;
        FEM_EACH_AXIS(d) slope[d] = qn_pack_load(work->slopes[d] + q * QN_PACK);
        fem_diffuse(factors, slope, flux);
        FEM_EACH_AXIS(d) qn_pack_store(work->slopes[d] + q * QN_PACK, flux[d]);
        energy += fem_dot(slope, flux);
    }
    qn_team_barrier(work->team);
    return energy;
}

QN_TEAM_KERNEL(tensor_elements, k, team) {
    const element_work work = start_work(&k->data, team);
    const bool collocated = k->data.method.integral == FEM_COLLOCATED_DIFFUSION;
    const bool diffuses = FEM_HAS_DIFFUSION(k->data.method.integral);
    qn_pack energies = qn_pack_of(0);
    for (int component = 0; component < k->data.components; component++) {
        restrict_nodes(&work, &k->product, component, false);
        if (!collocated) interpolate(&work, false);
        if (diffuses) differentiate(&work, false);
        energies += act_at_points(&work);
        if (diffuses) differentiate(&work, true);
        if (!collocated) interpolate(&work, true);
        restrict_nodes(&work, &k->product, component, true);
    }
    double energy = 0;
    for (int lane = 0; lane < QN_PACK; lane++)
        if (fem_counts_element(&k->data.restriction, work.first + lane))
            energy += qn_pack_lane(energies, lane);
    qn_team_reduce(team, qn_sum_f64, &energy);
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->energies, team->league_rank) = energy;
    }
}

/* Adds to the values the factor that couples the slopes along axes a and b, summed against the
 * products of those slopes of each node's shape function. An "axis" of 3 stands for the value. */
QN_KERNEL_INLINE void add_diagonal_term(const element_work *work, int a, int b) {
    const fem_tensor_basis *basis = work->data->basis;
    const int factor = a == 3 ? FEM_DIFFUSION_FACTORS : fem_diffusion_entry(a, b);
    QN_TEAM_FOR(work->team, q, 0, work->volume) {
        qn_pack factors[FEM_MOST_FACTORS];
        fem_factors_at(work->data, fem_point_numbered(work->first, work->points, (int)q), factors);
        qn_pack_store(work->slopes[0] + q * QN_PACK, (a == b ? 1.0 : 2.0) * factors[factor]);
    }
    qn_team_barrier(work->team);
    int size[3] = {work->points, work->points, work->points};
    for (int axis = 0; axis < 3; axis++) {
        const contraction by = {axis == a ? &basis->slope : &basis->value,
                                axis == b ? &basis->slope : &basis->value, true, axis == 2};
        contract(work, by, axis, work->nodes, size, work->slopes[0],
                 axis == 2 ? work->values : work->slopes[0]);
    }
}

QN_TEAM_KERNEL(tensor_diagonals, k, team) {
    const element_work work = start_work(&k->data, team);
    QN_TEAM_FOR(team, q, 0, work.volume) qn_pack_store(work.values + q * QN_PACK, qn_pack_of(0));
    for (int a = 0; a < 3 && FEM_HAS_DIFFUSION(k->data.method.integral); a++)
        for (int b = a; b < 3; b++) add_diagonal_term(&work, a, b);
    if (FEM_HAS_MASS(k->data.method.integral)) add_diagonal_term(&work, 3, 3);
    for (int component = 0; component < k->data.components; component++)
        restrict_nodes(&work, &k->product, component, true);
}

typedef struct {
    qn_const_f64_1d energies;
} add_element_energies_args;
QN_DECLARE_REDUCE(add_element_energies, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(add_element_energies, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->energies, i);
}

#if QN_PASS_HOST

static qn_shape league_of(const fem_tensor_operator *tensor) {
    const qn_exec *exec = tensor->space->exec;
    const int64_t points = tensor->basis.points, width = fem_pack_width(exec);
    const int size = (int)QN_MIN(qn_team_size(exec, 1), qn_round_up(points * points, 32));
    return qn_league(qn_ceil_div(tensor->data.restriction.elements, width), size, 1,
                     qn_scratch_bytes(double, cubes_for(tensor->data.method.integral) * points *
                                                  points * points * width));
}

qn_status fem_tensor_portable(const fem_tensor_operator *tensor, fem_tensor_product product) {
    qn_exec *exec = tensor->space->exec;
    const qn_shape league = league_of(tensor);
    QN_TRY(qn_launch(exec, tensor_elements, league, .data = tensor->data, .product = product,
                     .energies = tensor->energies));
    QN_TRY(fem_restriction_add_shares(exec, &tensor->data.restriction, product.out));
    if (!product.energy) return QN_OK;
    return qn_reduce_device(exec, add_element_energies, league.end[0], product.energy,
                            .energies = tensor->energies.ro);
}

qn_status fem_tensor_portable_diagonal(const fem_tensor_operator *tensor, qn_f64_1d diagonal) {
    qn_exec *exec = tensor->space->exec;
    QN_TRY(qn_launch(exec, tensor_diagonals, league_of(tensor), .data = tensor->data,
                     .product = {.out = diagonal}));
    return fem_restriction_add_shares(exec, &tensor->data.restriction, diagonal);
}

#endif
