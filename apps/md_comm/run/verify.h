/* The checks of every run: atom count, finite energy, momentum, and forces against a direct sum. */
#ifndef MD_VERIFY_H
#define MD_VERIFY_H

#include "run/integrate.h"

/* The sampled force that is furthest from its direct sum, for what rounding allows it. */
typedef struct {
    double error, limit;
    double mean_limit; /* over the samples */
} md_force_error;

typedef struct {
    int64_t atoms;
    md_motion motion;
    md_force_error forces;
} md_audit;

/* Just after a build and its forces. Keeps the worse of what it finds and what *worst holds. */
qn_status md_compare_forces(md_state *md, md_force_error *worst);

/* At a run's first step, once measured, and after its last. The caller sets `atoms`. Finishing
 * builds the lists once more, since those of the last step may rightly be stale. */
qn_status md_begin_audit(md_state *md, md_audit *audit);
qn_status md_finish_audit(md_state *md, md_audit *audit);

#endif
