/* compute pe/atom: each atom's share of the energy of its pairs and bonds. */
#include "computes/styles.h"
#include "computes/tallied.h"

typedef struct {
    qn_const_i32_1d mask;
    int group;
    qn_const_f64_2d shares;
    qn_f64_2d values;
} md_pick_energies_args;
QN_DECLARE_KERNEL(md_pick_energies);

QN_KERNEL(md_pick_energies, k, i) {
    qn_at(k->values, i, 0) =
        qn_in_group(k->mask, k->group, i) ? qn_at(k->shares, i, MD_SHARE_ENERGY) : 0;
}

#if QN_PASS_HOST
static qn_status define(qn_context *context, void *self, qn_args *args) {
    md_tallied_compute *compute = self;
    compute->source.scope = context->atoms;
    compute->source.columns = 1;
    compute->terms = md_arg_terms(args, false);
    return QN_OK;
}

static qn_status setup(qn_context *context, void *self) {
    const md_tallied_compute *compute = self;
    QN_EACH(const qn_source, fix, context->sys->script->fixes) {
        if (compute->terms & MD_TERM_FIX && fix->traits & MD_ENERGY_COUNTS)
            return qn_fail(QN_BAD_INPUT,
                           "compute %s cannot share out the energy of fix %s; end it with the "
                           "terms `pair bond`",
                           compute->source.id.name, fix->id.name);
    }
    return md_ask_for_shares(context, self);
}

static qn_status update(qn_context *context, void *self) {
    md_system *sys = context->sys;
    const qn_source *compute = self;
    qn_f64_2d shares = {0};
    qn_status status = md_find_shares(context, self, &shares);
    if (status == QN_OK)
        status = qn_launch(sys->exec, md_pick_energies, sys->set.count,
                           .mask = sys->script->groups.mask.ro, .group = compute->group,
                           .shares = shares.ro, .values = compute->values);
    qn_columns_remove(&sys->set, &shares);
    return status;
}

const qn_style md_compute_pe_atom = {
    .bytes = sizeof(md_tallied_compute), .define = define, .update = update, .at[MD_SETUP] = setup};
#endif
