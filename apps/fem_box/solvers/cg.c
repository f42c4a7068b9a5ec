/* An iteration makes three passes: the new direction, with the last step of the solution; the
 * product, with its dot product; and the residual, with its norms. */
#include "solvers/cg.h"

#include <quern/kernel.h>
#include <quern/sum.h>

enum {
    ENERGY,                         /* p . A p, in its terms */
    RR = ENERGY + FEM_ENERGY_TERMS, /* r . r */
    RZ,                             /* r . z, for the preconditioned residual z */
    LAST_RZ,
    ALPHA,
    BETA,
    TARGET,     /* of the residual's norm */
    NORM,       /* the latest */
    ITERATIONS, /* that changed the solution */
    SETTLED,    /* 1 once further iterations must change nothing */
    JUDGED,     /* residuals so far; on the device, so that all iterations are alike */
    SCALARS
};

typedef struct {
    qn_const_f64_1d scalars, inverse_diagonal, preconditioned;
    qn_f64_1d solution, residual, direction, product;
} cg_vectors;

typedef cg_vectors cg_direction_args, cg_jacobi_direction_args, cg_residual_args,
    cg_jacobi_residual_args;

typedef struct {
    double rr, rz;
} cg_norms;

QN_INLINE void cg_norms_init(cg_norms *norms) {
    norms->rr = norms->rz = 0;
}
QN_INLINE void cg_norms_join(cg_norms *norms, const cg_norms *other) {
    norms->rr += other->rr;
    norms->rz += other->rz;
}

QN_DECLARE_KERNEL(cg_direction);
QN_DECLARE_KERNEL(cg_jacobi_direction);
QN_DECLARE_REDUCE(cg_residual, qn_sum_f64);
QN_DECLARE_REDUCE(cg_jacobi_residual, cg_norms);

QN_KERNEL_INLINE void turn(const cg_vectors *k, int64_t i, double preconditioned) {
    const double direction = qn_at(k->direction, i);
    const double solution = qn_at(k->solution, i) + qn_fetch(k->scalars, ALPHA) * direction;
    qn_at(k->direction, i) = preconditioned + qn_fetch(k->scalars, BETA) * direction;
    qn_at(k->solution, i) = solution;
}

QN_SIMD_KERNEL(cg_direction, k, i) {
    turn(k, i, qn_at(k->preconditioned, i));
}

QN_SIMD_KERNEL(cg_jacobi_direction, k, i) {
    turn(k, i, qn_at(k->inverse_diagonal, i) * qn_at(k->residual, i));
}

QN_KERNEL_INLINE double descend(const cg_vectors *k, int64_t i) {
    return qn_at(k->residual, i) -= qn_fetch(k->scalars, ALPHA) * qn_fetch(k->product, i);
}

QN_SIMD_REDUCE_KERNEL(cg_residual, k, i, rr, qn_sum_f64) {
    const double r = descend(k, i);
    *rr += r * r;
}

QN_SIMD_REDUCE_KERNEL(cg_jacobi_residual, k, i, norms, cg_norms) {
    const double r = descend(k, i);
    norms->rr += r * r;
    norms->rz += r * r * qn_fetch(k->inverse_diagonal, i);
}

/* The work between the passes, any part of which one thread does. */
enum { FIND_ALPHA = 1, JUDGE = 2, FIND_BETA = 4 };

typedef struct {
    int tasks;
    int rz; /* where r . z is */
    double tolerance;
    qn_f64_1d scalars, history;
} cg_scalars_args;
QN_DECLARE_KERNEL(cg_scalars);

QN_KERNEL(cg_scalars, k, only) {
    /* Below this the squares would soon be subnormal, and then zero. */
    const double smallest_norm = 1e-135;
    double *s = &qn_at(k->scalars, only);
    if (k->tasks & FIND_ALPHA) {
        double energy = 0;
        for (int term = 0; term < FEM_ENERGY_TERMS; term++) energy += s[ENERGY + term];
        s[ALPHA] = s[SETTLED] != 0 ? 0 : s[LAST_RZ] / energy;
    }
    if (k->tasks & JUDGE) {
        const int64_t iteration = (int64_t)s[JUDGED]++;
        const double norm = s[NORM] = qn_at(k->history, iteration) = sqrt(s[RR]);
        if (iteration == 0) s[TARGET] = fmax(k->tolerance * norm, smallest_norm);
        if (s[SETTLED] == 0) s[ITERATIONS] = (double)iteration;
        if (!(norm > s[TARGET])) s[SETTLED] = 1;
    }
    if (k->tasks & FIND_BETA) {
        s[BETA] = s[SETTLED] != 0 || s[JUDGED] == 1 ? 0 : s[k->rz] / s[LAST_RZ];
        s[LAST_RZ] = s[k->rz];
    }
}

