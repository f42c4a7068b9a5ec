#include "particles/source.h"

/* Over this rank's tasks. */
typedef struct {
    sp_source_plan plan;
    qn_i64_1d counts;
} count_new_args;
QN_DECLARE_KERNEL(count_new);

/* Over the new particles, which go to `first` and on. */
typedef struct {
    sp_source_plan plan;
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_grid grid;
    qn_const_i64_1d offsets; /* one more than there are tasks */
    int64_t first;
} draw_new_args;
QN_DECLARE_KERNEL(draw_new);

/* The first particle of the quota that belongs to cell `number` of the patch. */
QN_INLINE int64_t quota_start(const sp_source_plan *plan, int64_t number) {
    if (number == 0) return plan->quota.begin;
    if (number == sp_patch_cells(&plan->patch)) return plan->quota.end;
    const double before = sp_patch_weight_before(&plan->patch, number);
    const int64_t start = sp_quota_before(plan, plan->start + before * plan->density);
    return QN_MAX(plan->quota.begin, QN_MIN(start, plan->quota.end));
}

typedef struct {
    sp_patch_cell cell;
    int32_t member; /* of the gas, if each has a task */
    int64_t first_id;
} source_task;

QN_INLINE source_task task_at(const sp_source_plan *plan, int64_t index) {
    source_task task;
    task.cell = sp_patch_local_cell(&plan->patch, index / plan->tasks_per_cell);
    task.member = (int32_t)(index % plan->tasks_per_cell);
    task.first_id = plan->first_id +
                    (plan->has_quota ? quota_start(plan, task.cell.number)
                                     : (task.cell.number * plan->tasks_per_cell + task.member) *
                                           plan->id_stride);
    return task;
}

QN_KERNEL(count_new, k, index) {
    const sp_source_plan *plan = &k->plan;
    const source_task task = task_at(plan, index);
    int64_t count;
    if (plan->has_quota) {
        count = plan->first_id + quota_start(plan, task.cell.number + 1) - task.first_id;
    } else {
        double expected = plan->density;
        if (plan->tasks_per_cell > 1) expected *= plan->gas.share[task.member];
        expected = sp_patch_share(&plan->patch, &task.cell, expected);
        qn_random random = qn_random_start(plan->count_key, (uint64_t)task.first_id);
        count = (int64_t)(expected + qn_random_uniform(&random));
        count = QN_MIN(count, plan->id_stride);
    }
    qn_at(k->counts, index) = QN_MAX(count, (int64_t)0);
}

QN_INLINE int64_t task_of_particle(qn_const_i64_1d offsets, int64_t n) {
    int64_t low = 0, high = offsets.extent[0] - 1;
    while (high - low > 1) {
        const int64_t middle = low + (high - low) / 2;
        const bool before = qn_at(offsets, middle) <= n;
        low = before ? middle : low;
        high = before ? high : middle;
    }
    return low;
}

QN_INLINE int draw_member(const sp_source_gas *gas, qn_random *random) {
    double left = qn_random_uniform(random);
    int member = 0;
    while (member + 1 < gas->members && (left -= gas->share[member]) > 0) member++;
    return member;
}

/* The speed into the box of a particle that crosses a face, in units of the most probable thermal
 * speed. The stream has the speed `s` in those units, above -3. */
QN_INLINE double draw_crossing_speed(qn_random *random, double s) {
    const double slowest = QN_MAX(-s, -3.0), mode = (sqrt(s * s + 2) - s) / 2;
    const double likeliest = QN_MIN(mode, 3.0);
    for (;;) {
        const double z = slowest + (3 - slowest) * qn_random_uniform(random);
        const double height = (z + s) * qn_exp(likeliest * likeliest - z * z);
        if (!(qn_random_uniform(random) * (likeliest + s) > height)) return z + s;
    }
}

QN_KERNEL(draw_new, k, n) {
    const sp_source_plan *plan = &k->plan;
    const sp_cell_grid *grid = &k->grid;
    const int64_t index = task_of_particle(k->offsets, n), i = k->first + n;
    const source_task task = task_at(plan, index);
    const int64_t id = task.first_id + (n - qn_at(k->offsets, index));
    qn_random random = qn_random_start(plan->particle_key, (uint64_t)id);

    const int member = plan->tasks_per_cell > 1 ? task.member : draw_member(&plan->gas, &random);
    const uint8_t kind = plan->gas.species[member];
    const double speed = sp_thermal_speed(qn_at(k->gas.species, kind).mass, plan->gas.temp);
    const qn_normal_pair normals = qn_random_normals(&random);
    const double spread[3] = {normals.first, normals.second, qn_random_normal(&random)};
    for (int axis = 0; axis < 3; axis++) {
        qn_at(k->particles.x[axis], i) =
            sp_patch_coordinate(grid, &plan->patch, &task.cell, axis, qn_random_uniform(&random));
        qn_at(k->particles.v[axis], i) = plan->gas.stream[axis] + speed * spread[axis];
    }
    if (plan->patch.face != SP_NO_FACE) {
        const int axis = plan->patch.face / 2;
        const bool upper = plan->patch.face % 2;
        const double inward = (upper ? -1 : 1) * sqrt(2.0) * speed;
        qn_at(k->particles.x[axis], i) = upper ? grid->hi[axis] : grid->lo[axis];
        if (speed > 0) {
            qn_at(k->particles.v[axis], i) =
                inward * draw_crossing_speed(&random, plan->gas.stream[axis] / inward);
        }
    }
    qn_at(k->particles.id, i) = id;
    qn_at(k->particles.species, i) = kind;
    sp_draw_internal_energies(&k->particles, &k->gas, i, &random, plan->gas.trot, plan->gas.tvib);
}

