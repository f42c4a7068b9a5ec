/* What the thermostats that scale velocities share. */
#ifndef MD_FIXES_SCALING_H
#define MD_FIXES_SCALING_H

#include "fixes/gains.h"

/* Its scalar is the kinetic energy that it has removed, which restart files keep. */
typedef struct {
    md_fix base;
    md_target_temperature target;
} md_scaling_thermostat;

#if QN_PASS_HOST
/* Local. Multiplies the thermal velocities of the fix's group, and counts that in the ledger. */
qn_status md_scale_velocities(qn_context *context, md_fix *fix, md_bias bias, double factor);

/* Local. Reads `T0 T1`. */
qn_status md_define_scaling(qn_context *context, md_scaling_thermostat *fix, qn_args *args);

/* Gives the present temperature and the target. Refuses atoms that are at rest. */
qn_status md_read_and_aim(qn_context *context, const md_scaling_thermostat *fix, md_reading *now,
                          double *target);

/* Local. Does nothing if there are no degrees of freedom. */
qn_status md_scale_to(qn_context *context, md_scaling_thermostat *fix, const md_reading *now,
                      double temperature);
#endif

#endif
