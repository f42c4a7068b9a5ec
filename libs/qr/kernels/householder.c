#include "householder.h"

/* Column-major. Counts are 32-bit, as a tile is small and a GPU's registers are few. */
typedef struct {
    double *data;
    int64_t stride;
    int rows, cols;
} tile;

QN_KERNEL_INLINE double *column_of(tile a, int j) {
    return a.data + j * a.stride;
}

QN_KERNEL_INLINE double product(const double *x, const double *y, int64_t i, double scale) {
    return (scale * x[i]) * (scale * y[i]);
}

/* One thread's dot product of two vectors, each times `scale`. Its four streams hide the latency of
 * loads and additions, and gather less rounding error than one long sum. */
QN_KERNEL_INLINE double lanes_dot(const qn_team *team, const double *x, const double *y, int count,
                                  double scale) {
    const int64_t part = count / 32 * INT64_C(8);
    double sum = 0, rest = 0;
    QN_VECTOR_SUM_FOR(team, i, 0, part, sum) {
        sum += (product(x, y, i, scale) + product(x, y, i + part, scale)) +
               (product(x, y, i + 2 * part, scale) + product(x, y, i + 3 * part, scale));
    }
    QN_VECTOR_SUM_FOR(team, i, 4 * part, count, rest) rest += product(x, y, i, scale);
    sum += rest;
    qn_vector_reduce(team, qn_sum_f64, &sum);
    return sum;
}

QN_KERNEL_INLINE double sum_of_squares(const qn_team *team, const double *x, int count,
                                       double scale) {
    const int share = (count + team->size - 1) / team->size;
    const int begin = QN_MIN(team->rank * share, count);
    double sum = lanes_dot(team, x + begin, x + begin, QN_MIN(share, count - begin), scale);
    qn_team_reduce(team, qn_sum_f64, &sum);
    return sum;
}

/* Finds I - tau v v', with v[0] = 1, that takes x to a multiple of the first axis. That multiple
 * goes in x[0] and the rest of v below it. Gives tau. */
QN_KERNEL_INLINE double make_reflector(const qn_team *team, double *x, int count) {
    const double head = x[0];
    double scale = 1, tail = sum_of_squares(team, x + 1, count - 1, scale);
    const double whole = head * head + tail;
    if (whole < 0x1p-800 || whole > 0x1p800) {
        scale = whole < 1 ? 0x1p600 : 0x1p-600;
        tail = sum_of_squares(team, x + 1, count - 1, scale);
    }
    qn_team_barrier(team);
    if (tail == 0) return 0;
    const double alpha = scale * head, beta = -copysign(sqrt(alpha * alpha + tail), alpha);
    const double weight = 1 / (alpha - beta);
    QN_TEAM_VECTOR_FOR(team, i, 1, count) x[i] = scale * x[i] * weight;
    QN_ONCE_PER_TEAM(team) x[0] = beta / scale;
    return (beta - alpha) / beta;
}

/* Applies reflector j to the columns after it, up to `end`. */
QN_KERNEL_INLINE void reflect(const qn_team *team, tile a, int j, int end, double tau) {
    const double *QN_RESTRICT v = column_of(a, j) + j;
    const int count = a.rows - j;
    qn_team_barrier(team);
    QN_TEAM_FOR(team, k, j + 1, end) {
        double *QN_RESTRICT y = column_of(a, (int)k) + j;
        const double weight = tau * (y[0] + lanes_dot(team, v + 1, y + 1, count - 1, 1));
        qn_vector_barrier(team);
        if (team->lane == 0) y[0] -= weight;
        QN_VECTOR_SIMD_FOR(team, i, 1, count) y[i] -= weight * v[i];
    }
    qn_team_barrier(team);
}

QN_KERNEL_INLINE void factor(const qn_team *team, tile a, tile r, double *taus) {
    const int steps = QN_MIN(a.rows, a.cols);
    for (int j = 0; j < steps; j++) {
        const double tau = make_reflector(team, column_of(a, j) + j, a.rows - j);
        QN_ONCE_PER_TEAM(team) taus[j] = tau;
        reflect(team, a, j, a.cols, tau);
    }
    QN_TEAM_FOR(team, j, 0, a.cols) {
        double *from = column_of(a, (int)j), *to = column_of(r, (int)j);
        QN_VECTOR_FOR(team, i, 0, a.cols) {
            const bool in_r = i <= j && i < steps;
            to[i] = in_r ? from[i] : 0;
            if (in_r) from[i] = 0;
        }
    }
    for (int j = steps - 1; j >= 0; j--) {
        const double tau = taus[j];
        double *v = column_of(a, j) + j;
        reflect(team, a, j, steps, tau);
        QN_TEAM_VECTOR_FOR(team, i, 1, a.rows - j) v[i] *= -tau;
        QN_ONCE_PER_TEAM(team) v[0] = 1 - tau;
    }
}

QN_KERNEL_INLINE void copy_tile(const qn_team *team, tile to, tile from) {
    qn_team_barrier(team);
    QN_TEAM_FOR(team, j, 0, to.cols) {
        double *QN_RESTRICT y = column_of(to, (int)j);
        const double *QN_RESTRICT x = column_of(from, (int)j);
        QN_VECTOR_SIMD_FOR(team, i, 0, to.rows) y[i] = x[i];
    }
    qn_team_barrier(team);
}

QN_TEAM_KERNEL(qr_factor_tiles, k, team) {
    const qn_span span = qr_tile_rows(k->tiling, team->league_rank);
    const int rows = (int)(span.end - span.begin), cols = (int)k->tiling.cols;
    const tile a = {&qn_at(k->a, span.begin, 0), k->a.stride[1], rows, cols};
    const tile r = {&qn_at(k->stack, team->league_rank * cols, 0), k->stack.stride[1], cols, cols};
    double *taus = qn_team_scratch(team, double, cols);
    if (k->in_scratch) {
        const tile near = {qn_team_scratch(team, double, (int64_t)rows *cols), rows, rows, cols};
        copy_tile(team, near, a);
        factor(team, near, r, taus);
        copy_tile(team, a, near);
    } else {
        factor(team, a, r, taus);
    }
}

/* Column j of the product needs only columns up to j, so going backwards it can work in place. */
QN_TEAM_KERNEL(qr_multiply_tiles, k, team) {
    const int64_t index = team->league_rank / k->strips, cols = k->tiling.cols;
    const qn_span span = qr_tile_rows(k->tiling, index);
    const qr_strip strip = qr_take_strip(team, team->league_rank % k->strips, span.begin, span.end);
    if (strip.rows <= 0) return;
    for (int64_t j = cols - 1; j >= 0; j--) {
        qr_strip_clear(team, strip);
        qr_strip_add(team, strip, k->a.ro, j + 1, k->stack, index * cols, j);
        qr_strip_store(team, strip, 1, k->a, j);
    }
}

QN_KERNEL_2D(qr_upper, k, j, i) {
    qn_at(k->r, i, j) = i <= j ? qn_at(k->a, i, j) : 0;
}

#if QN_PASS_HOST
void qr_householder_on_host(double *a, int64_t rows, int64_t cols, int64_t stride, double *r,
                            double *workspace) {
    const qn_team alone = {.league_size = 1, .size = 1, .lanes = 1};
    factor(&alone, (tile){a, stride, (int)rows, (int)cols}, (tile){r, cols, (int)cols, (int)cols},
           workspace);
}
#endif
