/* The particles and the cells in HDF5 files, whose layout does not depend on the rank count. */
#ifndef SPARTA_SCAN_OUTPUT_SNAPSHOT_H
#define SPARTA_SCAN_OUTPUT_SNAPSHOT_H

#include <quern/file.h>

#include "simulation.h"

/* Local. This rank's particles in host memory, for particle_arrays_free. */
qn_status snapshot_take(simulation *sim, particle_arrays *host) QN_MUST_CHECK;

/* Local. A field in host memory with each cell's columns together, which the caller frees. */
qn_status snapshot_field(simulation *sim, cell_field field, qn_f64_2d *host) QN_MUST_CHECK;

/* Collective. Writes the group /particles, in order of id. */
qn_status snapshot_write_particles(simulation *sim, qn_file *file) QN_MUST_CHECK;

/* Collective. The results of --output: the grid as VTKHDF, and the particles. */
qn_status snapshot_write_results(simulation *sim, qn_file *file) QN_MUST_CHECK;

#endif
