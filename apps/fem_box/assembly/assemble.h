/* Assembly of a Newton step J d = -R about a state u, which for a linear problem is its system. */
#ifndef FEM_ASSEMBLY_ASSEMBLE_H
#define FEM_ASSEMBLY_ASSEMBLE_H

#include "mesh/fixture.h"
#include "operators/operator.h"

QN_BEGIN_C

/* What to assemble. The vectors may be empty views, and those that are given must be zero. */
typedef struct {
    const fem_operator *op; /* gives the space and the equation */
    bool matrix;            /* add to the operator's coefficients, if it keeps any */
    qn_const_f64_1d state;  /* with its ghosts; empty for u = 0 */
    qn_f64_1d load;         /* gets -R */
    qn_f64_1d diagonal;     /* gets that of J */
} fem_assembly_job;

/* Collective. Adds up the elements, in an order that the number of threads does not change. Rows
 * and columns of Dirichlet nodes stay zero. */
qn_status fem_assemble(const fem_box_fixture *fixture, const fem_assembly_job *job) QN_MUST_CHECK;

/* Local. Turns the rows of Dirichlet nodes into those of the identity. */
qn_status fem_boundary_fix_rows(const fem_assembly_job *job) QN_MUST_CHECK;

/* Local. Gives the Dirichlet nodes of a zeroed state, ghosts included, the values that their
 * neighbours see. */
qn_status fem_boundary_lift(const fem_node_space *space, fem_problem_kind kind,
                            qn_f64_1d state) QN_MUST_CHECK;

/* Collective. Adds a step to the state's unknown nodes, and updates its ghosts. */
qn_status fem_boundary_add_step(const fem_node_space *space, qn_const_f64_1d step,
                                qn_f64_1d state) QN_MUST_CHECK;

QN_END_C

#endif
