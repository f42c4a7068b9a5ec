/* Products arranged for a GPU. They need nothing beyond teams, so the check back end runs them too.
 */
#include <quern/kernel.h>

#include "operators/operator.h"
#include "operators/team_energies.h"

typedef struct {
    fem_node_lattice lattice;
    qn_box box;
    qn_span rows; /* from the box's first to its last */
    qn_f64_2d diagonals;
    qn_const_f64_1d in;
    qn_f64_1d out, energies; /* one for each team */
} diagonal_rows_args;
QN_DECLARE_KERNEL(diagonal_rows);

QN_KERNEL_INLINE bool is_in_box(const diagonal_rows_args *k, int64_t row) {
    const int64_t *lo = k->lattice.used.lo;
    const uint32_t node = (uint32_t)(row - fem_lattice_index(&k->lattice, lo[0], lo[1], lo[2]));
    const uint32_t line = (uint32_t)k->lattice.line, plane = (uint32_t)k->lattice.plane;
    return qn_box_contains(k->box, lo[0] + node % line, lo[1] + node % plane / line,
                           lo[2] + node / plane);
}

/* Gives the row's part of the dot product. */
QN_KERNEL_INLINE double store_row(const diagonal_rows_args *k, int64_t row, double sum) {
    if (row >= k->rows.end || !is_in_box(k, row)) return 0;
    qn_at(k->out, row) = sum;
    return sum * qn_fetch(k->in, row);
}

QN_TEAM_KERNEL(diagonal_rows, k, team) {
    const int64_t row = k->rows.begin + team->league_rank * team->size + team->rank;
    const double sum =
        fem_hex8_diagonals_row(&k->lattice, &k->diagonals, &k->in, QN_MIN(row, k->rows.end - 1));
    fem_energies_store(&k->energies, team, store_row(k, row, sum));
}

#if QN_PASS_HOST

static qn_status stored_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                            double *energy) {
    qn_exec *exec = op->space->exec;
    const fem_node_lattice *lattice = &op->space->lattice;
    diagonal_rows_args args = {
        .lattice = *lattice,
        .box = box,
        .rows = {fem_lattice_index(lattice, box.lo[0], box.lo[1], box.lo[2]),
                 fem_lattice_index(lattice, box.hi[0], box.hi[1] - 1, box.hi[2] - 1)},
        .diagonals = op->diagonals,
        .in = in,
        .out = out};
    const int size = qn_exec_backend(exec) == QN_BACKEND_CUDA ? 128 : qn_team_size(exec, 1);
    const int64_t teams = qn_ceil_div(args.rows.end - args.rows.begin, size);
    QN_TRY(fem_energies_borrow(exec, teams, &args.energies));
    QN_TRY(qn_launch_with(exec, diagonal_rows, qn_league(teams, size, 1, 0), args));
    return fem_energies_add(exec, args.energies.ro, energy);
}

qn_status fem_gpu_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                      double *energy) {
    const fem_node_space *space = op->space;
    if (space->lattice.order != 1) return fem_portable_box(op, box, in, out, energy);
    if (op->form != FEM_FORM_SEPARABLE) return stored_box(op, box, in, out, energy);
    return fem_gpu_separable_box(op, box, in, out, energy);
}

#endif
