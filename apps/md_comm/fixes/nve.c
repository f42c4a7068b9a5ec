/* fix nve: moves a group's atoms by velocity Verlet, at constant number, volume and energy. */
#include "fixes/styles.h"

static qn_status setup(qn_context *context, void *self) {
    md_absorb(context, self, MD_MOVES_POINTS);
    return md_claim_atoms(context, self);
}

static qn_status initial_integrate(qn_context *context, void *self) {
    const md_verlet verlet = md_verlet_of(context, self);
    return md_verlet_begin(context->sys, &verlet);
}

static qn_status final_integrate(qn_context *context, void *self) {
    const md_verlet verlet = md_verlet_of(context, self);
    return md_verlet_finish(context->sys, &verlet);
}

const qn_style md_fix_nve = {.at = {[MD_SETUP] = setup,
                                    [MD_INITIAL_INTEGRATE] = initial_integrate,
                                    [MD_FINAL_INTEGRATE] = final_integrate}};
