/* The check of the kernel that moves spheres in fused steps. */
#ifndef MD_RUN_TRIAL_SPHERES_H
#define MD_RUN_TRIAL_SPHERES_H

#include "run/conservation.h"

/* After md_try_step. The same for an engine that moves spheres, and nothing for any other. */
qn_status md_try_sphere_step(md_state *md, const md_force_error *forces);

#endif
