/* Products for the CPU, a line of nodes at a time. Threads walk up through strips of lines that are
 * narrow enough for the planes below to be still in the second-level cache. */
#include <stdlib.h>

#include <quern/cache.h>
#include <quern/native.h>

#include "operators/operator.h"

typedef struct sweep sweep;

/* Computes rows [x.begin, x.end) of a line, and gives their part of the dot product. */
typedef double line_product(const sweep *job, qn_span x, int64_t y, int64_t z);

struct sweep {
    const fem_operator *op;
    const fem_node_lattice *lattice;
    qn_const_f64_1d in;
    double *out;
    line_product *product;
    qn_box box;
    int64_t strips;
    double *partial; /* one for each strip and plane, whichever thread computes it */
};

enum { STRIP_NODES = 2600, SEGMENT = 512 };

/* Stores the first `count` lanes of a result, and adds them to the dot product. */
QN_INLINE void finish_pack(double *out, qn_pack in, qn_pack result, int64_t count,
                           qn_pack *energy) {
    static const double ones_then_zeros[2 * QN_MAX_PACK] = {1, 1, 1, 1, 1, 1, 1, 1};
    qn_pack_store_first(out, result, count);
    if (count < QN_PACK) result *= qn_pack_load(ones_then_zeros + QN_MAX_PACK - count);
    *energy += in * result;
}

/* ---- CSR ---- */

/* Sorted columns often come in runs, and three in a run need one load where a gather needs three.
 * Any other entries take the plain path, so this is right for every matrix with sorted rows. */
QN_INLINE double csr_entries(const double *values, const int32_t *columns, int64_t count,
                             const double *in) {
    qn_pack4 runs = {0};
    double rest = 0;
    int64_t e = 0;
    for (; e + 9 <= count; e += 9) {
        qn_prefetch_stream(values + e, 9 * sizeof *values);
        qn_prefetch_stream(columns + e, 9 * sizeof *columns);
        const int64_t a = columns[e], b = columns[e + 3], c = columns[e + 6];
        if (columns[e + 2] - a + columns[e + 5] - b + columns[e + 8] - c == 6) {
            runs += *(const qn_pack4 *)(values + e) * *(const qn_pack4 *)(in + a) +
                    *(const qn_pack4 *)(values + e + 3) * *(const qn_pack4 *)(in + b) +
                    *(const qn_pack4 *)(values + e + 6) * *(const qn_pack4 *)(in + c);
        } else {
            double sums[3] = {0};
            QN_UNROLL(9)
            for (int n = 0; n < 9; n++) sums[n % 3] += values[e + n] * in[columns[e + n]];
            rest += sums[0] + sums[1] + sums[2];
        }
    }
    for (; e < count; e++) rest += values[e] * in[columns[e]];
    return runs[0] + runs[1] + runs[2] + rest;
}

static double csr_line(const sweep *job, qn_span x, int64_t y, int64_t z) {
    const fem_sparse_matrix matrix = job->op->sparse;
    const double *in = job->in.data;
    double *out = job->out, energy = 0;
    const int64_t first = fem_lattice_index(job->lattice, x.begin, y, z);
    for (int64_t row = first; row < first + x.end - x.begin; row++) {
        const int64_t begin = qn_at(matrix.offsets, row), end = qn_at(matrix.offsets, row + 1);
        const double sum =
            csr_entries(matrix.values.data + begin, matrix.columns.data + begin, end - begin, in);
        out[row] = sum;
        energy += sum * in[row];
    }
    return energy;
}

/* ---- Diagonals ---- */

QN_INLINE qn_pack diagonals_pack(int order, const double *diagonals, int64_t stride,
                                 const double *in, int64_t shift, int dy, int dz) {
    qn_pack sum = qn_pack_of(0);
    QN_UNROLL(5)
    for (int dx = -order; dx <= order; dx++) {
        const int d = fem_diagonal_number(order, dx, dy, dz);
        const double *entries =
            d < 0 ? diagonals - d * stride + shift + dx : diagonals + d * stride;
        sum += qn_pack_load(entries) * qn_pack_load(in + shift + dx);
    }
    return sum;
}

