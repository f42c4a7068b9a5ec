#include "simulation.h"

#include <stdio.h>
#include <stdlib.h>

#include "step/particles.h"

qn_status simulation_start(simulation *sim, qn_app *app) {
    sim->app = app;
    sim->exec = app->exec;
    sim->comm = app->comm;
    sim->tuned = app->variant == 0;
    sim->dt = 1;
    sim->version = 1;
    sim->started = qn_seconds();
    sim->rotate = true;
    sim->lists.groups = 1;
    sim->lists.measured_age = -1;
    gas_init(&sim->gas);
    sim->domain.grid.dimension = 3;
    memset(sim->domain.boundary, 'p', sizeof sim->domain.boundary);
    sim->collider.reset_each_run = sim->collider.keeps_remainders = true;
    QN_TRY(qn_view_create(sim->exec, &sim->events.pending, "tallies", QN_DEVICE, PENDING_TALLIES));
    return particles_start(sim);
}

void simulation_destroy(simulation *sim) {
    domain *space = &sim->domain;
    while (space->regions) named_remove(&space->regions, space->regions);
    while (space->walls) named_remove(&space->walls, space->walls);
    qn_partition_free(&space->partition);
    qn_view_free(sim->exec, &space->cuts);
    qn_view_free(sim->exec, &sim->species);
    qn_view_free(sim->exec, &sim->lists.offsets);
    qn_view_free(sim->exec, &sim->lists.heads);
    qn_view_free(sim->exec, &sim->events.pending);
    for (int n = 0; n < MIXTURE_LIMIT; n++) qn_view_free(sim->exec, &sim->moments[n].field);
    qn_view_free(sim->exec, &sim->collider.pairs);
    qn_view_free(sim->exec, &sim->collider.vremax);
    qn_view_free(sim->exec, &sim->collider.remain);
    free(sim->collider.rows);
    particles_destroy(sim);
}

static qn_status require(bool done, qn_args *args, const char *earlier) {
    if (done) return QN_OK;
    return qn_args_fail(args, "%s must come after %s", qn_args_command(args), earlier);
}

qn_status require_box(const simulation *sim, qn_args *args) {
    return require(sim->domain.has_box, args, "create_box");
}

qn_status require_grid(const simulation *sim, qn_args *args) {
    return require(sim->domain.has_grid, args, "create_grid");
}

qn_status require_seed(const simulation *sim, qn_args *args) {
    return require(sim->seeded, args, "seed");
}

double simulation_time(const simulation *sim) {
    return sim->time_base + (double)(sim->age - sim->age_base) * sim->dt;
}

qn_random_key random_key_now(const simulation *sim, uint32_t purpose) {
    return qn_random_key_for(sim->seed, purpose, (uint64_t)sim->age);
}

qn_status gas_update(simulation *sim) {
    const int count = sim->gas.species_count;
    if (sim->species.extent[0] != count) {
        qn_view_free(sim->exec, &sim->species);
        QN_TRY(qn_view_create(sim->exec, &sim->species, "species", QN_DEVICE, count));
    }
    if (count == 0) return QN_OK;
    bool rotates = false, vibrates = false;
    for (int index = 0; index < count; index++) {
        const species_data *kind = &sim->gas.species[index];
        rotates = rotates || (sim->rotate && kind->rot_dof);
        vibrates = vibrates || (sim->vibrate && kind->vib_dof);
        if (sim->vibrate == VIBRATE_DISCRETE && kind->vib_dof &&
            (kind->vib_dof != 2 || kind->vib_temp < 1)) {
            return qn_fail(QN_BAD_INPUT,
                           "discrete vibration needs one mode with a vibrational temperature of "
                           "1 K or more, which %s lacks; use 'collide_modify vibrate smooth'",
                           sim->gas.species_name[index]);
        }
    }
    QN_TRY(qn_copy_bytes(sim->exec, sim->species.data, QN_DEVICE, sim->gas.species, QN_HOST,
                         count * (int64_t)sizeof(species_data)));
    return particles_add_energies(sim, rotates && sim->collider.on, vibrates && sim->collider.on);
}

/* As in SPARTA, particles get internal energy only once there is a collision model. */
gas_model gas_of(const simulation *sim) {
    const bool on = sim->collider.on;
    return (gas_model){sim->species.ro, on && sim->rotate, on ? sim->vibrate : VIBRATE_NO};
}

int64_t local_cells(const simulation *sim) {
    return grid_local_cells(&sim->domain.grid);
}

qn_status field_fit(simulation *sim, cell_field *field, const char *label, int64_t columns) {
    if (field->data && field->extent[0] == local_cells(sim) && field->extent[1] == columns) {
        return QN_OK;
    }
    qn_view_free(sim->exec, field);
    return qn_view_create(sim->exec, field, label, QN_DEVICE | QN_LAYOUT_LEFT, local_cells(sim),
                          columns);
}

cell_field field_columns(cell_field field, int64_t first, int64_t count) {
    field.data += first * field.stride[1];
    field.extent[1] = count;
    field.origin.owns = 0;
    return field;
}

