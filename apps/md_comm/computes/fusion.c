#include "computes/context.h"

typedef struct {
    qn_const_i32_1d type, mask;
    uint32_t earlier, own;
} md_count_claimed_args;
QN_DECLARE_REDUCE(md_count_claimed, qn_sum_i64);

QN_REDUCE_KERNEL(md_count_claimed, k, i, count, qn_sum_i64) {
    *count += qn_at(k->type, i) != 0 && md_in_groups(k->mask, k->earlier, i) &&
              md_in_groups(k->mask, k->own, i);
}

#if QN_PASS_HOST
void md_absorb(qn_context *context, qn_source *fix, md_mover mover) {
    md_absorb_changing(context, fix, mover, NULL);
}

void md_absorb_changing(qn_context *context, qn_source *fix, md_mover mover, qn_hook *before_step) {
    md_absorbed *absorbed = &context->absorbed;
    if (absorbed->count == MD_ABSORBED_LIMIT) return;
    absorbed->fix[absorbed->count] = fix;
    absorbed->before_step[absorbed->count] = before_step;
    absorbed->mover[absorbed->count++] = mover;
}

qn_status md_plan_fused_step(qn_context *context, md_verlet *verlet) {
    const md_absorbed *absorbed = &context->absorbed;
    for (int n = 0; n < absorbed->count; n++)
        if (absorbed->before_step[n]) QN_TRY(absorbed->before_step[n](context, absorbed->fix[n]));
    *verlet = md_context_verlet(context);
    return QN_OK;
}

qn_status md_claim_atoms(qn_context *context, const qn_source *fix) {
    const md_system *sys = context->sys;
    const uint32_t earlier = context->verlet.moved, own = UINT32_C(1) << fix->group;
    context->verlet.moved |= own;
    if (earlier == 0) return QN_OK;
    qn_sum_i64 twice;
    QN_TRY(qn_reduce(sys->exec, md_count_claimed, sys->set.count, &twice,
                     .type = sys->atoms.type.ro, .mask = sys->script->groups.mask.ro,
                     .earlier = earlier, .own = own));
    if (!qn_comm_any(sys->comm, twice > 0)) return QN_OK;
    return qn_fail(QN_BAD_INPUT,
                   "an earlier fix already moves the atoms of fix %s; unfix one, or give them "
                   "groups that do not overlap",
                   fix->id.name);
}

md_verlet md_context_verlet(const qn_context *context) {
    md_verlet verlet = context->verlet;
    verlet.mask = context->sys->script->groups.mask.ro;
    return verlet;
}

md_verlet md_verlet_of(const qn_context *context, const qn_source *fix) {
    md_verlet verlet = md_context_verlet(context);
    verlet.moved = UINT32_C(1) << fix->group;
    return verlet;
}
#endif
