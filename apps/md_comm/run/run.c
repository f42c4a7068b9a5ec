#include <inttypes.h>
#include <stdio.h>

#include "io/restart.h"
#include "md.h"
#include "run/verify.h"

/* Refuses ghosts and lists that will not fit, going by the mean density. */
static qn_status require_list_memory(md_state *md) {
    const double depth = md_ghost_depth(md);
    const double atoms = (double)md->atoms.total / md->app->ranks;
    const double density = (double)md->atoms.total / md_box_volume(&md->box);
    double with_ghosts = density;
    for (int axis = 0; axis < 3; axis++)
        with_ghosts *= md->box.length[axis] / md->box.grid[axis] + 2 * depth;
    const double bytes_a_ghost = 130, unit_ball = 4.19;
    const double neighbors = density * unit_ball * depth * depth * depth;
    const double needed =
        (with_ghosts - atoms) * bytes_a_ghost + atoms * neighbors * md->engine->bytes_a_neighbor;
    const double more = fmax(needed - md->lists.admitted_bytes, 0);
    QN_TRY(qn_require_memory(md->app, "storing the ghosts and neighbour lists", more, 0));
    md->lists.admitted_bytes += more;
    return QN_OK;
}

qn_status md_prepare(md_state *md) {
    if (md->rules.delay % md->rules.every != 0)
        return qn_fail(QN_BAD_INPUT, "neigh_modify delay must be 0 or a multiple of every");
    QN_TRY(md_prepare_field(md));
    QN_TRY(md_prepare_integrator(md));
    QN_TRY(md_plan_borders(md));
    QN_TRY(require_list_memory(md));
    QN_TRY(md_plan_cells(md));
    return md->engine->plan != NULL ? md->engine->plan(md) : QN_OK;
}

qn_status md_rebuild(md_state *md) {
    QN_TRY(md_exchange_atoms(md));
    md_lap(md, MD_COMM);
    QN_TRY(md_sort_atoms(md));
    md_lap(md, MD_NEIGH);
    QN_TRY(md_build_borders(md));
    md_lap(md, MD_COMM);
    if (md->rules.check) QN_TRY(md_remember_positions(md));
    QN_TRY(md->engine->build(md));
    md_lap(md, MD_NEIGH);
    md->run.list_age = 0;
    return QN_OK;
}

/* After the atoms have moved: new lists if the deck's rules say so, else new ghost positions. */
static qn_status follow_atoms(md_state *md) {
    const md_list_rules *rules = &md->rules;
    const int64_t age = ++md->run.list_age;
    bool due = !rules->once && age >= rules->delay && age % rules->every == 0;

    /* Where the host is about to wait for the device anyway, it is waiting for forces. */
    if (due || md->app->ranks > 1) {
        QN_TRY(qn_fence(md->exec));
        md_lap(md, MD_PAIR);
    }
    if (due && rules->check) {
        QN_TRY(md_any_moved(md, rules->skin / 2, &due));
        md_lap(md, MD_NEIGH);
        md->run.dangerous_builds += due && age == QN_MAX(rules->every, rules->delay);
    }
    md->run.builds += due;
    if (due) return md_rebuild(md);
    QN_TRY(md_forward_positions(md));
    md_lap(md, MD_COMM);
    return QN_OK;
}

qn_status md_fail_not_finite(const md_state *md, int64_t id) {
    return qn_fail(QN_CHECK_FAILED,
                   "atom %" PRId64 " is not finite at step %" PRId64
                   "; look for atoms that overlap, or shorten the timestep",
                   id, md->clock.step);
}

/* Completes the sums that output needs, from this rank's tally. */
static qn_status measure(md_state *md) {
    md_progress *run = &md->run;
    qn_comm_reduce(md->comm, QN_OP_SUM, QN_F64, &run->tally, sizeof run->tally / sizeof(double));
    QN_TRY(md_sum_motion(md, &run->motion));
    run->measured = true;
    md_warn_beyond_table(md, &run->tally);
    double sum = run->tally.energy;
    for (int axis = 0; axis < 3; axis++) sum += run->tally.virial[axis] + run->motion.kinetic[axis];
    if (isfinite(sum)) return QN_OK;
    int64_t id;
    QN_TRY(md_find_broken_atom(md, &id));
    return id == 0 ? QN_OK : md_fail_not_finite(md, id);
}

static bool output_due(const md_state *md) {
    return md_thermo_due(md) || md_dumps_due(md) || md_trajectory_due(md) ||
           qn_checkpoint_due(&md->checkpoints, md->clock.step);
}

static qn_status write_output(md_state *md) {
    if (md_thermo_due(md)) QN_TRY(md_print_thermo(md));
    QN_TRY(md_write_dumps(md));
    if (md_trajectory_due(md)) QN_TRY(md_write_frame(md));
    md_lap(md, MD_OUTPUT);
    return QN_OK;
}

