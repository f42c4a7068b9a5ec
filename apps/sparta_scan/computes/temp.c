/* compute temp: the temperature of all particles, stream motion included. */
#include "computes/styles.h"

static qn_status define(QN_UNUSED qn_context *context, void *self, QN_UNUSED qn_args *args) {
    ((qn_source *)self)->columns = 1;
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    return sp_total_temperature(context->particles, context->script->run.active,
                                ((qn_source *)self)->vector);
}

const qn_style sp_compute_temp = {.define = define, .update = update};
