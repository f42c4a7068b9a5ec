/* What a run says of its speed, once it has passed its checks, in the lines
 * that LAMMPS's users parse. */
#include <inttypes.h>
#include <string.h>

#include "run/run.h"

static void print_performance(md_state *md, double steps_a_second) {
    const double time_a_day = steps_a_second * md->script.clock.dt * 24 * 3600;
    if (md->sys.units.nanosecond == 0) {
        qn_print(md->sys.app, "Performance: %.3f tau/day", time_a_day);
    } else {
        const double ns_a_day = time_a_day / md->sys.units.nanosecond;
        qn_print(md->sys.app, "Performance: %.3f ns/day, %.3f hours/ns", ns_a_day, 24 / ns_a_day);
    }
    double rate = steps_a_second * (double)md->sys.natoms;
    const char *prefix = qn_scale_rate(&rate);
    qn_print(md->sys.app, ", %.3f timesteps/s, %.3f %satom-step/s\n", steps_a_second, rate, prefix);
}

static qn_status print_lists(md_state *md) {
    QN_TRY(qn_print_histogram(md->sys.app, "Nlocal:", md->nlocal));
    QN_TRY(qn_print_histogram(md->sys.app, "Nghost:", md->nghost));
    QN_TRY(qn_print_histogram(md->sys.app, "Neighs:", md->pairs));
    const double pairs = qn_comm_reduce_f64(md->sys.comm, QN_OP_SUM, md->pairs);
    qn_print(md->sys.app, "\nTotal # of neighbors = %.0f\n", pairs);
    if (md->sys.natoms > 0)
        qn_print(md->sys.app, "Ave neighs/atom = %.8g\n", pairs / (double)md->sys.natoms);
    qn_print(md->sys.app, "Neighbor list builds = %" PRId64 "\n", md->lists.builds);
    if (md->lists.rules.check)
        qn_print(md->sys.app, "Dangerous builds = %" PRId64 "\n", md->lists.dangerous_builds);
    else
        qn_print(md->sys.app, "Dangerous builds not checked\n");
    return QN_OK;
}

/* Only an atom style with bonds has a row for them. */
static qn_status print_breakdown(md_state *md) {
    static const char *const names[] = {"Pair", "Bond", "Neigh", "Comm", "Output", "Modify"};
    const char *shown[MD_SECTIONS];
    qn_stopwatch watch = md->script.run.watch;
    int rows = 0;
    for (int section = 0; section < MD_SECTIONS; section++) {
        if (section == MD_BOND && md->sys.style != MD_BONDED) continue;
        shown[rows] = names[section];
        watch.section[rows++] = watch.section[section];
    }
    return qn_print_breakdown(md->sys.app, &watch, shown, rows);
}

qn_status md_print_summary(md_state *md, bool full) {
    const qn_stopwatch *watch = &md->script.run.watch;
    const int64_t steps = md->script.run.last - md->script.run.first;
    const int ranks = md->sys.app->ranks, threads = qn_exec_threads(md->sys.exec);
    qn_print(md->sys.app,
             "Loop time of %g on %d procs for %" PRId64 " steps with %" PRId64 " atoms\n\n",
             watch->loop, ranks * threads, steps, md->sys.natoms);
    if (!full) return QN_OK;

    if (steps > 0) print_performance(md, (double)steps / watch->loop);
    qn_print(md->sys.app, "%.1f%% CPU use with %d MPI tasks x %d OpenMP threads\n",
             watch->loop > 0 ? 100 * watch->cpu / watch->loop : 0, ranks, threads);
    QN_TRY(print_breakdown(md));
    qn_print(md->sys.app, "\n");
    return print_lists(md);
}

qn_status md_report_run(md_state *md) {
    const double steps = (double)(md->script.run.last - md->script.run.first);
    const double atoms = (double)md->sys.natoms;
    const double pairs = qn_comm_reduce_f64(md->sys.comm, QN_OP_SUM, md->pairs);
    const md_model *model = md->pair.potential.model;
    const md_pairwise_style *style = md_pairwise_style_of(md->pair.field.style);

    /* Any method reads and writes positions and velocities, and works once on each listed pair. */
    const double bytes_an_atom = (md->sys.style == MD_SPHERES ? 20 : 12) * sizeof(double),
                 flops_a_pair = md->pair.flops_a_pair;
    qn_phase_model(md->sys.app, "loop", steps * atoms * bytes_an_atom,
                   steps * pairs * flops_a_pair);
    const md_bond_style bonds = md->pair.bonds.field.style;
    qn_note(md->sys.app, "case", "%s%s%s %" PRId64, bonds ? md_bond_style_name(bonds) : "",
            bonds ? "+" : "",
            model   ? model->short_name
            : style ? style->short_name
                    : "eam",
            md->sys.natoms);
    qn_note(md->sys.app, "precision", "double");
    qn_note(md->sys.app, "steps", "%.0f", steps);
    qn_note(md->sys.app, "lists", "%s", md->lists.form->name);
    if (steps > 0)
        qn_fom(md->sys.app, "atom_steps", steps * atoms / md->script.run.watch.loop, "1/s");
    return qn_report(md->sys.app);
}
