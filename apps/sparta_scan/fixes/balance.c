/* fix balance: shares the cells out anew when the particles have become too uneven. Its scalar is
 * the imbalance after the last rebalancing, and its vector the most particles on a rank, the
 * imbalance before, and the number of rebalancings. */
#include "fixes/styles.h"

typedef struct {
    qn_source source;
    int64_t every, count;
    double threshold, most, before;
    bool by_particles;
} balancer;

/* The ratio of the fullest rank's particles to the mean. */
static double measure_imbalance(const sp_particle_store *p, balancer *fix) {
    const double total = qn_comm_reduce_f64(p->comm, QN_OP_SUM, (double)p->set.count);
    fix->most = qn_comm_reduce_f64(p->comm, QN_OP_MAX, (double)p->set.count);
    return total > 0 ? fix->most * p->app->ranks / total : 1;
}

static qn_status define(qn_context *context, void *self, qn_args *args) {
    balancer *fix = self;
    QN_TRY(sp_require_grid(context->domain, args));
    fix->every = qn_arg_steps(context->script, args, "interval", 0);
    fix->threshold = qn_arg_real_in(args, "imbalance threshold", 1, 1e9);
    QN_TRY(sp_arg_balance_style(context->script->app, args, &fix->by_particles));
    fix->before = fix->source.scalar = measure_imbalance(context->particles, fix);
    fix->source.has_scalar = true;
    fix->source.columns = 3;
    return QN_OK;
}

static qn_status end_of_step(qn_context *context, void *self) {
    balancer *fix = self;
    if (fix->every == 0 || context->script->clock.step % fix->every) return QN_OK;
    const double before = measure_imbalance(context->particles, fix);
    if (before <= fix->threshold) return QN_OK;
    int64_t moved;
    QN_TRY(sp_rebalance(context->particles, fix->by_particles, &moved));
    fix->source.scalar = measure_imbalance(context->particles, fix);
    fix->before = before;
    fix->count++;
    return QN_OK;
}

static qn_status update(QN_UNUSED qn_context *context, void *self) {
    const balancer *fix = self;
    const double values[] = {fix->most, fix->before, (double)fix->count};
    memcpy(fix->source.vector, values, sizeof values);
    return QN_OK;
}

const qn_style sp_fix_balance = {.bytes = sizeof(balancer),
                                 .define = define,
                                 .update = update,
                                 .at[SP_STAGE_END_OF_STEP] = end_of_step};
