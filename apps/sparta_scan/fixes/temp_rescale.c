/* fix temp/rescale: a thermostat on each cell's thermal temperature. */
#include "fixes/fix.h"
#include "measure/compute.h"
#include "measure/totals.h"
#include "step/domain.h"
#include "step/lists.h"

typedef struct {
    fix base;
    int64_t every;
    double first_temp, last_temp;
    bool one_factor; /* from the mean over all cells */
} temp_rescale;

static qn_status define(simulation *sim, fix *item, qn_args *args) {
    temp_rescale *thermostat = (temp_rescale *)item;
    thermostat->every = qn_arg_int(args, "interval", 1, STEP_LIMIT);
    thermostat->first_temp = qn_arg_nonnegative(args, "starting temperature");
    thermostat->last_temp = qn_arg_nonnegative(args, "final temperature");
    thermostat->one_factor = qn_arg_is(args, "ave") && qn_arg_yes_no(args, "ave");
    if (qn_args_left(args)) qn_arg_unknown(args, "temp/rescale keyword");
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_require_memory(sim->app, "the thermostat",
                             8.0 * (MOMENTS + 1 + GAIN_COLUMNS) * (double)local_cells(sim), 0));
    return field_fit(sim, &item->sums, "the thermostat's books", GAIN_COLUMNS + 1);
}

static qn_status begin_run(simulation *sim, fix *item) {
    return qn_view_fill(sim->exec, item->sums, 0);
}

static qn_status end_step(simulation *sim, fix *item) {
    const temp_rescale *thermostat = (temp_rescale *)item;
    if (sim->step % thermostat->every) return QN_OK;
    const run_state *run = &sim->run;
    const double done =
        (double)(sim->step - run->ramp_first) / (double)(run->ramp_last - run->ramp_first);
    const double target =
        thermostat->first_temp + done * (thermostat->last_temp - thermostat->first_temp);

    cell_field moments;
    const qn_f64_1d temps = field_column(item->sums, GAIN_COLUMNS);
    QN_TRY(mixture_moments(sim, MIXTURE_ALL, &moments));
    QN_TRY(qn_launch(sim->exec, thermostat_temps, local_cells(sim), moments.ro, target, temps));
    double sum = 0;
    if (thermostat->one_factor) QN_TRY(total_of_column(sim, temps.ro, false, &sum));
    sim->version++;
    const rescale_velocities_args args = {sim->particles.arrays,
                                          lists_sorted(sim),
                                          moments.ro,
                                          temps.ro,
                                          sum / (double)qn_box_volume(domain_whole(sim)),
                                          target,
                                          item->sums};
    QN_TRY(qn_launch_with(sim->exec, add_thermostat_gains, local_cells(sim), args));
    return qn_launch_with(sim->exec, rescale_velocities, local_cells(sim), args);
}

static void bound_state(QN_UNUSED const simulation *sim, const fix *item, gas_state *fiercest) {
    const temp_rescale *thermostat = (const temp_rescale *)item;
    outdo(fiercest, fmax(thermostat->first_temp, thermostat->last_temp), NULL);
}

static qn_status account(simulation *sim, fix *item, gas_gains *gains) {
    double sums[GAIN_COLUMNS];
    for (int n = 0; n < GAIN_COLUMNS; n++) {
        QN_TRY(total_of_column(sim, field_column(item->sums, n).ro, false, &sums[n]));
    }
    for (int n = 0; n < CONSERVED_COUNT; n++) gains->of[n] += sums[n];
    gains->momentum_doubt += sums[GAIN_MOMENTUM_DOUBT];
    gains->energy_doubt += sums[GAIN_ENERGY_DOUBT];
    return QN_OK;
}

const fix_style TEMP_RESCALE = {.bytes = sizeof(temp_rescale),
                                .define = define,
                                .begin_run = begin_run,
                                .end_step = end_step,
                                .bound_state = bound_state,
                                .account = account};
