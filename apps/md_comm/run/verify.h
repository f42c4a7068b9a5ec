/* The checks of every run. Forces are held to a direct sum (verify.c), the kernels that move atoms
 * to those forces (trial_step.c), and the whole run to what it must conserve (conservation.c). */
#ifndef MD_VERIFY_H
#define MD_VERIFY_H

#include "state.h"

/* The sampled force that is furthest from its direct sum, for what rounding allows it. */
typedef struct {
    double error, limit;
    double mean_limit; /* over the samples */
} md_force_error;

typedef struct {
    int64_t atoms;
    md_motion motion;
    double potential_energy;
    md_force_error forces;
} md_audit;

/* After forces from lists that lack no pair. Keeps the worse of what it finds and what *worst
 * holds. */
qn_status md_compare_forces(md_state *md, md_force_error *worst);

/* At a run's first step, once measured, and after its last. The caller sets `atoms`. Finishing
 * builds the lists once more, since those of the last step may rightly be stale. */
qn_status md_begin_audit(md_state *md, md_audit *audit);
qn_status md_finish_audit(md_state *md, md_audit *audit);

/* ---- conservation.c ---- */

/* Stores the forces anew, and tallies over all ranks an energy with no jump at the cutoff: the one
 * that motion conserves. */
qn_status md_tally_conserved(md_state *md, md_tally *tally);

/* Collective. Checks the atom count, the momentum and the energy, whose potential part is now this.
 * What the fixes gave is allowed for. */
void md_check_conservation(md_state *md, const md_audit *audit, double potential_energy);

/* ---- trial_step.c ---- */

/* Just after a build. Runs each kernel of a step, checks it on every atom, and undoes it; that is
 * possible if steps are fused. On the way it does what md_tally_conserved and md_compare_forces do.
 */
qn_status md_try_step(md_state *md, md_force_error *forces, md_tally *tally);

#endif