qn_f64_1d field_column(cell_field field, int64_t column) {
    qn_f64_1d values = {.data = field.data + column * field.stride[1],
                        .extent = {field.extent[0]},
                        .stride = {1},
                        .origin = field.origin};
    values.origin.owns = 0;
    return values;
}

qn_status seed_command(void *state, qn_args *args) {
    simulation *sim = state;
    sim->seed = (uint64_t)qn_arg_int(args, "seed", 1, INT64_MAX);
    sim->seeded = true;
    return qn_args_end(args);
}

qn_status timestep_command(void *state, qn_args *args) {
    simulation *sim = state;
    const double dt = qn_arg_positive(args, "time step");
    QN_TRY(qn_args_end(args));
    if (dt == sim->dt) return QN_OK;
    /* The time that reset_timestep gave goes by the size of the steps that follow it. */
    sim->clock_was_set = sim->clock_was_set && sim->age == sim->age_base;
    sim->time_base = sim->clock_was_set ? (double)sim->step * dt : simulation_time(sim);
    sim->age_base = sim->age;
    sim->dt = dt;
    return QN_OK;
}

qn_status reset_timestep_command(void *state, qn_args *args) {
    simulation *sim = state;
    sim->step = qn_arg_int(args, "step", 0, STEP_LIMIT);
    sim->time_base = (double)sim->step * sim->dt;
    sim->age_base = sim->age;
    sim->clock_was_set = true;
    sim->resumes = false;
    return qn_args_end(args);
}

/* SPARTA's settings for its own data structures, which have no counterpart here. */
static qn_status skip_tuning(simulation *sim, qn_args *args) {
    static const char no_surfaces[] = "there are no embedded surfaces";
    static const struct {
        const char *keyword, *why;
    } settings[] = {{"gridcut", "no rank stores ghost cells"},
                    {"comm/sort", "the order of messages never changes a result"},
                    {"comm/style", "particles always go straight to their new rank"},
                    {"optmove", "particles always jump straight to their new cell"},
                    {"mem/limit", "the buffers for balancing and restart files cannot be set"},
                    {"surfmax", no_surfaces},
                    {"splitmax", no_surfaces},
                    {"cellmax", no_surfaces},
                    {"surfs", no_surfaces},
                    {"surfgrid", no_surfaces},
                    {"surftally", no_surfaces}};
    for (int n = 0; n < QN_COUNT_OF(settings); n++) {
        if (!qn_arg_is(args, settings[n].keyword)) continue;
        qn_args_skip(args, 1);
        char setting[NAME_SIZE];
        snprintf(setting, sizeof setting, "global %s", settings[n].keyword);
        qn_mention_no_effect(sim->app, setting, settings[n].why);
        return QN_OK;
    }
    qn_arg_unknown(args, "global keyword");
    return qn_args_status(args);
}

static qn_status take_reordering(simulation *sim, qn_args *args) {
    sim->lists.reorder_every = qn_arg_int(args, "particle/reorder", 0, STEP_LIMIT);
    QN_TRY(qn_args_status(args));
    if (sim->lists.reorder_every == 0) {
        qn_mention_no_effect(sim->app, "global particle/reorder 0",
                             "particles are then reordered as their speeds suggest");
    }
    return QN_OK;
}

qn_status global_command(void *state, qn_args *args) {
    simulation *sim = state;
    gas_state *global = &sim->gas.global;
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
        } else if (qn_find_choice(qn_arg_peek(args, 0), "weight|field") >= 0) {
            return qn_args_fail(args,
                                "global %s is not supported: sparta_scan has neither cell "
                                "weights nor external fields",
                                qn_arg_peek(args, 0));
        } else {
            QN_TRY(skip_tuning(sim, args));
        }
    } while (qn_args_left(args));
    sim->version++;
    return qn_args_end(args);
}

typedef struct {
    gas_description *gas;
    const char *names[SPECIES_LIMIT];
    int count;
} species_request;

static qn_status read_species(void *context, qn_text *text) {
    const species_request *request = context;
    return gas_read_species(request->gas, text, request->names, request->count);
}

qn_status species_command(void *state, qn_args *args) {
    simulation *sim = state;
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
            if (request.count == SPECIES_LIMIT) {
                return qn_args_fail(args, "there can be at most %d species", SPECIES_LIMIT);
            }
            request.names[request.count++] = is_air ? air[n] : name;
        }
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    QN_TRY(qn_deck_read(sim->app->deck, path, read_species, &request));
    sim->version++;
    return gas_update(sim);
}

qn_status mixture_command(void *state, qn_args *args) {
    simulation *sim = state;
    sim->version++;
    bool idle_fraction;
    QN_TRY(gas_edit_mixture(&sim->gas, args, &idle_fraction));
    if (idle_fraction) {
        qn_warn(sim->app, "mixture frac is ignored: it applies to the species that are named on "
                          "its line, and there are none");
    }
    return QN_OK;
}
