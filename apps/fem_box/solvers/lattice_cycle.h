/* The cycle of multigrid.h for a numbered space of order 1. It has a hex8 matrix of its own on the
 * same elements and ranks, in lattice order and without the term u^2, and takes each component in
 * turn. */
#ifndef FEM_SOLVERS_LATTICE_CYCLE_H
#define FEM_SOLVERS_LATTICE_CYCLE_H

#include "solvers/multigrid.h"

QN_BEGIN_C

/* All zeros is an empty one. It must not be moved. */
typedef struct {
    const fem_node_space *numbered;
    fem_system system;
    fem_multigrid mg;
    qn_f64_1d load, solution, product, unused_dot;
} fem_lattice_cycle;

/* The scalar problem that has the same diffusion and the same Dirichlet faces. */
static inline fem_problem_kind fem_lattice_problem(fem_problem_kind kind) {
    return fem_is_bake_off(kind) ? FEM_PROBLEM_MINIFE : kind;
}

/* Collective. Borrows `numbered`. The caller frees *cycle, even after a failure. */
qn_status fem_lattice_cycle_create(const fem_node_space *numbered, fem_problem_kind kind,
                                   bool tuned, fem_lattice_cycle *cycle) QN_MUST_CHECK;
void fem_lattice_cycle_free(fem_lattice_cycle *cycle);

/* Collective. Sets the owned nodes of `solution`. */
qn_status fem_lattice_cycle_apply(const fem_lattice_cycle *cycle, qn_const_f64_1d load,
                                  qn_f64_1d solution) QN_MUST_CHECK;

QN_END_C

#endif
