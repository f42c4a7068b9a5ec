/* Single-source pieces for kernels in which each team owns a strip of a tall matrix's rows. A lane
 * has the same rows in every loop over a strip, so these need no barriers. */
#ifndef QR_STRIPS_H
#define QR_STRIPS_H

#include <quern/quern.h>

enum { QR_LANES = 32, QR_STRIP_ROWS = 512 };

/* Teams with scratch memory for one column of a strip. */
static inline qn_shape qr_strip_league(int64_t strips) {
    return qn_league(strips, 0, QR_LANES, qn_scratch_bytes(double, QR_STRIP_ROWS));
}

static inline qn_shape qr_strips_of(int64_t rows) {
    return qr_strip_league(qn_ceil_div(rows, QR_STRIP_ROWS));
}

typedef struct {
    int64_t first, rows;
    double *sum;
} qr_strip;

/* Strip number `index` of the rows [begin, end). */
QN_KERNEL_INLINE qr_strip qr_take_strip(qn_team *team, int64_t index, int64_t begin, int64_t end) {
    const int64_t first = begin + index * QR_STRIP_ROWS;
    const qr_strip strip = {first, QN_MIN(end - first, (int64_t)QR_STRIP_ROWS),
                            qn_team_scratch(team, double, QR_STRIP_ROWS)};
    return strip;
}

/* Written out, so that a vector loop and its remainder round alike. */
QN_KERNEL_INLINE double qr_fma(double a, double b, double c) {
#if QN_PASS_CUDA || defined(FP_FAST_FMA)
    return fma(a, b, c);
#else
    return a * b + c;
#endif
}

QN_KERNEL_INLINE void qr_strip_clear(const qn_team *team, qr_strip strip) {
    QN_TEAM_VECTOR_FOR(team, i, 0, strip.rows) strip.sum[i] = 0;
}

/* Adds the first `terms` columns of `a`, column l weighted by c(first + l, j), to the sum. */
QN_KERNEL_INLINE void qr_strip_add(const qn_team *team, qr_strip strip, qn_const_f64_2d a,
                                   int64_t terms, qn_const_f64_2d c, int64_t first, int64_t j) {
    double *QN_RESTRICT sum = strip.sum;
    int64_t l = 0;
    for (; l + 4 <= terms; l += 4) {
        const double *x0 = &qn_at(a, strip.first, l), *x1 = &qn_at(a, strip.first, l + 1);
        const double *x2 = &qn_at(a, strip.first, l + 2), *x3 = &qn_at(a, strip.first, l + 3);
        const double c0 = qn_at(c, first + l, j), c1 = qn_at(c, first + l + 1, j);
        const double c2 = qn_at(c, first + l + 2, j), c3 = qn_at(c, first + l + 3, j);
        QN_TEAM_VECTOR_FOR(team, i, 0, strip.rows) {
            const double half = qr_fma(c1, x1[i], qr_fma(c0, x0[i], sum[i]));
            sum[i] = qr_fma(c3, x3[i], qr_fma(c2, x2[i], half));
        }
    }
    for (; l < terms; l++) {
        const double *x = &qn_at(a, strip.first, l);
        const double weight = qn_at(c, first + l, j);
        QN_TEAM_VECTOR_FOR(team, i, 0, strip.rows) sum[i] = qr_fma(weight, x[i], sum[i]);
    }
}

/* Column j of `a` becomes the sum times `scale`. */
QN_KERNEL_INLINE void qr_strip_store(const qn_team *team, qr_strip strip, double scale, qn_f64_2d a,
                                     int64_t j) {
    double *QN_RESTRICT column = &qn_at(a, strip.first, j);
    QN_TEAM_VECTOR_FOR(team, i, 0, strip.rows) column[i] = scale * strip.sum[i];
}

#endif
