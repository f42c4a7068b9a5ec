/* The separable product of hex8 on a GPU. A thread climbs a few columns of nodes that lie side by
 * side along y. It multiplies each plane along x and y once, and adds the results to the three
 * planes of rows that need them. */
#define QN_LARGEST_TEAM 512 /* so that two teams share a multiprocessor */
#include <quern/cache.h>
#include <quern/kernel.h>

#include "operators/operator.h"

enum {
    COLUMNS = 3, /* of a thread; more would not fit its registers */
    TEAM = 256,
    TEAMS_AT_ONCE = 2, /* on a multiprocessor */
    AHEAD = 2          /* planes between asking for a value and loading it */
};

/* The box is cut into layers of `height` planes, and a layer into `bundles` of columns. */
typedef struct {
    fem_node_lattice lattice;
    qn_box box;
    int width, bundles, layers, height;
    fem_axis_bands bands;
    qn_const_f64_1d in;
    qn_f64_1d out;
} separable_columns_args;
QN_DECLARE_REDUCE(separable_columns, qn_sum_f64);

typedef struct {
    double mass, stiffness;
} factors;

/* The coupling of a node, counted from the first used one, with the one before it if `side` is 0,
 * and with itself if 1. The bands are symmetric, so the next node has the third entry. */
QN_KERNEL_INLINE factors coupling(const fem_axis_bands *bands, int axis, int side, int node) {
    const factors f = {qn_fetch(bands->mass[axis], side, node),
                       qn_fetch(bands->stiffness[axis], side, node)};
    return f;
}

/* A thread's columns. Entries 2 c to 2 c + 2 of `along_y` are the band's row for column c. */
typedef struct {
    factors along_x[3], along_y[2 * COLUMNS + 1];
    int count;      /* of those that are in the box */
    unsigned fixed; /* a bit for each column of Dirichlet nodes */
} bundle;

QN_KERNEL_INLINE bundle bundle_at(const separable_columns_args *k, int x, int y) {
    const fem_node_lattice *lattice = &k->lattice;
    bundle b;
    QN_UNROLL(3)
    for (int n = 0; n < 3; n++)
        b.along_x[n] = coupling(&k->bands, 0, n % 2, x - (int)lattice->used.lo[0] + n / 2);
    QN_UNROLL(7)
    for (int n = 0; n < 2 * COLUMNS + 1; n++)
        b.along_y[n] = coupling(&k->bands, 1, n % 2, y - (int)lattice->used.lo[1] + n / 2);
    b.count = QN_MIN((int)k->box.hi[1] - y, COLUMNS);
    b.fixed = 0;
    QN_UNROLL(3)
    for (int c = 0; c < COLUMNS; c++)
        b.fixed |= (unsigned)!qn_box_contains(lattice->unknown, x, y + c, lattice->unknown.lo[2])
                   << c;
    return b;
}

/* What a plane gives a column: My Mx u, and My Kx u + Ky Mx u; and u itself. */
typedef struct {
    factors of;
    double value;
} plane_term;

QN_KERNEL_INLINE void multiply_plane(const separable_columns_args *k, const bundle *b, int first,
                                     plane_term terms[COLUMNS]) {
    const factors *x = b->along_x;
    factors line[COLUMNS + 2];
    QN_UNROLL(5)
    for (int n = 0; n < COLUMNS + 2; n++) {
        const int dy = n < 3 ? n - 1 : QN_MIN(n - 1, b->count);
        const int middle = first + dy * (int)k->lattice.line;
        const double *u = k->in.data + middle;
        const double left = QN_LOAD_READ_ONLY(u - 1), here = QN_LOAD_READ_ONLY(u),
                     right = QN_LOAD_READ_ONLY(u + 1);
        line[n].mass = x[0].mass * left + x[1].mass * here + x[2].mass * right;
        line[n].stiffness = x[0].stiffness * left + x[1].stiffness * here + x[2].stiffness * right;
        if (n >= 1 && n <= COLUMNS) terms[n - 1].value = here;
    }
    QN_UNROLL(3)
    for (int c = 0; c < COLUMNS; c++) {
        const factors *y = &b->along_y[c + c], *u = &line[c];
        terms[c].of.mass = y[0].mass * u[0].mass + y[1].mass * u[1].mass + y[2].mass * u[2].mass;
        terms[c].of.stiffness = y[0].mass * u[0].stiffness + y[1].mass * u[1].stiffness +
                                y[2].mass * u[2].stiffness + y[0].stiffness * u[0].mass +
                                y[1].stiffness * u[1].mass + y[2].stiffness * u[2].mass;
    }
}

QN_KERNEL_INLINE void ask_for_plane(const separable_columns_args *k, const bundle *b, int first) {
    QN_UNROLL(3)
    for (int c = 0; c < COLUMNS; c++) {
        const int node = first + c * (int)k->lattice.line;
        if (c < b->count) qn_prefetch(k->in.data + node);
    }
}

QN_KERNEL_INLINE double add_term(double sum, factors along_z, factors plane) {
    return sum + along_z.mass * plane.stiffness + along_z.stiffness * plane.mass;
}

