/* Products arranged for a GPU. They need nothing beyond teams, so the check back end runs them too.
 */
#include <quern/kernel.h>

#include "operators/operator.h"

/* The teams of stored matrices start in the order of their rows, which keeps what they share in the
 * cache; a reduction would stride through the rows instead. */
typedef struct {
    fem_node_lattice lattice;
    qn_box box;
    qn_span rows; /* from the box's first to its last */
    fem_csr_matrix csr;
    qn_f64_2d diagonals;
    qn_const_f64_1d in;
    qn_f64_1d out, energies; /* one for each team */
} rows_args;

QN_KERNEL_INLINE bool is_in_box(const rows_args *k, int64_t row) {
    const int64_t *lo = k->lattice.used.lo;
    const uint32_t node = (uint32_t)(row - fem_lattice_index(&k->lattice, lo[0], lo[1], lo[2]));
    const uint32_t line = (uint32_t)k->lattice.line, plane = (uint32_t)k->lattice.plane;
    return qn_box_contains(k->box, lo[0] + node % line, lo[1] + node % plane / line,
                           lo[2] + node / plane);
}

/* Gives the row's part of the dot product. */
QN_KERNEL_INLINE double store_row(const rows_args *k, int64_t row, double sum) {
    if (row >= k->rows.end || !is_in_box(k, row)) return 0;
    qn_at(k->out, row) = sum;
    return sum * qn_fetch(k->in, row);
}

QN_KERNEL_INLINE void store_energy(const rows_args *k, const qn_team *team, double energy) {
    qn_team_reduce(team, qn_sum_f64, &energy);
    QN_ONCE_PER_TEAM(team) {
        qn_at(k->energies, team->league_rank) = energy;
    }
}

typedef struct {
    qn_const_f64_1d energies;
} add_energies_args;
QN_DECLARE_REDUCE(add_energies, qn_sum_f64);

QN_SIMD_REDUCE_KERNEL(add_energies, k, i, sum, qn_sum_f64) {
    *sum += qn_at(k->energies, i);
}

/* ---- Diagonals of hex8 ---- */

typedef rows_args diagonal_rows_args;
QN_DECLARE_KERNEL(diagonal_rows);

QN_TEAM_KERNEL(diagonal_rows, k, team) {
    const int64_t row = k->rows.begin + team->league_rank * team->size + team->rank;
    const double sum =
        fem_hex8_diagonals_row(&k->lattice, &k->diagonals, &k->in, QN_MIN(row, k->rows.end - 1));
    store_energy(k, team, store_row(k, row, sum));
}

/* ---- CSR: a thread's lanes share each row, and as many rows in turn, so that each has one to
 * store. ---- */

enum { CSR_LANES = 8, LOADS_IN_FLIGHT = 4 };

typedef rows_args csr_rows_args;
QN_DECLARE_KERNEL(csr_rows);

QN_KERNEL_INLINE double shared_row(const csr_rows_args *k, const qn_team *team, int64_t row) {
    const int64_t first = qn_fetch(k->csr.offsets, row);
    const int count = (int)(qn_fetch(k->csr.offsets, row + 1) - first);
    const int32_t *columns = k->csr.columns.data + first;
    const double *values = k->csr.values.data + first;
    const int lanes = QN_PASS_CUDA ? CSR_LANES : team->lanes;
    double sum = 0;
    for (int start = team->lane; start < count; start += LOADS_IN_FLIGHT * lanes) {
        int32_t column[LOADS_IN_FLIGHT];
        double value[LOADS_IN_FLIGHT];
        QN_UNROLL(4)
        for (int n = 0; n < LOADS_IN_FLIGHT; n++) {
            const int entry = QN_MIN(start + n * lanes, count - 1);
            column[n] = QN_LOAD_READ_ONLY(columns + entry);
            value[n] = QN_LOAD_READ_ONLY(values + entry);
        }
        QN_UNROLL(4)
        for (int n = 0; n < LOADS_IN_FLIGHT; n++) {
            const double product = value[n] * qn_fetch(k->in, column[n]);
            sum += start + n * lanes < count ? product : 0;
        }
    }
    qn_vector_reduce(team, qn_sum_f64, &sum);
    return sum;
}

QN_TEAM_KERNEL(csr_rows, k, team) {
    const int64_t first = k->rows.begin + team->league_rank * CSR_LANES * team->size + team->rank;
    double energy = 0, mine = 0;
    for (int turn = 0; turn < CSR_LANES; turn++) {
        const double sum =
            shared_row(k, team, QN_MIN(first + (int64_t)turn * team->size, k->rows.end - 1));
        const int lane = turn & (team->lanes - 1);
        if (lane == team->lane) mine = sum;
        if (lane == team->lanes - 1)
            energy += store_row(k, first + (int64_t)(turn - lane + team->lane) * team->size, mine);
    }
    qn_vector_reduce(team, qn_sum_f64, &energy);
    store_energy(k, team, energy);
}

