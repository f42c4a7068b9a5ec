/* The commands that set units, the box, masses, the clock and the rules of the lists. */
#include <string.h>

#include "commands/commands.h"
#include "io/io.h"

/* ---- Commands that leave one choice ---- */

qn_status md_run_style_command(QN_UNUSED void *state, qn_args *args) {
    qn_arg_style(args, "run style", "verlet");
    return qn_args_end(args);
}

/* ---- Settings ---- */

qn_status md_units_command(void *state, qn_args *args) {
    md_state *md = state;
    const md_unit_style style = qn_arg_choice(args, "unit style", MD_UNIT_NAMES);
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_require_no_box(&md->script, args));
    const double given = md->timestep_given ? md->script.clock.dt : NAN;
    md_set_units(md, style);
    if (!isnan(given))
        qn_warn(md->sys.app, "Changing timestep from %g to %g due to changing units to %s", given,
                md->script.clock.dt, md->sys.units.name);
    return QN_OK;
}

qn_status md_mass_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    const qn_span types = md_arg_types(&md->sys.labels, md->sys.types, args);
    const double mass = qn_arg_positive(args, "mass");
    QN_TRY(qn_args_end(args));
    if (md->sys.style == MD_SPHERES)
        return qn_fail(QN_BAD_INPUT,
                       "each sphere has its own mass; use `set type TYPES mass VALUE`");
    for (int64_t type = types.begin; type < types.end; type++) md->sys.mass[type] = mass;
    return QN_OK;
}

qn_status md_timestep_command(void *state, qn_args *args) {
    md_state *md = state;
    qn_clock *clock = &md->script.clock;
    qn_clock_set_time(clock, qn_clock_time(clock));
    clock->dt = qn_arg_nonnegative(args, "timestep");
    md->timestep_given = true;
    return qn_args_end(args);
}

qn_status md_reset_timestep_command(void *state, qn_args *args) {
    md_state *md = state;
    qn_clock *clock = &md->script.clock;
    const int64_t step = qn_arg_steps(&md->script, args, "step", 0);

    /* Time passes over steps that are skipped, and starts anew when the step goes back. */
    const double now = qn_clock_time(clock);
    double time = step < clock->step ? 0 : now + (double)(step - clock->step) * clock->dt;
    if (qn_arg_is(args, "time")) time = qn_arg_real(args, "time");
    QN_TRY(qn_args_end(args));
    md->trajectory.step_shift += QN_MAX(clock->step - step, 0);
    md->trajectory.time_shift += fmax(now - time, 0);
    clock->step = step;
    qn_clock_set_time(clock, time);
    return QN_OK;
}

qn_status md_labelmap_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    enum { ATOM, BOND, CLEAR };
    md_system *sys = &md->sys;
    const int kind = qn_arg_choice(args, "keyword", "atom|bond|clear");
    if (kind == CLEAR) {
        memset(&sys->labels, 0, sizeof sys->labels);
        memset(&sys->bonds.labels, 0, sizeof sys->bonds.labels);
        return qn_args_end(args);
    }
    if (kind == BOND && sys->bonds.types == 0) return qn_args_fail(args, "there are no bond types");
    do
        md_arg_new_label(args, kind == BOND ? &sys->bonds.labels : &sys->labels,
                         kind == BOND ? sys->bonds.types : sys->types);
    while (qn_args_left(args));
    return qn_args_end(args);
}
