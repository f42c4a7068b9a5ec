/* What a step's flight ought to do, worked out apart from the kernels that do it. */
#include "move/flight.h"

/* Over a sample of the first `count` particles, which has a row of `start` for each. The first
 * stores positions and velocities, and the second counts those that have not flown on from there.
 */
typedef struct {
    sp_flight_plan plan;
    int64_t count;
    qn_f64_2d start;
} flight_sample, note_starts_args, flight_faults_args;
QN_DECLARE_KERNEL(note_starts);
QN_DECLARE_REDUCE(flight_faults, qn_sum_i64);

/* Over new particles: those that have not been drawn in this step. */
typedef struct {
    qn_const_i64_1d id;
    int64_t first_id, end_id;
} undrawn_particles_args;
QN_DECLARE_REDUCE(undrawn_particles, qn_sum_i64);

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
QN_INLINE bool is_image_of(const sp_flight_plan *plan, int axis, double x, double v, double end,
                           double start_v) {
    const double lo = plan->grid.lo[axis], length = plan->grid.hi[axis] - lo;
    const bool mirrors = plan->face[2 * axis].kind == SP_FACE_MIRROR;
    const double period = mirrors ? 2 * length : length;
    const double rounding = 1e-13 * (fabs(lo) + length + fabs(end));
    if (v == start_v) return fabs(remainder(x - end, period)) <= rounding;
    return mirrors && v == -start_v && fabs(remainder(x - lo + (end - lo), period)) <= rounding;
}

/* Those that meet a wall or an outlet are left to the balance of energy and momentum. One whose way
 * leads into a body must not have gone it. */
QN_REDUCE_KERNEL(flight_faults, k, n, faults, qn_sum_i64) {
    const sp_flight_plan *plan = &k->plan;
    const int64_t i = sampled(k, n);
    double from[3] = {0, 0, 0}, to[3] = {0, 0, 0}, x[3];
    sp_position_of(&plan->particles, i, x);
    bool right = true;
    for (int axis = 0; axis < plan->grid.dimension; axis++) {
        const double v = qn_at(k->start, n, 3 + axis);
        from[axis] = qn_at(k->start, n, axis);
        to[axis] = from[axis] + v * plan->dt;
        const bool inside = to[axis] > plan->grid.lo[axis] && to[axis] < plan->grid.hi[axis];
        if (!inside && !plan->folds[axis]) return;
        right = right &&
                is_image_of(plan, axis, x[axis], qn_at(plan->particles.v[axis], i), to[axis], v);
    }
    if (!sp_same_point(from, to) &&
        sp_first_hit(&plan->grid.mesh, from, to).element != SP_NO_ELEMENT)
        right = !sp_same_point(x, to);
    *faults += !right;
}

QN_REDUCE_KERNEL(undrawn_particles, k, i, faults, qn_sum_i64) {
    *faults += qn_at(k->id, i) < k->first_id || qn_at(k->id, i) >= k->end_id;
}

#if QN_PASS_HOST
#include "move/move.h"

enum { FLIGHT_SAMPLES = 4096 };

qn_status sp_audit_flight(sp_particle_mover *mover, const sp_flight_plan *plan, int64_t count,
                          sp_flight_launcher *fly) {
    sp_particle_store *p = mover->particles;
    qn_stopwatch *watch = &mover->run->watch;
    const int64_t samples = QN_MIN(count, (int64_t)FLIGHT_SAMPLES);
    flight_sample sample = {.plan = *plan, .count = count};
    int64_t undrawn, faults;
    QN_TRY(qn_stopwatch_pause(p->app, watch));
    QN_TRY(qn_view_create(p->exec, &sample.start, "audited flights", QN_DEVICE, samples, 6));
    QN_TRY(qn_launch_with(p->exec, note_starts, samples, sample));
    QN_TRY(qn_reduce(p->exec, undrawn_particles, qn_range(count, p->set.count), &undrawn,
                     .id = p->arrays.id.ro, .first_id = p->first_new_id, .end_id = p->next_id));
    QN_TRY(qn_stopwatch_resume(p->app, watch));

    QN_TRY(fly(mover, plan, count));

    QN_TRY(qn_stopwatch_pause(p->app, watch));
    QN_TRY(qn_reduce_with(p->exec, flight_faults, samples, &faults, QN_HOST, sample));
    mover->flight_faults += undrawn + faults;
    qn_view_free(p->exec, &sample.start);
    return qn_stopwatch_resume(p->app, watch);
}
#endif
