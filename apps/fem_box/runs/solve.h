/* Setting a problem up and solving it, with the time that each phase takes. */
#ifndef FEM_RUNS_SOLVE_H
#define FEM_RUNS_SOLVE_H

#include "runs/study.h"

typedef enum {
    PHASE_MESH,
    PHASE_GRAPH,
    PHASE_SOLVER_SETUP,
    PHASE_ASSEMBLY,
    PHASE_BOUNDARY,
    PHASE_SOLVE,
    PHASES
} solve_phase;

/* This rank's seconds, added up over Newton's steps. */
typedef struct {
    double seconds[PHASES];
    double latest;
    qn_traffic before_solves, after_solves; /* sums of readings */
} phase_clock;

/* Both are collective. The first fills in an empty run whose settings are set. */
qn_status set_up_problem(qn_exec *exec, qn_comm *comm, bool tuned, fem_run *run,
                         phase_clock *clock) QN_MUST_CHECK;
qn_status solve_problem(fem_run *run, phase_clock *clock) QN_MUST_CHECK;

int64_t total_iterations(const fem_run *run);

#endif
