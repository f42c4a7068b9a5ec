/* Sizes, from the settings alone. Nothing here allocates a mesh or communicates. */
#ifndef FEM_RUNS_SIZES_H
#define FEM_RUNS_SIZES_H

#include "runs/study.h"

/* Entries of the whole matrix, zeros and Dirichlet rows included, for a mesh that fits in memory.
 */
int64_t fem_matrix_entries(const fem_mesh_spec *mesh);

/* All distinct nodes, times the components, for such a mesh. */
int64_t fem_dof_count(const fem_settings *settings);

/* Doubles, so that they cannot overflow. */
typedef struct {
    double device_bytes; /* at the peak of the run */
    double output_bytes; /* on the host, while the fields are written */
    double largest_index;
} fem_rank_needs;

fem_rank_needs fem_needs_of_rank(qn_backend backend, const fem_settings *settings,
                                 const fem_mesh_layout *layout);

/* The least traffic and arithmetic, over all ranks. */
typedef struct {
    double bytes, flops;
} fem_work_model;

fem_work_model fem_product_model(const fem_settings *settings, const fem_mesh_spec *mesh,
                                 fem_equation equation);

/* `cycle` is that of the run, whose sweeps depend on the elements' shapes. */
fem_work_model fem_iteration_model(const fem_settings *settings, const fem_preconditioner *cycle);

/* What miniFE counts for so many iterations. */
double fem_minife_flops(const fem_mesh_spec *mesh, int64_t iterations);

#endif
