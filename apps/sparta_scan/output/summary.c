/* The lines after a run, as SPARTA prints them, for the scripts that read them. */
#include <inttypes.h>

#include "output/output.h"

static void print_total(qn_app *app, const char *label, int64_t count) {
    const char *suffix = "KMBTPE";
    double brief = (double)count / 1000;
    for (int64_t left = count / 1000; left >= 1000; left /= 1000, suffix++) brief /= 1000;
    qn_print(app, "%-17s = %" PRId64 " (%.3g%c)\n", label, count, brief, *suffix);
}

static void print_totals(qn_app *app, const int64_t *counts) {
    qn_print(app, "\n");
    print_total(app, "Particle moves", counts[SP_COUNT_MOVES]);
    print_total(app, "Cells touched", counts[SP_COUNT_MOVES]);
    print_total(app, "Particle comms", counts[SP_COUNT_SENT]);
    print_total(app, "Boundary collides", counts[SP_COUNT_BOUNCES]);
    print_total(app, "Boundary exits", counts[SP_COUNT_EXITS]);
    print_total(app, "SurfColl checks", counts[SP_COUNT_HITS]);
    print_total(app, "SurfColl occurs", counts[SP_COUNT_HITS]);
    print_total(app, "Surf reactions", 0);
    print_total(app, "Collide attempts", counts[SP_COUNT_ATTEMPTS]);
    print_total(app, "Collide occurs", counts[SP_COUNT_COLLISIONS]);
    print_total(app, "Gas reactions", 0);
    qn_print(app, "Particles stuck   = %" PRId64 "\nAxisymm bad moves = 0\n\n",
             counts[SP_COUNT_STUCK]);
}

static void print_ratios(qn_app *app, const int64_t *counts, double steps, double seconds) {
    const double moves = (double)counts[SP_COUNT_MOVES], per_move = moves > 0 ? 1 / moves : 0;
    qn_print(app, "Particle-moves/CPUsec/proc: %g\n", moves > 0 ? moves / seconds / app->ranks : 0);
    qn_print(app, "Particle-moves/step: %g\n", steps > 0 ? moves / steps : 0);
    qn_print(app, "Cell-touches/particle/step: %g\n", moves * per_move);
    qn_print(app, "Particle comm iterations/step: %d\n", moves > 0);
    qn_print(app, "Particle fraction communicated: %g\n", (double)counts[SP_COUNT_SENT] * per_move);
    qn_print(app, "Particle fraction colliding with boundary: %g\n",
             (double)counts[SP_COUNT_BOUNCES] * per_move);
    qn_print(app, "Particle fraction exiting boundary: %g\n",
             (double)counts[SP_COUNT_EXITS] * per_move);
    const double hits = (double)counts[SP_COUNT_HITS] * per_move;
    qn_print(app, "Surface-checks/particle/step: %g\nSurface-collisions/particle/step: %g\n", hits,
             hits);
    qn_print(app, "Surface-reactions/particle/step: 0\n");
    qn_print(app, "Collision-attempts/particle/step: %g\n",
             (double)counts[SP_COUNT_ATTEMPTS] * per_move);
    qn_print(app, "Collisions/particle/step: %g\n", (double)counts[SP_COUNT_COLLISIONS] * per_move);
    qn_print(app, "Gas-reactions/particle/step: 0\n\n");
}

static void print_memory(sp_state *sim) {
    const qn_memory_use use = qn_memory_used(sim->particles.exec, QN_DEVICE);
    double bytes[] = {(double)use.in_use, (double)use.peak};
    qn_comm_reduce(sim->particles.comm, QN_OP_SUM, QN_F64, bytes, 2);
    const double particles = fmax((double)sim->particles.events.global_particles, 1);
    qn_print(sim->script.app,
             "Memory: %.6g MB in use, %.6g MB at peak, %.1f bytes a particle at peak\n",
             bytes[0] / 1e6, bytes[1] / 1e6, bytes[1] / particles);
    double left = (double)qn_memory_available(sim->particles.exec, QN_DEVICE);
    qn_comm_reduce(sim->particles.comm, QN_OP_MIN, QN_F64, &left, 1);
    qn_print(sim->script.app, "Memory left: %.6g MB on the fullest %s\n", left / 1e6,
             qn_exec_backend(sim->particles.exec) == QN_BACKEND_CUDA ? "GPU" : "node");
}

/* A flight reads a position and a velocity and writes the position; an attempt reads two
 * velocities, and a collision writes them. */
static void give_figures(sp_state *sim) {
    const int64_t *counts = sim->particles.events.global.run;
    const double moves = (double)counts[SP_COUNT_MOVES],
                 attempts = (double)counts[SP_COUNT_ATTEMPTS];
    const double collisions = (double)counts[SP_COUNT_COLLISIONS], axes = sim->script.box.dimension;
    qn_phase_model(sim->script.app, "loop", 24 * axes * moves + 48 * (attempts + collisions),
                   2 * axes * moves + 10 * attempts + 60 * collisions);
    qn_note(sim->script.app, "case", "%" PRId64 " cells, steps %" PRId64 " to %" PRId64,
            sim->domain.total_leaves, sim->script.run.first, sim->script.run.last);
    qn_note(sim->script.app, "particles", "%" PRId64, sim->particles.events.global_particles);
    qn_note(sim->script.app, "cells", "%" PRId64, sim->domain.total_leaves);
    qn_note(sim->script.app, "steps", "%" PRId64, sim->script.clock.step - sim->script.run.first);
    qn_fom(sim->script.app, "particle_steps", moves / sim->script.run.watch.loop,
           "particle-step/s");
}

qn_status sp_summarise_run(sp_state *sim) {
    static const char *const sections[SP_SECTIONS] = {"Move", "Coll",   "Sort",
                                                      "Comm", "Modify", "Output"};
    qn_app *app = sim->script.app;
    const int64_t steps = sim->script.clock.step - sim->script.run.first,
                  particles = sim->particles.events.global_particles;
    const double seconds = sim->script.run.watch.loop;
    qn_print(app, "Loop time of %g on %d procs for %" PRId64 " steps with %" PRId64 " particles\n",
             seconds, app->ranks, steps, particles);
    if (steps > 0) give_figures(sim);
    if (!sim->script.run.post) return QN_OK;
    if (steps > 0) {
        double rate = (double)particles * (double)steps / seconds;
        const char *prefix = qn_scale_rate(&rate);
        qn_print(app, "Performance: %.3f timesteps/s, %.3f %sparticle-step/s\n",
                 (double)steps / seconds, rate, prefix);
    }
    QN_TRY(qn_print_breakdown(app, &sim->script.run.watch, sections, SP_SECTIONS));
    print_totals(app, sim->particles.events.global.run);
    print_ratios(app, sim->particles.events.global.run, (double)steps, seconds);
    QN_TRY(qn_print_histogram(app, "Particles:", (double)sim->particles.set.count));
    QN_TRY(qn_print_histogram(app, "Cells:", (double)sim->domain.set.count));
    QN_TRY(qn_print_histogram(app, "GhostCell:", 0));
    QN_TRY(qn_print_histogram(app, "EmptyCell:", 0));
    print_memory(sim);
    return QN_OK;
}
