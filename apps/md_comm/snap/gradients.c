/* A team has an atom in each lane of its packs, and keeps their matrices in scratch memory. Its
 * threads share out the neighbours, or the families of tables.h. So all lanes follow the same
 * tables. */
#define QN_LARGEST_TEAM 512

#include "snap/gradients.h"

#include "snap/complex.h"
#include "system/vectors.h"

typedef struct {
    md_snap_tables tables;
    md_snap_atoms atoms;
    int room; /* for the matrices, or for the powers of a batch of neighbours */
} md_snap_gradients_args;
QN_DECLARE_KERNEL(md_snap_gradients);

/* The atoms of one lane. */
typedef struct {
    const md_snap_tables *tables;
    const md_snap_atoms *atoms;
    int64_t first;
    qn_pack_index element;

    /* Scratch memory, in which lanes alternate. The moments become the energy's derivatives. */
    char *matrices, *moments;
    uint32_t stride;
} group;

#define MATRICES(g, place) (*(md_complex *)((g)->matrices + (size_t)(place) * (g)->stride))
#define MOMENTS(g, place) (*(md_complex *)((g)->moments + (size_t)(place) * (g)->stride))

/* Loops over a task's members and lines, which stay in registers if `count` and `lines` are
 * constants. */
#define EACH_MEMBER(c, count) QN_UNROLL(4) for (int c = 0; (c) < (count); (c)++)
#define EACH_LINE(line, lines) QN_UNROLL(2) for (int line = 0; (line) < (lines); (line)++)
#define CALL_FOR_LINES(function, task, count, ...)                                                 \
    (md_is_paired((task).alpha, (task).beta) ? function(task, count, 2, __VA_ARGS__)               \
                                             : function(task, count, 1, __VA_ARGS__))
#define CALL_FOR_SHAPE(function, task, ...)                                                        \
    ((task).count == 1   ? CALL_FOR_LINES(function, task, 1, __VA_ARGS__)                          \
     : (task).count == 2 ? CALL_FOR_LINES(function, task, 2, __VA_ARGS__)                          \
     : (task).count == 3 ? CALL_FOR_LINES(function, task, 3, __VA_ARGS__)                          \
                         : CALL_FOR_LINES(function, task, 4, __VA_ARGS__))

QN_KERNEL_INLINE qn_pack by_element(const group *g, const double *row, qn_pack_index element) {
    return qn_pack_gather_row(row, g->tables->radius.extent[0], element);
}

QN_KERNEL_INLINE qn_pack linear_row(const group *g, int row) {
    return by_element(g, &qn_at(g->tables->linear, row, 0), g->element);
}

/* ---- A neighbour on the 3-sphere ---- */

/* cos + i sin of so many turns. */
QN_KERNEL_INLINE md_complex direction_of(qn_pack turns) {
    double from[QN_PACK], cosine[QN_PACK], sine[QN_PACK];
    qn_pack_store(from, turns);
    QN_SIMD
    for (int lane = 0; lane < QN_PACK; lane++) {
        const qn_direction direction = qn_direction_of_turns(from[lane]);
        cosine[lane] = direction.cos;
        sine[lane] = direction.sin;
    }
    return md_complex_of(qn_pack_load(cosine), qn_pack_load(sine));
}

typedef struct {
    md_complex a, b;
    qn_pack s, weight;

    /* Slopes are by the distance. */
    md_vectors unit;
    qn_pack sine, per_r, angle_slope, weight_slope;
} point;

