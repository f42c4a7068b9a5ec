/* Mixtures: some species, with their fractions, groups and state. */
#include <stdio.h>
#include <string.h>

#include "gas/gas.h"

static const char mixture_keywords[] = "nrho|vstream|temp|trot|tvib|frac|group|copy|delete";

static sp_mixture *add_mixture(sp_gas_description *gas, const char *name) {
    sp_mixture *mix = &gas->mixtures[gas->mixture_count++];
    *mix = (sp_mixture){.state = {NAN, {NAN, NAN, NAN}, NAN, NAN, NAN}};
    snprintf(mix->name, sizeof mix->name, "%s", name);
    return mix;
}

void sp_gas_init(sp_gas_description *gas) {
    gas->species_count = gas->mixture_count = 0;
    gas->global = (sp_gas_state){.nrho = 1, .temp = 273.15};
    gas->fnum = 1;
    add_mixture(gas, "all");
    add_mixture(gas, "species");
}

int sp_gas_arg_mixture(const sp_gas_description *gas, qn_args *args) {
    const char *names[SP_MIXTURE_LIMIT];
    for (int index = 0; index < gas->mixture_count; index++) {
        names[index] = gas->mixtures[index].name;
    }
    return qn_arg_choice_of(args, "mixture", names, gas->mixture_count);
}

/* The group's index, which is the next one if the name is new. */
static int group_called(sp_mixture *mix, const char *name) {
    int group = 0;
    while (group < mix->groups && strcmp(mix->group_name[group], name) != 0) group++;
    if (group == mix->groups) snprintf(mix->group_name[mix->groups++], QN_NAME_LIMIT, "%s", name);
    return group;
}

void sp_mixture_add_member(sp_mixture *mix, int species, const char *group) {
    const int member = mix->members++;
    mix->species[member] = species;
    mix->fraction[member] = NAN;
    mix->group[member] = group_called(mix, group);
}

/* Takes the command's species, adding those that are new, and marks them as `named`. */
static bool take_members(const sp_gas_description *gas, sp_mixture *mix, qn_args *args,
                         bool *named) {
    const char *names[SP_SPECIES_LIMIT];
    for (int index = 0; index < gas->species_count; index++) {
        names[index] = gas->species_name[index];
    }
    bool any = false;
    while (qn_args_left(args) && qn_find_choice(qn_arg_peek(args, 0), mixture_keywords) < 0) {
        if (gas->species_count == 0) {
            (void)qn_args_fail(args, "a mixture's species must be loaded by 'species' first");
            break;
        }
        const int species = qn_arg_choice_of(args, "species", names, gas->species_count);
        int member = 0;
        while (member < mix->members && mix->species[member] != species) member++;
        if (member == mix->members) sp_mixture_add_member(mix, species, "default");
        any = named[member] = true;
    }
    return any;
}

/* The order of the groups is that of a compute's columns. Those that keep a member keep their
 * order, ahead of new ones; with no `named` members, all are moved and the order starts anew. */
static void regroup(const sp_gas_description *gas, sp_mixture *mix, const bool *named,
                    const char *name) {
    const sp_mixture earlier = *mix;
    const char *wanted[SP_SPECIES_LIMIT];
    for (int member = 0; member < earlier.members; member++) {
        wanted[member] = named && !named[member]     ? earlier.group_name[earlier.group[member]]
                         : strcmp(name, "SELF") == 0 ? gas->species_name[mix->species[member]]
                                                     : name;
    }
    mix->groups = 0;
    for (int group = 0; named && group < earlier.groups; group++) {
        for (int member = 0; member < earlier.members; member++) {
            if (strcmp(wanted[member], earlier.group_name[group]) != 0) continue;
            (void)group_called(mix, wanted[member]);
        }
    }
    for (int member = 0; member < earlier.members; member++) {
        mix->group[member] = group_called(mix, wanted[member]);
    }
}

