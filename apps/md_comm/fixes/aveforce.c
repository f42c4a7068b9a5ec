/* fix aveforce: gives each atom of a group the group's mean force plus a given one, so that atoms
 * of one mass move as a body. */
#include "fixes/given_force.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_force_rule rule;
} md_add_up_forces_args;
QN_DECLARE_REDUCE(md_add_up_forces, md_entry);

/* The scalar counts the atoms. */
QN_REDUCE_KERNEL(md_add_up_forces, k, i, sum, md_entry) {
    if (!md_rule_applies(&k->rule, &k->of, i)) return;
    sum->scalar += 1;
    for (int axis = 0; axis < 3; axis++) sum->vector[axis] += qn_at(k->of.atoms.f, i, axis);
}

#if QN_PASS_HOST
static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    md_force_rule rule;
    md_entry sum;
    QN_TRY(md_force_rule_now(context, self, &rule));
    QN_TRY(qn_reduce(sys->exec, md_add_up_forces, sys->set.count, &sum,
                     .of = md_subjects_of(context, self), .rule = rule));
    qn_comm_reduce(sys->comm, QN_OP_SUM, QN_F64, &sum, sizeof sum / sizeof(double));
    for (int axis = 0; axis < 3; axis++) rule.force[axis] += sum.vector[axis] / fmax(sum.scalar, 1);
    return md_impose_forces(context, self, &rule);
}

const qn_style md_fix_aveforce = {.bytes = sizeof(md_given_force),
                                  .define = md_define_given_force,
                                  .update = md_update_from_ledger,
                                  .at[MD_POST_FORCE] = post_force};
#endif
