/* fix freeze: takes the forces and the torques off a group of spheres, which grains then meet as
 * infinitely heavy. The vector is the force that was on them. */
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_sphere_arrays spheres;
} md_freeze_spheres_args;
QN_DECLARE_REDUCE(md_freeze_spheres, md_entry);

/* A frozen sphere that spins, or has a velocity though no fix moves it, drives those on it. */
QN_REDUCE_KERNEL(md_freeze_spheres, k, i, sum, md_entry) {
    const md_subjects *of = &k->of;
    if (!md_is_subject(of, i)) return;
    const bool moved = md_in_groups(of->verlet.mask, of->verlet.moved, i);
    for (int axis = 0; axis < 3; axis++) {
        const double f = qn_at(of->atoms.f, i, axis);
        const double contact = of->potential_f.data ? qn_at(of->potential_f, i, axis) : f;
        sum->vector[axis] += f;
        sum->added.power -= qn_at(k->spheres.torque, i, axis) * qn_at(k->spheres.omega, i, axis) +
                            (moved ? 0 : contact * qn_at(of->atoms.v, i, axis));
        md_add_force(sum, of, i, axis, -f);
        qn_at(k->spheres.torque, i, axis) = 0;
    }
}

#if QN_PASS_HOST
static qn_status define(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    qn_source *fix = self;
    fix->traits = MD_ADDS_FORCES;
    fix->columns = 3;
    fix->extensive = true;
    return md_require_spheres(context->sys, "fix freeze");
}

static qn_status setup(qn_context *context, void *self) {
    md_sphere_step *step = &context->verlet.spheres;
    const uint32_t own = UINT32_C(1) << ((const qn_source *)self)->group;
    step->frozen |= own;
    if (step->heavy != 0) step->weightless |= own;
    md_absorb(context, self, MD_MOVES_SPHERES);
    return QN_OK;
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    md_subjects of;
    md_entry *entry;
    QN_TRY(md_begin_forcing(context, self, &of, &entry));
    return qn_reduce_device(sys->exec, md_freeze_spheres, sys->set.count, entry, .of = of,
                            .spheres = sys->spheres);
}

const qn_style md_fix_freeze = {.bytes = sizeof(md_fix),
                                .define = define,
                                .update = md_update_from_ledger,
                                .at = {[MD_SETUP] = setup, [MD_POST_FORCE] = post_force}};
#endif
