/* Setting a problem up and solving it, with the time that each phase takes. */
#ifndef FEM_RUNS_SOLVE_H
#define FEM_RUNS_SOLVE_H

#include "runs/study.h"

typedef enum {
    FEM_PHASE_MESH,
    FEM_PHASE_GRAPH,
    FEM_PHASE_SOLVER_SETUP,
    FEM_PHASE_ASSEMBLY,
    FEM_PHASE_BOUNDARY,
    FEM_PHASE_SOLVE,
    FEM_PHASES
} fem_solve_phase;

/* This rank's seconds, added up over Newton's steps. */
typedef struct {
    double seconds[FEM_PHASES];
    double latest;
    qn_traffic before_solves, after_solves; /* sums of readings */
} fem_phase_clock;

/* Both are collective. The first fills in an empty run whose settings are set. */
qn_status fem_set_up_problem(qn_exec *exec, qn_comm *comm, bool tuned, fem_run *run,
                             fem_phase_clock *clock) QN_MUST_CHECK;
qn_status fem_solve_problem(fem_run *run, fem_phase_clock *clock) QN_MUST_CHECK;

int64_t fem_total_iterations(const fem_run *run);

#endif
