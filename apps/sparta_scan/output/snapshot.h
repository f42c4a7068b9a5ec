/* The particles and the cells in HDF5 files, whose layout does not depend on the rank count. */
#ifndef SPARTA_SCAN_OUTPUT_SNAPSHOT_H
#define SPARTA_SCAN_OUTPUT_SNAPSHOT_H

#include <quern/file.h>

#include "simulation.h"

/* Local. Keeps free the memory that checking and saving will take, with so many more particles. */
void snapshot_keep_memory(simulation *sim, double more);

/* The extents of a field in a file, and the place and extents of this rank's part. */
typedef struct {
    qn_dims whole, start, count;
} field_block;

/* Local. For the dataset [z, y, x, column]. */
field_block snapshot_field_block(const simulation *sim, int64_t columns);

/* Collective. Nothing is written for a field without columns. */
qn_status snapshot_write_field(simulation *sim, qn_file *file, const char *path,
                               cell_field field) QN_MUST_CHECK;

/* Collective. Writes the group /particles, in order of id. */
qn_status snapshot_write_particles(simulation *sim, qn_file *file) QN_MUST_CHECK;

/* Collective. The results of --output: the grid as VTKHDF, and the particles. */
qn_status snapshot_write_results(simulation *sim, qn_file *file) QN_MUST_CHECK;

#endif
