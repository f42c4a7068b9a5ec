/* What the fixes that let gas in have in common. Each style only lists its inlets, which is done
 * anew before each run and whenever the ranks' cells have changed. */
#ifndef SPARTA_SCAN_FIXES_EMIT_H
#define SPARTA_SCAN_FIXES_EMIT_H

#include "fixes/styles.h"
#include "particles/inflow.h"

/* A style's struct starts with one of these. */
typedef struct {
    qn_source source;
    sp_inflow inflow;
    qn_hook *list_inlets; /* collective; ends with sp_inflow_finish */
    int64_t every, layout;
    int64_t emitted_last, emitted_in_run; /* by this rank */
    double surplus, variance, rounding;   /* of its particles in this run, over those expected */
} sp_emitter;

/* Local. The first takes the mixture. The second takes one of the keywords that all styles have,
 * and says whether there was one. */
qn_status sp_emitter_define(qn_context *context, sp_emitter *emitter, qn_hook *list_inlets,
                            qn_args *args) QN_MUST_CHECK;
bool sp_emitter_take_keyword(qn_context *context, sp_emitter *emitter, qn_args *args);

/* Local. Gives an inlet that has its area and normal the state of a mixture, and its expected count
 * and weight; and the members' shares. `size` is as for sp_inflow_weight. */
qn_status sp_emitter_weigh(const sp_emitter *emitter, const sp_mixture *mix, double size,
                           sp_inlet *inlet, double *shares) QN_MUST_CHECK;

qn_hook sp_emitter_bound, sp_emitter_setup, sp_emitter_emit, sp_emitter_finish, sp_emitter_update;
void sp_emitter_destroy(qn_context *context, void *self);

#endif