/* The rows of the planes [bottom, top). Gives their part of the dot product. */
QN_KERNEL_INLINE double climb(const separable_columns_args *k, int x, int y, int bottom, int top) {
    const fem_node_lattice *lattice = &k->lattice;
    const int line = (int)lattice->line, plane = (int)lattice->plane;
    const bundle b = bundle_at(k, x, y);
    int below = (int)fem_lattice_index(lattice, x, y, bottom - 2);
    for (int n = 1; n <= AHEAD; n++) ask_for_plane(k, &b, below + n * plane);

    /* The rows of the plane below z, and of z itself, with the terms of the planes so far. */
    double value_below[COLUMNS] = {0}, row_below[COLUMNS] = {0}, row_here[COLUMNS] = {0},
           energy = 0;
    QN_UNROLL(1)
    for (int z = bottom - 1; z <= top; z++, below += plane) {
        if (z + AHEAD <= top) ask_for_plane(k, &b, below + (1 + AHEAD) * plane);
        plane_term terms[COLUMNS];
        multiply_plane(k, &b, below + plane, terms);
        const int level = z - (int)lattice->used.lo[2];
        const factors down = coupling(&k->bands, 2, 0, QN_MAX(level, 0));
        const factors own = coupling(&k->bands, 2, 1, QN_MAX(level, 0));
        const factors up = coupling(&k->bands, 2, 0, level + 1);
        const bool is_open = z >= (int)lattice->unknown.lo[2] && z < (int)lattice->unknown.hi[2];
        const unsigned fixed = is_open ? b.fixed : ~0U;
        QN_UNROLL(3)
        for (int c = 0; c < COLUMNS; c++) {
            const double finished = add_term(row_below[c], down, terms[c].of);
            if (z > bottom && c < b.count) {
                qn_at(k->out, below + c * line) = finished;
                energy += finished * value_below[c];
            }
            row_below[c] =
                fixed >> c & 1 ? terms[c].value : add_term(row_here[c], own, terms[c].of);
            row_here[c] = add_term(0, up, terms[c].of);
            value_below[c] = terms[c].value;
        }
    }
    return energy;
}

QN_TEAM_REDUCE_KERNEL(separable_columns, k, team, energy, qn_sum_f64) {
    const unsigned width = (unsigned)k->width, bundles = (unsigned)k->bundles;
    const unsigned first = (unsigned)team->league_rank * TEAM;
    const unsigned end = QN_MIN(first + TEAM, bundles * k->layers);
    for (unsigned n = first + team->rank; n < end; n += team->size) {
        const int bottom = (int)k->box.lo[2] + (int)(n / bundles) * k->height;
        *energy += climb(k, (int)k->box.lo[0] + (int)(n % width),
                         (int)k->box.lo[1] + (int)(n % bundles / width) * COLUMNS, bottom,
                         QN_MIN(bottom + k->height, (int)k->box.hi[2]));
    }
}

#if QN_PASS_HOST
#include <quern/native.h>

static int64_t threads_at_once(QN_UNUSED const qn_exec *exec) {
#if QN_HAVE_CUDA
    if (qn_exec_backend(exec) == QN_BACKEND_CUDA)
        return (int64_t)qn_cuda_multiprocessors(exec) * TEAMS_AT_ONCE * TEAM;
#endif
    return 64; /* so that small tests have several layers */
}

/* Threads run in waves, and a wave that is half empty takes as long as a full one. Tall layers
 * waste less on the planes below and above them, and on starting. */
static int64_t best_height(int64_t planes, int64_t bundles, int64_t at_once) {
    enum { MOST_WAVES = 8, WASTED_PLANES = 4 };
    int64_t best = planes, least = INT64_MAX;
    for (int64_t waves = 1; waves <= MOST_WAVES; waves++) {
        const int64_t layers = QN_MAX(waves * at_once / bundles, 1);
        const int64_t height = QN_MAX(qn_ceil_div(planes, layers), 1);
        const int64_t threads = bundles * qn_ceil_div(planes, height);
        const int64_t cost = qn_ceil_div(threads, at_once) * (height + WASTED_PLANES);
        if (cost < least) least = cost, best = height;
    }
    return best;
}

qn_status fem_gpu_separable_box(const fem_operator *op, qn_box box, qn_const_f64_1d in,
                                qn_f64_1d out, double *energy) {
    qn_exec *exec = op->space->exec;
    const int64_t width = qn_box_length(box, 0), planes = qn_box_length(box, 2);
    const int64_t bundles = width * qn_ceil_div(qn_box_length(box, 1), COLUMNS);
    if (bundles < 1 || planes < 1) return qn_zero_bytes(exec, energy, QN_DEVICE, sizeof *energy);
    const int64_t height = best_height(planes, bundles, threads_at_once(exec));
    const int64_t layers = qn_ceil_div(planes, height);
    const int size = qn_exec_backend(exec) == QN_BACKEND_CUDA ? TEAM : qn_team_size(exec, 1);
    return qn_reduce_device(
        exec, separable_columns, qn_league(qn_ceil_div(bundles * layers, TEAM), size, 1, 0), energy,
        .lattice = op->space->lattice, .box = box, .width = (int)width, .bundles = (int)bundles,
        .layers = (int)layers, .height = (int)height, .bands = op->bands, .in = in, .out = out);
}

#endif
