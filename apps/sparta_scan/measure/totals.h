/* Sums over all ranks, whose bits do not depend on the rank count. Everything here is collective.
 */
#ifndef SPARTA_SCAN_MEASURE_TOTALS_H
#define SPARTA_SCAN_MEASURE_TOTALS_H

#include "simulation.h"

/* The temperature of all particles, stream motion included. */
qn_status total_temperature(simulation *sim, double *temp) QN_MUST_CHECK;

/* The sum of a column's values, or of their squares. */
qn_status total_of_column(simulation *sim, qn_const_f64_1d values, bool squared,
                          double *sum) QN_MUST_CHECK;

/* The largest of factor * value. */
qn_status largest_of_column(simulation *sim, qn_const_f64_1d values, double factor,
                            double *largest) QN_MUST_CHECK;

/* The largest energy of one particle. Fails if that is not finite. */
qn_status largest_particle_energy(simulation *sim, double *largest) QN_MUST_CHECK;

#endif