#if QN_PASS_HOST

qn_status fem_cg_create(const fem_system *system, fem_operator_kind kind, fem_precond_kind precond,
                        fem_stopping_rule rule, fem_cg_solver *cg) {
    const fem_node_space *space = &system->space;
    *cg = (fem_cg_solver){.system = system, .precond = precond, .rule = rule};
    QN_TRY(fem_space_vector(space, "CG solution", &cg->solution));
    QN_TRY(fem_space_vector(space, "CG residual", &cg->residual));
    QN_TRY(fem_space_vector(space, "CG direction", &cg->direction));
    QN_TRY(fem_space_vector(space, "CG product", &cg->product));
    QN_TRY(qn_view_create(space->exec, &cg->scalars, "CG scalars", QN_DEVICE, SCALARS));
    QN_TRY(qn_view_create(space->exec, &cg->device_history, "CG history",
                          QN_DEVICE | QN_UNINITIALIZED, rule.most + 1));
    QN_TRY(qn_view_mirror(space->exec, &cg->history, cg->device_history, QN_HOST));
    if (precond != FEM_PRECOND_MULTIGRID) return QN_OK;
    QN_TRY(fem_space_vector(space, "CG preconditioned residual", &cg->preconditioned));
    return fem_preconditioner_create(system, kind, &cg->cycle);
}

qn_status fem_cg_update(fem_cg_solver *cg) {
    if (cg->precond != FEM_PRECOND_MULTIGRID) return QN_OK;
    /* The recorded iteration holds the smoothers' weights. */
    qn_graph_destroy(cg->system->space.exec, cg->iteration);
    cg->iteration = NULL;
    const qn_f64_1d spare[] = {cg->solution, cg->residual, cg->direction, cg->preconditioned};
    return fem_preconditioner_update(&cg->cycle, spare);
}

void fem_cg_free(fem_cg_solver *cg) {
    if (!cg->system) return;
    qn_graph_destroy(cg->system->space.exec, cg->iteration);
    fem_preconditioner_free(&cg->cycle);
    qn_f64_1d *views[] = {&cg->solution,       &cg->residual, &cg->direction, &cg->product,
                          &cg->preconditioned, &cg->scalars,  &cg->history,   &cg->device_history};
    for (int v = 0; v < QN_COUNT_OF(views); v++) qn_view_free(cg->system->space.exec, views[v]);
    *cg = (fem_cg_solver){0};
}

static cg_vectors vectors_of(const fem_cg_solver *cg) {
    const bool has_own = cg->precond == FEM_PRECOND_MULTIGRID;
    return (cg_vectors){.scalars = cg->scalars.ro,
                        .inverse_diagonal = cg->system->inverse_diagonal.ro,
                        .preconditioned = has_own ? cg->preconditioned.ro : cg->residual.ro,
                        .solution = cg->solution,
                        .residual = cg->residual,
                        .direction = cg->direction,
                        .product = cg->product};
}

static qn_shape all_nodes(const fem_cg_solver *cg) {
    return qn_range(cg->system->space.nodes.begin, cg->system->space.nodes.end);
}

static qn_status sum_over_ranks(const fem_cg_solver *cg, int first, int count) {
    const fem_node_space *space = &cg->system->space;
    return qn_comm_sum_device(space->comm, space->exec,
                              qn_view_range(cg->scalars, first, first + count));
}

static qn_status update_scalars(const fem_cg_solver *cg, int tasks) {
    return qn_launch(cg->system->space.exec, cg_scalars, 1, .tasks = tasks,
                     .rz = cg->precond == FEM_PRECOND_NONE ? RR : RZ,
                     .tolerance = cg->rule.tolerance, .scalars = cg->scalars,
                     .history = cg->device_history);
}

