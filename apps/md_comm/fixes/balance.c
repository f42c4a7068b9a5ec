/* fix balance: moves the cuts between the ranks during a run, just before atoms are exchanged. */
#include "fixes/balancing.h"
#include "fixes/styles.h"

enum { LARGEST_LOAD, ITERATIONS, IMBALANCE_BEFORE, OUTPUTS };

typedef struct {
    qn_source source;
    md_neighbor *lists;
    int64_t every;
    md_balance_rule rule;
    double seconds; /* this rank's busy ones when the loads were last weighed */
} balance;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    balance *fix = self;
    fix->lists = context->pair->lists;
    fix->every = qn_arg_steps(fix->source.script, args, "interval", 0);
    fix->rule.threshold = qn_arg_real(args, "threshold");
    QN_TRY(md_read_balance_style(fix->lists->ghosts, args, &fix->rule));
    fix->source.has_scalar = true;
    fix->source.columns = OUTPUTS;
    return md_read_balance_keywords(context->sys, args, &fix->rule);
}

/* A run's first exchange has neither lists nor times to go by. */
static qn_status find_costs(balance *fix, bool first, md_costs *costs) {
    const md_system *sys = fix->lists->sys;
    const double seconds = first ? 0 : md_busy_seconds(sys);
    int64_t halves = 0;
    if (!first && fix->rule.by_neighbors > 0)
        QN_TRY(fix->lists->form->count_half_pairs(fix->lists, &halves));
    *costs =
        (md_costs){first ? 0 : (double)sys->nlocal, (double)halves / 2, seconds - fix->seconds};
    fix->seconds = seconds;
    return QN_OK;
}

static qn_status act(void *self, bool first, bool *recut) {
    balance *fix = self;
    md_costs costs;
    md_balancing outcome;
    QN_TRY(find_costs(fix, first, &costs));
    QN_TRY(md_balance(fix->lists->sys, &fix->rule, costs, !first, &outcome));
    *recut = outcome.recut;
    fix->source.vector[LARGEST_LOAD] = outcome.after.largest;
    if (!outcome.acted) return QN_OK;
    fix->source.vector[ITERATIONS] = outcome.iterations;
    fix->source.vector[IMBALANCE_BEFORE] = outcome.before.factor;
    fix->source.scalar = outcome.after.factor;
    return QN_OK;
}

static qn_status set_up(QN_UNUSED qn_context *context, void *self) {
    balance *fix = self;
    md_ghosts *ghosts = fix->lists->ghosts;
    if (ghosts->balancer.fix != NULL && ghosts->balancer.fix != fix)
        return qn_fail(QN_BAD_INPUT, "there can be only one fix balance");
    if (fix->rule.style == MD_BISECT && !ghosts->tiled)
        return qn_fail(QN_BAD_INPUT, "fix %s: rcb needs `comm_style tiled`", fix->source.id.name);
    ghosts->balancer = (md_balancer){fix->every, act, fix};
    return QN_OK;
}

static void destroy(qn_context *context, void *self) {
    md_balancer *balancer = &context->pair->lists->ghosts->balancer;
    if (balancer->fix == self) *balancer = (md_balancer){0};
}

const qn_style md_fix_balance = {
    .bytes = sizeof(balance), .define = define, .at[MD_SETUP] = set_up, .destroy = destroy};
