/* What a step's collisions ought to do, worked out apart from the kernels that do them. */
#include "collide/audit.h"
#include "collide/collision.h"

typedef enum { CELL_MAY_CHANGE, CELL_MUST_CHANGE, CELL_MUST_STAY } cell_fate;

typedef struct {
    sp_collision_plan plan; /* with lists of the audit's own */
    qn_u8_1d fate;
    qn_u64_1d fingerprint; /* of each cell's velocities */
    bool subtracts;
} collision_audit, forecast_collisions_args, add_fingerprints_args, judge_collisions_args;

/* Over local cells, before the collisions. */
QN_DECLARE_REDUCE(forecast_collisions, sp_collision_forecast);

/* Over particles: added before the collisions and subtracted after them. */
QN_DECLARE_KERNEL(add_fingerprints);

/* Over local cells, after that. */
QN_DECLARE_REDUCE(judge_collisions, sp_collision_outcome);

/* A margin for roundings that differ from the kernels'. */
#define NEARLY (1 + 1e-9)

QN_INLINE double attempts_due(const sp_collision_plan *plan, int32_t cell, sp_candidates among) {
    const double first = among.first_count, second = among.second_count;
    const double pairs =
        plan->first_group == plan->second_group ? first * (first - 1) / 2 : first * second;
    const double swept = pairs * qn_at(plan->vremax, cell) * plan->exposure;
    return sp_per_volume(swept, sp_grid_gas_volume(&plan->grid, cell)) + qn_at(plan->remain, cell);
}

/* Each attempt counts with its chance of success, at the velocities that the step begins with. */
QN_REDUCE_KERNEL(forecast_collisions, k, index, sum, sp_collision_forecast) {
    const sp_collision_plan *plan = &k->plan;
    const int32_t cell = (int32_t)index;
    const sp_candidates among = sp_candidates_of(plan, cell);
    const double due = attempts_due(plan, cell, among);
    const int32_t attempts = due < INT32_MAX ? (int32_t)due : 0;
    const int64_t global_cell = sp_grid_global_cell(&plan->grid, cell);
    cell_fate fate = due * NEARLY < 1 ? CELL_MUST_STAY : CELL_MAY_CHANGE;
    double vremax = qn_at(plan->vremax, cell), hits = 0;
    for (int32_t attempt = 0; attempt < attempts && among.first_count > 0; attempt++) {
        const sp_partners drawn =
            sp_choose_partners(plan, global_cell, attempt, among, plan->nearest_of > 0);
        const int32_t i = qn_at(plan->lists.order, drawn.first);
        const int32_t j = qn_at(plan->lists.order, drawn.second);
        const sp_vss_pair *pair = &qn_at(plan->pairs, sp_pair_of(plan, i, j));
        const sp_vec3 u = sp_velocity_of(&plan->particles, i);
        const double g2 = sp_norm_squared(sp_subtract(u, sp_velocity_of(&plan->particles, j)));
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
            g2 > 1e-16 * sp_norm_squared(u)) {
            fate = CELL_MUST_CHANGE;
        }
    }
    qn_at(k->fate, cell) = (uint8_t)fate;
    sum->attempts += due;
    sum->collisions += hits;
}

QN_KERNEL(add_fingerprints, k, i) {
    const sp_particle_arrays *p = &k->plan.particles;
    const double x[3] = {qn_at(p->x[0], i), qn_at(p->x[1], i), qn_at(p->x[2], i)};
    const int32_t cell = sp_grid_cell_at(&k->plan.grid, x);
    if (cell == SP_GRID_ELSEWHERE) return;
    uint64_t print = (uint64_t)qn_at(p->id, i);
    for (int axis = 0; axis < 3; axis++) {
        print = (print ^ qn_bits_of_f64(qn_at(p->v[axis], i))) * UINT64_C(0x9E3779B97F4A7C15);
        print ^= print >> 29;
    }
    qn_atomic_add(&qn_at(k->fingerprint, cell), k->subtracts ? 0 - print : print);
}

QN_REDUCE_KERNEL(judge_collisions, k, cell, sum, sp_collision_outcome) {
    const bool changed = qn_at(k->fingerprint, cell) != 0;
    sum->wrong_cells += qn_at(k->fate, cell) == (changed ? CELL_MUST_STAY : CELL_MUST_CHANGE);
    sum->part_attempts += qn_at(k->plan.remain, cell);
}

#if QN_PASS_HOST
#include "collide/collider.h"

