/* Sums over a group as one body. */
#include "system/motion.h"
#include "system/system.h"

QN_INLINE void md_body_init(md_body *sum) {
    sum->mass = 0;
    for (int axis = 0; axis < 3; axis++) sum->moment[axis] = sum->spin[axis] = 0;
    for (int n = 0; n < 6; n++) sum->spread[n] = 0;
}

QN_INLINE void md_body_join(md_body *sum, const md_body *other) {
    sum->mass += other->mass;
    for (int axis = 0; axis < 3; axis++) sum->moment[axis] += other->moment[axis];
    for (int axis = 0; axis < 3; axis++) sum->spin[axis] += other->spin[axis];
    for (int n = 0; n < 6; n++) sum->spread[n] += other->spread[n];
}

QN_INLINE void md_force_sums_init(md_force_sums *sum) {
    sum->force[0] = sum->force[1] = sum->force[2] = sum->squares = sum->atoms = sum->largest = 0;
}

QN_INLINE void md_force_sums_join(md_force_sums *sum, const md_force_sums *other) {
    for (int axis = 0; axis < 3; axis++) sum->force[axis] += other->force[axis];
    sum->squares += other->squares;
    sum->atoms += other->atoms;
    sum->largest = fmax(sum->largest, other->largest);
}

typedef struct {
    md_atom_arrays atoms;
    md_box box;
    qn_const_i32_1d mask;
    int group;
    double centre[3];
} md_add_body_args, md_add_force_sums_args;
QN_DECLARE_REDUCE(md_add_body, md_body);
QN_DECLARE_REDUCE(md_add_force_sums, md_force_sums);

QN_REDUCE_KERNEL(md_add_body, k, i, sum, md_body) {
    if (qn_at(k->atoms.type, i) == 0 || !qn_in_group(k->mask, k->group, i)) return;
    const double m = md_mass_of(&k->atoms, i);
    double r[3], p[3];
    for (int axis = 0; axis < 3; axis++) {
        r[axis] = md_unwrapped(&k->atoms, &k->box, i, axis) - k->centre[axis];
        p[axis] = m * qn_at(k->atoms.v, i, axis);
    }
    const double x = r[0], y = r[1], z = r[2];
    const md_body atom = {m,
                          {m * x, m * y, m * z},
                          {m * x * x, m * y * y, m * z * z, m * x * y, m * x * z, m * y * z},
                          {y * p[2] - z * p[1], z * p[0] - x * p[2], x * p[1] - y * p[0]}};
    md_body_join(sum, &atom);
}

QN_REDUCE_KERNEL(md_add_force_sums, k, i, sum, md_force_sums) {
    if (qn_at(k->atoms.type, i) == 0 || !qn_in_group(k->mask, k->group, i)) return;
    sum->atoms += 1;
    for (int axis = 0; axis < 3; axis++) {
        const double f = qn_at(k->atoms.f, i, axis);
        sum->force[axis] += f;
        sum->squares += f * f;
        sum->largest = fmax(sum->largest, fabs(f));
    }
}

#if QN_PASS_HOST
qn_status md_sum_body(const md_system *sys, int group, const double centre[3], md_body *body) {
    QN_TRY(qn_reduce(sys->exec, md_add_body, sys->set.count, body, .atoms = sys->atoms,
                     .box = sys->box, .mask = sys->script->groups.mask.ro, .group = group,
                     .centre = {centre[0], centre[1], centre[2]}));
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, body, sizeof *body / sizeof(double));
    return QN_OK;
}

qn_status md_find_centre(const md_system *sys, int group, double centre[3]) {
    md_body body;
    QN_TRY(md_sum_body(sys, group, (const double[3]){0}, &body));
    for (int axis = 0; axis < 3; axis++)
        centre[axis] = body.mass > 0 ? body.moment[axis] / body.mass : 0;
    return QN_OK;
}

qn_status md_find_gyration(const md_system *sys, int group, double tensor[6]) {
    double centre[3];
    md_body body;
    QN_TRY(md_find_centre(sys, group, centre));
    QN_TRY(md_sum_body(sys, group, centre, &body));
    for (int n = 0; n < 6; n++) tensor[n] = body.mass > 0 ? body.spread[n] / body.mass : 0;
    return QN_OK;
}

qn_status md_sum_forces(const md_system *sys, int group, md_force_sums *forces) {
    QN_TRY(qn_reduce(sys->exec, md_add_force_sums, sys->set.count, forces, .atoms = sys->atoms,
                     .mask = sys->script->groups.mask.ro, .group = group));
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, forces,
                   offsetof(md_force_sums, largest) / sizeof(double));
    forces->largest = qn_comm_reduce_f64(sys->comm, QN_OP_MAX, forces->largest);
    return QN_OK;
}
#endif