/* An atom that has no n-th neighbour gets one without weight. */
QN_KERNEL_INLINE point point_of(const group *g, int n) {
    const md_snap_parameters *with = &g->tables->parameters;
    const qn_pack one = qn_pack_of(1), zero = qn_pack_of(0);
    const qn_mask real = qn_pack_less(
        qn_pack_of(n), qn_pack_of_index(qn_pack_index_load(&qn_at(g->atoms->count, g->first))));
    qn_pack d[3];
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++)
        d[axis] = qn_pack_select(
            real, qn_pack_load(&MD_IN_BLOCK(g->atoms->vector, g->first, n, axis)), one);
    const qn_pack_index element =
        qn_pack_index_load(&MD_IN_BLOCK(g->atoms->neighbor, g->first, n, MD_NEAR_ELEMENT));
    const double *radius = g->tables->radius.data;
    const qn_pack cutoff =
        with->rcutfac * (by_element(g, radius, g->element) + by_element(g, radius, element));
    const qn_pack weight = qn_pack_keep(real, by_element(g, g->tables->weight.data, element));

    point p;
    const qn_pack r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    const qn_pack per_span = qn_pack_reciprocal(real, cutoff - with->rmin0);
    p.per_r = qn_pack_rsqrt(r2);
    const qn_pack share = (r2 * p.per_r - with->rmin0) * per_span;
    const md_complex fade = direction_of(with->switched ? 0.5 * qn_pack_max(share, zero) : zero);
    p.weight = 0.5 * weight * (1 + fade.re);
    p.weight_slope = -0.5 * M_PI * weight * per_span * fade.im;

    /* Within rmin0 the angle is negative, and the point is the opposite one. */
    md_complex angle = direction_of(0.5 * with->rfac0 * share);
    angle = md_scaled(qn_pack_select(qn_pack_less(share, zero), -one, one), angle);
    p.angle_slope = M_PI * with->rfac0 * per_span;
    p.sine = angle.im;
    p.unit.x = d[0] * p.per_r;
    p.unit.y = d[1] * p.per_r;
    p.unit.z = d[2] * p.per_r;
    p.a = md_complex_of(angle.re, p.sine * p.unit.z);
    p.b = md_complex_of(p.sine * p.unit.y, p.sine * p.unit.x);
    p.s = 1 - 2 * md_plus_dot(zero, p.b, p.b);
    return p;
}

/* ---- From neighbours to matrices ---- */

/* A neighbour's powers are those of a, those of b, and those of s times its weight. */
QN_INLINE int powers_of_a_neighbor(int twojmax) {
    return 2 * (twojmax + 1) + twojmax / 2 + 1;
}

QN_KERNEL_INLINE void store_powers(const group *g, int n, int place) {
    const int side = g->tables->parameters.twojmax + 1;
    const point p = point_of(g, n);
    md_complex a = md_real(1), b = a;
    qn_pack weight = p.weight;
    for (int power = 0; power < side; power++) {
        MATRICES(g, place + power) = a;
        MATRICES(g, place + side + power) = b;
        a = md_times(a, p.a);
        b = md_times(b, p.b);
    }
    for (int k = 0; 2 * k < side; k++, weight *= p.s) MATRICES(g, place + 2 * side + k).re = weight;
}

/* The sums begin with the atom itself, which is at a = 1. */
QN_KERNEL_INLINE void add_moments(md_family task, int count, int lines, const group *g,
                                  int neighbors, bool begins) {
    const int twojmax = g->tables->parameters.twojmax, step = powers_of_a_neighbor(twojmax);
    md_complex sum[MD_TASK_MEMBERS][2];
    EACH_MEMBER(c, count)
    EACH_LINE(line, lines)
    sum[c][line] = begins ? md_real(task.beta == 0) : MOMENTS(g, task.place + lines * c + line);
    for (int place = 0; place < neighbors * step; place += step) {
        const md_complex a = MATRICES(g, place + task.alpha),
                         b = MATRICES(g, place + twojmax + 1 + task.beta);
        const md_complex product[2] = {md_times(a, b), md_times(a, md_conjugate(b))};
        EACH_MEMBER(c, count) {
            const qn_pack weight = MATRICES(g, place + 2 * (twojmax + 1) + task.first + c).re;
            EACH_LINE(line, lines)
            sum[c][line] = md_plus_scaled(sum[c][line], weight, product[line]);
        }
    }
    EACH_MEMBER(c, count)
    EACH_LINE(line, lines) MOMENTS(g, task.place + lines * c + line) = sum[c][line];
}

QN_KERNEL_INLINE void find_moments(const qn_team *team, const group *g, int neighbors, int room) {
    const int step = powers_of_a_neighbor(g->tables->parameters.twojmax), batch = room / step;
    for (int first = 0; first == 0 || first < neighbors; first += batch) {
        const int count = QN_MIN(neighbors - first, batch);
        QN_TEAM_FOR(team, n, 0, count) store_powers(g, first + (int)n, (int)n * step);
        qn_team_barrier(team);
        QN_TEAM_FOR(team, n, 0, g->tables->tasks.extent[0]) {
            const md_family task = qn_at(g->tables->tasks, n);
            CALL_FOR_SHAPE(add_moments, task, g, count, first == 0);
        }
        qn_team_barrier(team);
    }
}

