#include "runs/solve.h"

#include <quern/reducer.h>

#include "assembly/bake_off.h"
#include "runs/verify.h"
#include "solvers/tensor_diagonal.h"

/* Lines the ranks up, so that none is charged for another's earlier phase. */
static qn_status start_clock(qn_exec *exec, qn_comm *comm, fem_phase_clock *clock) {
    QN_TRY(qn_fence(exec));
    qn_comm_barrier(comm);
    clock->latest = qn_seconds();
    return QN_OK;
}

static qn_status charge(qn_exec *exec, fem_phase_clock *clock, fem_solve_phase phase) {
    QN_TRY(qn_fence(exec));
    const double now = qn_seconds();
    clock->seconds[phase] += now - clock->latest;
    clock->latest = now;
    return QN_OK;
}

qn_status fem_set_up_problem(qn_exec *exec, qn_comm *comm, bool tuned, fem_run *run,
                             fem_phase_clock *clock) {
    const fem_settings *settings = &run->settings;
    fem_system *system = &run->system;
    fem_node_space *space = &system->space;
    QN_TRY(start_clock(exec, comm, clock));
    const fem_mesh_layout layout =
        fem_layout_of(&settings->mesh, qn_comm_rank(comm), qn_comm_size(comm));
    QN_TRY(fem_system_lay_out(exec, comm, &layout, settings->problem, system));
    QN_TRY(charge(exec, clock, FEM_PHASE_MESH));

    const fem_equation equation = fem_equation_of(settings->problem);
    QN_TRY(settings->vendor
               ? fem_operator_create_for(settings->vendor, space, equation, settings->storage,
                                         &system->op)
               : fem_operator_create(space, equation, settings->storage, tuned, &system->op));
    /* A bake-off problem is never assembled, and has no boundary values to keep. */
    const bool bake_off = fem_is_bake_off(settings->problem);
    if (bake_off)
        fem_fixture_drop_tables(exec, &system->fixture);
    else
        QN_TRY(fem_space_vector(space, "state", &run->state));
    QN_TRY(fem_space_vector(space, "load", &run->load));
    QN_TRY(charge(exec, clock, FEM_PHASE_GRAPH));

    if (settings->precond != FEM_PRECOND_NONE)
        QN_TRY(fem_space_vector(space, "inverse diagonal", &system->inverse_diagonal));
    QN_TRY(fem_cg_create(system, settings->storage, settings->precond, settings->cg, &run->cg));
    QN_TRY(charge(exec, clock, FEM_PHASE_SOLVER_SETUP));

    if (!bake_off) QN_TRY(fem_boundary_lift(space, settings->problem, run->state));
    return charge(exec, clock, FEM_PHASE_BOUNDARY);
}

static qn_status record_load(fem_run *run) {
    const fem_node_space *space = &run->system.space;
    return fem_space_distance(space, space->lattice.owned, run->load.ro, (qn_const_f64_1d){0},
                              &run->step_residual[run->steps]);
}

static qn_status load_bake_off(fem_run *run, fem_phase_clock *clock) {
    const fem_node_space *space = &run->system.space;
    const fem_bake_off_job job = {.kind = run->settings.problem, .loaded = true, .sum = run->load};
    QN_TRY(start_clock(space->exec, space->comm, clock));
    QN_TRY(fem_bake_off_add_residual(space, job));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_ASSEMBLY));
    if (run->settings.precond != FEM_PRECOND_NONE) QN_TRY(fem_find_tensor_weights(&run->system));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_SOLVER_SETUP));
    return record_load(run);
}

/* Assembles the step's system about the state. */
static qn_status linearise(fem_run *run, fem_phase_clock *clock) {
    fem_system *system = &run->system;
    const fem_node_space *space = &system->space;
    fem_assembly_job job;
    QN_TRY(start_clock(space->exec, space->comm, clock));
    QN_TRY(fem_system_prepare(system, run->state.ro, run->load, run->steps > 0, &job));
    QN_TRY(fem_assemble(&system->fixture, &job));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_ASSEMBLY));
    QN_TRY(fem_system_finish(system, &job));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_BOUNDARY));
    QN_TRY(fem_operator_inspect(&system->op));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_SOLVER_SETUP));
    return record_load(run);
}

static void add_reading(qn_traffic *sum, const qn_comm *comm) {
    const qn_traffic now = qn_comm_traffic(comm);
    sum->seconds += now.seconds;
    sum->bytes += now.bytes;
    sum->messages += now.messages;
}

static qn_status take_step(fem_run *run, fem_phase_clock *clock) {
    const fem_node_space *space = &run->system.space;
    QN_TRY(start_clock(space->exec, space->comm, clock));
    QN_TRY(fem_cg_update(&run->cg));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_SOLVER_SETUP));
    QN_TRY(start_clock(space->exec, space->comm, clock));
    add_reading(&clock->before_solves, space->comm);
    clock->latest = qn_seconds(); /* a reading may take a copy from the GPU */
    QN_TRY(fem_cg_solve(&run->cg, run->load.ro));
    QN_TRY(charge(space->exec, clock, FEM_PHASE_SOLVE));
    add_reading(&clock->after_solves, space->comm);
    run->step_iterations[run->steps++] = run->cg.iterations;
    qn_max_f64_add(&run->worst_reduction, fem_cg_reduction(&run->cg));
    if (fem_is_bake_off(run->settings.problem)) return QN_OK;
    return fem_boundary_add_step(space, run->cg.solution.ro, run->state);
}

qn_status fem_solve_problem(fem_run *run, fem_phase_clock *clock) {
    QN_TRY(fem_is_bake_off(run->settings.problem) ? load_bake_off(run, clock)
                                                  : linearise(run, clock));
    if (!run->system.op.equation.reacts) return take_step(run, clock);
    do {
        QN_TRY(take_step(run, clock));
        QN_TRY(linearise(run, clock));
    } while (run->steps < run->settings.newton.most &&
             run->step_residual[run->steps] > fem_newton_target(run));
    return QN_OK;
}

int64_t fem_total_iterations(const fem_run *run) {
    int64_t total = 0;
    for (int step = 0; step < run->steps; step++) total += run->step_iterations[step];
    return total;
}
