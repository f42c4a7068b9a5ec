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

qn_span md_arg_types(qn_args *args, int types) {
    if (strchr(qn_arg_peek(args, 0), '*') == NULL) {
        const int64_t type = qn_arg_int(args, "atom type", 1, types);
        return (qn_span){type, type + 1};
    }
    char first[MD_NAME_LIMIT];
    qn_arg_copy(args, "range of atom types", first, sizeof first);
    char *last = strchr(first, '*');
    int64_t lo = 1, hi = types;
    if (last == NULL) return (qn_span){1, 2};
    *last++ = '\0';
    if ((*first && qn_parse_int(first, &lo) != QN_OK) ||
        (*last && qn_parse_int(last, &hi) != QN_OK) || lo < 1 || lo > hi || hi > types) {
        qn_args_fail(args, "'%s*%s' is not a range of atom types within 1*%d", first, last, types);
        return (qn_span){1, 2};
    }
    return (qn_span){lo, hi + 1};
}

void md_arg_group(qn_args *args) {
    qn_arg_choice(args, "group", "all");
}

void md_arg_only_yes(qn_args *args, const char *what) {
    if (!qn_arg_yes_no(args, what)) qn_args_fail(args, "`%s no` is not supported", what);
}

/* ---- Commands that leave one choice, or whose choices give the same results ---- */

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

qn_status md_atom_modify_command(QN_UNUSED void *state, qn_args *args) {
    do {
        if (qn_arg_is(args, "id")) {
            md_arg_only_yes(args, "id");
        } else if (qn_arg_is(args, "map")) {
            qn_arg_choice(args, "map style", "yes|array|hash");
        } else if (qn_arg_is(args, "first")) {
            md_arg_group(args);
        } else if (qn_arg_is(args, "sort")) {
            qn_arg_int(args, "sort interval", 0, INT32_MAX);
            qn_arg_nonnegative(args, "bin size");
        } else {
            qn_arg_unknown(args, "keyword");
        }
    } while (qn_args_left(args));
    return qn_args_end(args);
}

qn_status md_newton_command(QN_UNUSED void *state, qn_args *args) {
    qn_arg_yes_no(args, "setting for pairs");
    if (qn_args_left(args)) qn_arg_yes_no(args, "setting for bonds");
    return qn_args_end(args);
}

qn_status md_package_command(QN_UNUSED void *state, qn_args *args) {
    qn_arg_choice(args, "package", "gpu|intel|kokkos|omp");
    qn_args_skip(args, qn_args_left(args));
    return qn_args_end(args);
}

qn_status md_suffix_command(QN_UNUSED void *state, qn_args *args) {
    const char *suffixes = "on|off|gpu|intel|kk|omp|opt";
    if (qn_arg_is(args, "hybrid")) qn_arg_choice(args, "suffix", suffixes);
    qn_arg_choice(args, "suffix", suffixes);
    return qn_args_end(args);
}

/* ---- Settings ---- */

qn_status md_units_command(void *state, qn_args *args) {
    const md_unit_style style = qn_arg_choice(args, "unit style", MD_UNIT_NAMES);
    QN_TRY(qn_args_end(args));
    QN_TRY(md_require_no_box(state, args));
    md_set_units(state, style);
    return QN_OK;
}

qn_status md_mass_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    const qn_span types = md_arg_types(args, md->types);
    const double mass = qn_arg_positive(args, "mass");
    QN_TRY(qn_args_end(args));
    for (int64_t type = types.begin; type < types.end; type++) md->mass[type] = mass;
    return QN_OK;
}

qn_status md_neighbor_command(void *state, qn_args *args) {
    md_state *md = state;
    md->rules.skin = qn_arg_real_in(args, "skin", 0, 1e30);
    qn_arg_choice(args, "list style", "bin|nsq|multi|multi/old");
    return qn_args_end(args);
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
        else if (qn_arg_is(args, "one") || qn_arg_is(args, "page"))
            qn_arg_int(args, "buffer size", 1, INT32_MAX);
        else if (qn_arg_is(args, "binsize"))
            qn_arg_nonnegative(args, "bin size");
        else
            qn_arg_unknown(args, "keyword");
    } while (qn_args_left(args));
    return qn_args_end(args);
}

qn_status md_timestep_command(void *state, qn_args *args) {
    md_clock *clock = &((md_state *)state)->clock;
    const double dt = qn_arg_nonnegative(args, "timestep");
    QN_TRY(qn_args_end(args));
    *clock = (md_clock){clock->step, clock->step, dt, md_time(clock)};
    return QN_OK;
}

qn_status md_reset_timestep_command(void *state, qn_args *args) {
    md_clock *clock = &((md_state *)state)->clock;
    const int64_t step = qn_arg_int(args, "step", 0, MD_COUNT_LIMIT);
    const double time =
        qn_arg_is(args, "time") ? qn_arg_real(args, "time") : (double)step * clock->dt;
    QN_TRY(qn_args_end(args));
    *clock = (md_clock){step, step, clock->dt, time};
    return QN_OK;
}

qn_status md_fix_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    char name[MD_NAME_LIMIT];
    qn_arg_copy(args, "fix ID", name, sizeof name);
    md_arg_group(args);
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
