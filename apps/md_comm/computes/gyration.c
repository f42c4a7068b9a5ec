/* compute gyration: a group's radius of gyration, and the tensor whose trace is its square. */
#include "computes/styles.h"
#include "system/motion.h"

static qn_status define(QN_UNUSED qn_context *context, void *self, QN_UNUSED qn_args *args) {
    qn_source *compute = self;
    compute->has_scalar = true;
    compute->columns = 6;
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    qn_source *compute = self;
    QN_TRY(md_need_masses(context));
    QN_TRY(md_find_gyration(context->sys, compute->group, compute->vector));
    compute->scalar = sqrt(md_trace(compute->vector));
    return QN_OK;
}

const qn_style md_compute_gyration = {.define = define, .update = update};
