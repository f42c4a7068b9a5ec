/* compute ke: the kinetic energy of a group's translation. */
#include "computes/styles.h"
#include "system/motion.h"

static qn_status define(QN_UNUSED qn_context *context, void *self, QN_UNUSED qn_args *args) {
    qn_source *compute = self;
    compute->has_scalar = compute->extensive = true;
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    qn_source *compute = self;
    md_motion motion;
    QN_TRY(md_need_masses(context));
    QN_TRY(md_sum_group_motion(context->sys, compute->group, (md_bias){0}, &motion));
    compute->scalar = 0.5 * context->sys->units.mvv2e * md_trace(motion.kinetic);
    return QN_OK;
}

const qn_style md_compute_ke = {.define = define, .update = update};