/* Subtracts the run's counts so far, or adds them. */
static qn_status take_counts(sp_gas_collider *model, int sign) {
    const int64_t *counts = model->particles->events.local.run;
    QN_TRY(sp_events_collect(model->particles));
    model->audit.attempts += sign * counts[SP_COUNT_ATTEMPTS];
    model->audit.collisions += sign * counts[SP_COUNT_COLLISIONS];
    return QN_OK;
}

/* From the positions alone, so that wrong lists in the step show too. */
static qn_status forecast(sp_gas_collider *model, collision_audit *audit) {
    sp_particle_store *p = model->particles;
    const int64_t cells = p->domain->set.count;
    qn_i32_2d scratch;
    qn_i32_1d bins, order, offsets;
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&scratch), "audited lists", 2, 0));
    QN_TRY(qn_subview(&bins, scratch, QN_ALL, QN_INDEX(0)));
    QN_TRY(qn_subview(&order, scratch, QN_ALL, QN_INDEX(1)));
    QN_TRY(
        qn_view_create(p->exec, &offsets, "audited lists", QN_DEVICE, cells * p->lists.groups + 1));
    QN_TRY(sp_lists_sort_into(p, bins, offsets, order));
    audit->plan.lists =
        (sp_cell_lists){.offsets = offsets.ro, .order = order.ro, .groups = p->lists.groups};
    sp_collision_forecast sum;
    QN_TRY(qn_reduce_with(p->exec, forecast_collisions, cells, &sum, QN_HOST, *audit));
    sp_collision_forecast_join(&model->audit.forecast, &sum);
    qn_view_free(p->exec, &offsets);
    qn_columns_return(&p->set, &scratch);
    return QN_OK;
}

qn_status sp_audit_collisions(sp_gas_collider *model, const sp_collision_plan *plan,
                              sp_collision_launcher *launch) {
    sp_particle_store *p = model->particles;
    qn_stopwatch *watch = &model->run->watch;
    const int64_t cells = p->domain->set.count;
    collision_audit audit = {.plan = *plan};
    QN_TRY(qn_stopwatch_pause(p->app, watch));
    QN_TRY(take_counts(model, -1));
    QN_TRY(qn_view_create(p->exec, &audit.fate, "cell fates", QN_DEVICE, cells));
    QN_TRY(forecast(model, &audit));
    QN_TRY(qn_view_create(p->exec, &audit.fingerprint, "cell fingerprints", QN_DEVICE, cells));
    QN_TRY(qn_launch_with(p->exec, add_fingerprints, p->set.count, audit));
    QN_TRY(qn_stopwatch_resume(p->app, watch));

    QN_TRY(launch(model, plan));

    QN_TRY(qn_stopwatch_pause(p->app, watch));
    QN_TRY(take_counts(model, 1));
    audit.plan.particles = p->arrays; /* which a reordering has moved */
    audit.subtracts = true;
    QN_TRY(qn_launch_with(p->exec, add_fingerprints, p->set.count, audit));
    sp_collision_outcome sum;
    QN_TRY(qn_reduce_with(p->exec, judge_collisions, cells, &sum, QN_HOST, audit));
    sp_collision_outcome_join(&model->audit.outcome, &sum);
    qn_view_free(p->exec, &audit.fate);
    qn_view_free(p->exec, &audit.fingerprint);
    return qn_stopwatch_resume(p->app, watch);
}

void sp_check_collisions(const sp_gas_collider *model) {
    qn_app *app = model->particles->app;
    const sp_collision_findings *found = &model->audit;
    const sp_collision_forecast *due = &found->forecast;
    enum { EXTRA_ATTEMPTS, ATTEMPTS, EXTRA_COLLISIONS, BIAS, VARIANCE, WRONG_CELLS, SUMS };
    double sum[SUMS] = {(double)found->attempts + found->outcome.part_attempts - due->attempts,
                        due->attempts,
                        (double)found->collisions - due->collisions,
                        due->bias,
                        due->variance,
                        (double)found->outcome.wrong_cells};
    qn_comm_reduce(app->comm, QN_OP_SUM, QN_F64, sum, SUMS);
    qn_check(app, "collision_attempts", sum[EXTRA_ATTEMPTS], 1e-10 * sum[ATTEMPTS]);
    qn_check(app, "collision_count", sum[EXTRA_COLLISIONS],
             sum[BIAS] + sp_chance_limit(sum[VARIANCE]) + 1e-10 * sum[ATTEMPTS]);
    qn_check(app, "collision_faults", sum[WRONG_CELLS], 0);
}
#endif
