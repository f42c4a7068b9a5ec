#include "solvers/sweeps.h"

#include <quern/kernel.h>

typedef struct {
    double weight;
    qn_const_f64_1d inverse_diagonal, load;
    qn_f64_1d solution, product;
} sweep_args;

typedef sweep_args first_sweep_args, next_sweep_args, last_sweep_args;
QN_DECLARE_KERNEL(first_sweep);
QN_DECLARE_KERNEL(next_sweep);
QN_DECLARE_REDUCE(last_sweep, qn_sum_f64);

QN_SIMD_KERNEL(first_sweep, k, i) {
    qn_at(k->solution, i) = k->weight * qn_at(k->inverse_diagonal, i) * qn_at(k->load, i);
}

QN_KERNEL_INLINE double relaxed(const sweep_args *k, int64_t i, double product) {
    return qn_at(k->solution, i) +
           k->weight * qn_at(k->inverse_diagonal, i) * (qn_at(k->load, i) - product);
}

QN_SIMD_KERNEL(next_sweep, k, i) {
    qn_at(k->solution, i) = relaxed(k, i, qn_at(k->product, i));
}

QN_SIMD_REDUCE_KERNEL(last_sweep, k, i, dot, qn_sum_f64) {
    const double value = relaxed(k, i, qn_at(k->product, i));
    *dot += value * qn_at(k->load, i);
    qn_at(k->solution, i) = value;
}

/* A stored hex8 level makes its product and its sweep in one kernel, where the operator would take
 * three on a GPU. Neighbours still need the old solution, so the new one goes in the product's
 * place. The rows of ghosts are swept too, with a weight of zero, which keeps the range whole. */
typedef struct {
    sweep_args of;
    fem_node_lattice lattice;
    qn_f64_2d diagonals;
} fused_args;

typedef fused_args fused_product_args, fused_sweep_args, last_fused_sweep_args;
QN_DECLARE_KERNEL(fused_product);
QN_DECLARE_KERNEL(fused_sweep);
QN_DECLARE_REDUCE(last_fused_sweep, qn_sum_f64);

QN_KERNEL_INLINE double row_product(const fused_args *k, int64_t i) {
    return fem_hex8_diagonals_row(&k->lattice, &k->diagonals, &k->of.solution.ro, i);
}

QN_SIMD_KERNEL(fused_product, k, i) {
    qn_at(k->of.product, i) = row_product(k, i);
}

QN_SIMD_KERNEL(fused_sweep, k, i) {
    qn_at(k->of.product, i) = relaxed(&k->of, i, row_product(k, i));
}

QN_SIMD_REDUCE_KERNEL(last_fused_sweep, k, i, dot, qn_sum_f64) {
    const double value = relaxed(&k->of, i, row_product(k, i));
    *dot += value * qn_at(k->of.load, i);
    qn_at(k->of.product, i) = value;
}

#if QN_PASS_HOST

/* Not where rows are summed over ranks, or where the operator would hide its exchange. */
static bool is_fused(const fem_level_visit *at) {
    const fem_node_space *space = &at->system->space;
    return at->system->op.form == FEM_FORM_DIAGONALS && space->lattice.order == 1 &&
           !space->overlaps &&
           (space->layout.spec.decompose == FEM_DECOMPOSE_NODE || space->layout.ranks == 1);
}

static qn_shape nodes_of(const fem_level_visit *at) {
    return qn_range(at->system->space.nodes.begin, at->system->space.nodes.end);
}

static fused_args arguments(const fem_level_visit *at, int number) {
    return (fused_args){.of = {.weight = at->smoothing->weight[number],
                               .inverse_diagonal = at->system->inverse_diagonal.ro,
                               .load = at->load,
                               .solution = at->solution,
                               .product = at->product},
                        .lattice = at->system->space.lattice,
                        .diagonals = at->system->op.diagonals};
}

static void exchange_vectors(fem_level_visit *at) {
    const qn_f64_1d solution = at->product;
    at->product = at->solution;
    at->solution = solution;
}

static qn_status sweep(fem_level_visit *at, int number, bool shared, double *dot) {
    const fem_operator *op = &at->system->op;
    qn_exec *exec = op->space->exec;
    const fused_args args = arguments(at, number);
    if (is_fused(at)) {
        if (!shared) QN_TRY(fem_space_share(op->space, at->solution));
        exchange_vectors(at);
        if (!dot) return qn_launch_with(exec, fused_sweep, nodes_of(at), args);
        QN_TRY(qn_reduce_with(exec, last_fused_sweep, nodes_of(at), dot, QN_DEVICE, args));
        /* The caller's work vector has held a solution, and must have no ghosts again. */
        return fem_space_complete(op->space, at->product);
    }
    QN_TRY(shared ? fem_operator_apply_shared(op, at->solution.ro, at->product, at->energy)
                  : fem_operator_apply(op, at->solution, at->product, at->energy));
    return dot ? qn_reduce_with(exec, last_sweep, nodes_of(at), dot, QN_DEVICE, args.of)
               : qn_launch_with(exec, next_sweep, nodes_of(at), args.of);
}

qn_status fem_smooth_before(fem_level_visit *at) {
    /* An odd number of sweeps follow the first. */
    if (is_fused(at)) exchange_vectors(at);
    QN_TRY(qn_launch_with(at->system->space.exec, first_sweep, nodes_of(at), arguments(at, 0).of));
    for (int s = 1; s < at->smoothing->sweeps; s++) QN_TRY(sweep(at, s, false, NULL));
    return QN_OK;
}

qn_status fem_smooth_product(const fem_level_visit *at) {
    const fem_operator *op = &at->system->op;
    if (!is_fused(at)) return fem_operator_apply(op, at->solution, at->product, at->energy);
    QN_TRY(fem_space_share(op->space, at->solution));
    return qn_launch_with(op->space->exec, fused_product, nodes_of(at), arguments(at, 0));
}

/* The sweeps commute, so the cycle is symmetric with the same order both ways. */
qn_status fem_smooth_after(fem_level_visit *at, bool shared) {
    const int last = at->smoothing->sweeps - 1;
    for (int s = 0; s <= last; s++)
        QN_TRY(sweep(at, s, shared && s == 0, s == last ? at->dot : NULL));
    return QN_OK;
}

#endif
