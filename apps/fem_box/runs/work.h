/* Models of the work that a solve does, for rooflines and rates. Nothing here communicates. */
#ifndef FEM_RUNS_WORK_H
#define FEM_RUNS_WORK_H

#include "runs/study.h"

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
