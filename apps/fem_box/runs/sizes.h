/* Sizes, from the settings alone. Nothing here allocates a mesh or communicates. */
#ifndef FEM_RUNS_SIZES_H
#define FEM_RUNS_SIZES_H

#include "runs/study.h"

/* Entries of the whole matrix, zeros and Dirichlet rows included, for a mesh that fits in memory.
 */
int64_t fem_matrix_entries(const fem_mesh_spec *mesh);

/* All distinct nodes, times the components, for such a mesh. */
int64_t fem_dof_count(const fem_settings *settings);

/* Bytes of columns for each value of a sliced matrix. */
double fem_sliced_index_bytes(const fem_settings *settings);

/* The problem that p-multigrid leaves to the levels in lattice order. */
fem_settings fem_hex8_settings(const fem_settings *settings);

/* Doubles, so that they cannot overflow. */
typedef struct {
    double device_bytes; /* at the peak of the run */
    double output_bytes; /* on the host, while the fields are written */
    double largest_index;
} fem_rank_needs;

fem_rank_needs fem_needs_of_rank(qn_backend backend, int threads, const fem_settings *settings,
                                 const fem_mesh_layout *layout);

#endif
