/* The vectors are orthogonal in the inner product of S. They are not scaled to length 1, which
 * would take another pass. */
#include "solvers/spectrum.h"

#include <quern/kernel.h>
#include <quern/random.h>

typedef struct {
    fem_node_lattice lattice;
    qn_box mesh;
    qn_random_key key;
    qn_const_f64_1d inverse_diagonal;
    qn_f64_1d vector;
} lanczos_start_args;
QN_DECLARE_KERNEL(lanczos_start);

/* The diagonal gives the modes of thin elements as much weight as the others. */
QN_KERNEL_3D(lanczos_start, k, z, y, x) {
    qn_random random = qn_random_start(k->key, (uint64_t)qn_box_number(k->mesh, x, y, z));
    const int64_t i = fem_node_index(&k->lattice, x, y, z);
    const double weight = k->inverse_diagonal.extent[0] > 0 ? qn_at(k->inverse_diagonal, i) : 1;
    qn_at(k->vector, i) = (qn_random_uniform(&random) - 0.5) / sqrt(weight);
}

typedef struct {
    qn_f64_1d latest, earlier, scaled, product;
} lanczos_vectors;

typedef struct {
    lanczos_vectors of;
    double alpha, beta;
    qn_const_f64_1d inverse_diagonal; /* empty if `scaled` is known */
} lanczos_step_args, lanczos_square_args;
QN_DECLARE_KERNEL(lanczos_step);
QN_DECLARE_REDUCE(lanczos_square, qn_sum_f64);

/* The next vector takes the place of the earlier one. */
QN_SIMD_KERNEL(lanczos_step, k, i) {
    qn_at(k->of.earlier, i) = qn_at(k->of.product, i) - k->alpha * qn_at(k->of.latest, i) -
                              k->beta * qn_at(k->of.earlier, i);
}

QN_REDUCE_KERNEL(lanczos_square, k, i, square, qn_sum_f64) {
    if (k->inverse_diagonal.extent[0] > 0)
        qn_at(k->of.scaled, i) = qn_at(k->inverse_diagonal, i) * qn_at(k->of.latest, i);
    *square += qn_at(k->of.scaled, i) * qn_at(k->of.latest, i);
}

#if QN_PASS_HOST

/* In these steps an eigenvalue that is the margin above the estimate would have outgrown the rest
 * by cosh(2 STEPS sqrt(0.1)), which is the square root of 10^10 rows. */
enum { STEPS = 20 };
static const double margin = 1.1;

typedef struct {
    int size;
    double diagonal[STEPS], beside_squared[STEPS]; /* the second is left of the diagonal */
} tridiagonal;

/* Whether shift - T is positive definite, by the signs of its pivots. */
static bool bounds_spectrum(const tridiagonal *t, double shift) {
    double pivot = 1;
    for (int i = 0; i < t->size && pivot > 0; i++)
        pivot = shift - t->diagonal[i] - t->beside_squared[i] / pivot;
    return pivot > 0;
}

/* A positive definite matrix has none above its trace. */
static double largest_eigenvalue(const tridiagonal *t) {
    double low = 0, high = 0;
    for (int i = 0; i < t->size; i++) high += t->diagonal[i];
    for (int halving = 0; halving < 64; halving++) {
        const double middle = (low + high) / 2;
        *(bounds_spectrum(t, middle) ? &high : &low) = middle;
    }
    return high;
}

typedef struct {
    const fem_system *system;
    fem_scaling *scale;
    const void *context;
    const qn_f64_1d *spare;
    lanczos_vectors v;
    qn_f64_1d energy;
} lanczos_process;

static qn_shape nodes_of(const fem_node_space *space) {
    return qn_range(space->nodes.begin, space->nodes.end);
}

