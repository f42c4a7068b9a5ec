/* fix balance: shares the cells out anew when the particles have become too uneven. */
#include "step/balance.h"

#include "fixes/fix.h"

typedef struct {
    fix base;
    int64_t every;
    double threshold;
    bool by_particles;
    imbalance before, after;
} balancer;

static qn_status define(simulation *sim, fix *item, qn_args *args) {
    balancer *balance = (balancer *)item;
    balance->every = qn_arg_int(args, "interval", 0, STEP_LIMIT);
    balance->threshold = qn_arg_real_in(args, "imbalance threshold", 1, 1e9);
    balance->by_particles = arg_balance_style(args);
    balance->before = balance->after = measure_imbalance(sim);
    return QN_OK;
}

static qn_status end_step(simulation *sim, fix *item) {
    balancer *balance = (balancer *)item;
    if (balance->every == 0 || sim->step % balance->every) return QN_OK;
    balance->before = balance->after = measure_imbalance(sim);
    if (balance->before.factor <= balance->threshold) return QN_OK;
    QN_TRY(rebalance(sim, balance->by_particles));
    balance->after = measure_imbalance(sim);
    return QN_OK;
}

static qn_status value(QN_UNUSED simulation *sim, fix *item, int index, double *result) {
    const balancer *balance = (balancer *)item;
    const double values[] = {balance->after.factor, balance->after.most, balance->before.factor};
    *result = values[index];
    return QN_OK;
}

const fix_style BALANCE = {.bytes = sizeof(balancer),
                           .has_scalar = true,
                           .vector_length = 2,
                           .define = define,
                           .end_step = end_step,
                           .value = value};