/* Takes steps until one has output. Those before it finish and begin the next in one pass. */
static qn_status step_until_output(md_state *md, bool *stop) {
    QN_TRY(md_begin_step(md));
    while (true) {
        md->clock.step++;
        QN_TRY(follow_atoms(md));
        QN_TRY(qn_stop_requested(md->app, stop));
        if (*stop) md->run.last_step = md->clock.step;
        if (output_due(md)) break;
        QN_TRY(md->engine->advance(md));
    }
    QN_TRY(md->engine->forces(md, &md->run.tally));
    QN_TRY(md_finish_step(md));
    QN_TRY(measure(md));
    QN_TRY(write_output(md));
    if (*stop || !qn_checkpoint_due(&md->checkpoints, md->clock.step)) return QN_OK;
    QN_TRY(md_write_checkpoint(md));
    md_lap(md, MD_OUTPUT);
    return QN_OK;
}

static qn_status note_list_sizes(md_state *md) {
    int64_t halves;
    QN_TRY(md->engine->count_half_pairs(md, &halves));
    md->run.pairs = (double)halves / 2;
    md->run.owned = (double)md->atoms.count;
    md->run.ghosts = (double)md->borders.ghosts;
    return QN_OK;
}

/* The restart file comes first, since the scheduler's kill is on its way. */
static qn_status stop_for_signal(md_state *md) {
    const qn_status status = md_save_and_stop(md);
    char message[2 * QN_PATH_LIMIT];
    snprintf(message, sizeof message, "%s", qn_error_message());
    if (md_write_frame(md) != QN_OK) qn_warn(md->app, "%s", qn_error_message());
    return qn_fail(status, "%s", message);
}

qn_status md_run_to(md_state *md, int64_t last_step) {
    md_progress *run = &md->run;
    *run = (md_progress){.running = true,
                         .first_step = md->clock.step,
                         .last_step = md->app->skip_run ? md->clock.step : last_step};
    md_audit audit = {.atoms = md->atoms.total};
    QN_TRY(md_prepare(md));
    QN_TRY(md_rebuild(md));
    QN_TRY(md->engine->forces(md, &run->tally));
    QN_TRY(measure(md));
    QN_TRY(md_open_dumps(md));
    QN_TRY(md_begin_thermo(md));
    QN_TRY(write_output(md));
    QN_TRY(md_write_frame(md));
    QN_TRY(md_begin_audit(md, &audit));

    bool stop = false;
    QN_TRY(qn_stopwatch_start(md->app, &run->watch));
    while (md->clock.step < run->last_step) QN_TRY(step_until_output(md, &stop));
    QN_TRY(qn_stopwatch_stop(md->app, &run->watch));
    run->running = false;
    if (stop) return stop_for_signal(md);

    QN_TRY(md_write_frame(md));
    QN_TRY(note_list_sizes(md));
    QN_TRY(md_finish_audit(md, &audit));
    return qn_require_checks(md->app);
}

/* LAMMPS's `pre no` goes on with the lists of the run before, which the checks have replaced. */
static void warn_of_setup(md_state *md) {
    const md_list_rules *rules = &md->rules;
    if (md->said_pre_no || (rules->check && rules->every == 1 && rules->delay <= 1)) return;
    md->said_pre_no = true;
    qn_warn(md->app, "`pre no` has no effect: each run begins with new lists, so lists that go "
                     "stale miss other pairs than in LAMMPS");
}

qn_status md_run_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    const int64_t steps = qn_arg_int(args, "number of steps", 0, MD_COUNT_LIMIT);
    bool upto = false, pre = true, post = true;
    int64_t start = 0, stop = MD_COUNT_LIMIT; /* of ramps, which no supported fix has */
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "upto"))
            upto = true;
        else if (qn_arg_is(args, "post"))
            post = qn_arg_yes_no(args, "post");
        else if (qn_arg_is(args, "pre"))
            pre = qn_arg_yes_no(args, "pre");
        else if (qn_arg_is(args, "start"))
            start = qn_arg_int(args, "start", 0, MD_COUNT_LIMIT);
        else if (qn_arg_is(args, "stop"))
            stop = qn_arg_int(args, "stop", 0, MD_COUNT_LIMIT);
        else if (qn_arg_is(args, "every"))
            return qn_fail(QN_BAD_INPUT, "`run every` is not supported; use a loop of runs");
        else
            qn_arg_unknown(args, "keyword");
    }
    QN_TRY(qn_args_end(args));
    const int64_t last_step = upto ? steps : md->clock.step + steps;
    if (last_step < md->clock.step || last_step > MD_COUNT_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a run cannot go from step %" PRId64 " to step %" PRId64,
                       md->clock.step, last_step);
    if (start > md->clock.step || stop < last_step)
        return qn_fail(QN_BAD_INPUT,
                       "start and stop must enclose the run, from step %" PRId64
                       " to step %" PRId64,
                       md->clock.step, last_step);
    if (md->nve[0] == '\0' && last_step > md->clock.step)
        qn_warn(md->app, "No fixes with time integration, atoms won't move");
    if (!pre) warn_of_setup(md);

    QN_TRY(md_run_to(md, last_step));
    QN_TRY(md_print_summary(md, post));
    return md_report_run(md);
}
