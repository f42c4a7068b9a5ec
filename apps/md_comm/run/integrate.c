#include "run/integrate.h"

typedef struct {
    md_mover mover;
    qn_f64_2d f;
    int halves;
} md_kick_args, md_kick_and_drift_args;
QN_DECLARE_KERNEL(md_kick);
QN_DECLARE_KERNEL(md_kick_and_drift);

/* Rows are contiguous, which the compiler must know to vectorise without gathers. */
#define ROW_AT(view, i, axis)                                                                      \
    (QN_PASS_CHECK ? &qn_at(view, i, axis) : &qn_at(view, 0, axis) + (i))[0]

QN_KERNEL_INLINE double kick_of(const md_kick_args *k, int64_t i) {
    return qn_at(k->mover.kick, qn_at(k->mover.type, i));
}

QN_SIMD_KERNEL(md_kick, k, i) {
    const double kick = kick_of(k, i);
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++)
        ROW_AT(k->mover.v, i, axis) =
            md_kicked(ROW_AT(k->mover.v, i, axis), kick, ROW_AT(k->f, i, axis), 1);
}

QN_SIMD_KERNEL(md_kick_and_drift, k, i) {
    const double kick = kick_of(k, i);
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        const double v =
            md_kicked(ROW_AT(k->mover.v, i, axis), kick, ROW_AT(k->f, i, axis), k->halves);
        ROW_AT(k->mover.v, i, axis) = v;
        ROW_AT(k->mover.x, i, axis) += k->mover.dt * v;
        ROW_AT(k->f, i, axis) = 0;
    }
}

typedef struct {
    qn_f64_2d x, built_x;
    double distance2;
} md_copy_positions_args, md_count_moved_args;
QN_DECLARE_KERNEL(md_copy_positions);
QN_DECLARE_REDUCE(md_count_moved, qn_sum_i64);

QN_SIMD_KERNEL(md_copy_positions, k, i) {
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) ROW_AT(k->built_x, i, axis) = ROW_AT(k->x, i, axis);
}

QN_SIMD_REDUCE_KERNEL(md_count_moved, k, i, moved, qn_sum_i64) {
    const double dx = ROW_AT(k->x, i, 0) - ROW_AT(k->built_x, i, 0);
    const double dy = ROW_AT(k->x, i, 1) - ROW_AT(k->built_x, i, 1);
    const double dz = ROW_AT(k->x, i, 2) - ROW_AT(k->built_x, i, 2);
    *moved += dx * dx + dy * dy + dz * dz > k->distance2;
}

QN_INLINE void md_motion_init(md_motion *sum) {
    for (int n = 0; n < 6; n++) sum->kinetic[n] = 0;
    for (int axis = 0; axis < 3; axis++) sum->momentum[axis] = 0;
    sum->momentum_size = sum->mass = sum->atoms = 0;
}

QN_INLINE void md_motion_join(md_motion *sum, const md_motion *other) {
    for (int n = 0; n < 6; n++) sum->kinetic[n] += other->kinetic[n];
    for (int axis = 0; axis < 3; axis++) sum->momentum[axis] += other->momentum[axis];
    sum->momentum_size += other->momentum_size;
    sum->mass += other->mass;
    sum->atoms += other->atoms;
}

typedef struct {
    md_mover mover;
    qn_const_f64_1d mass;
    qn_const_f64_2d f;
    qn_const_i64_1d id;
} md_add_motion_args, md_lowest_broken_id_args;
QN_DECLARE_REDUCE(md_add_motion, md_motion);
QN_DECLARE_REDUCE(md_lowest_broken_id, qn_min_i64);

QN_REDUCE_KERNEL(md_add_motion, k, i, sum, md_motion) {
    const int type = qn_at(k->mover.type, i);
    if (type == 0) return;
    const double m = qn_at(k->mass, type);
    const double x = qn_at(k->mover.v, i, 0), y = qn_at(k->mover.v, i, 1),
                 z = qn_at(k->mover.v, i, 2);
    const md_motion atom = {{m * x * x, m * y * y, m * z * z, m * x * y, m * x * z, m * y * z},
                            {m * x, m * y, m * z},
                            m * (fabs(x) + fabs(y) + fabs(z)),
                            m,
                            1};
    md_motion_join(sum, &atom);
}

