#include "kernels/source.h"

/* The part of a plane of cells that the patch covers. */
typedef struct {
    double from, to;
} overlap;

QN_INLINE overlap overlap_of(const source_patch *patch, int axis, int64_t plane) {
    const overlap part = {QN_MAX(patch->from[axis], (double)plane),
                          QN_MIN(patch->to[axis], (double)(plane + 1))};
    return part;
}

/* The first particle of the quota that belongs to cell `number` of the patch. */
QN_INLINE int64_t quota_start(const source_plan *plan, int64_t number) {
    const source_patch *patch = &plan->patch;
    if (number == 0) return plan->quota.begin;
    if (number == qn_box_volume(patch->cells)) return plan->quota.end;
    int64_t plane[3];
    qn_box_cell(patch->cells, number, plane);
    double before = 0, slab = 1;
    for (int axis = 0; axis < 3; axis++) {
        const overlap part = overlap_of(patch, axis, plane[axis]);
        before = (part.from - patch->from[axis]) * slab + (part.to - part.from) * before;
        slab *= patch->to[axis] - patch->from[axis];
    }
    const int64_t start = quota_before(plan, plan->start + before * plan->density);
    return QN_MAX(plan->quota.begin, QN_MIN(start, plan->quota.end));
}

typedef struct {
    int64_t plane[3], number; /* the cell, and its number in the patch */
    int32_t member;           /* of the gas, if each has a task */
    int64_t first_id;
} source_task;

QN_INLINE source_task task_at(const source_plan *plan, int64_t index) {
    source_task task;
    qn_box_cell(plan->patch.mine, index / plan->tasks_per_cell, task.plane);
    task.number = qn_box_number(plan->patch.cells, task.plane[0], task.plane[1], task.plane[2]);
    task.member = (int32_t)(index % plan->tasks_per_cell);
    task.first_id =
        plan->first_id +
        (plan->has_quota ? quota_start(plan, task.number)
                         : (task.number * plan->tasks_per_cell + task.member) * plan->id_stride);
    return task;
}

QN_KERNEL(count_new, k, index) {
    const source_plan *plan = &k->plan;
    const source_task task = task_at(plan, index);
    int64_t count;
    if (plan->has_quota) {
        count = plan->first_id + quota_start(plan, task.number + 1) - task.first_id;
    } else {
        double expected = plan->density;
        if (plan->tasks_per_cell > 1) expected *= plan->gas.share[task.member];
        for (int axis = 0; axis < 3; axis++) {
            const overlap part = overlap_of(&plan->patch, axis, task.plane[axis]);
            expected *= part.to - part.from;
        }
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

QN_INLINE int draw_member(const source_gas *gas, qn_random *random) {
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
    const source_plan *plan = &k->plan;
    const cell_grid *grid = &k->grid;
    const int64_t index = task_of_particle(k->offsets, n), i = k->first + n;
    const source_task task = task_at(plan, index);
    const int64_t id = task.first_id + (n - qn_at(k->offsets, index));
    qn_random random = qn_random_start(plan->particle_key, (uint64_t)id);

    const int member = plan->tasks_per_cell > 1 ? task.member : draw_member(&plan->gas, &random);
    const uint8_t kind = plan->gas.species[member];
    const double speed = thermal_speed(qn_at(k->gas.species, kind).mass, plan->gas.temp);
    const qn_normal_pair normals = qn_random_normals(&random);
    const double spread[3] = {normals.first, normals.second, qn_random_normal(&random)};
    for (int axis = 0; axis < 3; axis++) {
        const overlap part = overlap_of(&plan->patch, axis, task.plane[axis]);
        const double place = part.from + (part.to - part.from) * qn_random_uniform(&random);
        const double x = grid->lo[axis] + place * grid->width[axis];
        qn_at(k->particles.x[axis], i) = axis < grid->dimension ? QN_MIN(x, grid->hi[axis]) : 0;
        qn_at(k->particles.v[axis], i) = plan->gas.stream[axis] + speed * spread[axis];
    }
    if (plan->patch.face != NO_FACE) {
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
    draw_internal_energies(&k->particles, &k->gas, i, &random, plan->gas.trot, plan->gas.tvib);
}
