/* A run of direct simulation Monte Carlo (Bird, 1994), in the stages of SPARTA's time step: new
 * particles come in, all fly and change ranks, and then those in each cell collide. */
#include "run/run.h"

#include "fixes/saved_averages.h"
#include "output/output.h"

static qn_status take_step(sp_state *sim) {
    qn_script *script = &sim->script;
    sp_particle_store *p = &sim->particles;
    qn_stopwatch *watch = &script->run.watch;
    qn_clock_tick(&script->clock);
    QN_TRY(sp_walls_update(&sim->walls, script, false));
    sp_events_begin_step(p);
    QN_TRY(sp_tallies_begin_step(p));

    p->torn = true;
    QN_TRY(qn_run_stage(script->fixes, SP_STAGE_START_OF_STEP));
    qn_stopwatch_lap(watch, SP_SECTION_MODIFY);
    QN_TRY(sp_move_particles(&sim->mover));
    qn_stopwatch_lap(watch, SP_SECTION_MOVE);
    QN_TRY(sp_migrate_particles(&sim->mover));
    qn_stopwatch_lap(watch, SP_SECTION_COMM);
    if (sim->gas.collides) {
        QN_TRY(sp_lists_finish_step(p));
        qn_stopwatch_lap(watch, SP_SECTION_SORT);
        QN_TRY(sp_collide_particles(&sim->collider));
        qn_stopwatch_lap(watch, SP_SECTION_COLLIDE);
    }
    p->torn = false;
    QN_TRY(qn_run_stage(script->fixes, SP_STAGE_END_OF_STEP));
    qn_stopwatch_lap(watch, SP_SECTION_MODIFY);

    bool stopping;
    QN_TRY(qn_stop_requested(script->app, &stopping));
    script->run.ending = script->clock.step == script->run.last || script->run.halted || stopping;
    QN_TRY(sp_stats_end_step(sim));
    QN_TRY(qn_dumps_write(script));
    QN_TRY(stopping ? sp_stop_for_signal(sim) : qn_restart_if_due(script));
    qn_stopwatch_lap(watch, SP_SECTION_OUTPUT);
    return QN_OK;
}

static qn_status run_steps(sp_state *sim) {
    qn_script *script = &sim->script;
    qn_app *app = script->app;
    qn_run *run = &script->run;
    sp_gas_totals before;
    QN_TRY(sp_box_faces(&script->box, &sim->walls, &sim->surface, sim->mover.face));
    QN_TRY(qn_run_stage(script->computes, SP_STAGE_SETUP));
    QN_TRY(sp_walls_update(&sim->walls, script, true));
    QN_TRY(sp_loads_begin_run(sim));
    QN_TRY(sp_collider_set_up(&sim->collider, sim->context.continues));
    sim->particles.result_bytes = sp_result_bytes(sim);
    sp_particles_keep_memory(&sim->particles, 0);
    QN_TRY(qn_require_memory(app, "checking and saving the run", 0, 0));
    QN_TRY(sp_begin_checks(sim, &before));
    run->active = true;
    if (run->last > run->first) sp_restart_drop_averages(&sim->context, true);
    QN_TRY(qn_run_stage(script->fixes, SP_STAGE_SETUP));
    QN_TRY(qn_dumps_open(script));
    QN_TRY(sp_stats_begin_run(sim));
    QN_TRY(qn_dumps_write(script));

    QN_TRY(qn_stopwatch_start(app, &run->watch));
    while (script->clock.step < run->last && !run->halted && !app->skip_run) QN_TRY(take_step(sim));
    QN_TRY(qn_stopwatch_stop(app, &run->watch));
    run->active = false;

    QN_TRY(sp_check_run(sim, &before));
    QN_TRY(qn_require_checks(app));
    QN_TRY(sp_summarise_run(sim));
    return qn_report(app);
}

qn_status sp_run_command(void *state, qn_args *args) {
    sp_state *sim = state;
    qn_context *context = &sim->context;
    qn_run *run = &sim->script.run, planned;
    const qn_run earlier = *run;
    QN_TRY(sp_require_grid(&sim->domain, args));
    if (!sim->particles.seed) return qn_args_fail(args, "run must come after seed");
    QN_TRY(qn_run_read(&sim->script, args, context->resumes ? &earlier : NULL, &planned));
    if (context->skips_runs) return QN_OK;

    /* A run of no steps leaves an interrupted one to be continued. */
    const bool still_resumes =
        context->resumes && planned.last == planned.first && planned.last != earlier.last;
    *run = planned;
    context->continues = context->resumes || !planned.pre;
    context->resumes = false;
    QN_TRY(run_steps(sim));
    if (!still_resumes) return QN_OK;
    context->resumes = true;
    run->last = earlier.last;
    run->ramp_first = earlier.ramp_first;
    run->ramp_last = earlier.ramp_last;
    return QN_OK;
}