static qn_status update_residual(const fem_cg_solver *cg) {
    qn_exec *exec = cg->system->space.exec;
    double *norms = cg->scalars.data + RR;
    if (cg->precond == FEM_PRECOND_JACOBI) {
        QN_TRY(qn_reduce_with(exec, cg_jacobi_residual, all_nodes(cg), (cg_norms *)norms, QN_DEVICE,
                              vectors_of(cg)));
    } else {
        QN_TRY(qn_reduce_with(exec, cg_residual, all_nodes(cg), norms, QN_DEVICE, vectors_of(cg)));
    }
    QN_TRY(sum_over_ranks(cg, RR, cg->precond == FEM_PRECOND_JACOBI ? 2 : 1));
    return update_scalars(cg, cg->precond == FEM_PRECOND_MULTIGRID ? JUDGE : JUDGE | FIND_BETA);
}

static qn_status update_direction(const fem_cg_solver *cg) {
    qn_exec *exec = cg->system->space.exec;
    return cg->precond == FEM_PRECOND_JACOBI
               ? qn_launch_with(exec, cg_jacobi_direction, all_nodes(cg), vectors_of(cg))
               : qn_launch_with(exec, cg_direction, all_nodes(cg), vectors_of(cg));
}

qn_status fem_cg_multiply(const fem_cg_solver *cg) {
    return fem_operator_apply(&cg->system->op, cg->direction, cg->product,
                              cg->scalars.data + ENERGY);
}

static qn_status iterate(void *solver) {
    const fem_cg_solver *cg = solver;
    if (cg->precond == FEM_PRECOND_MULTIGRID) {
        QN_TRY(fem_preconditioner_apply(&cg->cycle, cg->residual.ro, cg->preconditioned,
                                        cg->product, cg->scalars.data + RZ));
        QN_TRY(sum_over_ranks(cg, RZ, 1));
        QN_TRY(update_scalars(cg, FIND_BETA));
    }
    QN_TRY(update_direction(cg));
    QN_TRY(fem_cg_multiply(cg));
    QN_TRY(sum_over_ranks(cg, ENERGY, FEM_ENERGY_TERMS));
    QN_TRY(update_scalars(cg, FIND_ALPHA));
    return update_residual(cg);
}

static qn_status read_scalars(const fem_cg_solver *cg, double scalars[SCALARS]) {
    return qn_copy_bytes(cg->system->space.exec, scalars, QN_HOST, cg->scalars.data, QN_DEVICE,
                         SCALARS * sizeof(double));
}

/* Iterations to queue before the next look: half of those that the rate so far would still need. */
static int64_t stretch(const fem_cg_solver *cg, const double *scalars, double first, int64_t done) {
    const double longest = 32;
    if (qn_exec_is_host(cg->system->space.exec) || done == 0) return 1;
    const double needed =
        (double)done * log(scalars[NORM] / scalars[TARGET]) / log(first / scalars[NORM]);
    return (int64_t)fmax(1, fmin(fmin(needed / 2, (double)done), longest));
}

qn_status fem_cg_solve(fem_cg_solver *cg, qn_const_f64_1d load) {
    qn_exec *exec = cg->system->space.exec;
    QN_TRY(qn_view_fill(exec, cg->scalars, 0));
    QN_TRY(qn_view_fill(exec, cg->solution, 0));
    QN_TRY(qn_view_copy(exec, cg->residual, load));
    QN_TRY(update_residual(cg));

    double scalars[SCALARS] = {0}, first = 0;
    const bool stops_early = cg->rule.tolerance > 0;
    for (int64_t done = 0, next_look = 0; done < cg->rule.most; done++) {
        if (stops_early && done == next_look) {
            QN_TRY(read_scalars(cg, scalars));
            if (scalars[SETTLED] != 0) break;
            if (done == 0) first = scalars[NORM];
            next_look += stretch(cg, scalars, first, done);
        }
        if (cg->app) QN_TRY(qn_obey_stop(cg->app));
        QN_TRY(qn_graph_run(exec, &cg->iteration, iterate, cg));
    }
    QN_TRY(update_direction(cg)); /* for the solution's last step */

    QN_TRY(read_scalars(cg, scalars));
    cg->iterations = stops_early ? (int64_t)scalars[ITERATIONS] : cg->rule.most;
    const qn_f64_1d to = qn_view_range(cg->history, 0, cg->iterations + 1);
    const qn_f64_1d from = qn_view_range(cg->device_history, 0, cg->iterations + 1);
    return qn_view_copy(exec, to, from);
}

double fem_cg_reduction(const fem_cg_solver *cg) {
    const double first = qn_at(cg->history, 0);
    return first == 0 ? 0 : qn_at(cg->history, cg->iterations) / first;
}

#endif
