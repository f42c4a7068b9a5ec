/* The integrals of the bake-off problems that are not timed: the load, residuals and errors.
 *
 * They are the tensor operator's witness, and so take nothing from it or from the element table.
 * They find an element's nodes by their places, and its shape from the planes of mesh/points.h. */
#ifndef FEM_ASSEMBLY_BAKE_OFF_H
#define FEM_ASSEMBLY_BAKE_OFF_H

#include "mesh/space.h"
#include "physics/bake_off.h"

QN_BEGIN_C

typedef struct {
    fem_problem_kind kind;
    bool loaded;       /* or b counts as zero */
    qn_const_f64_1d u; /* with its ghosts, and zero at Dirichlet nodes; empty for zero */
    qn_f64_1d sum;     /* with zero ghosts */
} fem_bake_off_job;

/* Collective. Adds b - A u, by the problem's own quadrature, to the rows of the unknown nodes. */
qn_status fem_bake_off_add_residual(const fem_node_space *space,
                                    fem_bake_off_job job) QN_MUST_CHECK;

typedef enum { FEM_NORM_OF_VALUES, FEM_NORM_OF_GRADIENT } fem_error_norm;

/* Collective. The L2 norm of the error in one component, whose ghosts are up to date, or in its
 * gradient, by order + 4 Gauss points. */
qn_status fem_bake_off_error(const fem_node_space *space, qn_const_f64_1d component,
                             fem_error_norm norm, double *error) QN_MUST_CHECK;

QN_END_C

#endif
