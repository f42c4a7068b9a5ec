/* fix temp/rescale: a thermostat that scales the velocities in each cell about their mean, so that
 * the cell, or the average of all cells, has the target temperature (Woodcock, 1971). Momentum is
 * kept, and the energy that it adds is tallied for the run's check. */
#include <float.h>

#include "computes/moments.h"

/* The columns of what the thermostat has given each cell, after those of momentum and energy. */
enum { GAIN_MOMENTUM_ERROR = SP_CONSERVED_COUNT, GAIN_ENERGY_ERROR, GAIN_COLUMNS };

/* All run over local cells. The first finds the thermal temperature, or `target` in a cell of under
 * two particles. The second scales velocities from the cell's own `temp`; or else from a positive
 * `common_temp`, and then a lone particle's about zero, as in SPARTA. The third adds what that
 * ought to give each cell, going by its moments. */
typedef struct {
    sp_particle_arrays particles;
    sp_cell_lists lists;
    qn_const_f64_2d moments;
    qn_f64_1d temp;
    double common_temp, target;
    qn_f64_2d gains;
} thermostat_temps_args, rescale_velocities_args, add_thermostat_gains_args;
QN_DECLARE_KERNEL(thermostat_temps);
QN_DECLARE_KERNEL(rescale_velocities);
QN_DECLARE_KERNEL(add_thermostat_gains);

QN_KERNEL(thermostat_temps, k, cell) {
    const sp_moment_row row = {&k->moments, cell, 0};
    const double count = sp_moment(row, SP_MOMENT_COUNT);
    qn_at(k->temp, cell) =
        count > 1 ? sp_thermal_motion(row) / (3 * SP_BOLTZMANN * count) : k->target;
}

/* 1 for a cell that is left alone. */
QN_INLINE double thermostat_factor(const rescale_velocities_args *k, sp_moment_row row) {
    const bool common = k->common_temp > 0;
    const double temp = common ? k->common_temp : qn_at(k->temp, row.cell);
    return sp_moment(row, SP_MOMENT_COUNT) > (common ? 0 : 1) && temp > 0 ? sqrt(k->target / temp)
                                                                          : 1;
}

QN_KERNEL(rescale_velocities, k, cell) {
    const sp_moment_row row = {&k->moments, cell, 0};
    const double factor = thermostat_factor(k, row);
    if (factor == 1) return;
    const int32_t begin = qn_at(k->lists.offsets, cell * k->lists.groups);
    const int32_t end = qn_at(k->lists.offsets, (cell + 1) * k->lists.groups);
    for (int axis = 0; axis < 3; axis++) {
        const double mean = end - begin > 1 ? sp_moment(row, SP_MOMENT_MOMENTUM + axis) /
                                                  sp_moment(row, SP_MOMENT_MASS)
                                            : 0;
        for (int32_t place = begin; place < end; place++) {
            double *v = &qn_at(k->particles.v[axis], qn_at(k->lists.order, place));
            *v = mean + factor * (*v - mean);
        }
    }
}

/* The moments are sums of so many terms, whose rounding the factor magnifies. */
QN_KERNEL(add_thermostat_gains, k, cell) {
    const sp_moment_row row = {&k->moments, cell, 0};
    const double factor = thermostat_factor(k, row), count = sp_moment(row, SP_MOMENT_COUNT);
    if (factor == 1) return;
    const double rounding = (2 * count + 16) * DBL_EPSILON, growth = fmax(factor, 1.0);
    double momentum_size = 0;
    for (int axis = 0; axis < 3 && count == 1; axis++) {
        qn_at(k->gains, cell, axis) += (factor - 1) * sp_moment(row, SP_MOMENT_MOMENTUM + axis);
        momentum_size += fabs(qn_at(k->gains, cell, axis));
    }
    qn_at(k->gains, cell, SP_CONSERVED_ENERGY) +=
        0.5 * (factor * factor - 1) * (count > 1 ? sp_thermal_motion(row) : sp_motion(row));
    qn_at(k->gains, cell, GAIN_MOMENTUM_ERROR) +=
        rounding * growth * sqrt(sp_moment(row, SP_MOMENT_MASS) * sp_motion(row)) +
        DBL_EPSILON * momentum_size;
    qn_at(k->gains, cell, GAIN_ENERGY_ERROR) +=
        rounding * growth * growth * sp_motion(row) +
        DBL_EPSILON * fabs(qn_at(k->gains, cell, SP_CONSERVED_ENERGY));
}

