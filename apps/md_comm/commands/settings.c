/* The commands that set units, the box, masses, the clock and the rules of the lists. */
#include <string.h>

#include "commands/commands.h"
#include "io/io.h"

void md_arg_only_yes(qn_args *args, const char *what) {
    if (!qn_arg_yes_no(args, what)) qn_args_fail(args, "`%s no` is not supported", what);
}

/* ---- Commands that leave one choice ---- */

qn_status md_atom_style_command(void *state, qn_args *args) {
    qn_arg_style(args, "atom style", "atomic");
    return qn_require_no_box(state, args);
}

qn_status md_boundary_command(void *state, qn_args *args) {
    for (int axis = 0; axis < 3; axis++) qn_arg_choice(args, "boundary", "p|pp");
    QN_TRY(qn_args_end(args));
    return qn_require_no_box(state, args);
}

qn_status md_dimension_command(void *state, qn_args *args) {
    qn_arg_choice(args, "dimension", "3");
    QN_TRY(qn_args_end(args));
    return qn_require_no_box(state, args);
}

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
    for (int64_t type = types.begin; type < types.end; type++) md->sys.mass[type] = mass;
    return QN_OK;
}

qn_status md_neighbor_command(void *state, qn_args *args) {
    md_state *md = state;
    md->lists.rules.skin = qn_arg_real_in(args, "skin", 0, 1e30);
    if (qn_arg_choice(args, "list style", "bin|nsq|multi|multi/old") > 0)
        md_say_no_effect(md, MD_IDLE_BINS);
    return qn_args_end(args);
}

/* Zero is the default. */
static void read_bin_size(md_state *md, qn_args *args) {
    if (qn_arg_nonnegative(args, "bin size") > 0) md_say_no_effect(md, MD_IDLE_BINS);
}

qn_status md_neigh_modify_command(void *state, qn_args *args) {
    md_list_rules *rules = &((md_state *)state)->lists.rules;
    do {
        if (qn_arg_is(args, "every"))
            rules->every = qn_arg_int(args, "every", 1, INT32_MAX);
        else if (qn_arg_is(args, "delay"))
            rules->delay = qn_arg_int(args, "delay", 0, INT32_MAX);
        else if (qn_arg_is(args, "check"))
            rules->check = qn_arg_yes_no(args, "check");
        else if (qn_arg_is(args, "once"))
            rules->once = qn_arg_yes_no(args, "once");
        else if (qn_arg_is(args, "cluster")) /* it checks bonds, of which there are none */
            qn_arg_yes_no(args, "cluster");
        else if (qn_arg_is(args, "exclude"))
            qn_arg_choice(args, "exclude style", "none");
        else if (qn_arg_is(args, "one") || qn_arg_is(args, "page"))
            qn_arg_int(args, "buffer size", 1, INT32_MAX);
        else if (qn_arg_is(args, "binsize"))
            read_bin_size(state, args);
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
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

qn_status md_create_box_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_no_box(&md->script, args));
    const int types = (int)qn_arg_int(args, "number of atom types", 1, MD_TYPE_LIMIT);
    const qn_region *region = qn_arg_named(args, "region", md->script.regions);
    QN_TRY(qn_args_end(args));
    if (region->outside)
        return qn_fail(QN_BAD_INPUT, "region %s has `side out`, so it has no bounds",
                       region->id.name);
    md_restart_clock(&md->script.clock);
    return md_set_box(&md->sys, types, region->lo, region->hi);
}

qn_status md_processors_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_no_box(&md->script, args));
    int wanted[3];
    for (int axis = 0; axis < 3; axis++)
        wanted[axis] =
            qn_arg_is(args, "*") ? 0 : (int)qn_arg_int(args, "number of ranks", 1, INT32_MAX);

    /* These only suggest which rank gets which subdomain. */
    const bool placed = qn_args_left(args) > 0;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "grid"))
            qn_arg_choice(args, "grid style", "onelevel|numa");
        else if (qn_arg_is(args, "map"))
            qn_arg_choice(args, "map style", "cart|cart/reorder|xyz|xzy|yxz|yzx|zxy|zyx");
        else
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    if (placed) md_say_no_effect(md, MD_IDLE_PLACEMENT);
    for (int axis = 0; axis < 3; axis++) md->sys.processors[axis] = wanted[axis];
    return qn_brick_grid(md->sys.app->ranks, (const double[]){1, 1, 1}, wanted);
}

qn_status md_labelmap_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    if (qn_arg_choice(args, "keyword", "atom|clear") == 1) {
        memset(&md->sys.labels, 0, sizeof md->sys.labels);
        return qn_args_end(args);
    }
    do md_arg_new_label(args, &md->sys.labels, md->sys.types);
    while (qn_args_left(args));
    return qn_args_end(args);
}
