/* The checks of every run. Forces are held to a direct sum (verify.c), the kernels that move atoms
 * to those forces (trial_step.c), and the whole run to what it must conserve (conservation.c). */
#ifndef MD_VERIFY_H
#define MD_VERIFY_H

#include "pair/forces.h"
#include "run/conservation.h"

/* After forces from lists that lack no pair. Keeps the worse of what it finds and what *worst
 * holds. */
qn_status md_compare_forces(md_state *md, md_force_error *worst);

/* At a run's first step, once measured, and after its last. The caller sets `atoms`. Finishing
 * builds the lists once more, since those of the last step may rightly be stale. */
qn_status md_begin_audit(md_state *md, md_audit *audit);
qn_status md_finish_audit(md_state *md, md_audit *audit);

/* ---- trial_step.c ---- */

/* Just after a build. Runs each kernel of a step, checks it on every atom, and undoes it; that is
 * possible if steps are fused. On the way it does what md_tally_conserved and md_compare_forces do.
 */
qn_status md_try_step(md_state *md, md_force_error *forces, md_tally *tally);

#endif
