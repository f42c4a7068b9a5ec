/* fix temp/rescale: every so many steps, scales velocities towards a temperature that is off by
 * more than a window. */
#include "fixes/scaling.h"
#include "fixes/styles.h"

typedef struct {
    md_scaling_thermostat thermostat;
    int64_t every;
    double window, fraction;
} temp_rescale;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    temp_rescale *fix = self;
    fix->every = qn_arg_steps(context->sys->script, args, "interval", 1);
    QN_TRY(md_define_scaling(context, self, args));
    fix->window = qn_arg_nonnegative(args, "window");
    fix->fraction = qn_arg_real_in(args, "fraction", 0, 1);
    return QN_OK;
}

static qn_status end_of_step(qn_context *context, void *self) {
    const temp_rescale *fix = self;
    if (context->sys->script->clock.step % fix->every != 0) return QN_OK;
    md_reading now;
    double target;
    QN_TRY(md_read_and_aim(context, self, &now, &target));
    if (fabs(now.value - target) <= fix->window) return QN_OK;
    return md_scale_to(context, self, &now, now.value - fix->fraction * (now.value - target));
}

const qn_style md_fix_temp_rescale = {
    .bytes = sizeof(temp_rescale), .define = define, .at[MD_END_OF_STEP] = end_of_step};
