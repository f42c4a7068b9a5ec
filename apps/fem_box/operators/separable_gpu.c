/* The separable product of hex8 on a GPU. A thread climbs a short column of nodes, and so reads
 * each plane's nine values once for three rows. */
#include <quern/kernel.h>

#include "operators/operator.h"

enum { COLUMN = 8 };

typedef struct {
    fem_node_lattice lattice;
    qn_span z;
    fem_axis_bands bands;
    qn_const_f64_1d in;
    qn_f64_1d out;
} separable_columns_args;
QN_DECLARE_REDUCE(separable_columns, qn_sum_f64);

QN_KERNEL_INLINE double fetch_band(const qn_f64_2d *band, int row, int64_t node) {
    return QN_LOAD_READ_ONLY(band->data + row * band->stride[0] + node);
}

QN_REDUCE_KERNEL_3D(separable_columns, k, column, y, x, energy, qn_sum_f64) {
    const fem_node_lattice *lattice = &k->lattice;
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
    const int64_t first = fem_lattice_index(lattice, x, y, bottom);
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
        if (level >= height) continue; /* a break would put the arrays in local memory */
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

qn_status fem_gpu_separable_box(const fem_operator *op, qn_box box, qn_const_f64_1d in,
                                qn_f64_1d out, double *energy) {
    const fem_node_space *space = op->space;
    const qn_span z = {box.lo[2], box.hi[2]};
    box.lo[2] = 0;
    box.hi[2] = qn_ceil_div(z.end - z.begin, COLUMN);
    return qn_reduce_device(space->exec, separable_columns, fem_box_shape(box), energy,
                            .lattice = space->lattice, .z = z, .bands = op->bands, .in = in,
                            .out = out);
}

#endif
