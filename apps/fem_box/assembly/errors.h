/* How far a solution is from an exact one (problem.h). */
#ifndef FEM_ASSEMBLY_ERRORS_H
#define FEM_ASSEMBLY_ERRORS_H

#include "mesh/space.h"
#include "physics/problem.h"

QN_BEGIN_C

typedef struct {
    double nodal;    /* the largest at a node; for fenl, relative to the exact value there */
    double boundary; /* the same over the nodes that have Dirichlet values */
    double l2;       /* over the cube, by Gauss quadrature */
} fem_solution_errors;

/* Collective. The state's ghosts are up to date. */
qn_status fem_measure_errors(const fem_node_space *space, fem_problem_kind kind,
                             qn_const_f64_1d state, fem_solution_errors *errors) QN_MUST_CHECK;

/* Collective. The norm of an error, from each rank's integral of its square. No exact solution is a
 * polynomial, so zero means that nothing was integrated; that gives NaN, which passes no check. */
double fem_error_from_squares(qn_comm *comm, double own);

QN_END_C

#endif
