/* fix temp/berendsen: scales velocities in each step, so that the temperature relaxes to a target
 * (Berendsen, Postma, van Gunsteren, DiNola and Haak, 1984). */
#include "fixes/scaling.h"
#include "fixes/styles.h"

typedef struct {
    md_scaling_thermostat thermostat;
    double relaxation_time;
} temp_berendsen;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    QN_TRY(md_define_scaling(context, self, args));
    ((temp_berendsen *)self)->relaxation_time = qn_arg_positive(args, "damping time");
    return QN_OK;
}

static qn_status end_of_step(qn_context *context, void *self) {
    const double share = context->verlet.dt / ((temp_berendsen *)self)->relaxation_time;
    md_reading now;
    double target;
    QN_TRY(md_read_and_aim(context, self, &now, &target));
    const double next = now.value + share * (target - now.value);
    if (next >= 0) return md_scale_to(context, self, &now, next);
    return qn_fail(QN_BAD_INPUT, "the damping time of fix %s is shorter than the timestep",
                   ((qn_source *)self)->id.name);
}

const qn_style md_fix_temp_berendsen = {
    .bytes = sizeof(temp_berendsen), .define = define, .at[MD_END_OF_STEP] = end_of_step};
