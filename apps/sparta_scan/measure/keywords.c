#include "measure/keywords.h"

#include <stdio.h>

#include "measure/compute.h"
#include "output/stats.h"
#include "step/domain.h"
#include "step/events.h"

typedef enum {
    /* Counts. */
    KEY_STEP,
    KEY_ELAPSED,
    KEY_ELAPSED_LONG,
    KEY_PARTICLES,
    KEY_COUNT,
    KEY_CELLS,
    KEY_NONE, /* of something that sparta_scan does not have */
    KEY_LEVELS,
    /* Reals. */
    KEY_MEAN,
    KEY_NO_MEAN,
    KEY_DT,
    KEY_TIME,
    KEY_CPU,
    KEY_TIME_RATE,
    KEY_STEP_RATE,
    KEY_WALL,
    KEY_VOLUME,
    KEY_LENGTH,
    KEY_FACE
} keyword_kind;

typedef struct {
    const char *name, *heading;
    keyword_kind kind;
    int which; /* a counter, axis or face */
} keyword;

static const keyword KEYWORDS[] = {
    {"step", "Step", KEY_STEP, 0},
    {"elapsed", "Elapsed", KEY_ELAPSED, 0},
    {"elaplong", "Elapsed", KEY_ELAPSED_LONG, 0},
    {"dt", "Dt", KEY_DT, 0},
    {"time", "Time", KEY_TIME, 0},
    {"cpu", "CPU", KEY_CPU, 0},
    {"tpcpu", "T/CPU", KEY_TIME_RATE, 0},
    {"spcpu", "S/CPU", KEY_STEP_RATE, 0},
    {"wall", "WALL", KEY_WALL, 0},
    {"np", "Np", KEY_PARTICLES, 0},
    {"npave", "Npave", KEY_MEAN, COUNT_MOVES},
    {"ntouch", "Ntouch", KEY_COUNT, COUNT_MOVES},
    {"ntouchave", "Ntouchave", KEY_MEAN, COUNT_MOVES},
    {"ncomm", "Ncomm", KEY_COUNT, COUNT_SENT},
    {"ncommave", "Ncommave", KEY_MEAN, COUNT_SENT},
    {"nbound", "Nbound", KEY_COUNT, COUNT_BOUNCES},
    {"nboundave", "Nboundave", KEY_MEAN, COUNT_BOUNCES},
    {"nexit", "Nexit", KEY_COUNT, COUNT_EXITS},
    {"nexitave", "Nexitave", KEY_MEAN, COUNT_EXITS},
    {"nattempt", "Natt", KEY_COUNT, COUNT_ATTEMPTS},
    {"nattemptave", "Nattave", KEY_MEAN, COUNT_ATTEMPTS},
    {"ncoll", "Ncoll", KEY_COUNT, COUNT_COLLISIONS},
    {"ncollave", "Ncollave", KEY_MEAN, COUNT_COLLISIONS},
    {"nscoll", "Nscoll", KEY_NONE, 0},
    {"nscollave", "Nscollave", KEY_NO_MEAN, 0},
    {"nscheck", "Nscheck", KEY_NONE, 0},
    {"nscheckave", "Nschckave", KEY_NO_MEAN, 0},
    {"nreact", "Nreact", KEY_NONE, 0},
    {"nreactave", "Nreactave", KEY_NO_MEAN, 0},
    {"nsreact", "Nsreact", KEY_NONE, 0},
    {"nsreactave", "Nsreactave", KEY_NO_MEAN, 0},
    {"ngrid", "Ngrid", KEY_CELLS, 0},
    {"nsplit", "Nsplit", KEY_NONE, 0},
    {"maxlevel", "Maxlevel", KEY_LEVELS, 0},
    {"vol", "Volume", KEY_VOLUME, 0},
    {"lx", "Lx", KEY_LENGTH, 0},
    {"ly", "Ly", KEY_LENGTH, 1},
    {"lz", "Lz", KEY_LENGTH, 2},
    {"xlo", "Xlo", KEY_FACE, 0},
    {"xhi", "Xhi", KEY_FACE, 1},
    {"ylo", "Ylo", KEY_FACE, 2},
    {"yhi", "Yhi", KEY_FACE, 3},
    {"zlo", "Zlo", KEY_FACE, 4},
    {"zhi", "Zhi", KEY_FACE, 5},
};

