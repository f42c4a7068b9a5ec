/* Temperatures of groups, for thermo output, thermostats and the velocity command. */
#ifndef MD_COMPUTES_TEMPERATURE_H
#define MD_COMPUTES_TEMPERATURE_H

#include "computes/context.h"
#include "system/motion.h"

/* How a temperature is measured. All zeros but `group` is compute temp. */
typedef struct {
    int group;
    bool ignores[3];    /* temp/partial: these axes are not thermal */
    bool follows_drift; /* temp/com: nor is the velocity of the centre of mass */
    double more_fixed;  /* degrees of freedom that are taken off, beyond one for each axis */
} md_thermometer;

typedef struct {
    double value, freedom;
    double kinetic[6]; /* sums of m va vb of thermal velocities, as energies */
    md_bias bias;
} md_reading;

/* A compute with MD_IS_TEMPERATURE. */
typedef struct {
    qn_source source;
    md_thermometer thermometer;
    bool dynamic;    /* lost atoms leave the degrees of freedom at once, not at the next run */
    double members;  /* at the start of the last run; 0 if there has been none */
    md_reading last; /* as of the last update */
} md_temperature_compute;

#if QN_PASS_HOST
/* Local. Of a group with so many atoms; never negative. */
double md_freedom(const md_system *sys, const md_thermometer *thermometer, double atoms);

/* Local. Borrows the compute of this ID, or refuses one that is missing or is no temperature. */
qn_status md_find_temperature(const qn_context *context, const char *id,
                              md_temperature_compute **compute);

/* Measures the velocities as they are now, by the compute of this ID. The second is for output: it
 * measures once for each version of the clock. */
qn_status md_read_temperature(qn_context *context, const char *id, md_reading *reading);
qn_status md_recall_temperature(qn_context *context, const char *id, md_reading *reading);
#endif

#endif
