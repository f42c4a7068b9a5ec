/* fix nve: moves the atoms by velocity Verlet, at constant number, volume and energy. */
#include <string.h>

#include "fixes/styles.h"

static qn_status define(qn_context *context, void *self, QN_UNUSED qn_args *args) {
    const qn_source *fix = self;
    if (fix->group != 0) return qn_fail(QN_BAD_INPUT, "fix nve supports only the group all");
    QN_EACH(qn_source, other, context->sys->script->fixes) {
        if (other->style == fix->style && strcmp(other->id.name, fix->id.name) != 0)
            return qn_fail(QN_BAD_INPUT, "fix %s already moves the atoms; unfix it first",
                           other->id.name);
    }
    return QN_OK;
}

static qn_status setup(qn_context *context, void *self) {
    md_absorb(context, self, MD_MOVES_POINTS);
    return md_claim_atoms(context, self);
}

static qn_status initial_integrate(qn_context *context, QN_UNUSED void *self) {
    return md_verlet_begin(context->sys, &context->verlet);
}

static qn_status final_integrate(qn_context *context, QN_UNUSED void *self) {
    return md_verlet_finish(context->sys, &context->verlet);
}

const qn_style md_fix_nve = {.define = define,
                             .at = {[MD_SETUP] = setup,
                                    [MD_INITIAL_INTEGRATE] = initial_integrate,
                                    [MD_FINAL_INTEGRATE] = final_integrate}};