#if QN_PASS_HOST
#include "fixes/styles.h"

typedef struct {
    qn_source source;
    int64_t every;
    double first_temp, last_temp;
    bool one_factor;     /* from the mean over all cells */
    sp_cell_field gains; /* and in one more column, the temperatures */
} thermostat;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    thermostat *fix = self;
    sp_grid_domain *domain = context->domain;
    QN_TRY(sp_require_grid(domain, args));
    fix->every = qn_arg_steps(context->script, args, "interval", 1);
    fix->first_temp = qn_arg_nonnegative(args, "starting temperature");
    fix->last_temp = qn_arg_nonnegative(args, "final temperature");
    fix->one_factor = qn_arg_is(args, "ave") && qn_arg_yes_no(args, "ave");
    if (qn_args_left(args)) qn_arg_unknown(args, "temp/rescale keyword");
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_require_memory(domain->app, "the thermostat",
                             8.0 * (SP_MOMENTS + 1 + GAIN_COLUMNS) * (double)domain->set.count, 0));
    return sp_field_fit(domain, &fix->gains, "thermostat's gains", GAIN_COLUMNS + 1, QN_MIGRATES);
}

static qn_status bound(qn_context *context, void *self) {
    const thermostat *fix = self;
    sp_raise_bound(&context->hottest, fmax(fix->first_temp, fix->last_temp), NULL);
    return QN_OK;
}

static qn_status setup(qn_context *context, void *self) {
    return qn_view_fill(context->particles->exec, ((thermostat *)self)->gains, 0);
}

static qn_status end_of_step(qn_context *context, void *self) {
    const thermostat *fix = self;
    sp_particle_store *p = context->particles;
    const qn_run *run = &context->script->run;
    const int64_t step = p->clock->step, cells = p->domain->set.count;
    if (step % fix->every) return QN_OK;
    const double done =
        (double)(step - run->ramp_first) / (double)(run->ramp_last - run->ramp_first);
    sp_cell_field moments;
    QN_TRY(sp_mixture_moments(context, SP_MIXTURE_ALL, &moments));
    rescale_velocities_args args = {.particles = p->arrays,
                                    .lists = sp_lists_sorted(p),
                                    .moments = moments.ro,
                                    .temp = sp_field_column(p->domain, fix->gains, GAIN_COLUMNS),
                                    .target =
                                        fix->first_temp + done * (fix->last_temp - fix->first_temp),
                                    .gains = fix->gains};
    QN_TRY(qn_launch_with(p->exec, thermostat_temps, cells, args));
    if (fix->one_factor) QN_TRY(qn_sum_column(p->app, args.temp.ro, false, &args.common_temp));
    args.common_temp /= (double)p->domain->total_cells;
    p->clock->version++;
    QN_TRY(qn_launch_with(p->exec, add_thermostat_gains, cells, args));
    return qn_launch_with(p->exec, rescale_velocities, cells, args);
}

static qn_status finish(qn_context *context, void *self) {
    const sp_cell_field gains = ((thermostat *)self)->gains;
    double sums[GAIN_COLUMNS];
    for (int n = 0; n < GAIN_COLUMNS; n++)
        QN_TRY(qn_sum_column(context->script->app, sp_field_column(context->domain, gains, n).ro,
                             false, &sums[n]));
    for (int n = 0; n < SP_CONSERVED_COUNT; n++) context->gains.of[n] += sums[n];
    context->gains.momentum_error += sums[GAIN_MOMENTUM_ERROR];
    context->gains.energy_error += sums[GAIN_ENERGY_ERROR];
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    qn_columns_remove(&context->domain->set, &((thermostat *)self)->gains);
}

const qn_style sp_fix_temp_rescale = {.bytes = sizeof(thermostat),
                                      .define = define,
                                      .at = {[SP_STAGE_BOUND] = bound,
                                             [SP_STAGE_SETUP] = setup,
                                             [SP_STAGE_END_OF_STEP] = end_of_step,
                                             [SP_STAGE_FINISH] = finish},
                                      .destroy = destroy};
#endif
