/* A sweep makes the same two passes as the tensor operator, and both update the solution. */
#include "solvers/schwarz.h"

#include <quern/kernel.h>

typedef struct {
    fem_restriction restriction;
    fem_line_modes modes;
    qn_const_f64_2d stiffness;
    qn_const_f32_1d scale;
    double weight;
    double product_weight;         /* 1, or 0 if `load` is the residual already */
    qn_const_f64_1d load, product; /* with their ghosts */
    qn_f64_1d solution;
    int64_t kept; /* nodes from this one on start from zero */
} sweep_fields;

/* A team takes one pack of elements on the CPU, and on a GPU as many as give it about 128 lines.
 * The check back end takes two packs, so that it runs that logic. */
QN_INLINE int packs_in_team(qn_backend backend, int nodes) {
    if (backend == QN_BACKEND_CUDA) return 4 * FEM_SCHWARZ_MOST_ELEMENTS / (nodes * nodes);
    return backend == QN_BACKEND_CHECK ? 2 : 1;
}

/* A pack's values lie in a cube of scratch memory. An odd pitch spreads its lines over the banks.
 */
QN_INLINE int cube_pitch(int nodes) {
    return nodes | 1;
}

typedef struct {
    const sweep_fields *k;
    const qn_team *team;
    int nodes, packs, lines; /* along an edge, and in all of the team's cubes */
    int64_t first;           /* element */
    const uint32_t *entries; /* its rows of the element table */
    uint32_t entry_count;
    double *cubes;
} team_work;

/* The threads take the places of the element table in turn, so that they read neighbours. */
typedef struct {
    bool live; /* or it is beyond the last element, and has the team's first entry */
    uint32_t entry;
    double *value;
} table_place;

QN_KERNEL_INLINE table_place place_in_team(const team_work *work, int lane, int line, int turn) {
    const fem_restriction *restriction = &work->k->restriction;
    const uint32_t nodes = (uint32_t)work->nodes, places = nodes * nodes * nodes;
    const uint32_t number = (uint32_t)(line + turn * work->lines);
    const uint32_t pack = work->packs > 1 ? number / places : 0, place = number - pack * places;
    const uint32_t node = pack * places + (uint32_t)qn_fetch(restriction->lexicographic, place);
    const uint32_t at = node + node / nodes * ((uint32_t)cube_pitch(work->nodes) - nodes);
    const uint32_t index = (pack * QN_PACK + (uint32_t)lane) * places + place;
    const bool live = index < work->entry_count;
    const table_place found = {live, work->entries[live ? index : 0],
                               work->cubes + (size_t)at * QN_PACK + lane};
    return found;
}

QN_KERNEL_INLINE void gather_residual(const team_work *work, int64_t offset) {
    const sweep_fields *k = work->k;
    const double *load = k->load.data + offset, *product = k->product.data + offset;
    const double product_weight = k->product_weight;
    for (int lane = 0; lane < QN_PACK; lane++) {
        QN_TEAM_FOR(work->team, line, 0, work->lines) {
            double *to[FEM_MAX_NODES_1D], values[FEM_MAX_NODES_1D];
            QN_UNROLL(9)
            for (int turn = 0; turn < work->nodes; turn++) {
                const table_place at = place_in_team(work, lane, (int)line, turn);
                const int32_t node = fem_entry_node(at.entry);
                to[turn] = at.value;
                values[turn] =
                    qn_fetch(k->scale, node) * (load[node] - product_weight * product[node]);
            }
            QN_UNROLL(9)
            for (int turn = 0; turn < work->nodes; turn++) *to[turn] = values[turn];
        }
    }
    qn_team_barrier(work->team);
}

typedef enum { TO_MODES, SOLVE, FROM_MODES } line_task;

