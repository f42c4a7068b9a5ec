/* SPARTA's stats keywords beyond those of the clock and the box, and the rows of its table. */
#include "output/output.h"

enum {
    ELAPSED_LONG,
    PARTICLES,
    COUNT,
    MEAN,
    LEAVES,
    SPLITS,
    LEVELS,
    ZERO,
    STEP_RATE,
    TIME_RATE,
    WALL
};
enum { INTEGER = QN_KEYWORD_INTEGER };

/* The zeros count what sparta_scan does not have. */
const qn_keyword sp_stats_keywords[] = {{"elaplong", "Elapsed", ELAPSED_LONG, 0, INTEGER},
                                        {"tpcpu", "T/CPU", TIME_RATE, 0, 0},
                                        {"spcpu", "S/CPU", STEP_RATE, 0, 0},
                                        {"wall", "WALL", WALL, 0, 0},
                                        {"np", "Np", PARTICLES, 0, INTEGER},
                                        {"npave", "Npave", MEAN, SP_COUNT_MOVES, 0},
                                        {"ntouch", "Ntouch", COUNT, SP_COUNT_MOVES, INTEGER},
                                        {"ntouchave", "Ntouchave", MEAN, SP_COUNT_MOVES, 0},
                                        {"ncomm", "Ncomm", COUNT, SP_COUNT_SENT, INTEGER},
                                        {"ncommave", "Ncommave", MEAN, SP_COUNT_SENT, 0},
                                        {"nbound", "Nbound", COUNT, SP_COUNT_BOUNCES, INTEGER},
                                        {"nboundave", "Nboundave", MEAN, SP_COUNT_BOUNCES, 0},
                                        {"nexit", "Nexit", COUNT, SP_COUNT_EXITS, INTEGER},
                                        {"nexitave", "Nexitave", MEAN, SP_COUNT_EXITS, 0},
                                        {"nattempt", "Natt", COUNT, SP_COUNT_ATTEMPTS, INTEGER},
                                        {"nattemptave", "Nattave", MEAN, SP_COUNT_ATTEMPTS, 0},
                                        {"ncoll", "Ncoll", COUNT, SP_COUNT_COLLISIONS, INTEGER},
                                        {"ncollave", "Ncollave", MEAN, SP_COUNT_COLLISIONS, 0},
                                        {"nscoll", "Nscoll", COUNT, SP_COUNT_HITS, INTEGER},
                                        {"nscollave", "Nscollave", MEAN, SP_COUNT_HITS, 0},
                                        {"nscheck", "Nscheck", COUNT, SP_COUNT_HITS, INTEGER},
                                        {"nscheckave", "Nschckave", MEAN, SP_COUNT_HITS, 0},
                                        {"nreact", "Nreact", ZERO, 0, INTEGER},
                                        {"nreactave", "Nreactave", ZERO, 0, 0},
                                        {"nsreact", "Nsreact", ZERO, 0, INTEGER},
                                        {"nsreactave", "Nsreactave", ZERO, 0, 0},
                                        {"ngrid", "Ngrid", LEAVES, 0, INTEGER},
                                        {"nsplit", "Nsplit", SPLITS, 0, INTEGER},
                                        {"maxlevel", "Maxlevel", LEVELS, 0, INTEGER},
                                        {0}};

/* Since the last row. */
static double steps_per_second(const qn_script *script) {
    const double seconds = qn_run_seconds(script) - script->thermo.row_seconds;
    return seconds > 0 ? (double)(script->clock.step - script->thermo.row_step) / seconds : 0;
}

static double value_of(const sp_state *sim, const qn_keyword *key) {
    const qn_script *script = &sim->script;
    const sp_event_log *log = &sim->particles.events;
    const double steps = (double)(script->clock.age - script->run.first_age);
    switch (key->kind) {
    case ELAPSED_LONG: return (double)(script->clock.step - script->run.ramp_first);
    case PARTICLES: return (double)log->global_particles;
    case COUNT: return (double)log->global.step[key->which];
    case MEAN: return steps > 0 ? (double)log->global.run[key->which] / steps : 0;
    case LEAVES: return (double)sim->domain.total_leaves;
    case SPLITS: return (double)sim->domain.total_splits;
    case LEVELS: return QN_MAX(sim->domain.levels, 1);
    case STEP_RATE: return steps_per_second(script);
    case TIME_RATE: return steps_per_second(script) * script->clock.dt;
    case WALL: return qn_comm_reduce_f64(script->app->comm, QN_OP_MAX, qn_seconds() - sim->started);
    default: return 0;
    }
}

qn_status sp_stats_evaluate(void *state, const qn_keyword *keyword, double *value) {
    sp_state *sim = state;
    QN_TRY(sp_events_share(&sim->particles));
    *value = value_of(sim, keyword);
    return QN_OK;
}

static qn_status evaluate_row(sp_state *sim) {
    QN_TRY(sp_events_share(&sim->particles)); /* so that the clock has waited for the device */
    return qn_thermo_evaluate(&sim->script);
}

/* All memory that is neither the particles' nor the surface's counts as the grid's. */
qn_status sp_stats_begin_run(sp_state *sim) {
    static const char *const labels[] = {"particles", "grid", "surf", "total"};
    qn_app *app = sim->script.app;
    QN_TRY(evaluate_row(sim));
    const double particles = qn_columns_bytes(&sim->particles.set);
    const double total = (double)qn_memory_used(app->exec, QN_DEVICE).in_use;
    const sp_surface_mesh *mesh = &sim->surface.device;
    const double surface =
        (double)mesh->elements.extent[0] * (sizeof(sp_element) + sizeof(int32_t)) +
        (double)(mesh->opaque.nodes.extent[0] + mesh->transparent.nodes.extent[0]) *
            sizeof(sp_search_node);
    const double bytes[] = {particles, fmax(total - particles - surface, 0), surface, total};
    qn_print(app, "Memory usage per proc in Mbytes:\n");
    for (int n = 0; n < QN_COUNT_OF(bytes); n++) {
        const qn_spread size = qn_memory_spread(app, bytes[n]);
        qn_print(app, "  %-9s (ave,min,max) = %g %g %g\n", labels[n], size.mean, size.least,
                 size.most);
    }
    QN_TRY(qn_thermo_open(&sim->script, QN_TABLE_PLAIN, "%8d", "%12.8g"));
    return qn_table_row(sim->script.thermo.table, sim->script.thermo.row, NULL);
}

qn_status sp_stats_end_step(sp_state *sim) {
    if (!qn_thermo_due(&sim->script)) return QN_OK;
    QN_TRY(evaluate_row(sim));
    return qn_table_row(sim->script.thermo.table, sim->script.thermo.row, NULL);
}

qn_status sp_stats_style_command(void *state, qn_args *args) {
    return qn_thermo_take_columns(state, args);
}

qn_status sp_stats_modify_command(void *state, qn_args *args) {
    do QN_TRY(qn_thermo_take_keyword(state, args));
    while (qn_args_left(args));
    return QN_OK;
}
