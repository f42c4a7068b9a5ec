/* fix addforce: adds the same force to each atom of a group. */
#include "fixes/given_force.h"
#include "fixes/styles.h"

typedef struct {
    md_subjects of;
    md_force_rule rule;
} md_add_forces_args;
QN_DECLARE_REDUCE(md_add_forces, md_entry);

QN_REDUCE_KERNEL(md_add_forces, k, i, sum, md_entry) {
    if (!md_rule_applies(&k->rule, &k->of, i)) return;
    for (int axis = 0; axis < 3; axis++) {
        sum->scalar -= k->rule.force[axis] * md_unwrapped(&k->of.atoms, &k->rule.box, i, axis);
        sum->vector[axis] += qn_at(k->of.atoms.f, i, axis);
        md_add_force(sum, &k->of, i, axis, k->rule.force[axis]);
    }
}

#if QN_PASS_HOST
typedef struct {
    md_given_force force;
    int64_t every;
} addforce;

static qn_status define(qn_context *context, void *self, qn_args *args) {
    addforce *fix = self;
    qn_source *source = self;
    QN_TRY(md_define_given_force(context, self, args));
    source->traits |= MD_HAS_ENERGY;
    source->has_scalar = true;
    fix->every = 1;
    for (int axis = 0; axis < 3; axis++)
        if (!fix->force.given[axis]) qn_args_fail(args, "addforce takes no NULL; write 0");
    while (qn_args_left(args)) {
        if (qn_arg_is(args, "every"))
            fix->every = qn_arg_steps(source->script, args, "interval", 1);
        else if (!md_arg_force_region(&fix->force, args))
            qn_arg_unknown(args, "keyword");
    }
    return QN_OK;
}

static qn_status post_force(qn_context *context, void *self) {
    const md_system *sys = context->sys;
    if (sys->script->clock.step % ((addforce *)self)->every != 0) return QN_OK;
    md_add_forces_args args;
    md_entry *entry;
    QN_TRY(md_force_rule_now(context, self, &args.rule));
    QN_TRY(md_begin_forcing(context, self, &args.of, &entry));
    return qn_reduce_with(sys->exec, md_add_forces, sys->set.count, entry, QN_DEVICE, args);
}

const qn_style md_fix_addforce = {.bytes = sizeof(addforce),
                                  .define = define,
                                  .update = md_update_from_ledger,
                                  .at[MD_POST_FORCE] = post_force};
#endif
