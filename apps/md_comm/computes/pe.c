/* compute pe: the potential energy of all atoms. */
#include "computes/styles.h"
#include "computes/tallied.h"

static qn_status define(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    md_tallied_compute *compute = self;
    compute->source.has_scalar = compute->source.extensive = true;
    compute->terms = md_arg_terms(args, false);
    return compute->source.group == 0 ? QN_OK
                                      : qn_fail(QN_BAD_INPUT, "compute pe must have the group all");
}

static qn_status update(qn_context *context, void *self) {
    md_tallied_compute *compute = self;
    QN_TRY(md_require_tally(context, compute->source.id.name));
    const double tail = context->pair->potential.tail_energy / md_box_volume(&context->sys->box);
    double energy = 0;
    if (compute->terms & MD_TERM_FIX)
        QN_TRY(md_sum_fix_scalars(context, MD_ENERGY_COUNTS, &energy));
    if (compute->terms & MD_TERM_PAIR) energy += context->tally->energy + tail;
    if (compute->terms & MD_TERM_BOND) energy += context->tally->bond_energy;
    compute->source.scalar = energy;
    return QN_OK;
}

const qn_style md_compute_pe = {
    .bytes = sizeof(md_tallied_compute), .define = define, .update = update};