/* Along the last axis a line goes to its modes, is divided by the eigenvalues, and comes back. */
QN_KERNEL_INLINE void work_on_lines(const team_work *work, int axis, line_task task) {
    const fem_line_modes *modes = &work->k->modes;
    const int nodes = work->nodes, pitch = cube_pitch(nodes);
    const int64_t along = (int64_t)QN_PACK * (axis == 0 ? 1 : axis == 1 ? pitch : pitch * nodes);
    QN_TEAM_FOR(work->team, line, 0, work->lines) {
        const uint32_t width = (uint32_t)nodes, number = (uint32_t)line;
        const int a = (int)(number % width), b = (int)(number / width % width);
        const int pack = (int)(number / (width * width));
        const int start = pack * nodes * nodes * pitch + a * (axis == 0 ? pitch : 1) +
                          b * (axis == 2 ? pitch : pitch * nodes);
        double *stored = work->cubes + (int64_t)start * QN_PACK;
        qn_pack values[FEM_MAX_NODES_1D];
        QN_UNROLL(9)
        for (int j = 0; j < nodes; j++) values[j] = qn_pack_load(stored + j * along);
        if (task != FROM_MODES) fem_to_modes(modes, nodes, values);
        if (task == SOLVE) {
            const int64_t element = work->first + (int64_t)pack * QN_PACK;
            qn_pack share[3];
            FEM_EACH_AXIS(d) share[d] = qn_pack_load(&qn_at(work->k->stiffness, d, element));
            const qn_pack across =
                share[0] * modes->eigenvalue[a] + share[1] * modes->eigenvalue[b];
            QN_UNROLL(9)
            for (int j = 0; j < nodes; j++)
                values[j] *= qn_pack_reciprocal(qn_pack_first(QN_PACK),
                                                across + share[2] * modes->eigenvalue[j]);
        }
        if (task != TO_MODES) fem_from_modes(modes, nodes, values);
        QN_UNROLL(9)
        for (int j = 0; j < nodes; j++) qn_pack_store(stored + j * along, values[j]);
    }
    qn_team_barrier(work->team);
}

/* A node that has only this element is updated here, and the others go to their slots. As in the
 * gathering, a line's loads have no conditions and come before its stores, so that a GPU has them
 * under way together. */
QN_KERNEL_INLINE void scatter_correction(const team_work *work, int component) {
    const sweep_fields *k = work->k;
    const fem_restriction *restriction = &k->restriction;
    double *solution = k->solution.data + component * restriction->component_stride;
    double *slots = restriction->slots.data + component * restriction->slots.stride[0];
    const double weight = k->weight;
    const int32_t kept = (int32_t)k->kept;
    for (int lane = 0; lane < QN_PACK; lane++) {
        QN_TEAM_FOR(work->team, line, 0, work->lines) {
            table_place at[FEM_MAX_NODES_1D];
            int32_t slices[FEM_MAX_NODES_1D];
            double updated[FEM_MAX_NODES_1D];
            QN_UNROLL(9)
            for (int turn = 0; turn < work->nodes; turn++) {
                at[turn] = place_in_team(work, lane, (int)line, turn);
                const int32_t node = fem_entry_node(at[turn].entry);
                const bool keeps = at[turn].live && node < kept;
                const double old = *(keeps ? solution + node : k->load.data);
                slices[turn] = qn_fetch(restriction->slices, node / FEM_SLICE);
                updated[turn] =
                    (keeps ? old : 0) + weight * qn_fetch(k->scale, node) * *at[turn].value;
            }
            QN_UNROLL(9)
            for (int turn = 0; turn < work->nodes; turn++) {
                const double value =
                    fem_slice_rows(slices[turn]) == 0 ? updated[turn] : *at[turn].value;
                double *to = fem_share_place(at[turn].entry, slices[turn], solution, slots);
                if (at[turn].live) *to = value;
            }
        }
    }
}

/* A team works on one component, and neighbouring teams share the table. */
QN_KERNEL_INLINE void solve_boxes(const sweep_fields *k, qn_team *team, int nodes) {
    const int packs = packs_in_team(QN_PASS_CUDA    ? QN_BACKEND_CUDA
                                    : QN_PASS_CHECK ? QN_BACKEND_CHECK
                                                    : QN_BACKEND_SERIAL,
                                    nodes);
    const uint32_t components = (uint32_t)k->restriction.slots.extent[0];
    const int component = (int)((uint32_t)team->league_rank % components);
    team_work work;
    work.k = k;
    work.team = team;
    work.nodes = nodes;
    work.packs = packs;
    work.lines = packs * nodes * nodes;
    work.first = (int64_t)((uint32_t)team->league_rank / components) * packs * QN_PACK;
    work.entries = &qn_at(k->restriction.entries, work.first, 0);
    work.entry_count =
        (uint32_t)(QN_MIN(k->restriction.elements - work.first, (int64_t)packs * QN_PACK) * nodes *
                   nodes * nodes);
    work.cubes = qn_team_scratch(team, double, (int64_t)work.lines *cube_pitch(nodes) * QN_PACK);
    gather_residual(&work, component * k->restriction.component_stride);
    QN_UNROLL(2)
    for (int axis = 0; axis < 2; axis++) work_on_lines(&work, axis, TO_MODES);
    work_on_lines(&work, 2, SOLVE);
    QN_UNROLL(2)
    for (int axis = 1; axis >= 0; axis--) work_on_lines(&work, axis, FROM_MODES);
    scatter_correction(&work, component);
}

