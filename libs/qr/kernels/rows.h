/* Single-source pieces for kernels in which a thread holds a pack of rows of one panel, a matrix of
 * up to QR_PANEL columns. Substitution then needs no communication. */
#ifndef QR_ROWS_H
#define QR_ROWS_H

#include <quern/pack.h>
#include <quern/quern.h>

#include "../plan.h"

/* A narrow panel skips columns in groups of this many. */
enum { QR_ROWS_GROUP = 8 };

enum { QR_PANEL_ENTRIES = QR_PANEL * QR_PANEL };

typedef struct {
    qn_pack x[QR_PANEL];
} qr_panel_rows;

/* Starts at a(row, first). What lies outside the matrix is zero. */
QN_KERNEL_INLINE void qr_rows_load(qr_panel_rows *rows, qn_const_f64_2d a, int64_t row,
                                   int64_t first) {
    const qn_mask live = qn_pack_first(QN_MAX(a.extent[0] - row, 0));
    const int cols = (int)(a.extent[1] - first);
    const double *from = a.data + row + first * a.stride[1];
    QN_UNROLL(32)
    for (int j = 0; j < QR_PANEL; j++, from += a.stride[1])
        rows->x[j] = j < cols ? qn_pack_load_masked(from, live) : qn_pack_of(0);
}

QN_KERNEL_INLINE void qr_rows_store(const qr_panel_rows *rows, qn_f64_2d a, int64_t row,
                                    int64_t first) {
    const qn_mask live = qn_pack_first(QN_MAX(a.extent[0] - row, 0));
    const int cols = (int)(a.extent[1] - first);
    double *to = a.data + row + first * a.stride[1];
    QN_UNROLL(32)
    for (int j = 0; j < QR_PANEL; j++, to += a.stride[1])
        if (j < cols) qn_pack_store_masked(to, live, rows->x[j]);
}

/* Adds `column` times a row of weights to the group of columns from `first`, but not up to `done`.
 */
QN_KERNEL_INLINE void qr_rows_add(qr_panel_rows *rows, qn_pack column, const double *weights,
                                  int first, int done) {
    QN_UNROLL(8)
    for (int j = first; j < first + QR_ROWS_GROUP; j++)
        if (j > done) rows->x[j] = qn_pack_fma(qn_pack_of(weights[j]), column, rows->x[j]);
}

/* Substitution with a packed triangle of QR_PANEL columns. */
QN_KERNEL_INLINE void qr_rows_solve(qr_panel_rows *rows, const double *triangle, int64_t cols) {
    QN_UNROLL(4)
    for (int first = 0; first < QR_PANEL; first += QR_ROWS_GROUP) {
        if (first >= cols) continue;
        QN_UNROLL(32)
        for (int k = 0; k < QR_PANEL; k++) {
            const double *weights = triangle + (ptrdiff_t)k * QR_PANEL;
            if (k >= first + QR_ROWS_GROUP) continue;
            if (k >= first) rows->x[k] *= weights[k];
            qr_rows_add(rows, rows->x[k], weights, first, k);
        }
    }
}

#endif