QN_REDUCE_KERNEL(md_lowest_broken_id, k, i, lowest, qn_min_i64) {
    bool finite = true;
    for (int axis = 0; axis < 3; axis++) {
        const double v = qn_at(k->mover.v, i, axis);
        finite &= fabs(qn_at(k->mover.x, i, axis)) + v * v + fabs(qn_at(k->f, i, axis)) < INFINITY;
    }
    if (!finite && qn_at(k->mover.type, i) != 0) qn_min_i64_add(lowest, qn_at(k->id, i));
}

#if QN_PASS_HOST
#include "md.h"

qn_status md_integrator_create(md_state *md) {
    md_integrator *integrator = &md->integrator;
    QN_TRY(qn_view_create(md->exec, &integrator->mass, "masses", QN_DEVICE, MD_TYPE_LIMIT + 1));
    QN_TRY(qn_view_create(md->exec, &integrator->kick, "kicks", QN_DEVICE, MD_TYPE_LIMIT + 1));
    return qn_view_create(md->exec, &integrator->built_x, "positions at the build",
                          QN_LAYOUT_LEFT | QN_UNINITIALIZED, 0, 3);
}

static double time_step(const md_state *md) {
    return md->nve[0] != '\0' ? md->clock.dt : 0;
}

qn_status md_prepare_integrator(md_state *md) {
    QN_TRY(md_require_masses(md));
    double kick[MD_TYPE_LIMIT + 1] = {0};
    for (int type = 1; type <= md->types; type++)
        kick[type] = 0.5 * time_step(md) / md->units.mvv2e / md->mass[type];
    QN_TRY(
        qn_copy_bytes(md->exec, md->integrator.kick.data, QN_DEVICE, kick, QN_HOST, sizeof kick));
    return qn_copy_bytes(md->exec, md->integrator.mass.data, QN_DEVICE, md->mass, QN_HOST,
                         sizeof md->mass);
}

md_mover md_mover_of(const md_state *md) {
    const md_properties *atoms = &md->atoms.now;
    return (md_mover){atoms->x, atoms->v, atoms->type.ro, md->integrator.kick.ro, time_step(md)};
}

static qn_status kick_and_drift(md_state *md, int halves) {
    QN_TRY(qn_launch(md->exec, md_kick_and_drift, md->atoms.slots, .mover = md_mover_of(md),
                     .f = md->atoms.f, .halves = halves));
    md_lap(md, MD_MODIFY);
    return QN_OK;
}

qn_status md_begin_step(md_state *md) {
    return kick_and_drift(md, 1);
}

qn_status md_finish_and_begin_step(md_state *md) {
    return kick_and_drift(md, 2);
}

qn_status md_finish_step(md_state *md) {
    QN_TRY(
        qn_launch(md->exec, md_kick, md->atoms.slots, .mover = md_mover_of(md), .f = md->atoms.f));
    md_lap(md, MD_MODIFY);
    return QN_OK;
}

void md_take_next_positions(md_state *md) {
    const qn_f64_2d before = md->atoms.now.x;
    md->atoms.now.x = md->atoms.spare.x;
    md->atoms.spare.x = before;
}

qn_status md_remember_positions(md_state *md) {
    QN_TRY(qn_view_reserve(md->exec, &md->integrator.built_x, md->atoms.slots));
    return qn_launch(md->exec, md_copy_positions, md->atoms.slots, .x = md->atoms.now.x,
                     .built_x = md->integrator.built_x);
}

qn_status md_any_moved(md_state *md, double distance, bool *moved) {
    qn_sum_i64 count;
    QN_TRY(qn_reduce(md->exec, md_count_moved, md->atoms.slots, &count, .x = md->atoms.now.x,
                     .built_x = md->integrator.built_x, .distance2 = distance * distance));
    *moved = qn_comm_any(md->comm, count > 0);
    return QN_OK;
}

qn_status md_sum_motion(md_state *md, md_motion *motion) {
    QN_TRY(qn_reduce(md->exec, md_add_motion, md->atoms.slots, motion, .mover = md_mover_of(md),
                     .mass = md->integrator.mass.ro));
    qn_comm_reduce(md->comm, QN_OP_SUM, QN_F64, motion, sizeof *motion / sizeof(double));
    return QN_OK;
}

qn_status md_find_broken_atom(md_state *md, int64_t *id) {
    qn_min_i64 lowest;
    QN_TRY(qn_reduce(md->exec, md_lowest_broken_id, md->atoms.slots, &lowest,
                     .mover = md_mover_of(md), .f = md->atoms.f.ro, .id = md->atoms.now.id.ro));
    lowest = qn_comm_reduce_i64(md->comm, QN_OP_MIN, lowest);
    *id = lowest == INT64_MAX ? 0 : lowest;
    return QN_OK;
}
#endif
