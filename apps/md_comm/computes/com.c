/* compute com: a group's centre of mass, from unwrapped positions. */
#include "computes/styles.h"
#include "system/motion.h"

static qn_status define(QN_UNUSED qn_context *context, void *self, QN_UNUSED qn_args *args) {
    ((qn_source *)self)->columns = 3;
    return QN_OK;
}

static qn_status update(qn_context *context, void *self) {
    qn_source *compute = self;
    QN_TRY(md_need_masses(context));
    return md_find_centre(context->sys, compute->group, compute->vector);
}

const qn_style md_compute_com = {.define = define, .update = update};
