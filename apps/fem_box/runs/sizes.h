/* Sizes, from the settings alone. Nothing here allocates a mesh or communicates. */
#ifndef FEM_RUNS_SIZES_H
#define FEM_RUNS_SIZES_H

#include "runs/study.h"

/* Entries of the whole matrix, zeros and Dirichlet rows included, for a mesh that fits in memory.
 */
int64_t matrix_entries(const mesh_spec *mesh);

/* Doubles, so that they cannot overflow. */
typedef struct {
    double device_bytes; /* at the peak of the run */
    double output_bytes; /* on the host, while the fields are written */
    double largest_index;
} rank_needs;

rank_needs needs_of_rank(const fem_settings *settings, const mesh_layout *layout);

/* The least traffic and arithmetic, over all ranks. */
typedef struct {
    double bytes, flops;
} work_model;

work_model product_model(const fem_settings *settings, const mesh_spec *mesh,
                         fem_equation equation);
work_model iteration_model(const fem_settings *settings);

/* What miniFE counts for so many iterations. */
double minife_flops(const mesh_spec *mesh, int64_t iterations);

#endif
