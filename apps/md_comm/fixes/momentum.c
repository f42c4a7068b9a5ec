/* fix momentum: every so many steps, stops a group from drifting, from turning, or from both. */
#include "fixes/scaling.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_box box;
    double drift[3], omega[3], centre[3];
} md_stop_body_args;
QN_DECLARE_REDUCE(md_stop_body, md_entry);

QN_REDUCE_KERNEL(md_stop_body, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    double r[3];
    for (int axis = 0; axis < 3; axis++)
        r[axis] = md_unwrapped(&k->of.atoms, &k->box, i, axis) - k->centre[axis];
    for (int a = 0; a < 3; a++) {
        const int b = (a + 1) % 3, c = (a + 2) % 3;
        const double turning = k->omega[b] * r[c] - k->omega[c] * r[b];
        md_set_velocity(sum, &k->of, i, a, qn_at(k->of.atoms.v, i, a) - k->drift[a] - turning);
    }
}

#if QN_PASS_HOST
#include "system/matrix.h"

typedef struct {
    md_fix base;
    int64_t every;
    bool linear[3], angular, rescale;
} momentum;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    momentum *fix = self;
    fix->every = qn_arg_steps(context->sys->script, args, "interval", 1);
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "linear"))
            for (int axis = 0; axis < 3; axis++)
                fix->linear[axis] = qn_arg_int(args, "flag of an axis", 0, 1);
        else if (qn_arg_is(args, "angular"))
            fix->angular = true;
        else if (qn_arg_is(args, "rescale"))
            fix->rescale = true;
        else
            qn_arg_unknown(args, "keyword");
    }
    if (!fix->linear[0] && !fix->linear[1] && !fix->linear[2] && !fix->angular)
        qn_args_fail(args, "fix momentum needs `linear` along an axis, or `angular`");
    return QN_OK;
}

static qn_status find_rotation(const md_system *sys, int group, md_stop_body_args *args) {
    static const int component[9] = {0, 3, 4, 3, 1, 5, 4, 5, 2};
    md_body body;
    QN_TRY(md_find_centre(sys, group, args->centre));
    QN_TRY(md_sum_body(sys, group, args->centre, &body));
    double inertia[9];
    for (int n = 0; n < 9; n++)
        inertia[n] = (n % 4 == 0 ? md_trace(body.spread) : 0) - body.spread[component[n]];
    md_angular_velocity(inertia, body.spin, args->omega);
    return QN_OK;
}

static qn_status end_of_step(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    const momentum *fix = self;
    const int group = fix->base.source.group;
    if (sys->script->clock.step % fix->every != 0) return QN_OK;
    md_motion before, after;
    md_stop_body_args args = {.box = sys->box};
    md_entry *entry;
    QN_TRY(md_sum_group_motion(sys, group, (md_bias){0}, &before));
    if (before.atoms == 0) return QN_OK;
    for (int axis = 0; axis < 3; axis++)
        if (fix->linear[axis]) args.drift[axis] = before.momentum[axis] / before.mass;
    if (fix->angular) QN_TRY(find_rotation(sys, group, &args));
    QN_TRY(md_begin_setting(context, self, &args.of, &entry));
    QN_TRY(qn_reduce_with(sys->exec, md_stop_body, sys->set.count, entry, QN_DEVICE, args));
    if (!fix->rescale) return QN_OK;

    QN_TRY(md_sum_group_motion(sys, group, (md_bias){0}, &after));
    const double left = md_trace(after.kinetic);
    return md_scale_velocities(context, self, (md_bias){0},
                               left > 0 ? sqrt(md_trace(before.kinetic) / left) : 1);
}

const qn_style md_fix_momentum = {
    .bytes = sizeof(momentum), .define = define, .at[MD_END_OF_STEP] = end_of_step};
#endif
