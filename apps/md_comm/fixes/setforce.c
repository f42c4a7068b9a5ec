/* fix setforce: replaces components of the force on each atom of a group. */
#include "fixes/given_force.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_force_rule rule;
} md_set_forces_args;
QN_DECLARE_REDUCE(md_set_forces, md_entry);

QN_REDUCE_KERNEL(md_set_forces, k, i, sum, md_entry) {
    if (!md_rule_applies(&k->rule, &k->of, i)) return;
    for (int axis = 0; axis < 3; axis++) {
        sum->vector[axis] += qn_at(k->of.atoms.f, i, axis);
        if (k->rule.given[axis]) md_set_force(sum, &k->of, i, axis, k->rule.force[axis]);
    }
}

#if QN_PASS_HOST
qn_status md_impose_forces(qn_context *context, md_fix *fix, const md_force_rule *rule) {
    const md_system *sys = context->sys;
    md_subjects of;
    md_entry *entry;
    QN_TRY(md_begin_forcing(context, fix, &of, &entry));
    return qn_reduce_device(sys->exec, md_set_forces, sys->set.count, entry, .of = of,
                            .rule = *rule);
}

static qn_status post_force(qn_context *context, void *self) {
    md_force_rule rule;
    QN_TRY(md_force_rule_now(context, self, &rule));
    return md_impose_forces(context, self, &rule);
}

const qn_style md_fix_setforce = {.bytes = sizeof(md_given_force),
                                  .define = md_define_given_force,
                                  .update = md_update_from_ledger,
                                  .at[MD_POST_FORCE] = post_force};
#endif
