/* A run, in the stages of LAMMPS's Verlet integrator. Where the engine can do the work of all the
 * fixes (computes/fusion.h) and there is no output, it does that step's last stages and the next
 * step's first as it finds the forces. */
#include "run/run.h"

#include <stdio.h>

#include "fixes/gains.h"
#include "io/io.h"
#include "pair/forces.h"
#include "run/verify.h"

static qn_status run_fixes(md_state *md, int stage) {
    QN_TRY(qn_run_stage(md->script.fixes, stage));
    md_lap(&md->sys, MD_MODIFY);
    return QN_OK;
}

static bool output_due(const md_state *md) {
    const qn_script *script = &md->script;
    return qn_thermo_due(script) || qn_dumps_due(script) || md_trajectory_due(md) ||
           qn_checkpoint_due(&script->checkpoints, script->clock.step);
}

static qn_status write_output(md_state *md) {
    if (qn_thermo_due(&md->script)) QN_TRY(md_print_thermo(md));
    QN_TRY(qn_dumps_write(&md->script));
    return md_trajectory_due(md) ? md_write_frame(md) : QN_OK;
}

/* Whether a single fix acts between one step's forces and the next step's drift. */
static bool has_one_mover(const md_state *md) {
    int count = 0;
    QN_EACH(qn_source, fix, md->script.fixes) {
        qn_hook *const *at = fix->style->at;
        count += at[MD_INITIAL_INTEGRATE] || at[MD_FINAL_INTEGRATE] || at[MD_END_OF_STEP];
    }
    return count == 1;
}

/* *begun says that the step before has done this one's first stage. */
static qn_status take_step(md_state *md, bool *begun, bool *stop) {
    qn_script *script = &md->script;
    md_pair *pair = &md->pair;
    qn_clock_tick(&script->clock);
    if (!*begun) QN_TRY(run_fixes(md, MD_INITIAL_INTEGRATE));
    if (!*begun) QN_TRY(run_fixes(md, MD_POST_INTEGRATE));
    QN_TRY(md_neighbor_update(&md->lists));
    QN_TRY(qn_stop_requested(script->app, stop));
    script->run.ending = *stop || script->clock.step == script->run.last;
    const bool output = output_due(md);
    *begun = md->fused && !output;
    if (*begun) {
        md_verlet verlet;
        QN_TRY(md_plan_fused_step(&md->context, &verlet));
        verlet.watch = md_watch_next_step(&md->lists);
        return pair->engine->advance(pair, &verlet);
    }

    md->context.unobserved = !output && has_one_mover(md);
    QN_TRY(md_find_forces(pair, output ? &md->tally : NULL));
    QN_TRY(run_fixes(md, MD_POST_FORCE));
    QN_TRY(run_fixes(md, MD_FINAL_INTEGRATE));
    QN_TRY(run_fixes(md, MD_END_OF_STEP));
    if (!output) return QN_OK;
    QN_TRY(md_require_sound_bonds(&md->sys, &pair->bonds));
    QN_TRY(md_measure(md));
    QN_TRY(write_output(md));
    if (!*stop) QN_TRY(qn_restart_if_due(script));
    md_lap(&md->sys, MD_OUTPUT);
    return QN_OK;
}

static bool is_absorbed(const md_state *md, const qn_source *fix) {
    const md_absorbed *absorbed = &md->context.absorbed;
    for (int n = 0; n < absorbed->count; n++)
        if (absorbed->fix[n] == fix && absorbed->mover[n] == md->pair.engine->mover) return true;
    return false;
}

static void choose_fusion(md_state *md) {
    const bool moves = md->context.verlet.moved != 0;
    md->fused = moves && md_can_advance(&md->pair);
    QN_EACH(qn_source, fix, md->script.fixes) {
        for (int stage = MD_INITIAL_INTEGRATE; stage < MD_STAGES; stage++)
            md->fused &= fix->style->at[stage] == NULL || is_absorbed(md, fix);
    }
    if (!moves && !md->script.run.ending)
        qn_warn(md->script.app, "No fixes with time integration, atoms won't move");
}