/* The shell's rows lie apart, but each is contiguous, so its lanes still load together. A thread
 * takes several, since each team costs the reduction an atomic. */
enum { SHELL_TURNS = 4 };

typedef struct {
    rows_args of; /* its rows count the shell's */
    qn_const_i32_2d shell;
} csr_shell_rows_args;
QN_DECLARE_REDUCE(csr_shell_rows, qn_sum_f64);

QN_TEAM_REDUCE_KERNEL(csr_shell_rows, k, team, energy, qn_sum_f64) {
    const int64_t first = team->league_rank * SHELL_TURNS * team->size + team->rank;
    int64_t row[SHELL_TURNS];
    double sum[SHELL_TURNS];
    QN_UNROLL(4)
    for (int turn = 0; turn < SHELL_TURNS; turn++) {
        const int64_t s = QN_MIN(first + (int64_t)turn * team->size, k->of.rows.end - 1);
        row[turn] = fem_lattice_index(&k->of.lattice, qn_fetch(k->shell, s, 0),
                                      qn_fetch(k->shell, s, 1), qn_fetch(k->shell, s, 2));
    }
    QN_UNROLL(4)
    for (int turn = 0; turn < SHELL_TURNS; turn++) sum[turn] = shared_row(&k->of, team, row[turn]);
    QN_UNROLL(4)
    for (int turn = 0; turn < SHELL_TURNS; turn++) {
        if (team->lane != 0 || first + (int64_t)turn * team->size >= k->of.rows.end) continue;
        qn_at(k->of.out, row[turn]) = sum[turn];
        *energy += sum[turn] * qn_fetch(k->of.in, row[turn]);
    }
}

#if QN_PASS_HOST

static int team_size(const qn_exec *exec, int lanes) {
    return qn_exec_backend(exec) == QN_BACKEND_CUDA ? 128 / lanes : qn_team_size(exec, lanes);
}

static qn_status stored_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                            double *energy) {
    qn_exec *exec = op->space->exec;
    const fem_node_lattice *lattice = &op->swept;
    rows_args args = {.lattice = *lattice,
                      .box = box,
                      .rows = {fem_lattice_index(lattice, box.lo[0], box.lo[1], box.lo[2]),
                               fem_lattice_index(lattice, box.hi[0], box.hi[1] - 1, box.hi[2] - 1)},
                      .csr = op->csr,
                      .diagonals = op->diagonals,
                      .in = in,
                      .out = out};
    const int lanes = op->form == FEM_FORM_CSR ? CSR_LANES : 1;
    const int size = team_size(exec, lanes);
    const int64_t teams = qn_ceil_div(args.rows.end - args.rows.begin, (int64_t)size * lanes);
    void *energies = NULL;
    QN_TRY(qn_workspace(exec, teams * (int64_t)sizeof(double), &energies));
    QN_TRY(qn_view_wrap(exec, &args.energies, "team energies", QN_DEVICE, energies, teams));
    const qn_shape league = qn_league(teams, size, lanes, 0);
    QN_TRY(op->form == FEM_FORM_CSR ? qn_launch_with(exec, csr_rows, league, args)
                                    : qn_launch_with(exec, diagonal_rows, league, args));
    return qn_reduce_device(exec, add_energies, teams, energy, .energies = args.energies.ro);
}

qn_status fem_gpu_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                      double *energy) {
    const fem_node_space *space = op->space;
    if (op->form != FEM_FORM_CSR && space->lattice.order != 1)
        return fem_portable_box(op, box, in, out, energy);
    if (op->form != FEM_FORM_SEPARABLE) return stored_box(op, box, in, out, energy);
    return fem_gpu_separable_box(op, box, in, out, energy);
}

qn_status fem_gpu_shell(const fem_operator *op, int64_t rows, qn_const_f64_1d in, qn_f64_1d out,
                        double *energy) {
    const fem_node_space *space = op->space;
    if (op->form != FEM_FORM_CSR || rows == 0) return fem_portable_shell(op, rows, in, out, energy);
    const int size = team_size(space->exec, CSR_LANES);
    const csr_shell_rows_args args = {
        .of = {.lattice = space->lattice, .rows = {0, rows}, .csr = op->csr, .in = in, .out = out},
        .shell = space->shell.ro};
    return qn_reduce_with(
        space->exec, csr_shell_rows,
        qn_league(qn_ceil_div(rows, (int64_t)SHELL_TURNS * size), size, CSR_LANES, 0), energy,
        QN_DEVICE, args);
}

#endif
