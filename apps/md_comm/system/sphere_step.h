/* What the fixes of a granular flow do in a step, for an engine that moves the spheres itself. */
#ifndef MD_SYSTEM_SPHERE_STEP_H
#define MD_SYSTEM_SPHERE_STEP_H

#include "system/atoms.h"

/* All zeros before a run's fixes are set up. Groups are sets of bits. */
typedef struct {
    uint32_t frozen;
} md_sphere_step;

#endif
