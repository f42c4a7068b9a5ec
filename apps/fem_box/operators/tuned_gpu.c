/* Products arranged for a GPU. They need nothing beyond teams, so the check back end runs them too. */
#include <quern/kernel.h>

#include "operators/operator.h"

/* ---- CSR: a team multiplies its rows' entries in the order in which they lie in memory, and each
 * thread then adds up one row. ---- */

enum { ENTRIES_PER_THREAD = 27, LOADS_IN_FLIGHT = 9, CSR_TEAM = 128 };

typedef struct {
    node_lattice lattice;
    qn_box interior;
    qn_span rows; /* from the interior's first to its last */
    csr_matrix csr;
    qn_const_f64_1d in;
    qn_f64_1d out;
} csr_stream_args;
QN_DECLARE_REDUCE(csr_stream, qn_sum_f64);

QN_KERNEL_INLINE bool is_interior(const csr_stream_args *k, int64_t row) {
    const int64_t *lo = k->lattice.used.lo;
    const uint32_t node = (uint32_t)(row - lattice_index(&k->lattice, lo[0], lo[1], lo[2]));
    const uint32_t line = (uint32_t)k->lattice.line, plane = (uint32_t)k->lattice.plane;
    return qn_box_contains(k->interior, lo[0] + node % line, lo[1] + node % plane / line,
                           lo[2] + node / plane);
}

QN_KERNEL_INLINE void multiply_entries(const csr_stream_args *k, const qn_team *team, int64_t first,
                                       int count, double *products) {
    for (int start = team->rank; start < count; start += LOADS_IN_FLIGHT * team->size) {
        int32_t column[LOADS_IN_FLIGHT];
        double value[LOADS_IN_FLIGHT];
        QN_UNROLL(9)
        for (int n = 0; n < LOADS_IN_FLIGHT; n++) {
            const int64_t entry = first + QN_MIN(start + n * team->size, count - 1);
            column[n] = qn_fetch(k->csr.columns, entry);
            value[n] = qn_fetch(k->csr.values, entry);
        }
        QN_UNROLL(9)
        for (int n = 0; n < LOADS_IN_FLIGHT; n++) value[n] *= qn_fetch(k->in, column[n]);
        QN_UNROLL(9)
        for (int n = 0; n < LOADS_IN_FLIGHT; n++) products[start + n * team->size] = value[n];
    }
}

QN_TEAM_REDUCE_KERNEL(csr_stream, k, team, energy, qn_sum_f64) {
    const int64_t capacity = (int64_t)ENTRIES_PER_THREAD * team->size;
    double *products = qn_team_scratch(team, double, capacity);
    const int64_t first_row = k->rows.begin + team->league_rank * team->size;
    const int64_t end_row = QN_MIN(first_row + team->size, k->rows.end);
    const int64_t row = QN_MIN(first_row + team->rank, end_row);
    const int64_t begin = qn_fetch(k->csr.offsets, first_row), end = qn_fetch(k->csr.offsets, end_row);
    const qn_span mine = {qn_fetch(k->csr.offsets, row),
                          qn_fetch(k->csr.offsets, QN_MIN(row + 1, end_row))};
    double sum = 0;
    for (int64_t first = begin; first < end; first += capacity) {
        if (first > begin) qn_team_barrier(team);
        const int count = (int)QN_MIN(end - first, capacity);
        multiply_entries(k, team, first, count, products);
        qn_team_barrier(team);
        const int stop = QN_MIN((int)(mine.end - first), count);
        for (int e = QN_MAX((int)(mine.begin - first), 0); e < stop; e++) sum += products[e];
    }
    if (row == end_row || !is_interior(k, row)) return;
    *energy += sum * qn_fetch(k->in, row);
    qn_at(k->out, row) = sum;
}

/* ---- Separable hex8: a thread climbs a short column of nodes, and so reads each plane's nine
 * values once for three rows. ---- */

enum { COLUMN = 8 };

typedef struct {
    node_lattice lattice;
    qn_span z;
    axis_bands bands;
    qn_const_f64_1d in;
    qn_f64_1d out;
} separable_columns_args;
QN_DECLARE_REDUCE(separable_columns, qn_sum_f64);

QN_KERNEL_INLINE double fetch_band(const qn_f64_2d *band, int row, int64_t node) {
    return QN_LOAD_READ_ONLY(band->data + row * band->stride[0] + node);
}

