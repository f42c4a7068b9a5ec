#include "fixes/given_force.h"

#include <string.h>

bool md_arg_force_region(md_given_force *fix, qn_args *args) {
    if (!qn_arg_is(args, "region")) return false;
    const qn_named *region = qn_arg_named(args, "region", fix->base.source.script->regions);
    if (region) memcpy(fix->region, region->name, sizeof fix->region);
    return true;
}

qn_status md_define_given_force(QN_UNUSED qn_context *context, void *self, qn_args *args) {
    md_given_force *fix = self;
    fix->base.source.traits = MD_ADDS_FORCES;
    fix->base.source.columns = 3;
    fix->base.source.extensive = true;
    for (int axis = 0; axis < 3; axis++) {
        fix->given[axis] = !qn_arg_is(args, "NULL");
        if (fix->given[axis]) fix->force[axis] = md_arg_number(args, "force", 1);
    }
    md_arg_force_region(fix, args);
    return qn_args_status(args);
}

qn_status md_force_rule_now(const qn_context *context, const md_given_force *fix,
                            md_force_rule *rule) {
    *rule = (md_force_rule){.confined = fix->region[0] != '\0', .box = context->sys->box};
    for (int axis = 0; axis < 3; axis++) {
        rule->given[axis] = fix->given[axis];
        QN_TRY(md_number_now(context, &fix->force[axis], &rule->force[axis]));
    }
    if (!rule->confined) return QN_OK;
    const qn_region *region = qn_named_find(context->sys->script->regions, fix->region);
    if (!region)
        return qn_fail(QN_BAD_INPUT, "fix %s needs region %s, which has been deleted",
                       fix->base.source.id.name, fix->region);
    rule->region = *region;
    return QN_OK;
}
