#include "small.h"

#include <math.h>
#include <string.h>

#include <quern/kernel.h>
#include <quern/pack.h>

static void add_multiple(int64_t count, double alpha, const double *QN_RESTRICT x,
                         double *QN_RESTRICT y) {
    for (int64_t i = 0; i < count; i++) y[i] += alpha * x[i];
}

/* The rows that are added at a time: few enough to stream through the caches. */
enum { TERMS = 16 };

/* y gains `sign` times weights[k * step] times row k, for k < terms; rows are n apart. The sums
 * stay in registers, as a GPU waits for this arithmetic between its passes. */
static void add_rows(int64_t n, int64_t count, int64_t terms, double sign, const double *weights,
                     int64_t step, const double *rows, double *y) {
    enum { PACKS = 4, WIDTH = PACKS * QN_PACK };
    for (int64_t first = 0; first < count; first += WIDTH) {
        qn_mask live[PACKS];
        qn_pack sums[PACKS];
        int64_t at[PACKS];
        QN_UNROLL(4)
        for (int64_t p = 0; p < PACKS; p++) {
            live[p] = qn_pack_first(QN_MAX(count - first - p * QN_PACK, 0));
            at[p] = QN_MIN(first + p * QN_PACK, count - 1);
            sums[p] = qn_pack_load_masked(y + at[p], live[p]);
        }
        for (int64_t k = 0; k < terms; k++) {
            QN_UNROLL(4)
            for (int p = 0; p < PACKS; p++)
                sums[p] +=
                    sign * weights[k * step] * qn_pack_load_masked(rows + k * n + at[p], live[p]);
        }
        QN_UNROLL(4)
        for (int p = 0; p < PACKS; p++) qn_pack_store_masked(y + at[p], live[p], sums[p]);
    }
}

static void scale_by(int64_t count, double alpha, double *x) {
    for (int64_t i = 0; i < count; i++) x[i] *= alpha;
}

static double dot(int64_t count, const double *x, const double *y) {
    double sum = 0;
    QN_SIMD_SUM(sum)
    for (int64_t i = 0; i < count; i++) sum += x[i] * y[i];
    return sum;
}

int64_t qr_cholesky(int64_t n, const double *gram, double shift, double *r) {
    for (int64_t i = 0; i < n; i++) {
        double *row = r + i * n;
        memset(row, 0, (size_t)i * sizeof *row);
        memcpy(row + i, gram + i * n + i, (size_t)(n - i) * sizeof *row);
        row[i] += shift * row[i];
        for (int64_t k = 0; k < i; k += TERMS)
            add_rows(n, n - i, QN_MIN(TERMS, i - k), -1, r + k * n + i, n, r + k * n + i, row + i);
        if (!(row[i] > 0)) return i;
        row[i] = sqrt(row[i]);
        scale_by(n - i - 1, 1 / row[i], row + i + 1);
    }
    return n;
}

void qr_inverse_row(int64_t n, int64_t size, const double *r, int64_t i, double scale,
                    double *row) {
    memset(row, 0, (size_t)size * sizeof *row);
    row[i] = scale;
    for (int64_t k = i; k < size; k++) {
        row[k] /= r[k * n + k];
        add_multiple(size - k - 1, -row[k], r + k * n + k + 1, row + k + 1);
    }
}

void qr_column_growth(int64_t n, int64_t size, const double *r, const double *gram, double *growth,
                      double *workspace) {
    memset(growth, 0, (size_t)n * sizeof *growth);
    memset(workspace, 0, (size_t)(n * n) * sizeof *workspace);
    for (int64_t j = 0; j < size; j++) {
        double *column = workspace + j * n;
        column[j] = sqrt(gram[j * n + j]);
        for (int64_t k = 0; k < j; k += TERMS) {
            const int64_t terms = QN_MIN(TERMS, j - k);
            add_rows(n, k + terms, terms, -1, r + k * n + j, n, workspace + k * n, column);
        }
        scale_by(j + 1, 1 / r[j * n + j], column);
        growth[j] = dot(j + 1, column, column);
    }
}

void qr_multiply_upper(int64_t n, const double *left, const double *right, double *product) {
    memset(product, 0, (size_t)(n * n) * sizeof *product);
    for (int64_t i = 0; i < n; i++)
        for (int64_t k = i; k < n; k += TERMS)
            add_rows(n, n - k, QN_MIN(TERMS, n - k), 1, left + i * n + k, 1, right + k * n + k,
                     product + i * n + k);
}

double qr_largest(int64_t count, const double *values) {
    double largest = 0;
    for (int64_t i = 0; i < count; i++) qn_max_f64_add(&largest, fabs(values[i]));
    return largest;
}

double qr_scale_for(double size) {
    return size > 0 && isfinite(size) ? ldexp(1, -QN_MAX(ilogb(size), -1000)) : 1;
}

double qr_norm2(int64_t n, double *a, double *workspace) {
    enum { ITERATIONS = 60 };
    const double largest = qr_largest(n * n, a), scale = qr_scale_for(largest);
    if (largest == 0 || !isfinite(largest)) return largest;
    scale_by(n * n, scale, a);

    /* Starting from the longest row, the estimate is never under that row's length. */
    double *x = workspace, *y = workspace + n, square = 0;
    for (int64_t i = 0; i < n; i++) {
        if (dot(n, a + i * n, a + i * n) <= square) continue;
        square = dot(n, a + i * n, a + i * n);
        memcpy(x, a + i * n, (size_t)n * sizeof *x);
    }
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        scale_by(n, 1 / sqrt(dot(n, x, x)), x);
        for (int64_t i = 0; i < n; i++) y[i] = dot(n, a + i * n, x);
        memset(x, 0, (size_t)n * sizeof *x);
        for (int64_t i = 0; i < n; i++) add_multiple(n, y[i], a + i * n, x);
    }
    return sqrt(dot(n, y, y)) / scale;
}

int64_t qr_pivoted_rank(int64_t n, double *a, double tolerance) {
    scale_by(n * n, qr_scale_for(qr_largest(n * n, a)), a);
    double least = 0;
    for (int64_t rank = 0; rank < n; rank++) {
        double *pivot = a + rank * n, *longest = pivot, square = 0;
        for (double *row = pivot; row < a + n * n; row += n) {
            const double length = dot(n, row, row);
            if (length > square) longest = row;
            square = fmax(square, length);
        }
        if (rank == 0) least = tolerance * tolerance * square;
        if (square <= least) return rank;
        for (int64_t j = 0; j < n; j++) {
            const double held = pivot[j];
            pivot[j] = longest[j];
            longest[j] = held;
        }
        for (double *row = pivot + n; row < a + n * n; row += n)
            add_multiple(n, -dot(n, pivot, row) / square, pivot, row);
    }
    return n;
}
