/* compute temp, temp/partial and temp/com, which differ in the motion that they call thermal. */
#include "computes/temperature.h"

#include "computes/styles.h"

double md_freedom(const md_system *sys, const md_thermometer *thermometer, double atoms) {
    const int dimension = sys->box.dimension;
    double axes = 0;
    for (int axis = 0; axis < dimension; axis++) axes += !thermometer->ignores[axis];
    return fmax(axes * (atoms - 1) - axes * thermometer->more_fixed / dimension, 0);
}

static qn_status measure(qn_context *context, const md_temperature_compute *compute,
                         md_reading *reading) {
    md_system *sys = context->sys;
    const md_thermometer *thermometer = &compute->thermometer;
    md_motion motion;
    *reading = (md_reading){0};
    QN_TRY(md_need_masses(context));
    if (thermometer->follows_drift) {
        QN_TRY(md_sum_group_motion(sys, thermometer->group, reading->bias, &motion));
        for (int axis = 0; axis < 3 && motion.mass > 0; axis++)
            reading->bias.drift[axis] = motion.momentum[axis] / motion.mass;
    }
    for (int axis = 0; axis < 3; axis++) reading->bias.ignores[axis] = thermometer->ignores[axis];
    QN_TRY(md_sum_group_motion(sys, thermometer->group, reading->bias, &motion));

    const bool as_counted = (sys->script->run.active || sys->forces_current) && !compute->dynamic &&
                            compute->members > motion.atoms;
    reading->freedom = md_freedom(sys, thermometer, as_counted ? compute->members : motion.atoms);
    for (int n = 0; n < 6; n++) reading->kinetic[n] = sys->units.mvv2e * motion.kinetic[n];
    if (reading->freedom > 0)
        reading->value = md_trace(reading->kinetic) / (reading->freedom * sys->units.boltzmann);
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    md_temperature_compute *compute = self;
    QN_TRY(measure(context, compute, &compute->last));
    compute->source.scalar = compute->last.value;
    for (int n = 0; n < 6; n++) compute->source.vector[n] = compute->last.kinetic[n];
    return QN_OK;
}

static qn_status setup(qn_context *context, void *self) {
    md_temperature_compute *compute = self;
    md_motion motion = {.atoms = (double)context->sys->natoms};
    if (compute->source.group != 0)
        QN_TRY(md_sum_group_motion(context->sys, compute->source.group, (md_bias){0}, &motion));
    compute->members = motion.atoms;
    return QN_OK;
}

static qn_status define(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    md_temperature_compute *compute = self;
    qn_source *source = self;
    source->traits = MD_IS_TEMPERATURE;
    source->has_scalar = source->extensive = source->intensive_scalar = true;
    source->columns = 6;
    compute->thermometer.group = source->group;
    compute->thermometer.follows_drift = source->style == &md_compute_temp_com;
    if (source->style != &md_compute_temp_partial) return QN_OK;
    for (int axis = 0; axis < 3; axis++)
        compute->thermometer.ignores[axis] = qn_arg_int(args, "flag of an axis", 0, 1) == 0;
    if (source->script->box.dimension == 2 && !compute->thermometer.ignores[2])
        qn_args_fail(args, "temp/partial cannot use vz in two dimensions; make the third flag 0");
    return QN_OK;
}

#define TEMPERATURE_STYLE                                                                          \
    {                                                                                              \
        .bytes = sizeof(md_temperature_compute), .define = define, .update = update,               \
        .at[MD_SETUP] = setup                                                                      \
    }

const qn_style md_compute_temp = TEMPERATURE_STYLE, md_compute_temp_com = TEMPERATURE_STYLE,
               md_compute_temp_partial = TEMPERATURE_STYLE;

qn_status md_find_temperature(const qn_context *context, const char *id,
                              md_temperature_compute **compute) {
    *compute = qn_named_find(context->sys->script->computes, id);
    if (*compute && (*compute)->source.traits & MD_IS_TEMPERATURE) return QN_OK;
    (void)qn_fail(QN_BAD_INPUT,
                  *compute ? "compute %s is no temperature; name a temp, temp/partial or temp/com"
                           : "there is no compute %s to give a temperature; define it first",
                  id);
    return QN_BAD_INPUT;
}

qn_status md_read_temperature(qn_context *context, const char *id, md_reading *reading) {
    md_temperature_compute *compute;
    QN_TRY(md_find_temperature(context, id, &compute));
    return measure(context, compute, reading);
}

qn_status md_recall_temperature(qn_context *context, const char *id, md_reading *reading) {
    md_temperature_compute *compute;
    QN_TRY(md_find_temperature(context, id, &compute));
    QN_TRY(qn_compute_update(&compute->source));
    *reading = compute->last;
    return QN_OK;
}