qn_status sp_gas_edit_mixture(sp_gas_description *gas, qn_args *args, bool *idle_fraction) {
    char name[QN_NAME_LIMIT] = "", group[QN_NAME_LIMIT] = "";
    qn_arg_copy(args, "mixture name", name, sizeof name);
    QN_TRY(qn_args_status(args));
    int index = 0;
    while (index < gas->mixture_count && strcmp(gas->mixtures[index].name, name) != 0) index++;
    if (index == SP_MIXTURE_LIMIT) {
        return qn_args_fail(args, "there can be at most %d mixtures", SP_MIXTURE_LIMIT);
    }
    sp_mixture *mix = index < gas->mixture_count ? &gas->mixtures[index] : add_mixture(gas, name);

    bool named[SP_SPECIES_LIMIT] = {0};
    const bool any_named = take_members(gas, mix, args, named);
    *idle_fraction = false;
    sp_gas_state *state = &mix->state;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "nrho")) {
            state->nrho = qn_arg_positive(args, "nrho");
        } else if (qn_arg_is(args, "vstream")) {
            for (int axis = 0; axis < 3; axis++) state->stream[axis] = qn_arg_real(args, "vstream");
        } else if (qn_arg_is(args, "temp")) {
            state->temp = qn_arg_nonnegative(args, "temp");
        } else if (qn_arg_is(args, "trot")) {
            state->trot = qn_arg_nonnegative(args, "trot");
        } else if (qn_arg_is(args, "tvib")) {
            state->tvib = qn_arg_nonnegative(args, "tvib");
        } else if (qn_arg_is(args, "frac")) {
            const double fraction = qn_arg_real_in(args, "frac", 0, 1);
            *idle_fraction = !any_named;
            for (int member = 0; member < mix->members; member++) {
                if (named[member]) mix->fraction[member] = fraction;
            }
        } else if (qn_arg_is(args, "group")) {
            qn_arg_copy(args, "group name", group, sizeof group);
        } else if (qn_find_choice(qn_arg_peek(args, 0), "copy|delete") >= 0) {
            return qn_args_fail(args, "mixture %s is not supported; define another mixture",
                                qn_arg_peek(args, 0));
        } else {
            qn_arg_unknown(args, "mixture keyword");
        }
    }
    if (group[0] && index <= SP_MIXTURE_SPECIES) {
        return qn_args_fail(
            args, "the groups of mixture %s are fixed; define a mixture of your own", mix->name);
    }
    if (group[0]) regroup(gas, mix, any_named ? named : NULL, group);
    return qn_args_end(args);
}

static double set_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

sp_gas_state sp_mixture_state(const sp_gas_description *gas, const sp_mixture *mix) {
    sp_gas_state state = mix->state;
    state.nrho = set_or(state.nrho, gas->global.nrho);
    for (int axis = 0; axis < 3; axis++) {
        state.stream[axis] = set_or(state.stream[axis], gas->global.stream[axis]);
    }
    state.temp = set_or(state.temp, gas->global.temp);
    state.trot = set_or(state.trot, state.temp);
    state.tvib = set_or(state.tvib, state.temp);
    return state;
}

qn_status sp_mixture_fractions(const sp_mixture *mix, double fraction[SP_SPECIES_LIMIT]) {
    if (mix->members == 0) return qn_fail(QN_BAD_INPUT, "mixture %s has no species", mix->name);
    double given = 0;
    int open = 0;
    for (int member = 0; member < mix->members; member++) {
        open += isnan(mix->fraction[member]) != 0;
        given += set_or(mix->fraction[member], 0);
    }
    if (given > 1 + 1e-6) { /* SPARTA's allowance for fractions that were rounded */
        return qn_fail(QN_BAD_INPUT, "the fractions of mixture %s add up to %.9g, which is above 1",
                       mix->name, given);
    }
    const double rest = fmax(1 - given, 0);
    for (int member = 0; member < mix->members; member++) {
        fraction[member] = set_or(mix->fraction[member], rest / QN_MAX(open, 1));
    }
    if (open == 0) fraction[mix->members - 1] += rest;
    return QN_OK;
}

void sp_mixture_groups(const sp_mixture *mix, int8_t group_of[SP_SPECIES_LIMIT]) {
    memset(group_of, -1, SP_SPECIES_LIMIT);
    for (int member = 0; member < mix->members; member++) {
        group_of[mix->species[member]] = (int8_t)mix->group[member];
    }
}
