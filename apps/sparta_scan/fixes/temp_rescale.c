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
                             8.0 * (MOMENTS + 1) * (double)local_cells(sim), 0));
    return field_fit(sim, &item->sums, "cell temperatures", 1);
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
    const qn_f64_1d temps = field_column(item->sums, 0);
    QN_TRY(mixture_moments(sim, MIXTURE_ALL, &moments));
    QN_TRY(qn_launch(sim->exec, thermostat_temps, local_cells(sim), moments.ro, target, temps));
    double sum = 0;
    if (thermostat->one_factor) QN_TRY(total_of_column(sim, temps.ro, false, &sum));
    sim->version++;
    return qn_launch(sim->exec, rescale_velocities, local_cells(sim), sim->particles.arrays,
                     lists_sorted(sim), moments.ro, temps.ro,
                     sum / (double)qn_box_volume(domain_whole(sim)), target);
}

const fix_style TEMP_RESCALE = {
    .bytes = sizeof(temp_rescale), .heats = true, .define = define, .end_step = end_step};
