/* compute erotate/sphere: the kinetic energy of a group's spins, as of solid balls. */
#include "computes/styles.h"

typedef struct {
    md_atom_arrays atoms;
    md_sphere_arrays spheres;
    qn_const_i32_1d mask;
    int group;
} md_sum_spins_args;
QN_DECLARE_REDUCE(md_sum_spins, qn_sum_f64);

QN_REDUCE_KERNEL(md_sum_spins, k, i, sum, qn_sum_f64) {
    if (qn_at(k->atoms.type, i) == 0 || !qn_in_group(k->mask, k->group, i)) return;
    for (int axis = 0; axis < 3; axis++) {
        const double speed = qn_at(k->spheres.radius, i) * qn_at(k->spheres.omega, i, axis);
        *sum += qn_at(k->atoms.mass, i) * speed * speed;
    }
}

#if QN_PASS_HOST
static qn_status define(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    qn_source *compute = self;
    compute->has_scalar = compute->extensive = true;
    return md_require_spheres(context->sys, "compute erotate/sphere");
}

static qn_status update(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    qn_source *compute = self;
    qn_sum_f64 sum;
    QN_TRY(qn_reduce(sys->exec, md_sum_spins, sys->set.count, &sum, .atoms = sys->atoms,
                     .spheres = sys->spheres, .mask = sys->script->groups.mask.ro,
                     .group = compute->group));
    compute->scalar =
        MD_BALL_INERTIA / 2 * sys->units.mvv2e * qn_comm_reduce_f64(sys->comm, QN_OP_SUM, sum);
    return QN_OK;
}

const qn_style md_compute_erotate_sphere = {.define = define, .update = update};
#endif
