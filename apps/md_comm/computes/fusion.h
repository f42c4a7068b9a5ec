/* How fixes tell a run what they do, so that it can do that inside the force kernels. */
#ifndef MD_COMPUTES_FUSION_H
#define MD_COMPUTES_FUSION_H

#include "pair/model.h"

enum { MD_ABSORBED_LIMIT = 8 };

typedef struct {
    qn_source *fix[MD_ABSORBED_LIMIT];
    md_mover mover[MD_ABSORBED_LIMIT];
    qn_hook *before_step[MD_ABSORBED_LIMIT];
    int count;
} md_absorbed;

#if QN_PASS_HOST
/* At MD_SETUP, local. The fix has described all that it does within a step in the context's
 * md_verlet. If every such fix has, for the engine's kind of mover, steps without output call none
 * of their hooks. */
void md_absorb(qn_context *context, qn_source *fix, md_mover mover);

/* The same for a fix whose hook must bring that description up to date before each fused step. */
void md_absorb_changing(qn_context *context, qn_source *fix, md_mover mover, qn_hook *before_step);

/* Calls those hooks, and gives the md_verlet of a fused step. */
qn_status md_plan_fused_step(qn_context *context, md_verlet *verlet);

/* At MD_SETUP, for a fix that integrates its group. Refuses atoms that another moves already. */
qn_status md_claim_atoms(qn_context *context, const qn_source *fix);

/* Local. The context's md_verlet, for a kernel that is launched now. */
md_verlet md_context_verlet(const qn_context *context);

/* Local. The same, moving only one fix's group. */
md_verlet md_verlet_of(const qn_context *context, const qn_source *fix);
#endif

#endif
