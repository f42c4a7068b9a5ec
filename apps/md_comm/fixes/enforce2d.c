/* fix enforce2d: keeps atoms in the plane, and lets spheres turn only about z. */
#include "fixes/gains.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_sphere_arrays spheres;
} md_flatten_forces_args, md_flatten_motion_args;
QN_DECLARE_REDUCE(md_flatten_forces, md_entry);
QN_DECLARE_REDUCE(md_flatten_motion, md_entry);

QN_REDUCE_KERNEL(md_flatten_forces, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    if (qn_at(k->of.atoms.f, i, 2) != 0) md_set_force(sum, &k->of, i, 2, 0);
    if (k->spheres.torque.data) qn_at(k->spheres.torque, i, 0) = qn_at(k->spheres.torque, i, 1) = 0;
}

QN_REDUCE_KERNEL(md_flatten_motion, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    md_set_velocity(sum, &k->of, i, 2, 0);
    if (k->spheres.omega.data) qn_at(k->spheres.omega, i, 0) = qn_at(k->spheres.omega, i, 1) = 0;
}

#if QN_PASS_HOST
static qn_status define(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    ((qn_source *)self)->traits = MD_ADDS_FORCES;
    if (context->sys->box.dimension == 2) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "fix enforce2d needs `dimension 2`");
}

/* Within a run, only a force that is added after this fix can start a motion out of the plane. */
static bool may_leave_plane(const qn_source *fix) {
    bool may = fix->script->clock.step == fix->script->run.first;
    QN_EACH(const qn_source, later, fix->id.next) may |= later->style->at[MD_POST_FORCE] != NULL;
    return may;
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    md_flatten_forces_args args = {.spheres = sys->spheres};
    md_entry *entry;
    if (may_leave_plane(self)) {
        QN_TRY(md_begin_setting(context, self, &args.of, &entry));
        QN_TRY(
            qn_reduce_with(sys->exec, md_flatten_motion, sys->set.count, entry, QN_DEVICE, args));
    }
    QN_TRY(md_begin_forcing(context, self, &args.of, &entry));
    return qn_reduce_with(sys->exec, md_flatten_forces, sys->set.count, entry, QN_DEVICE, args);
}

const qn_style md_fix_enforce2d = {
    .bytes = sizeof(md_fix), .define = define, .at[MD_POST_FORCE] = post_force};
#endif
