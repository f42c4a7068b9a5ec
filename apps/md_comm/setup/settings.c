#include <stdio.h>
#include <string.h>

#include "md.h"

/* LAMMPS's constants, which are older than CODATA's. */
static const md_units unit_systems[] = {{MD_UNITS_LJ, "lj", 1, 1, 1, 1, 0, 0.005, 0.3},
                                        {MD_UNITS_METAL, "metal", 8.617343e-5, 1.0364269e-4,
                                         1.6021765e6, 1 / 0.602214129, 1e3, 0.001, 2},
                                        {MD_UNITS_REAL, "real", 0.0019872067,
                                         48.88821291 * 48.88821291, 68568.415, 1 / 0.602214129, 1e6,
                                         1, 2}};

void md_set_units(md_state *md, md_unit_style style) {
    md->units = unit_systems[style];
    md->clock.dt = md->units.dt;
    md->timestep_given = false;
    md->rules.skin = md->units.skin;
}

qn_status md_require_masses(const md_state *md) {
    for (int type = 1; type <= md->types; type++)
        if (md->mass[type] == 0)
            return qn_fail(QN_BAD_INPUT,
                           "Not all per-type masses are set; add `mass %d VALUE` above", type);
    return QN_OK;
}

/* ---- Arguments ---- */

void md_arg_group(qn_args *args) {
    qn_arg_choice(args, "group", "all");
}

void md_arg_only_yes(qn_args *args, const char *what) {
    if (!qn_arg_yes_no(args, what)) qn_args_fail(args, "`%s no` is not supported", what);
}

/* ---- Commands that leave one choice ---- */

qn_status md_atom_style_command(void *state, qn_args *args) {
    qn_arg_style(args, "atom style", "atomic");
    return md_require_no_box(state, args);
}

qn_status md_boundary_command(void *state, qn_args *args) {
    for (int axis = 0; axis < 3; axis++) qn_arg_choice(args, "boundary", "p|pp");
    QN_TRY(qn_args_end(args));
    return md_require_no_box(state, args);
}

qn_status md_dimension_command(void *state, qn_args *args) {
    qn_arg_choice(args, "dimension", "3");
    QN_TRY(qn_args_end(args));
    return md_require_no_box(state, args);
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
    QN_TRY(md_require_no_box(md, args));
    if (md->timestep_given)
        qn_warn(md->app, "Changing timestep from %g to %g due to changing units to %s",
                md->clock.dt, unit_systems[style].dt, unit_systems[style].name);
    md_set_units(md, style);
    return QN_OK;
}

qn_status md_mass_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    const qn_span types = md_arg_types(md, args);
    const double mass = qn_arg_positive(args, "mass");
    QN_TRY(qn_args_end(args));
    for (int64_t type = types.begin; type < types.end; type++) md->mass[type] = mass;
    return QN_OK;
}

qn_status md_neighbor_command(void *state, qn_args *args) {
    md_state *md = state;
    md->rules.skin = qn_arg_real_in(args, "skin", 0, 1e30);
    if (qn_arg_choice(args, "list style", "bin|nsq|multi|multi/old") > 0)
        md_say_no_effect(md, MD_IDLE_BINS);
    return qn_args_end(args);
}

/* Zero is the default. */
static void read_bin_size(md_state *md, qn_args *args) {
    if (qn_arg_nonnegative(args, "bin size") > 0) md_say_no_effect(md, MD_IDLE_BINS);
}

qn_status md_neigh_modify_command(void *state, qn_args *args) {
    md_list_rules *rules = &((md_state *)state)->rules;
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
    md_clock *clock = &md->clock;
    const double dt = qn_arg_nonnegative(args, "timestep");
    QN_TRY(qn_args_end(args));
    *clock = (md_clock){clock->step, clock->step, dt, md_time(clock)};
    md->timestep_given = true;
    return QN_OK;
}

qn_status md_reset_timestep_command(void *state, qn_args *args) {
    md_state *md = state;
    md_clock *clock = &md->clock;
    const int64_t step = qn_arg_int(args, "step", 0, MD_COUNT_LIMIT);

    /* Time passes over steps that are skipped, and starts anew when the step goes back. */
    double time =
        step < clock->step ? 0 : md_time(clock) + (double)(step - clock->step) * clock->dt;
    if (qn_arg_is(args, "time")) time = qn_arg_real(args, "time");
    QN_TRY(qn_args_end(args));
    const md_clock next = {step, step, clock->dt, time};
    md_follow_clock(md, &next);
    if (step < clock->step) md_forget_dumped_steps(&md->dumps);
    *clock = next;
    return QN_OK;
}

qn_status md_fix_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    char name[MD_NAME_LIMIT];
    qn_arg_copy(args, "fix ID", name, sizeof name);
    md_arg_group(args);
    md_notice_suffix(md, qn_arg_peek(args, 0));
    qn_arg_style(args, "fix style", "nve");
    QN_TRY(qn_args_end(args));
    if (name[0] == '\0') return qn_fail(QN_BAD_INPUT, "a fix's ID cannot be empty");
    if (md->nve[0] != '\0' && strcmp(md->nve, name) != 0)
        return qn_fail(QN_BAD_INPUT, "fix %s already moves the atoms; unfix it first", md->nve);
    memcpy(md->nve, name, sizeof name);
    return QN_OK;
}

qn_status md_unfix_command(void *state, qn_args *args) {
    md_state *md = state;
    const char *name = qn_arg_word(args, "fix ID");
    QN_TRY(qn_args_end(args));
    if (strcmp(md->nve, name) != 0) return qn_fail(QN_BAD_INPUT, "there is no fix %s", name);
    md->nve[0] = '\0';
    return QN_OK;
}
