/* fix balance: shares the cells out anew when the particles have become too uneven. */
#include "step/balance.h"

#include "fixes/fix.h"

typedef struct {
    fix base;
    int64_t every;
    double threshold;
    bool by_particles;
    double most;          /* particles on a rank, when last counted */
    double before, after; /* the imbalance at the last rebalancing */
    int64_t count;        /* of rebalancings */
} balancer;

static qn_status define(simulation *sim, fix *item, qn_args *args) {
    balancer *balance = (balancer *)item;
    balance->every = qn_arg_int(args, "interval", 0, STEP_LIMIT);
    balance->threshold = qn_arg_real_in(args, "imbalance threshold", 1, 1e9);
    QN_TRY(take_balance_style(sim, args, &balance->by_particles));
    const imbalance now = measure_imbalance(sim);
    balance->most = now.most;
    balance->before = balance->after = now.factor;
    return QN_OK;
}

static qn_status end_step(simulation *sim, fix *item) {
    balancer *balance = (balancer *)item;
    if (balance->every == 0 || sim->step % balance->every) return QN_OK;
    const imbalance before = measure_imbalance(sim);
    balance->most = before.most;
    if (before.factor <= balance->threshold) return QN_OK;
    QN_TRY(rebalance(sim, balance->by_particles));
    const imbalance after = measure_imbalance(sim);
    balance->most = after.most;
    balance->before = before.factor;
    balance->after = after.factor;
    balance->count++;
    return QN_OK;
}

static qn_status value(QN_UNUSED simulation *sim, fix *item, int index, double *result) {
    const balancer *balance = (balancer *)item;
    const double values[] = {balance->after, balance->most, balance->before,
                             (double)balance->count};
    *result = values[index];
    return QN_OK;
}

const fix_style BALANCE = {.bytes = sizeof(balancer),
                           .has_scalar = true,
                           .vector_length = 3,
                           .define = define,
                           .end_step = end_step,
                           .value = value};
