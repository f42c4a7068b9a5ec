#include "system/motion.h"

#include "system/system.h"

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
    md_atom_arrays atoms;
    qn_const_i32_1d mask;
    int group;
    md_bias bias;
} md_add_motion_args, md_lowest_broken_id_args;
QN_DECLARE_REDUCE(md_add_motion, md_motion);
QN_DECLARE_REDUCE(md_lowest_broken_id, qn_min_i64);

QN_REDUCE_KERNEL(md_add_motion, k, i, sum, md_motion) {
    if (qn_at(k->atoms.type, i) == 0 || !qn_in_group(k->mask, k->group, i)) return;
    const double m = md_mass_of(&k->atoms, i);
    const double x = md_thermal(&k->bias, 0, qn_at(k->atoms.v, i, 0)),
                 y = md_thermal(&k->bias, 1, qn_at(k->atoms.v, i, 1)),
                 z = md_thermal(&k->bias, 2, qn_at(k->atoms.v, i, 2));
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
        const double v = qn_at(k->atoms.v, i, axis);
        finite &=
            fabs(qn_at(k->atoms.x, i, axis)) + v * v + fabs(qn_at(k->atoms.f, i, axis)) < INFINITY;
    }
    if (!finite && qn_at(k->atoms.type, i) != 0) qn_min_i64_add(lowest, qn_at(k->atoms.id, i));
}

#if QN_PASS_HOST
qn_status md_sum_motion(const md_system *sys, md_motion *motion) {
    return md_sum_group_motion(sys, 0, (md_bias){0}, motion);
}

qn_status md_sum_group_motion(const md_system *sys, int group, md_bias bias, md_motion *motion) {
    QN_TRY(qn_reduce(sys->exec, md_add_motion, sys->set.count, motion, .atoms = sys->atoms,
                     .mask = sys->script->groups.mask.ro, .group = group, .bias = bias));
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, motion, sizeof *motion / sizeof(double));
    return QN_OK;
}

qn_status md_require_finite_atoms(const md_system *sys) {
    qn_min_i64 id;
    QN_TRY(qn_reduce(sys->exec, md_lowest_broken_id, sys->set.count, &id, .atoms = sys->atoms));
    id = qn_comm_reduce_i64(sys->comm, QN_OP_MIN, id);
    return id == INT64_MAX ? QN_OK : md_fail_not_finite(sys, id);
}
#endif