QN_INLINE double diagonals_line_of(int order, const sweep *job, qn_span x, int64_t y, int64_t z) {
    const int64_t stride = job->op->diagonals.stride[0];
    const int64_t line = job->lattice->line, plane = job->lattice->plane;
    const int64_t first = fem_lattice_index(job->lattice, x.begin, y, z), count = x.end - x.begin;
    const double *diagonals = job->op->diagonals.data + first, *in = job->in.data + first;
    double *out = job->out + first;
    const int reach_y = fem_lines_reached(order, y), reach_z = fem_lines_reached(order, z);
    qn_pack energy = qn_pack_of(0);
    for (int64_t i = 0; i < count; i += QN_PACK) {
        qn_pack sum = qn_pack_of(0);
        QN_UNROLL(5)
        for (int dz = -order; dz <= order; dz++) {
            QN_UNROLL(5)
            for (int dy = -order; dy <= order; dy++) {
                if (abs(dy) > reach_y || abs(dz) > reach_z) continue;
                sum += diagonals_pack(order, diagonals + i, stride, in + i, line * dy + plane * dz,
                                      dy, dz);
            }
        }
        finish_pack(out + i, qn_pack_load(in + i), sum, count - i, &energy);
    }
    return qn_pack_sum(energy);
}

static double hex8_diagonals_line(const sweep *job, qn_span x, int64_t y, int64_t z) {
    return diagonals_line_of(1, job, x, y, z);
}

static double hex27_diagonals_line(const sweep *job, qn_span x, int64_t y, int64_t z) {
    return diagonals_line_of(2, job, x, y, z);
}

/* ---- Separable: across the neighbouring lines first, and then along the line ---- */

/* mass = Mz My in and stiffness = (Mz Ky + Kz My) in, for `count` nodes from `in` on. */
QN_INLINE void combine_lines(int order, const sweep *job, const double *in, int64_t count,
                             int64_t y, int64_t z, double *mass, double *stiffness) {
    const fem_axis_bands *bands = &job->op->bands;
    const int64_t line = job->lattice->line, plane = job->lattice->plane;
    double my[5], ky[5], mz[5], kz[5];
    for (int d = 0; d <= 2 * order; d++) {
        my[d] = fem_band_entry(&bands->mass[1], d, y - job->lattice->used.lo[1]);
        ky[d] = fem_band_entry(&bands->stiffness[1], d, y - job->lattice->used.lo[1]);
        mz[d] = fem_band_entry(&bands->mass[2], d, z - job->lattice->used.lo[2]);
        kz[d] = fem_band_entry(&bands->stiffness[2], d, z - job->lattice->used.lo[2]);
    }
    const int reach_y = fem_lines_reached(order, y), reach_z = fem_lines_reached(order, z);
    for (int64_t i = 0; i < count; i += QN_PACK) {
        qn_pack m = qn_pack_of(0), k = qn_pack_of(0);
        QN_UNROLL(5)
        for (int dz = -order; dz <= order; dz++) {
            if (abs(dz) > reach_z) continue;
            QN_UNROLL(5)
            for (int dy = -order; dy <= order; dy++) {
                if (abs(dy) > reach_y) continue;
                const qn_pack value = qn_pack_load(in + i + line * dy + plane * dz);
                const int j = order + dy, l = order + dz;
                m += (mz[l] * my[j]) * value;
                k += (mz[l] * ky[j] + kz[l] * my[j]) * value;
            }
        }
        qn_pack_store(mass + i, m);
        qn_pack_store(stiffness + i, k);
    }
}

