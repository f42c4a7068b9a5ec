/* The balance command. It moves the cuts, and the next run's first exchange moves the atoms. */
#include <stdlib.h>
#include <string.h>

#include "commands/commands.h"
#include "fixes/balancing.h"

static int axis_named(const char *word) {
    return word != NULL ? qn_find_choice(word, "x|y|z") : -1;
}

/* `uniform`, or a fraction of the box for each cut. */
static qn_status read_cuts(const md_box *box, qn_args *args, int axis, md_balance_rule *rule) {
    const int cuts = box->division.grid[axis] - 1;
    if (axis >= box->dimension || strchr(rule->axes, 'x' + axis))
        return qn_fail(QN_BAD_INPUT, "the cuts along %c are given twice, or the box is flat",
                       'x' + axis);
    rule->axes[strlen(rule->axes)] = (char)('x' + axis);
    if (qn_arg_is(args, "uniform")) return QN_OK;
    QN_TRY(qn_calloc("the cuts", cuts + 1, sizeof(double), &rule->fractions[axis]));
    int given = 0;
    for (double at, last = 0;
         qn_args_left(args) && qn_parse_real(qn_arg_peek(args, 0), &at) == QN_OK; last = at) {
        if (!(at > last && at < 1))
            return qn_fail(QN_BAD_INPUT, "cuts must rise, and lie between 0 and 1");
        rule->fractions[axis][QN_MIN(given, cuts)] = at;
        qn_args_skip(args, 1);
        given++;
    }
    if (given == cuts) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%d ranks lie along %c, so it takes `uniform` or %d cuts, not %d",
                   cuts + 1, 'x' + axis, cuts, given);
}

static qn_status read_rule(const md_state *md, qn_args *args, md_balance_rule *rule) {
    rule->threshold = qn_arg_real(args, "threshold");
    if (axis_named(qn_arg_peek(args, 0)) < 0)
        QN_TRY(md_read_balance_style(&md->ghosts, args, rule));
    else
        rule->style = MD_PLACE;
    for (int axis; rule->style == MD_PLACE && (axis = axis_named(qn_arg_peek(args, 0))) >= 0;) {
        qn_args_skip(args, 1);
        QN_TRY(read_cuts(&md->sys.box, args, axis, rule));
    }
    return md_read_balance_keywords(&md->sys, args, rule);
}

static void print_outcome(const md_system *sys, const md_balancing *outcome) {
    const md_box *box = &sys->box;
    qn_print(
        sys->app,
        "Balancing ...\n  iteration count = %d\n  initial/final maximal load/proc = %.8g %.8g\n"
        "  initial/final imbalance factor  = %.8g %.8g\n",
        outcome->iterations, outcome->before.largest, outcome->after.largest,
        outcome->before.factor, outcome->after.factor);
    for (int axis = 0; axis < 3 && !box->division.bisected; axis++) {
        qn_print(sys->app, "  %c cuts:", 'x' + axis);
        for (int n = 0; n <= box->division.grid[axis]; n++)
            qn_print(sys->app, " %.8g",
                     (double)box->division.brick_planes[axis][n] / box->planes[axis]);
        qn_print(sys->app, "\n");
    }
}

static qn_status balance(md_state *md, const md_balance_rule *rule) {
    const bool has_run = md->script.run.watch.loop > 0;
    const md_costs costs = {has_run ? md->nlocal : 0, md->pairs, md_busy_seconds(&md->sys)};
    md_balancing outcome;
    QN_TRY(md_shrink_wrap(&md->sys));
    QN_TRY(md_balance(&md->sys, rule, costs, false, &outcome));
    print_outcome(&md->sys, &outcome);
    return QN_OK;
}

qn_status md_balance_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(qn_require_box(&md->script, args));
    md_balance_rule rule = {0};
    qn_status status = read_rule(md, args, &rule);
    if (status == QN_OK) status = balance(md, &rule);
    for (int axis = 0; axis < 3; axis++) free(rule.fractions[axis]);
    return status;
}
