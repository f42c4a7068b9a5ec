/* An equation on one mesh: the fine one that a deck asks for, or a level of multigrid. */
#ifndef FEM_SOLVERS_SYSTEM_H
#define FEM_SOLVERS_SYSTEM_H

#include "assembly/assemble.h"

QN_BEGIN_C

/* All zeros is an empty system. Its parts point to each other, so it must not be moved. */
typedef struct {
    fem_node_space space;
    fem_box_fixture fixture;
    fem_operator op;
    qn_f64_1d inverse_diagonal; /* empty unless a preconditioner needs it */
} fem_system;

/* Local. Makes an empty system's fixture and space, for a layout whose `finer` it borrows. The
 * caller frees the system, even after a failure. */
qn_status fem_system_lay_out(qn_exec *exec, qn_comm *comm, const fem_mesh_layout *layout,
                             fem_problem_kind kind, fem_system *system) QN_MUST_CHECK;

/* Local. Zeroes what the last assembly left in the system and in `load`, if `again`, and describes
 * the next. A matrix-free operator is linearised about `state`, which it may borrow. */
qn_status fem_system_prepare(fem_system *system, qn_const_f64_1d state, qn_f64_1d load, bool again,
                             fem_assembly_job *job) QN_MUST_CHECK;

/* Local. Completes an assembly: fixes the Dirichlet rows, and inverts the diagonal. */
qn_status fem_system_finish(const fem_system *system, const fem_assembly_job *job) QN_MUST_CHECK;

void fem_system_free(fem_system *system);

QN_END_C

#endif