QN_KERNEL_INLINE int place_of(md_family family, int k, int line) {
    const int j = family.alpha + family.beta + 2 * k;
    return md_element_place(j, k + line * family.beta, k + (1 - line) * family.beta);
}

QN_KERNEL_INLINE void make_elements(const group *g, md_family family) {
    const int beta = family.beta, lines = 1 + md_is_paired(family.alpha, beta);
    const qn_pack sign = qn_pack_of(beta % 2 ? -1 : 1);
    for (int line = 0; line < lines; line++) {
        for (int k = 0; k < family.count; k++) {
            const double *d = &qn_at(g->tables->polynomials, family.begin + k * family.count);
            md_complex sum = md_real(0);
            for (int t = 0; t <= k; t++)
                sum = md_plus_scaled(sum, qn_pack_of(d[t]),
                                     MOMENTS(g, family.place + lines * t + line));
            const int j = family.alpha + beta + 2 * k, place = place_of(family, k, line);
            const int opposite = md_element_place(j, 0, 0) + md_element_place(j, j, j) - place;
            const md_complex with_sign = md_scaled(sign, sum);
            MATRICES(g, opposite) = md_conjugate(line ? sum : with_sign);
            MATRICES(g, place) = line ? with_sign : sum;
        }
    }
}

/* ---- The energy's derivatives by the matrices ---- */

/* The energy's derivative by a component; or a later row of `linear`. */
QN_KERNEL_INLINE qn_pack slope_by(const group *g, int row) {
    if (!g->tables->parameters.quadratic || row >= g->tables->components) return linear_row(g, row);
    return qn_pack_load(&MD_IN_BLOCK(g->atoms->component, g->first, row, MD_COMPONENT_SLOPE));
}

/* Adds a run of products to y, and gives the word after it. */
QN_KERNEL_INLINE const uint64_t *add_run(const group *g, const uint64_t *word, int count, int lines,
                                         md_complex y[MD_TASK_MEMBERS][2]) {
    const uint64_t head = QN_LOAD_READ_ONLY(word++);
    const uint64_t *end = word + (head >> 32) * (1 + count);
    md_complex z[MD_TASK_MEMBERS][2];
    EACH_MEMBER(c, count)
    EACH_LINE(line, lines) z[c][line] = md_real(0);
    uint64_t next = QN_LOAD_READ_ONLY(word); /* fetched a turn ahead, to hide the wait */
    do {
        const uint64_t places = next;
        next = QN_LOAD_READ_ONLY(word + 1 + count);
        md_complex product[2];
        EACH_LINE(line, lines) {
            const uint32_t two = (uint32_t)(places >> 32 * line);
            product[line] = md_times(MATRICES(g, two & UINT16_MAX), MATRICES(g, two >> 16));
        }
        EACH_MEMBER(c, count) {
            const qn_pack factor = qn_pack_of(qn_f64_of_bits(QN_LOAD_READ_ONLY(word + 1 + c)));
            EACH_LINE(line, lines) z[c][line] = md_plus_scaled(z[c][line], factor, product[line]);
        }
        word += 1 + count;
    } while (word < end);
    EACH_MEMBER(c, count) {
        const qn_pack slope = slope_by(g, (int)(head >> 8 * c & UINT8_MAX));
        EACH_LINE(line, lines) y[c][line] = md_plus_scaled(y[c][line], slope, z[c][line]);
    }
    return end;
}

/* Gives the task's share of Y . U. If it `stores`, Y takes the moments' place, doubled where it
 * also stands for the opposite corner. */
QN_KERNEL_INLINE qn_pack couple(md_family task, int count, int lines, const group *g, bool stores) {
    md_complex y[MD_TASK_MEMBERS][2];
    EACH_MEMBER(c, count)
    EACH_LINE(line, lines) y[c][line] = md_real(0);
    const uint64_t *words = g->tables->products.data, *word = words + task.begin;
    while (word < words + task.end) word = add_run(g, word, count, lines, y);

    const qn_pack corners = qn_pack_of(task.alpha + task.beta > 0 ? 2 : 1);
    qn_pack sum = qn_pack_of(0);
    EACH_MEMBER(c, count) {
        EACH_LINE(line, lines) {
            const md_complex both = md_scaled(corners, y[c][line]);
            if (stores) MOMENTS(g, task.place + lines * c + line) = both;
            sum = md_plus_dot(sum, both, MATRICES(g, place_of(task, task.first + c, line)));
        }
    }
    return sum;
}

