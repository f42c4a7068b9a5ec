/* The program's state: what the deck has asked for, and what the last run left. */
#ifndef FEM_RUNS_STUDY_H
#define FEM_RUNS_STUDY_H

#include <quern/app.h>

#include "mesh/element.h"
#include "solvers/cg.h"

enum { FEM_MAX_ELEMENTS = 1000000, FEM_MAX_CG_ITERATIONS = 10000000, FEM_MAX_NEWTON_STEPS = 100 };

enum { FEM_VARIANT_TUNED, FEM_VARIANT_PORTABLE, FEM_VARIANT_MKL, FEM_VARIANT_CUSPARSE };

typedef struct {
    fem_mesh_spec mesh; /* of order 0 until the deck gives one */
    fem_problem_kind problem;
    fem_operator_kind storage;
    const fem_vendor *vendor; /* whose product stands in for ours, or NULL */
    bool recomputed;          /* the geometry */
    fem_precond_kind precond;
    fem_stopping_rule cg, newton;
    int64_t print_every; /* CG iterations between printed residuals; 0 for none */
    bool list_ranks;
} fem_settings;

/* All zeros is no run. The fixture problem uses only the layout, the fixture and the field. */
typedef struct {
    fem_settings settings;
    fem_system system;
    qn_f64_1d field; /* global ids, by local id */

    fem_cg_solver cg;
    qn_f64_1d state, load;
    int steps; /* linear solves */
    int64_t step_iterations[FEM_MAX_NEWTON_STEPS];
    double step_residual[FEM_MAX_NEWTON_STEPS + 1]; /* |R| before each, and after the last */
    double worst_reduction;                         /* that any of them reached */
} fem_run;

typedef struct {
    qn_app *app;
    fem_settings settings;
    fem_run last;
    bool has_results; /* the last run has passed */
} fem_study;

static inline fem_equation fem_equation_of(fem_problem_kind kind) {
    return (fem_equation){.kind = kind, .reacts = kind == FEM_PROBLEM_FENL};
}

/* miniFE's linear system holds its boundary values, and those of a bake-off problem are zero. The
 * other problems keep theirs in the state. */
static inline qn_f64_1d fem_solution_of(const fem_run *run) {
    const fem_problem_kind kind = run->settings.problem;
    return kind == FEM_PROBLEM_MINIFE || fem_is_bake_off(kind) ? run->cg.solution : run->state;
}

extern const char *const fem_problem_names[10],
    *const fem_operator_names[6], *const fem_precond_names[3], *const fem_decomposition_names[2];

/* Local. Refuses settings that do not go together, and settles the operator and the numbering that
 * a run will have. */
qn_status fem_settle(fem_settings *settings) QN_MUST_CHECK;

/* Frees all but the settings. */
void fem_run_release(qn_exec *exec, fem_run *run);

/* The rest are collective. */

/* Refuses a run that is too large for the memory or for 32-bit local indices. */
qn_status fem_require_room(qn_app *app, const fem_settings *settings) QN_MUST_CHECK;

/* Prints the lines that name the mesh, and notes it in the record. */
void fem_describe_mesh(qn_app *app, const fem_settings *settings);

/* Each does, checks and reports a run whose settings are filled in. */
qn_status fem_run_fixture(qn_app *app, fem_run *run) QN_MUST_CHECK;
qn_status fem_run_solve(qn_app *app, fem_run *run) QN_MUST_CHECK;

/* Writes the mesh and the results to app->fields. */
qn_status fem_write_fields(qn_app *app, const fem_run *run) QN_MUST_CHECK;

#endif
