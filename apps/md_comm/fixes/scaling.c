#include "fixes/scaling.h"

typedef struct {
    md_subjects of;
    md_bias bias;
    double factor;
} md_scale_group_args;
QN_DECLARE_REDUCE(md_scale_group, md_entry);

QN_REDUCE_KERNEL(md_scale_group, k, i, sum, md_entry) {
    if (!md_is_subject(&k->of, i)) return;
    for (int axis = 0; axis < 3; axis++)
        md_set_velocity(sum, &k->of, i, axis,
                        md_scale_thermal(&k->bias, axis, qn_at(k->of.atoms.v, i, axis), k->factor));
}

#if QN_PASS_HOST
#include <inttypes.h>

qn_status md_scale_velocities(qn_context *context, md_fix *fix, md_bias bias, double factor) {
    const md_system *sys = context->sys;
    md_subjects of;
    md_entry *entry;
    QN_TRY(md_begin_setting(context, fix, &of, &entry));
    return qn_reduce_device(sys->exec, md_scale_group, sys->set.count, entry, .of = of,
                            .bias = bias, .factor = factor);
}

qn_status md_define_scaling(qn_context *context, md_scaling_thermostat *fix, qn_args *args) {
    qn_source *source = &fix->base.source;
    source->traits = MD_COUPLES;
    source->has_scalar = source->extensive = true;
    source->kept = &source->scalar;
    source->kept_count = 1;
    fix->target = md_arg_target(args);
    return md_take_temperature(context, &fix->base);
}

qn_status md_read_and_aim(qn_context *context, const md_scaling_thermostat *fix, md_reading *now,
                          double *target) {
    QN_TRY(md_target_now(context, &fix->target, target));
    QN_TRY(md_read_temperature(context, fix->base.temperature, now));
    if (!isfinite(now->value)) return md_require_finite_atoms(context->sys);
    if (now->value > 0 || now->freedom < 1) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "fix %s cannot scale the temperature of zero at step %" PRId64
                   "; give the atoms velocities first",
                   fix->base.source.id.name, context->sys->script->clock.step);
}

qn_status md_scale_to(qn_context *context, md_scaling_thermostat *fix, const md_reading *now,
                      double temperature) {
    if (now->freedom < 1) return QN_OK;
    fix->base.source.scalar +=
        0.5 * now->freedom * context->sys->units.boltzmann * (now->value - temperature);
    return md_scale_velocities(context, &fix->base, now->bias, sqrt(temperature / now->value));
}
#endif
