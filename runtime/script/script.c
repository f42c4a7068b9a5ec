/* A script's life, the order of its commands, and the keywords of `run`. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "parts.h"

void qn_script_create(qn_app *app, const qn_script_dialect *dialect, qn_context *context,
                      qn_script *script) {
    *script = (qn_script){.app = app,
                          .dialect = dialect,
                          .context = context,
                          .clock.version = 1,
                          .box = {.dimension = 3, .boundary = {'p', 'p', 'p', 'p', 'p', 'p'}},
                          .lattice_spacing = {1, 1, 1},
                          .groups = {.count = 1, .name = {"all"}}};
}

void qn_script_destroy(qn_script *script) {
    qn_dumps_clear(script);
    qn_sources_clear(script);
    qn_named_clear(&script->regions);
    qn_named_clear(&script->kept_numbers);
    free(script->thermo.columns.of);
    script->thermo.columns = (qn_references){0};
    if (script->groups.scope) qn_columns_remove(script->groups.scope->set, &script->groups.mask);
}

qn_status qn_require_box(const qn_script *script, const qn_args *args) {
    if (script->box.exists) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s needs a box; put %s first", qn_args_command(args),
                   script->dialect->box_commands);
}

qn_status qn_require_no_box(const qn_script *script, const qn_args *args) {
    if (!script->box.exists) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s cannot be used once there is a box; move it up, or use clear",
                   qn_args_command(args));
}

void qn_notice_suffix(qn_app *app, const char *style) {
    const char *slash = strrchr(style, '/');
    if (slash && qn_find_choice(slash + 1, "kk|device|host|omp|opt|gpu|intel") >= 0)
        qn_mention_no_effect(app, "a suffix", "--backend chooses the hardware");
}

int64_t qn_arg_steps(const qn_script *script, qn_args *args, const char *what, int64_t least) {
    return qn_arg_int(args, what, least, script->dialect->step_limit);
}

qn_status qn_run_read(qn_script *script, qn_args *args, const qn_run *interrupted, qn_run *run) {
    qn_named_clear(&script->kept_numbers);
    const int64_t now = script->clock.step, steps = qn_arg_steps(script, args, "step count", 0);
    int64_t start = -1, stop = -1;
    *run = (qn_run){.pre = true,
                    .post = true,
                    .first = now,
                    .last = now + steps,
                    .first_age = script->clock.age};
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "upto"))
            run->last = steps;
        else if (qn_arg_is(args, "start"))
            start = qn_arg_steps(script, args, "start", 0);
        else if (qn_arg_is(args, "stop"))
            stop = qn_arg_steps(script, args, "stop", 0);
        else if (qn_arg_is(args, "pre"))
            run->pre = qn_arg_yes_no(args, "pre");
        else if (qn_arg_is(args, "post"))
            run->post = qn_arg_yes_no(args, "post");
        else if (strcmp(qn_arg_peek(args, 0), "every") == 0)
            qn_args_fail(args, "`run every` is not supported; use a loop of runs");
        else
            qn_arg_unknown(args, "run keyword");
    }
    QN_TRY(qn_args_end(args));
    if (run->last < now || run->last > script->dialect->step_limit)
        return qn_fail(QN_BAD_INPUT, "a run cannot go from step %" PRId64 " to step %" PRId64, now,
                       run->last);
    if (start > now || (stop >= 0 && stop < run->last))
        return qn_fail(QN_BAD_INPUT,
                       "start and stop must enclose the run, from step %" PRId64
                       " to step %" PRId64,
                       now, run->last);
    const bool resumes = interrupted && interrupted->last == run->last;
    run->ramp_first = start >= 0 ? start : resumes ? interrupted->ramp_first : now;
    run->ramp_last = stop >= 0 ? stop : resumes ? interrupted->ramp_last : run->last;
    return QN_OK;
}

double qn_run_seconds(const qn_script *script) {
    const qn_run *run = &script->run;
    if (!run->active) return run->watch.loop;
    if (script->clock.age == run->first_age) return 0;
    return qn_comm_reduce_f64(script->app->comm, QN_OP_MAX, qn_seconds() - run->watch.start);
}

qn_spread qn_memory_spread(qn_app *app, double bytes) {
    const double size = bytes / (1 << 20);
    qn_spread spread;
    spread.least = qn_comm_reduce_f64(app->comm, QN_OP_MIN, size);
    spread.mean = qn_comm_reduce_f64(app->comm, QN_OP_SUM, size) / app->ranks;
    spread.most = qn_comm_reduce_f64(app->comm, QN_OP_MAX, size);
    return spread;
}
