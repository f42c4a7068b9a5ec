/* The commands that set the seed, the clock and the gas. */
#include <stdio.h>

#include "commands/commands.h"

qn_status sp_seed_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sim->particles.seed = (uint64_t)qn_arg_int(args, "seed", 1, INT64_MAX);
    return qn_args_end(args);
}

qn_status sp_timestep_command(void *state, qn_args *args) {
    sp_state *sim = state;
    qn_clock *clock = &sim->script.clock;
    const double dt = qn_arg_positive(args, "time step");
    QN_TRY(qn_args_end(args));
    if (dt == clock->dt) return QN_OK;
    /* The time that reset_timestep gave goes by the size of the steps that follow it. */
    sim->clock_was_set = sim->clock_was_set && clock->age == clock->age_base;
    qn_clock_set_time(clock, sim->clock_was_set ? (double)clock->step * dt : qn_clock_time(clock));
    clock->dt = dt;
    return QN_OK;
}

qn_status sp_reset_timestep_command(void *state, qn_args *args) {
    sp_state *sim = state;
    qn_clock *clock = &sim->script.clock;
    clock->step = qn_arg_int(args, "step", 0, SP_STEP_LIMIT);
    qn_clock_set_time(clock, (double)clock->step * clock->dt);
    sim->clock_was_set = true;
    sim->context.resumes = false;
    return qn_args_end(args);
}

/* SPARTA's settings for its own data structures, which have no counterpart here. */
static qn_status skip_tuning(sp_state *sim, qn_args *args) {
    static const char unbounded[] = "a cell can have any number of elements and pieces";
    static const char everywhere[] = "every rank has all the elements";
    static const struct {
        const char *keyword, *why;
    } settings[] = {{"gridcut", "no rank stores ghost cells"},
                    {"comm/sort", "the order of messages never changes a result"},
                    {"comm/style", "particles always go straight to their new rank"},
                    {"optmove", "particles always jump straight to their new cell"},
                    {"mem/limit", "the buffers for balancing and restart files cannot be set"},
                    {"surfmax", unbounded},
                    {"splitmax", unbounded},
                    {"cellmax", unbounded},
                    {"surfgrid", everywhere},
                    {"surftally", everywhere}};
    for (int n = 0; n < QN_COUNT_OF(settings); n++) {
        if (!qn_arg_is(args, settings[n].keyword)) continue;
        qn_args_skip(args, 1);
        char setting[QN_NAME_LIMIT];
        snprintf(setting, sizeof setting, "global %s", settings[n].keyword);
        qn_mention_no_effect(sim->script.app, setting, settings[n].why);
        return QN_OK;
    }
    qn_arg_unknown(args, "global keyword");
    return qn_args_status(args);
}

static qn_status take_reordering(sp_state *sim, qn_args *args) {
    sim->particles.lists.reorder_every = qn_arg_int(args, "particle/reorder", 0, SP_STEP_LIMIT);
    QN_TRY(qn_args_status(args));
    if (sim->particles.lists.reorder_every == 0) {
        qn_mention_no_effect(sim->script.app, "global particle/reorder 0",
                             "particles are then reordered as their speeds suggest");
    }
    return QN_OK;
}

qn_status sp_global_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sp_gas_state *global = &sim->gas.global;
    do {
        if (qn_arg_is(args, "fnum")) {
            sim->gas.fnum = qn_arg_positive(args, "fnum");
        } else if (qn_arg_is(args, "nrho")) {
            global->nrho = qn_arg_positive(args, "nrho");
        } else if (qn_arg_is(args, "vstream")) {
            for (int axis = 0; axis < 3; axis++)
                global->stream[axis] = qn_arg_real(args, "vstream");
        } else if (qn_arg_is(args, "temp")) {
            global->temp = qn_arg_nonnegative(args, "temp");
        } else if (qn_arg_is(args, "particle/reorder")) {
            QN_TRY(take_reordering(sim, args));
        } else if (qn_arg_is(args, "surfs")) {
            const int kind = qn_arg_choice(args, "surfs", "explicit|explicit/distributed|implicit");
            if (kind == 2) return qn_args_fail(args, "implicit surfaces are not supported");
            if (kind == 1)
                qn_mention_no_effect(sim->script.app, "global surfs explicit/distributed",
                                     "every rank has all the elements");
        } else if (qn_find_choice(qn_arg_peek(args, 0), "weight|field") >= 0) {
            return qn_args_fail(args,
                                "global %s is not supported: sparta_scan has neither cell "
                                "weights nor external fields",
                                qn_arg_peek(args, 0));
        } else {
            QN_TRY(skip_tuning(sim, args));
        }
    } while (qn_args_left(args));
    sim->script.clock.version++;
    return qn_args_end(args);
}

typedef struct {
    sp_gas_description *gas;
    const char *names[SP_SPECIES_LIMIT];
    int count;
} species_request;

static qn_status read_species(void *context, qn_text *text) {
    const species_request *request = context;
    return sp_gas_read_species(request->gas, text, request->names, request->count);
}

qn_status sp_species_command(void *state, qn_args *args) {
    sp_state *sim = state;
    const char *path = qn_arg_word(args, "species file");
    species_request request = {.gas = &sim->gas};
    do {
        const char *name = qn_arg_word(args, "species name");
        if (qn_find_choice(name, "rotfile|vibfile") >= 0) {
            return qn_args_fail(args, "species %s is not supported: a species has one mode", name);
        }
        static const char *const air[] = {"N", "O", "NO"}; /* SPARTA's one abbreviation */
        const bool is_air = strcmp(name, "air") == 0;
        for (int n = 0; n < (is_air ? QN_COUNT_OF(air) : 1); n++) {
            if (request.count == SP_SPECIES_LIMIT) {
                return qn_args_fail(args, "there can be at most %d species", SP_SPECIES_LIMIT);
            }
            request.names[request.count++] = is_air ? air[n] : name;
        }
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_deck_read(sim->script.app->deck, path, read_species, &request));
    return sp_particles_match_gas(&sim->particles);
}

qn_status sp_mixture_command(void *state, qn_args *args) {
    sp_state *sim = state;
    sim->script.clock.version++;
    bool idle_fraction;
    QN_TRY(sp_gas_edit_mixture(&sim->gas, args, &idle_fraction));
    if (idle_fraction) {
        qn_warn(sim->script.app,
                "mixture frac is ignored: it applies to the species that are named on "
                "its line, and there are none");
    }
    return QN_OK;
}