static qn_status scale_latest(const lanczos_process *p, double *square) {
    const fem_node_space *space = &p->system->space;
    lanczos_square_args args = {.of = p->v};
    if (p->scale) {
        QN_TRY(qn_view_copy(space->exec, p->v.product, p->v.latest));
        QN_TRY(p->scale(p->context, p->v.product, p->v.scaled));
        QN_TRY(qn_view_fill(space->exec, p->v.product, 0));
    } else {
        args.inverse_diagonal = p->system->inverse_diagonal.ro;
    }
    QN_TRY(qn_reduce_with(space->exec, lanczos_square, nodes_of(space), square, QN_HOST, args));
    *square = qn_comm_reduce_f64(space->comm, QN_OP_SUM, *square);
    return QN_OK;
}

static qn_status multiply_scaled(const lanczos_process *p, double *energy) {
    const fem_system *system = p->system;
    double terms[FEM_ENERGY_TERMS] = {0};
    if (system->op.space) {
        QN_TRY(fem_operator_apply(&system->op, p->v.scaled, p->v.product, p->energy.data));
        QN_TRY(qn_copy_bytes(system->space.exec, terms, QN_HOST, p->energy.data, QN_DEVICE,
                             sizeof terms));
    }
    *energy = qn_comm_reduce_f64(system->space.comm, QN_OP_SUM, terms[0] + terms[1] + terms[2]);
    return QN_OK;
}

static qn_status start(lanczos_process *p) {
    const fem_node_space *space = &p->system->space;
    const fem_node_lattice *lattice = &space->lattice;
    qn_f64_1d *vectors[] = {&p->v.latest, &p->v.earlier, &p->v.scaled, &p->v.product};
    for (int v = 0; v < FEM_LANCZOS_VECTORS; v++) {
        if (p->spare) *vectors[v] = p->spare[v];
        QN_TRY(p->spare ? qn_view_fill(space->exec, *vectors[v], 0)
                        : fem_space_vector(space, "Lanczos vector", vectors[v]));
    }
    QN_TRY(qn_view_create(space->exec, &p->energy, "Lanczos energy", QN_DEVICE, FEM_ENERGY_TERMS));
    return qn_launch(space->exec, lanczos_start,
                     fem_box_shape(qn_box_intersection(lattice->owned, lattice->unknown)),
                     .lattice = *lattice, .mesh = fem_mesh_nodes(&space->layout.spec),
                     .key = qn_random_key_for(0, 0, 0),
                     .inverse_diagonal = p->system->inverse_diagonal.ro, .vector = p->v.latest);
}

/* A small system runs out of directions before the last step. */
static qn_status tridiagonalise(lanczos_process *p, tridiagonal *t) {
    const double exhausted = 1e-16;
    const fem_node_space *space = &p->system->space;
    double square = 0, growth = 0;
    QN_TRY(start(p));
    QN_TRY(scale_latest(p, &square));
    for (bool more = square > 0; more && t->size < STEPS;) {
        double energy = 0, next = 0;
        QN_TRY(multiply_scaled(p, &energy));
        const double alpha = energy / square;
        t->beside_squared[t->size] = growth;
        t->diagonal[t->size++] = alpha;
        QN_TRY(qn_launch(space->exec, lanczos_step, nodes_of(space), .of = p->v, .alpha = alpha,
                         .beta = growth));
        p->v = (lanczos_vectors){p->v.earlier, p->v.latest, p->v.scaled, p->v.product};
        QN_TRY(scale_latest(p, &next));
        growth = next / square;
        square = next;
        more = growth > exhausted * alpha * alpha;
    }
    return QN_OK;
}

qn_status fem_estimate_eigenvalue(const fem_system *system, fem_scaling *scale, const void *context,
                                  const qn_f64_1d *spare, double *high) {
    lanczos_process p = {.system = system, .scale = scale, .context = context, .spare = spare};
    tridiagonal t = {0};
    const qn_status status = tridiagonalise(&p, &t);
    qn_f64_1d *views[] = {&p.v.latest, &p.v.earlier, &p.v.scaled, &p.v.product};
    for (int v = 0; !spare && v < QN_COUNT_OF(views); v++)
        qn_view_free(system->space.exec, views[v]);
    qn_view_free(system->space.exec, &p.energy);
    /* With no unknowns there are only rows of the identity. */
    *high = margin * (t.size > 0 ? largest_eigenvalue(&t) : 1);
    return status;
}

#endif