QN_REDUCE_KERNEL_3D(separable_columns, k, column, y, x, energy, qn_sum_f64) {
    const node_lattice *lattice = &k->lattice;
    const int64_t *lo = lattice->used.lo, bottom = k->z.begin + column * COLUMN;
    const int height = (int)QN_MIN(k->z.end - bottom, (int64_t)COLUMN);
    double mx[3], kx[3], my[3], ky[3];
    QN_UNROLL(3)
    for (int d = 0; d < 3; d++) {
        mx[d] = fetch_band(&k->bands.mass[0], d, x - lo[0]);
        kx[d] = fetch_band(&k->bands.stiffness[0], d, x - lo[0]);
        my[d] = fetch_band(&k->bands.mass[1], d, y - lo[1]);
        ky[d] = fetch_band(&k->bands.stiffness[1], d, y - lo[1]);
    }
    const int64_t first = lattice_index(lattice, x, y, bottom);
    const bool unknown = qn_box_contains(lattice->unknown, x, y, lattice->unknown.lo[2]);
    double mass[COLUMN + 2], stiffness[COLUMN + 2], centre[COLUMN + 2];
    QN_UNROLL(10)
    for (int level = 0; level < COLUMN + 2; level++) {
        const int64_t middle = first + lattice->plane * QN_MIN(level - 1, height);
        mass[level] = stiffness[level] = 0;
        QN_UNROLL(3)
        for (int dy = 0; dy < 3; dy++) {
            const int64_t at = middle + lattice->line * (dy - 1);
            const double left = qn_fetch(k->in, at - 1), here = qn_fetch(k->in, at),
                         right = qn_fetch(k->in, at + 1);
            const double line_mass = mx[0] * left + mx[1] * here + mx[2] * right;
            const double line_stiffness = kx[0] * left + kx[1] * here + kx[2] * right;
            mass[level] += my[dy] * line_mass;
            stiffness[level] += my[dy] * line_stiffness;
            stiffness[level] += ky[dy] * line_mass;
            if (dy == 1) centre[level] = here;
        }
    }
    QN_UNROLL(8)
    for (int level = 0; level < COLUMN; level++) {
        if (level >= height) break;
        const int64_t z = bottom + level;
        const bool fixed = !unknown || z < lattice->unknown.lo[2] || z >= lattice->unknown.hi[2];
        double sum = fixed ? centre[level + 1] : 0;
        QN_UNROLL(3)
        for (int d = 0; d < 3; d++) {
            sum += fetch_band(&k->bands.mass[2], d, z - lo[2]) * stiffness[level + d];
            sum += fetch_band(&k->bands.stiffness[2], d, z - lo[2]) * mass[level + d];
        }
        *energy += sum * centre[level + 1];
        qn_at(k->out, first + lattice->plane * level) = sum;
    }
}

#if QN_PASS_HOST

qn_status gpu_interior(const fem_operator *op, qn_const_f64_1d in, qn_f64_1d out, double *energy) {
    const node_space *space = op->space;
    const node_lattice *lattice = &space->lattice;
    qn_box box = space->interior;
    if (op->form == FORM_CSR) {
        const qn_span rows = {lattice_index(lattice, box.lo[0], box.lo[1], box.lo[2]),
                              lattice_index(lattice, box.hi[0], box.hi[1] - 1, box.hi[2] - 1)};
        const int size = qn_exec_backend(space->exec) == QN_BACKEND_CUDA
                             ? CSR_TEAM
                             : qn_team_size(space->exec, 1);
        const qn_shape league = qn_league(qn_ceil_div(rows.end - rows.begin, size), size, 1,
                                          qn_scratch_bytes(double, ENTRIES_PER_THREAD * size));
        return qn_reduce_device(space->exec, csr_stream, league, energy, .lattice = *lattice,
                                .interior = box, .rows = rows, .csr = op->csr, .in = in, .out = out);
    }
    if (op->form != FORM_SEPARABLE || lattice->order != 1)
        return portable_interior(op, in, out, energy);
    const qn_span z = {box.lo[2], box.hi[2]};
    box.lo[2] = 0;
    box.hi[2] = qn_ceil_div(z.end - z.begin, COLUMN);
    return qn_reduce_device(space->exec, separable_columns, box_shape(box), energy,
                            .lattice = *lattice, .z = z, .bands = op->bands, .in = in, .out = out);
}

#endif