/* A kernel for each order, so that none is given the registers of a higher one. */
#define FOR_EACH_ORDER(DO) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8)
#define DEFINE_KERNEL(order)                                                                       \
    typedef sweep_fields schwarz_order_##order##_args;                                             \
    QN_DECLARE_KERNEL(schwarz_order_##order);                                                      \
    QN_TEAM_KERNEL(schwarz_order_##order, k, team) {                                               \
        solve_boxes(k, team, (order) + 1);                                                         \
    }
FOR_EACH_ORDER(DEFINE_KERNEL)

typedef sweep_fields schwarz_shared_args;
QN_DECLARE_KERNEL(schwarz_shared);

QN_KERNEL_3D(schwarz_shared, k, component, listed, pack) {
    const fem_restriction *restriction = &k->restriction;
    const int64_t number = qn_fetch(restriction->shared_slices, listed);
    const int64_t node = number * FEM_SLICE + pack * QN_PACK;
    const int32_t slice = qn_fetch(restriction->slices, number);
    const double *row =
        &qn_at(restriction->slots, component, fem_slice_first_slot(slice) + pack * QN_PACK);
    double *solution = &qn_at(k->solution, component * restriction->component_stride + node);
    const qn_pack old = qn_pack_load_masked(solution, qn_pack_first(QN_MAX(k->kept - node, 0)));
    qn_pack scale = qn_pack_of(0), sum = qn_pack_load(row) + qn_pack_load(row + FEM_SLICE);
    QN_EACH_LANE(lane) qn_pack_lane(scale, lane) = qn_fetch(k->scale, node + lane);
    for (int64_t turn = 2; turn < fem_slice_rows(slice); turn++)
        sum += qn_pack_load(row + turn * FEM_SLICE);
    qn_pack_store(solution, old + k->weight * scale * sum);
}

typedef struct {
    fem_schwarz_sweep of;
} schwarz_residual_args;
QN_DECLARE_KERNEL(schwarz_residual);

QN_SIMD_KERNEL(schwarz_residual, k, i) {
    qn_at(k->of.product, i) =
        qn_at(k->of.load, i) - (k->of.from_zero ? 0 : qn_at(k->of.product, i));
}

#if QN_PASS_HOST

static qn_status solve_elements(qn_exec *exec, int order, const sweep_fields *fields) {
    const fem_restriction *restriction = &fields->restriction;
    const int64_t nodes = order + 1, width = fem_pack_width(exec);
    const int64_t packs = packs_in_team(qn_exec_backend(exec), order + 1);
    const int64_t lines = packs * nodes * nodes;
    const qn_shape league =
        qn_league(qn_ceil_div(restriction->elements, packs * width) * restriction->slots.extent[0],
                  (int)QN_MIN(qn_team_size(exec, 1), qn_round_up(lines, 32)), 1,
                  qn_scratch_bytes(double, lines *cube_pitch(order + 1) * width));
#define LAUNCH_KERNEL(its_order)                                                                   \
    if (order == (its_order))                                                                      \
        return qn_launch_with(exec, schwarz_order_##its_order, league, *fields);
    FOR_EACH_ORDER(LAUNCH_KERNEL)
    return qn_fail(QN_BAD_INPUT, "there are no elements of order %d", order);
}

/* A ghost's correction starts from zero, since it may be a share that its owner adds. */
qn_status fem_schwarz_apply(const fem_schwarz *schwarz, fem_schwarz_sweep sweep) {
    const fem_node_space *space = &schwarz->system->space;
    const fem_restriction *restriction = schwarz->restriction;
    qn_exec *exec = space->exec;
    const bool exchanges = space->layout.ranks > 1, subtracts = !exchanges && !sweep.from_zero;
    const qn_const_f64_1d load = exchanges ? sweep.product.ro : sweep.load;
    if (exchanges) {
        QN_TRY(qn_launch(exec, schwarz_residual, space->nodes.end, .of = sweep));
        QN_TRY(fem_space_share(space, sweep.product));
    }
    const sweep_fields fields = {.restriction = *restriction,
                                 .modes = schwarz->modes,
                                 .stiffness = schwarz->stiffness.ro,
                                 .scale = schwarz->scale.ro,
                                 .weight = sweep.weight,
                                 .product_weight = subtracts,
                                 .load = load,
                                 .product = subtracts ? sweep.product.ro : load,
                                 .solution = sweep.solution,
                                 .kept = sweep.from_zero ? 0 : restriction->owned_nodes};
    QN_TRY(solve_elements(exec, space->lattice.order, &fields));
    QN_TRY(qn_launch_with(exec, schwarz_shared,
                          qn_range_3d(space->components, restriction->shared_slices.extent[0],
                                      FEM_SLICE / fem_pack_width(exec)),
                          fields));
    QN_TRY(fem_space_clear_ghosts(space, sweep.product));
    return fem_space_complete(space, sweep.solution);
}

#endif