/* Finds a quadratic potential's slopes, and gives this thread's share of the energy. */
QN_KERNEL_INLINE qn_pack find_slopes(const qn_team *team, const group *g) {
    const md_snap_tables *tables = g->tables;
#define COMPONENT(l, part) (&MD_IN_BLOCK(g->atoms->component, g->first, l, part))
    QN_TEAM_FOR(team, l, 0, tables->components) {
        qn_pack value = qn_pack_of(-qn_at(tables->lone_value, l));
        for (int n = qn_at(tables->first_task, l); n < qn_at(tables->first_task, l + 1); n++) {
            const md_family task = qn_at(tables->component_tasks, n);
            value += CALL_FOR_LINES(couple, task, 1, g, false);
        }
        qn_pack_store(COMPONENT(l, MD_COMPONENT_VALUE), value);
    }
    qn_team_barrier(team);
    qn_pack energy = qn_pack_of(0);
    QN_TEAM_FOR(team, l, 0, tables->components) {
        const qn_pack linear = linear_row(g, (int)l);
        qn_pack slope = linear;
        for (int m = 0; m < tables->components; m++)
            slope += by_element(g, &qn_at(tables->quadratic, l, m, 0), g->element) *
                     qn_pack_load(COMPONENT(m, MD_COMPONENT_VALUE));
        qn_pack_store(COMPONENT(l, MD_COMPONENT_SLOPE), slope);
        energy += 0.5 * (linear + slope) * qn_pack_load(COMPONENT(l, MD_COMPONENT_VALUE));
    }
    qn_team_barrier(team);
    return energy;
}

/* Stores Y. Each thread takes the next task as it becomes free. */
QN_KERNEL_INLINE void find_derivatives(const qn_team *team, const group *g, int32_t *next_task) {
    for (int32_t n = team->rank; n < g->tables->tasks.extent[0];) {
        const md_family task = qn_at(g->tables->tasks, n);
        (void)CALL_FOR_SHAPE(couple, task, g, true);
        QN_ONCE_PER_THREAD_BROADCAST(team, n) n = qn_atomic_add(next_task, 1);
    }
}

/* A linear potential's energy is cubic in U, and so is a third of Y . U. */
QN_KERNEL_INLINE qn_pack cubic_energy(const group *g, md_family family) {
    const int lines = 1 + md_is_paired(family.alpha, family.beta);
    qn_pack sum = qn_pack_of(0);
    for (int k = 0; k < family.count; k++)
        for (int line = 0; line < lines; line++)
            sum = md_plus_dot(sum, MOMENTS(g, family.place + lines * k + line),
                              MATRICES(g, place_of(family, k, line)));
    return sum * (1.0 / 3);
}

/* ---- Back to the neighbours ---- */

/* Turns Y into the derivatives by the moments. A paired family's become those by Re(a^alpha) b^beta
 * and by Im(a^alpha) b^beta. */
QN_KERNEL_INLINE void make_moment_slopes(const group *g, md_family family) {
    const int lines = 1 + md_is_paired(family.alpha, family.beta);
    const double sign = family.beta % 2 ? -1 : 1;
    for (int t = 0; t < family.count; t++) {
        md_complex p = md_real(0), q = p;
        for (int k = t; k < family.count; k++) {
            const double d = qn_at(g->tables->polynomials, family.begin + k * family.count + t);
            p = md_plus_scaled(p, qn_pack_of(d), MOMENTS(g, family.place + lines * k));
            if (lines == 2)
                q = md_plus_scaled(q, qn_pack_of(sign * d), MOMENTS(g, family.place + 2 * k + 1));
        }
        MOMENTS(g, family.place + lines * t) = md_complex_of(p.re + q.re, p.im - q.im);
        if (lines == 2)
            MOMENTS(g, family.place + 2 * t + 1) = md_complex_of(p.im + q.im, q.re - p.re);
    }
}

