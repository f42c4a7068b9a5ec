#include "run.h"

#include <inttypes.h>

#include "fixes/fix.h"
#include "measure/inventory.h"
#include "output/dump.h"
#include "output/restart.h"
#include "output/snapshot.h"
#include "output/stats.h"
#include "step/collide.h"
#include "step/domain.h"
#include "step/events.h"
#include "step/lists.h"
#include "step/move.h"

static qn_status take_step(simulation *sim) {
    qn_stopwatch *watch = &sim->run.watch;
    sim->step++;
    sim->age++;
    events_begin_step(sim);

    const int64_t first_new = sim->particles.count, first_new_id = sim->particles.next_id;
    sim->torn = true;
    QN_TRY(fixes_emit(sim));
    qn_stopwatch_lap(watch, SECTION_MODIFY);
    QN_TRY(move_particles(sim, first_new, first_new_id));
    qn_stopwatch_lap(watch, SECTION_MOVE);
    QN_TRY(migrate_particles(sim));
    qn_stopwatch_lap(watch, SECTION_COMM);
    if (sim->collider.on) {
        QN_TRY(lists_finish_step(sim));
        qn_stopwatch_lap(watch, SECTION_SORT);
        QN_TRY(collide_particles(sim));
        qn_stopwatch_lap(watch, SECTION_COLLIDE);
    }
    sim->torn = false;
    QN_TRY(fixes_end_step(sim));
    qn_stopwatch_lap(watch, SECTION_MODIFY);

    bool stopping;
    QN_TRY(qn_stop_requested(sim->app, &stopping));
    QN_TRY(stats_end_step(sim, sim->step == sim->run.last || sim->run.halted || stopping));
    QN_TRY(dumps_write(sim));
    QN_TRY(stopping ? restart_and_stop(sim) : restart_end_step(sim));
    qn_stopwatch_lap(watch, SECTION_OUTPUT);
    return QN_OK;
}

static qn_status run_steps(simulation *sim, bool brief) {
    run_state *run = &sim->run;
    box_face faces[6];
    inventory before;
    QN_TRY(domain_faces(sim, faces));
    QN_TRY(collider_set_up(sim));
    snapshot_keep_memory(sim, 0);
    QN_TRY(qn_require_memory(sim->app, "checking and saving the run", 0, 0));
    QN_TRY(open_books(sim, &before));
    run->active = true;
    QN_TRY(fixes_begin_run(sim));
    QN_TRY(dumps_begin_run(sim));
    QN_TRY(stats_begin_run(sim));
    QN_TRY(dumps_write(sim));

    QN_TRY(qn_stopwatch_start(sim->app, &run->watch));
    while (sim->step < run->last && !run->halted && !sim->app->skip_run) QN_TRY(take_step(sim));
    QN_TRY(qn_stopwatch_stop(sim->app, &run->watch));
    run->active = false;

    QN_TRY(check_run(sim, &before));
    QN_TRY(qn_require_checks(sim->app));
    QN_TRY(summarise_run(sim, brief));
    return qn_report(sim->app);
}

qn_status run_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_grid(sim, args));
    QN_TRY(require_seed(sim, args));
    const int64_t steps = qn_arg_int(args, "step count", 0, STEP_LIMIT);
    int64_t last = sim->step + steps, start = -1, stop = -1;
    bool starts_afresh = true, summarises = true;
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "upto")) {
            last = steps;
        } else if (qn_arg_is(args, "start")) {
            start = qn_arg_int(args, "start", 0, sim->step);
        } else if (qn_arg_is(args, "stop")) {
            stop = qn_arg_int(args, "stop", 0, STEP_LIMIT);
        } else if (qn_arg_is(args, "pre")) {
            starts_afresh = qn_arg_yes_no(args, "pre");
        } else if (qn_arg_is(args, "post")) {
            summarises = qn_arg_yes_no(args, "post");
        } else {
            qn_arg_unknown(args, "run keyword");
        }
    }
    QN_TRY(qn_args_end(args));
    if (last < sim->step || last > STEP_LIMIT || (stop >= 0 && stop < last)) {
        return qn_args_fail(args, "the run must end between step %" PRId64 " and %s", sim->step,
                            stop >= 0 ? "its stop" : "2^52");
    }
    if (sim->skips_runs) return QN_OK;

    const run_state earlier = sim->run;
    const bool same_run = sim->resumes && last == earlier.last;
    sim->run = (run_state){.first = sim->step,
                           .last = last,
                           .first_age = sim->age,
                           .keeps_accounts = sim->resumes || !starts_afresh,
                           .ramp_first = start >= 0 ? start
                                         : same_run ? earlier.ramp_first
                                                    : sim->step,
                           .ramp_last = stop >= 0  ? stop
                                        : same_run ? earlier.ramp_last
                                                   : last};
    const bool still_resumes = sim->resumes && last == sim->step && !same_run;
    sim->resumes = false;
    QN_TRY(run_steps(sim, !summarises));

    /* A run of no steps leaves an interrupted one to be continued. */
    if (still_resumes) {
        sim->resumes = true;
        sim->run.last = earlier.last;
        sim->run.ramp_first = earlier.ramp_first;
        sim->run.ramp_last = earlier.ramp_last;
    }
    return QN_OK;
}