QN_INLINE double separable_segment(int order, const sweep *job, qn_span x, int64_t y, int64_t z) {
    const fem_axis_bands *bands = &job->op->bands;
    const int64_t first = fem_lattice_index(job->lattice, x.begin, y, z), count = x.end - x.begin;
    const double *in = job->in.data + first;
    double *out = job->out + first;
    _Alignas(qn_pack) double mass[SEGMENT + 2 * QN_MAX_PACK], stiffness[SEGMENT + 2 * QN_MAX_PACK];
    combine_lines(order, job, in - order, qn_round_up(count, QN_PACK) + 2 * order, y, z, mass,
                  stiffness);

    const int64_t stride = bands->mass[0].stride[0], node = x.begin - job->lattice->used.lo[0];
    const double *mx = bands->mass[0].data + node, *kx = bands->stiffness[0].data + node;
    qn_pack energy = qn_pack_of(0);
    for (int64_t i = 0; i < count; i += QN_PACK) {
        qn_pack sum = qn_pack_of(0);
        QN_UNROLL(5)
        for (int d = 0; d <= 2 * order; d++)
            sum += qn_pack_load(kx + d * stride + i) * qn_pack_load(mass + i + d) +
                   qn_pack_load(mx + d * stride + i) * qn_pack_load(stiffness + i + d);
        finish_pack(out + i, qn_pack_load(in + i), sum, count - i, &energy);
    }
    return qn_pack_sum(energy);
}

static double identity_rows(const sweep *job, int64_t begin, int64_t end, int64_t y, int64_t z) {
    const int64_t first = fem_lattice_index(job->lattice, 0, y, z);
    double energy = 0;
    for (int64_t row = first + begin; row < first + end; row++) {
        job->out[row] = job->in.data[row];
        energy += job->out[row] * job->out[row];
    }
    return energy;
}

static double separable_line(const sweep *job, qn_span x, int64_t y, int64_t z) {
    const qn_box *unknown = &job->lattice->unknown;
    if (!qn_box_contains(*unknown, unknown->lo[0], y, z))
        return identity_rows(job, x.begin, x.end, y, z);
    double energy = 0;
    for (int64_t begin = x.begin; begin < x.end; begin += SEGMENT) {
        const qn_span segment = {begin, QN_MIN(begin + SEGMENT, x.end)};
        energy += job->lattice->order == 1 ? separable_segment(1, job, segment, y, z)
                                           : separable_segment(2, job, segment, y, z);
    }
    return energy + identity_rows(job, x.begin, unknown->lo[0], y, z) +
           identity_rows(job, unknown->hi[0], x.end, y, z);
}

/* ---- The sweep ---- */

static void sweep_strips(void *context, qn_team *team) {
    const sweep *job = context;
    const qn_box *box = &job->box;
    const int64_t planes = box->hi[2] - box->lo[2];
    const qn_span share = qn_even_share(job->strips * planes, team->rank, team->size);
    for (int64_t piece = share.begin; piece < share.end; piece++) {
        const qn_span lines = qn_even_share(qn_box_length(*box, 1), piece / planes, job->strips);
        const qn_span x = {box->lo[0], box->hi[0]};
        double energy = 0;
        for (int64_t line = lines.begin; line < lines.end; line++)
            energy += job->product(job, x, box->lo[1] + line, box->lo[2] + piece % planes);
        job->partial[piece] = energy;
    }
}

qn_status fem_cpu_box(const fem_operator *op, qn_box box, qn_const_f64_1d in, qn_f64_1d out,
                      double *energy) {
    const fem_node_space *space = op->space;
    sweep job = {.op = op, .lattice = &op->swept, .in = in, .out = out.data, .box = box};
    const int64_t lines = qn_box_length(job.box, 1);
    job.strips = QN_MIN(qn_ceil_div(lines * qn_box_length(job.box, 0), STRIP_NODES), lines);
    if (op->form == FEM_FORM_DIAGONALS) {
        job.product = space->lattice.order == 1 ? hex8_diagonals_line : hex27_diagonals_line;
    } else {
        job.product = op->form == FEM_FORM_CSR ? csr_line : separable_line;
    }

    const int64_t pieces = job.strips * qn_box_length(job.box, 2);
    void *partial = NULL;
    QN_TRY(qn_workspace(space->exec, pieces * (int64_t)sizeof(double), &partial));
    job.partial = partial;
    QN_TRY(qn_host_threads(space->exec, "tuned_product", sweep_strips, &job));
    *energy = 0;
    for (int64_t piece = 0; piece < pieces; piece++) *energy += job.partial[piece];
    return QN_OK;
}
