#include "kernels/audit.h"

/* ---- Flights ---- */

/* One from each stretch, at a place that varies, so that every lane of a vector gets its turn. */
QN_INLINE int64_t sampled(const flight_sample *k, int64_t n) {
    const int64_t samples = k->start.extent[0];
    const int64_t first = n * k->count / samples, length = (n + 1) * k->count / samples - first;
    return first + (n * 40503 >> 4) % length;
}

QN_KERNEL(note_starts, k, n) {
    const int64_t i = sampled(k, n);
    for (int axis = 0; axis < 3; axis++) {
        qn_at(k->start, n, axis) = qn_at(k->plan.particles.x[axis], i);
        qn_at(k->start, n, 3 + axis) = qn_at(k->plan.particles.v[axis], i);
    }
}

/* A straight path, seen through the periodic images or the mirror images of the box. */
QN_INLINE bool is_image_of(const flight_plan *plan, int axis, double x, double v, double end,
                           double start_v) {
    const double lo = plan->grid.lo[axis], length = plan->grid.hi[axis] - lo;
    const bool mirrors = plan->face[2 * axis].kind == FACE_MIRROR;
    const double period = mirrors ? 2 * length : length;
    const double rounding = 1e-13 * (fabs(lo) + length + fabs(end));
    if (v == start_v) return fabs(remainder(x - end, period)) <= rounding;
    return mirrors && v == -start_v && fabs(remainder(x - lo + (end - lo), period)) <= rounding;
}

/* Those that meet a wall or an outlet are left to the balance of energy and momentum. */
QN_REDUCE_KERNEL(flight_faults, k, n, faults, qn_sum_i64) {
    const flight_plan *plan = &k->plan;
    const int64_t i = sampled(k, n);
    bool right = true;
    for (int axis = 0; axis < plan->grid.dimension; axis++) {
        const double v = qn_at(k->start, n, 3 + axis);
        const double end = qn_at(k->start, n, axis) + v * plan->dt;
        const bool inside = end > plan->grid.lo[axis] && end < plan->grid.hi[axis];
        if (!inside && !axis_folds(plan, axis)) return;
        right = right && is_image_of(plan, axis, qn_at(plan->particles.x[axis], i),
                                     qn_at(plan->particles.v[axis], i), end, v);
    }
    *faults += !right;
}

QN_REDUCE_KERNEL(undrawn_particles, k, i, faults, qn_sum_i64) {
    *faults += qn_at(k->id, i) < k->first_id || qn_at(k->id, i) >= k->end_id;
}

/* ---- Collisions ---- */

/* A margin for roundings that differ from the kernels'. */
#define NEARLY (1 + 1e-9)

QN_INLINE double attempts_due(const collision_plan *plan, int32_t cell, candidates among) {
    const double first = among.first_count, second = among.second_count;
    const double pairs =
        plan->first_group == plan->second_group ? first * (first - 1) / 2 : first * second;
    const double swept = pairs * qn_at(plan->vremax, cell) * plan->exposure;
    return swept / grid_gas_volume(&plan->grid, cell) + qn_at(plan->remain, cell);
}

/* Each attempt counts with its chance of success, at the velocities that the step begins with. */
QN_REDUCE_KERNEL(forecast_collisions, k, index, sum, collision_forecast) {
    const collision_plan *plan = &k->plan;
    const int32_t cell = (int32_t)index;
    const candidates among = candidates_of(plan, cell);
    const double due = attempts_due(plan, cell, among);
    const int32_t attempts = due < INT32_MAX ? (int32_t)due : 0;
    const int64_t global_cell = grid_global_cell(&plan->grid, cell);
    cell_fate fate = due * NEARLY < 1 ? CELL_MUST_STAY : CELL_MAY_CHANGE;
    double vremax = qn_at(plan->vremax, cell), hits = 0;
    for (int32_t attempt = 0; attempt < attempts && among.first_count > 0; attempt++) {
        const partners drawn =
            draw_partners(plan, global_cell, attempt, among.first_count, among.second_count);
        const int32_t i = qn_at(plan->lists.order, among.first_start + drawn.first);
        const int32_t j = qn_at(plan->lists.order, among.second_start + drawn.second);
        const vss_pair *pair = &qn_at(plan->pairs, pair_of(plan, i, j));
        const vector u = velocity_of(&plan->particles, i);
        const double g2 = square_of(difference_of(u, velocity_of(&plan->particles, j)));
        const double swept = g2 > 1e-300 ? pair->scale * pow(g2, pair->power) : 0;
        vremax = fmax(vremax, swept);
        const double chance = swept / vremax;
        const double disturbed =
            fmin(2 * hits * (1.0 / among.first_count + 1.0 / among.second_count), 1.0);
        sum->variance += chance * (1 - chance) + disturbed / 2;
        sum->bias += disturbed * fmax(chance, 1 - chance);
        hits += chance;

        /* A change that is far below the velocities could be rounded away. */
        if (attempt == 0 && due > NEARLY && chance > drawn.threshold * NEARLY &&
            g2 > 1e-16 * square_of(u)) {
            fate = CELL_MUST_CHANGE;
        }
    }
    qn_at(k->fate, cell) = (uint8_t)fate;
    sum->attempts += due;
    sum->collisions += hits;
}

QN_KERNEL(add_fingerprints, k, i) {
    const particle_arrays *p = &k->plan.particles;
    const cell_grid *grid = &k->plan.grid;
    uint64_t print = (uint64_t)qn_at(p->id, i);
    int32_t plane[3];
    for (int axis = 0; axis < 3; axis++) {
        print = (print ^ qn_bits_of_f64(qn_at(p->v[axis], i))) * UINT64_C(0x9E3779B97F4A7C15);
        print ^= print >> 29;
        plane[axis] = grid_plane(grid, axis, qn_at(p->x[axis], i));
        if (!grid_owns(grid, axis, plane[axis])) return;
    }
    const int32_t cell = grid_local_cell(grid, plane[0], plane[1], plane[2]);
    qn_atomic_add(&qn_at(k->fingerprint, cell), k->subtracts ? 0 - print : print);
}

QN_REDUCE_KERNEL(judge_collisions, k, cell, sum, collision_outcome) {
    const bool changed = qn_at(k->fingerprint, cell) != 0;
    sum->wrong_cells += qn_at(k->fate, cell) == (changed ? CELL_MUST_STAY : CELL_MUST_CHANGE);
    sum->part_attempts += qn_at(k->plan.remain, cell);
}
