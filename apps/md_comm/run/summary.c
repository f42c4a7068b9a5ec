/* What a run says of its settings and, once it has passed its checks, of its speed, in the lines
 * that LAMMPS's users parse. */
#include <inttypes.h>
#include <string.h>

#include "md.h"

void md_print_setup(md_state *md) {
    const md_list_rules *rules = &md->rules;
    const double range = md->field.cutoff + rules->skin;
    qn_print(md->app,
             "Neighbor list info ...\n  update: every = %" PRId64 " steps, delay = %" PRId64
             " steps, check = %s\n  master list distance cutoff = %.8g\n"
             "  ghost atom cutoff = %.8g\n",
             rules->every, rules->delay, rules->check ? "yes" : "no", range, range);
    qn_print(md->app,
             "Setting up Verlet run ...\n  Unit style    : %s\n  Current step  : %" PRId64
             "\n  Time step     : %.15g\n",
             md->units.name, md->clock.step, md->clock.dt);

    /* Log parsers find a table by the line before it. */
    const qn_memory_use use = qn_memory_used(md->exec, QN_DEVICE);
    const double size = (double)use.in_use / (1 << 20);
    const double least = qn_comm_reduce_f64(md->comm, QN_OP_MIN, size);
    const double mean = qn_comm_reduce_f64(md->comm, QN_OP_SUM, size) / md->app->ranks;
    const double most = qn_comm_reduce_f64(md->comm, QN_OP_MAX, size);
    qn_print(md->app, "Per MPI rank memory allocation (min/avg/max) = %.4g | %.4g | %.4g Mbytes\n",
             least, mean, most);
}

static void print_performance(md_state *md, double steps_a_second) {
    const double time_a_day = steps_a_second * md->clock.dt * 24 * 3600;
    if (md->units.nanosecond == 0) {
        qn_print(md->app, "Performance: %.3f tau/day", time_a_day);
    } else {
        const double ns_a_day = time_a_day / md->units.nanosecond;
        qn_print(md->app, "Performance: %.3f ns/day, %.3f hours/ns", ns_a_day, 24 / ns_a_day);
    }
    double rate = steps_a_second * (double)md->atoms.total;
    const char *prefix = qn_scale_rate(&rate);
    qn_print(md->app, ", %.3f timesteps/s, %.3f %satom-step/s\n", steps_a_second, rate, prefix);
}

static qn_status print_lists(md_state *md) {
    const md_progress *run = &md->run;
    QN_TRY(qn_print_histogram(md->app, "Nlocal:", run->owned));
    QN_TRY(qn_print_histogram(md->app, "Nghost:", run->ghosts));
    QN_TRY(qn_print_histogram(md->app, "Neighs:", run->pairs));
    const double pairs = qn_comm_reduce_f64(md->comm, QN_OP_SUM, run->pairs);
    qn_print(md->app, "\nTotal # of neighbors = %.0f\n", pairs);
    if (md->atoms.total > 0)
        qn_print(md->app, "Ave neighs/atom = %.8g\n", pairs / (double)md->atoms.total);
    qn_print(md->app, "Neighbor list builds = %" PRId64 "\n", run->builds);
    if (md->rules.check)
        qn_print(md->app, "Dangerous builds = %" PRId64 "\n", run->dangerous_builds);
    else
        qn_print(md->app, "Dangerous builds not checked\n");
    return QN_OK;
}

qn_status md_print_summary(md_state *md, bool full) {
    static const char *const sections[] = {"Pair", "Neigh", "Comm", "Output", "Modify"};
    const qn_stopwatch *watch = &md->run.watch;
    const int64_t steps = md->run.last_step - md->run.first_step;
    const int ranks = md->app->ranks, threads = qn_exec_threads(md->exec);
    qn_print(md->app,
             "Loop time of %g on %d procs for %" PRId64 " steps with %" PRId64 " atoms\n\n",
             watch->loop, ranks * threads, steps, md->atoms.total);
    if (!full) return QN_OK;

    if (steps > 0) print_performance(md, (double)steps / watch->loop);
    qn_print(md->app, "%.1f%% CPU use with %d MPI tasks x %d OpenMP threads\n",
             watch->loop > 0 ? 100 * watch->cpu / watch->loop : 0, ranks, threads);
    QN_TRY(qn_print_breakdown(md->app, watch, sections, MD_SECTIONS));
    qn_print(md->app, "\n");
    return print_lists(md);
}

qn_status md_report_run(md_state *md) {
    const double steps = (double)(md->run.last_step - md->run.first_step);
    const double atoms = (double)md->atoms.total;
    const double pairs = qn_comm_reduce_f64(md->comm, QN_OP_SUM, md->run.pairs);
    const bool eam = md->field.kind == MD_EAM;

    /* Any method reads and writes positions and velocities, and works once on each listed pair. */
    const double bytes_an_atom = 4 * 3 * sizeof(double), flops_a_pair = eam ? 57 : 23;
    qn_phase_model(md->app, "loop", steps * atoms * bytes_an_atom, steps * pairs * flops_a_pair);
    qn_note(md->app, "case", "%s %" PRId64, eam ? "eam" : "lj", md->atoms.total);
    qn_note(md->app, "precision", "double");
    qn_note(md->app, "steps", "%.0f", steps);
    qn_note(md->app, "lists", "%s", md->engine->name);
    if (steps > 0) qn_fom(md->app, "atom_steps", steps * atoms / md->run.watch.loop, "1/s");
    return qn_report(md->app);
}