/* Sums a family's lines as polynomials in s, with their slopes, and gives the next family's place.
 */
QN_KERNEL_INLINE int sum_in_s(const group *g, int place, int members, int lines, qn_pack s,
                              md_complex value[2], md_complex slope[2]) {
    EACH_LINE(line, lines) {
        value[line] = MOMENTS(g, place + lines * (members - 1) + line);
        slope[line] = md_real(0);
    }
    for (int k = members - 2; k >= 0; k--) {
        EACH_LINE(line, lines) {
            slope[line] = md_plus_scaled(value[line], s, slope[line]);
            value[line] = md_plus_scaled(MOMENTS(g, place + lines * k + line), s, value[line]);
        }
    }
    return place + lines * members;
}

/* What a neighbour of unit weight adds to the energy at first order, and its derivatives. */
typedef struct {
    qn_pack value, by_s;
    md_complex by_a, by_b;
} harmonic_sum;

QN_KERNEL_INLINE harmonic_sum sum_harmonics(const group *g, const point *p) {
    const int twojmax = g->tables->parameters.twojmax;
    harmonic_sum sum = {qn_pack_of(0), qn_pack_of(0), md_real(0), md_real(0)};
    md_complex a = md_real(1), a_slope = md_real(0), value[2], slope[2];
    for (int alpha = 0, place = 0; alpha <= twojmax; alpha++) {
        /* What multiplies the two parts of a^alpha, and its slope by s. */
        place = sum_in_s(g, place, (twojmax - alpha) / 2 + 1, 1, p->s, value, slope);
        md_complex of_a = value[0], of_a_slope = slope[0], b = md_real(1);
        for (int beta = 1; alpha + beta <= twojmax; beta++) {
            const int members = (twojmax - alpha - beta) / 2 + 1;
            const md_complex b_slope = md_scaled(qn_pack_of(beta), md_conjugate(b));
            md_complex of_b;
            b = md_times(b, p->b);
            if (alpha == 0) {
                place = sum_in_s(g, place, members, 1, p->s, value, slope);
                of_b = value[0];
            } else {
                place = sum_in_s(g, place, members, 2, p->s, value, slope);
                of_b = md_plus_scaled(md_scaled(a.re, value[0]), a.im, value[1]);
                of_a.im = md_plus_dot(of_a.im, value[1], b);
                of_a_slope.im = md_plus_dot(of_a_slope.im, slope[1], b);
            }
            of_a.re = md_plus_dot(of_a.re, value[0], b);
            of_a_slope.re = md_plus_dot(of_a_slope.re, slope[0], b);
            sum.by_b = md_plus_times(sum.by_b, of_b, b_slope);
        }
        sum.value = md_plus_dot(sum.value, of_a, a);
        sum.by_s = md_plus_dot(sum.by_s, of_a_slope, a);
        sum.by_a = md_plus_times(sum.by_a, of_a, a_slope);
        a_slope = md_scaled(qn_pack_of(alpha + 1), md_conjugate(a));
        a = md_times(a, p->a);
    }
    return sum;
}

QN_KERNEL_INLINE void store_gradient(const group *g, int n) {
    const point p = point_of(g, n);
    const harmonic_sum sum = sum_harmonics(g, &p);
    const md_complex by_b = md_plus_scaled(sum.by_b, -4 * sum.by_s, p.b);
    const qn_pack along = by_b.im * p.unit.x + by_b.re * p.unit.y + sum.by_a.im * p.unit.z;
    const qn_pack across = p.weight * p.sine * p.per_r;
    const qn_pack radial = p.weight * p.angle_slope * (p.a.re * along - p.sine * sum.by_a.re) +
                           p.weight_slope * sum.value - across * along;
    const qn_pack gradient[3] = {radial * p.unit.x + across * by_b.im,
                                 radial * p.unit.y + across * by_b.re,
                                 radial * p.unit.z + across * sum.by_a.im};
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++)
        qn_pack_store(&MD_IN_BLOCK(g->atoms->vector, g->first, n, axis), gradient[axis]);
}

/* Room for all the lanes, and for aligning a CPU's packs. */
QN_INLINE int64_t scratch_doubles(const md_snap_gradients_args *k, int atoms) {
    return 2 * (int64_t)(k->room + k->tables.moments) * atoms + QN_MAX_PACK;
}