#if QN_PASS_HOST
#include <inttypes.h>

#include <quern/scan.h>

qn_status sp_plan_source(const sp_particle_store *p, int mixture_index, sp_source_plan *plan) {
    const sp_mixture *mix = &p->gas->mixtures[mixture_index];
    const sp_gas_state state = sp_mixture_state(p->gas, mix);
    *plan = (sp_source_plan){.gas = {.members = mix->members,
                                     .temp = state.temp,
                                     .trot = state.trot,
                                     .tvib = state.tvib},
                             .count_key = sp_random_key_now(p, SP_RANDOM_NEW_COUNTS),
                             .particle_key = sp_random_key_now(p, SP_RANDOM_NEW_PARTICLES),
                             .tasks_per_cell = 1};
    for (int axis = 0; axis < 3; axis++) plan->gas.stream[axis] = state.stream[axis];
    for (int member = 0; member < mix->members; member++) {
        plan->gas.species[member] = (uint8_t)mix->species[member];
    }
    return sp_mixture_fractions(mix, plan->gas.share);
}

qn_status sp_claim_ids(sp_particle_store *p, double count, int64_t *first) {
    *first = p->next_id;
    if (!((double)*first + count < 0x1p53)) {
        return qn_fail(QN_BAD_INPUT, "particle ids would pass 2^53; raise fnum");
    }
    p->next_id += (int64_t)count;
    return QN_OK;
}

qn_status sp_insert_particles(sp_particle_store *p, const sp_source_plan *plan) {
    const int64_t tasks = sp_patch_local_cells(&plan->patch) * plan->tasks_per_cell;
    if (tasks == 0) return QN_OK;
    QN_TRY(qn_view_reserve(p->exec, &p->new_offsets, tasks + 1));
    const qn_i64_1d counts = qn_view_range(p->new_offsets, 0, tasks);
    const qn_i64_1d offsets = qn_view_range(p->new_offsets, 0, tasks + 1);
    int64_t total;
    QN_TRY(qn_launch(p->exec, count_new, tasks, .plan = *plan, .counts = counts));
    QN_TRY(qn_offset_scan_i64(p->exec, counts.ro, offsets, &total));
    sp_particles_changed(p);
    QN_TRY(qn_columns_extend(&p->set, total));
    return qn_launch(p->exec, draw_new, total, .plan = *plan, .particles = p->arrays,
                     .gas = sp_gas_of(p->gas), .grid = p->domain->grid, .offsets = offsets.ro,
                     .first = p->set.count - total);
}

qn_status sp_fill_region(sp_particle_store *p, int mixture_index, const qn_region *within,
                         int64_t wanted, int64_t *created) {
    sp_source_plan plan;
    QN_TRY(sp_plan_source(p, mixture_index, &plan));
    if (!sp_find_patch(p->domain, within, SP_NO_FACE, &plan.patch)) {
        return qn_fail(QN_BAD_INPUT, "the region has no volume within the box");
    }
    const double weight = sp_patch_weight(&plan.patch);
    const double nrho = sp_mixture_state(p->gas, &p->gas->mixtures[mixture_index]).nrho;
    const double natural =
        nrho * weight * sp_patch_unit(&p->domain->grid, &plan.patch) / p->gas->fnum;
    const double total = wanted ? (double)wanted : floor(natural * (1 + 1e-14));
    plan.density = total / weight;
    QN_TRY(sp_particles_require_room(p, plan.density * sp_patch_local_weight(&plan.patch)));
    QN_TRY(sp_claim_ids(p, total, &plan.first_id));
    plan.has_quota = true;
    plan.quota.end = (int64_t)total;

    const int64_t before = p->set.count;
    QN_TRY(sp_insert_particles(p, &plan));
    QN_TRY(qn_view_resize(p->exec, &p->new_offsets, 1));
    sp_particles_changed(p);
    *created = qn_comm_reduce_i64(p->comm, QN_OP_SUM, p->set.count - before);
    if (*created == plan.quota.end) return QN_OK;
    return qn_fail(QN_CHECK_FAILED, "%" PRId64 " particles were created in place of %" PRId64,
                   *created, plan.quota.end);
}

#endif