/* Fixes come before the potential, which needs to know what they and the computes ask of it. */
static qn_status set_up_styles(md_state *md) {
    qn_context *context = &md->context;
    context->absorbed.count = 0;
    context->gains = (md_gains){0};
    context->unobserved = md->pair.each_atom = md->pair.stepping = false;
    QN_TRY(md_prepare_masses(&md->sys));
    QN_TRY(md_verlet_prepare(&md->sys, md->script.clock.dt, &context->verlet));
    QN_TRY(qn_run_stage(md->script.computes, MD_SETUP));
    QN_TRY(qn_run_stage(md->script.fixes, MD_SETUP));
    md->pair.step = &context->verlet;
    QN_TRY(md_prepare_forces(&md->pair));
    choose_fusion(md);
    return QN_OK;
}

static qn_status set_up(md_state *md, md_audit *audit) {
    md->ghosts.lost = md->lists.builds = md->lists.dangerous_builds = 0;
    QN_TRY(set_up_styles(md));
    qn_columns_drop_unowned(&md->sys.set);
    QN_TRY(md_reneighbor(&md->lists));
    QN_TRY(md_find_forces(&md->pair, &md->tally));
    QN_TRY(md_require_sound_bonds(&md->sys, &md->pair.bonds));
    QN_TRY(md_measure(md));
    QN_TRY(md_begin_audit(md, audit));
    QN_TRY(run_fixes(md, MD_POST_FORCE));
    QN_TRY(md_note_first_impulse(md, audit));
    QN_TRY(qn_dumps_open(&md->script));
    QN_TRY(md_begin_thermo(md));
    QN_TRY(write_output(md));
    return md_write_frame(md);
}

/* The restart file comes first, since the scheduler's kill is on its way. */
static qn_status stop_for_signal(md_state *md) {
    const qn_status status = qn_restart_and_stop(&md->script);
    char message[2 * QN_PATH_LIMIT];
    snprintf(message, sizeof message, "%s", qn_error_message());
    if (md_write_frame(md) != QN_OK) qn_warn(md->script.app, "%s", qn_error_message());
    return qn_fail(status, "%s", message);
}

qn_status md_run(md_state *md, qn_run planned) {
    qn_app *app = md->script.app;
    qn_run *run = &md->script.run;
    *run = planned;
    if (app->skip_run) run->last = run->first;
    run->ending = run->last == run->first;
    run->active = true;
    md_audit audit = {.atoms = md->sys.natoms};
    QN_TRY(set_up(md, &audit));

    bool begun = false, stop = false;
    QN_TRY(qn_stopwatch_start(app, &run->watch));
    md->pair.stepping = true;
    while (!run->ending) QN_TRY(take_step(md, &begun, &stop));
    md->pair.stepping = false;
    QN_TRY(qn_stopwatch_stop(app, &run->watch));
    if (stop) return stop_for_signal(md);
    run->active = false;

    int64_t halves;
    QN_TRY(md_write_frame(md));
    QN_TRY(md->lists.form->count_half_pairs(&md->lists, &halves));
    md->pairs = (double)halves / 2;
    md->nlocal = (double)md->sys.nlocal;
    md->nghost = (double)md->ghosts.received;
    if (run->last > run->first) QN_TRY(md_keep_last_forces(&md->context));
    QN_TRY(md_finish_audit(md, &audit));
    return qn_require_checks(app);
}

/* LAMMPS's `pre no` goes on with the lists of the run before, which the checks have replaced. */
static void warn_of_setup(md_state *md) {
    const md_list_rules *rules = &md->lists.rules;
    if (md->said_pre_no || (rules->check && rules->every == 1 && rules->delay <= 1)) return;
    md->said_pre_no = true;
    qn_warn(md->script.app, "`pre no` has no effect: each run begins with new lists, so lists that "
                            "go stale miss other pairs than in LAMMPS");
}

qn_status md_run_command(void *state, qn_args *args) {
    md_state *md = state;
    qn_run run;
    QN_TRY(qn_require_box(&md->script, args));
    QN_TRY(qn_run_read(&md->script, args, NULL, &run));
    if (!run.pre) warn_of_setup(md);
    QN_TRY(md_run(md, run));
    QN_TRY(md_print_summary(md, run.post));
    return md_report_run(md);
}