QN_KERNEL_INLINE group group_of(const md_snap_gradients_args *k, qn_team *team) {
    const int lanes = QN_LANES(team);
    char *scratch = (char *)qn_team_scratch(team, double, scratch_doubles(k, lanes * QN_PACK));
    if (!QN_PASS_CUDA) scratch += -(uintptr_t)scratch % sizeof(qn_pack);
    char *mine = scratch + QN_LANE(team) * sizeof(md_complex);
    const uint32_t stride = lanes * sizeof(md_complex);
    const int64_t first = (team->league_rank * lanes + QN_LANE(team)) * QN_PACK;
    const qn_pack_index element = qn_pack_index_load(&qn_at(k->atoms.element, first));
    const group g = {&k->tables, &k->atoms, first, element, mine, mine + k->room * stride, stride};
    return g;
}

QN_TEAM_KERNEL(md_snap_gradients, k, team) {
    const md_snap_tables *tables = &k->tables;
    const group g = group_of(k, team);
    int32_t *next_task = qn_team_scratch(team, int32_t, 1);
    QN_ONCE_PER_TEAM(team) *next_task = team->size;
    const int atoms = QN_LANES(team) * QN_PACK, families = (int)tables->families.extent[0];
    int neighbors = 0;
    for (int n = 0; n < atoms; n++)
        neighbors = QN_MAX(neighbors, qn_at(k->atoms.count, team->league_rank * atoms + n));

    find_moments(team, &g, neighbors, k->room);
    QN_TEAM_FOR(team, n, 0, families) make_elements(&g, qn_at(tables->families, n));
    qn_team_barrier(team);

    const bool quadratic = tables->parameters.quadratic;
    qn_pack energy = quadratic ? find_slopes(team, &g) : qn_pack_of(0);
    find_derivatives(team, &g, next_task);
    qn_team_barrier(team);
    QN_TEAM_FOR(team, n, 0, families) {
        if (!quadratic) energy += cubic_energy(&g, qn_at(tables->families, n));
        make_moment_slopes(&g, qn_at(tables->families, n));
    }
    qn_team_barrier(team);

    MATRICES(&g, team->rank).re = energy;
    QN_TEAM_FOR(team, n, 0, neighbors) store_gradient(&g, (int)n);
    qn_team_barrier(team);
    if (team->rank != 0) return;
    qn_pack total = linear_row(&g, tables->components + 1);
    for (int rank = 0; rank < team->size; rank++) total += MATRICES(&g, rank).re;
    qn_pack_store(&qn_at(k->atoms.energy, g.first), total);
}

#if QN_PASS_HOST
static int64_t scratch_bytes(const md_snap_gradients_args *args, int atoms) {
    return qn_scratch_bytes(double, scratch_doubles(args, atoms)) + qn_scratch_bytes(int32_t, 1);
}

qn_status md_find_snap_gradients(qn_exec *exec, const md_snap_tables *tables,
                                 const md_snap_atoms *atoms, int64_t count) {
    enum { LEAST_BATCH = 7 };
    const int twojmax = tables->parameters.twojmax;
    const md_snap_gradients_args args = {.tables = *tables,
                                         .atoms = *atoms,
                                         .room =
                                             QN_MAX(md_element_place(twojmax + 1, 0, 0),
                                                    LEAST_BATCH * powers_of_a_neighbor(twojmax))};

    /* A GPU's team has as many atoms as fit, and half the threads if two teams fit. */
    const bool gpu = qn_exec_backend(exec) == QN_BACKEND_CUDA;
    const int64_t most = qn_scratch_bytes_max(exec);
    int width = gpu ? MD_SNAP_BLOCK : QN_PACK;
    while (gpu && scratch_bytes(&args, width) > most) width /= 2;
    const int64_t bytes = scratch_bytes(&args, width);
    const int threads = gpu ? QN_LARGEST_TEAM / width / (2 * bytes <= most ? 2 : 1)
                            : QN_MIN(qn_team_size(exec, 1), 2);
    const qn_shape league = qn_league(qn_ceil_div(count, width), threads, gpu ? width : 1, bytes);
    return qn_launch_with(exec, md_snap_gradients, qn_uneven(league), args);
}
#endif