static qn_status find_keyword(const char *name, const keyword **found) {
    for (int n = 0; n < QN_COUNT_OF(KEYWORDS); n++) {
        *found = &KEYWORDS[n];
        if (strcmp(KEYWORDS[n].name, name) == 0) return QN_OK;
    }
    char names[QN_COUNT_OF(KEYWORDS) * 16];
    size_t used = 0;
    for (int n = 0; n < QN_COUNT_OF(KEYWORDS); n++) {
        used += (size_t)snprintf(names + used, sizeof names - used, "|%s", KEYWORDS[n].name);
    }
    return qn_fail_unknown("stats keyword", name, names + 1);
}

qn_status keyword_describe(const char *name, const char **heading, bool *is_count) {
    const keyword *key;
    QN_TRY(find_keyword(name, &key));
    *heading = key->heading;
    *is_count = key->kind < KEY_MEAN;
    return QN_OK;
}

double run_seconds(const simulation *sim) {
    const run_state *run = &sim->run;
    if (!run->active) return run->watch.loop;
    if (sim->step == run->first) return 0;
    return qn_comm_reduce_f64(sim->comm, QN_OP_MAX, qn_seconds() - run->watch.start);
}

static double geometry_value(const cell_grid *grid, const keyword *key) {
    if (key->kind == KEY_FACE) return (key->which % 2 ? grid->hi : grid->lo)[key->which / 2];
    if (key->kind == KEY_LENGTH) return grid->hi[key->which] - grid->lo[key->which];
    double volume = 1;
    for (int axis = 0; axis < grid->dimension; axis++) volume *= grid->hi[axis] - grid->lo[axis];
    return volume;
}

static double value_of(simulation *sim, const keyword *key) {
    const event_log *log = &sim->events;
    const double steps = (double)(sim->age - sim->run.first_age);
    switch (key->kind) {
    case KEY_STEP: return (double)sim->step;
    case KEY_ELAPSED: return steps;
    case KEY_ELAPSED_LONG: return (double)(sim->step - sim->run.ramp_first);
    case KEY_PARTICLES: return (double)log->global_particles;
    case KEY_COUNT: return (double)log->global.step[key->which];
    case KEY_CELLS: return (double)qn_box_volume(domain_whole(sim));
    case KEY_NONE:
    case KEY_NO_MEAN: return 0;
    case KEY_LEVELS: return 1;
    case KEY_MEAN: return steps > 0 ? (double)log->global.run[key->which] / steps : 0;
    case KEY_DT: return sim->dt;
    case KEY_TIME: return simulation_time(sim);
    case KEY_CPU: return run_seconds(sim);
    case KEY_TIME_RATE: return stats_steps_per_second(sim) * sim->dt;
    case KEY_STEP_RATE: return stats_steps_per_second(sim);
    case KEY_WALL: return qn_comm_reduce_f64(sim->comm, QN_OP_MAX, qn_seconds() - sim->started);
    default: return geometry_value(&sim->domain.grid, key);
    }
}

qn_status keyword_value(void *state, const char *name, double *value) {
    simulation *sim = state;
    if (is_reference(name)) {
        reference wanted;
        QN_TRY(reference_parse(name, &wanted));
        return reference_value(sim, &wanted, value);
    }
    const keyword *key;
    QN_TRY(find_keyword(name, &key));
    if (key->kind >= KEY_VOLUME && !sim->domain.has_box) {
        return qn_fail(QN_BAD_INPUT, "%s has no value before create_box", name);
    }
    QN_TRY(events_share(sim));
    *value = value_of(sim, key);
    return QN_OK;
}
