/* TSQR (Demmel, Grigori, Hoemmen and Langou, 2012). On the way up a tree, each node factorises the
 * stacked triangles of its children. On the way down, each child's Q is multiplied by its block of
 * the parent's, which is upper triangular. The lower levels are tiles of a rank's rows, on the
 * device; the upper ones are pairs of ranks. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "kernels/householder.h"
#include "kernels/variants.h"
#include "methods.h"
#include "passes.h"

enum { MOST_LEVELS = 32 };

/* ---- Between ranks. Matrices are column-major, on the host. ---- */

/* A node's factor has as many rows as all its leaves, up to `cols`. The rows of zeros that pad it
 * are left out of a stack, or a rank-deficient matrix could get a Q that leans on them. */
typedef struct {
    int child; /* the other rank */
    int64_t own_rows, childs_rows;
    qn_f64_2d q; /* 2 cols x cols */
} tree_node;

typedef struct {
    tree_node nodes[MOST_LEVELS];
    int count, parent;
} rank_tree;

static int64_t square_bytes(const qn_qr *qr) {
    return qr->cols * qr->cols * (int64_t)sizeof(double);
}

/* Stacks a child's factor under `factor`, which becomes the factor of both. */
static qn_status join_child(qn_qr *qr, tree_node *node, double *factor) {
    const int64_t n = qr->cols;
    double *childs = qr->square;
    QN_TRY(qn_view_create(qr->exec, &node->q, "qr_tree", QN_HOST | QN_LAYOUT_LEFT, 2 * n, n));
    qn_comm_receive(qr->comm, node->child, &node->childs_rows, sizeof node->childs_rows);
    qn_comm_receive(qr->comm, node->child, childs, square_bytes(qr));
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < node->own_rows; i++) qn_at(node->q, i, j) = factor[j * n + i];
        for (int64_t i = 0; i < node->childs_rows; i++)
            qn_at(node->q, node->own_rows + i, j) = childs[j * n + i];
    }
    qr_householder_on_host(node->q.data, node->own_rows + node->childs_rows, n, 2 * n, factor,
                           qr->vectors);
    return QN_OK;
}

static qn_status climb_ranks(qn_qr *qr, rank_tree *tree, double *factor) {
    const int rank = qr->comm ? qn_comm_rank(qr->comm) : 0;
    const int ranks = qr->comm ? qn_comm_size(qr->comm) : 1;
    int64_t rows = QN_MIN(qr->rows, qr->cols);
    tree->parent = rank == 0 ? QN_NO_RANK : rank & (rank - 1);
    for (int64_t reach = 1; !(rank & reach) && rank + reach < ranks; reach *= 2) {
        tree_node *node = &tree->nodes[tree->count++];
        node->child = (int)(rank + reach);
        node->own_rows = rows;
        QN_TRY(join_child(qr, node, factor));
        rows = QN_MIN(rows + node->childs_rows, qr->cols);
    }
    if (tree->parent == QN_NO_RANK) return QN_OK;
    qn_comm_send(qr->comm, tree->parent, &rows, sizeof rows);
    qn_comm_send(qr->comm, tree->parent, factor, square_bytes(qr));
    return QN_OK;
}

/* product = q(first..first + rows, :) weights, padded with rows of zeros. */
static void weigh_block(int64_t n, qn_f64_2d q, int64_t first, int64_t rows, const double *weights,
                        double *product) {
    memset(product, 0, (size_t)(n * n) * sizeof *product);
    for (int64_t j = 0; j < n; j++)
        for (int64_t k = 0; k <= j; k++)
            for (int64_t i = 0; i < rows; i++)
                product[j * n + i] += q.data[k * q.stride[1] + first + i] * weights[j * n + k];
}

static void descend_ranks(qn_qr *qr, const rank_tree *tree, double *weights) {
    if (tree->parent != QN_NO_RANK)
        qn_comm_receive(qr->comm, tree->parent, weights, square_bytes(qr));
    for (int level = tree->count - 1; level >= 0; level--) {
        const tree_node *node = &tree->nodes[level];
        weigh_block(qr->cols, node->q, node->own_rows, node->childs_rows, weights, qr->square);
        qn_comm_send(qr->comm, node->child, qr->square, square_bytes(qr));
        weigh_block(qr->cols, node->q, 0, node->own_rows, weights, qr->square);
        memcpy(weights, qr->square, (size_t)square_bytes(qr));
    }
}

/* At the root: R is the factor with its diagonal made non-negative, and the signs are the weights.
 */
static void split_signs(qn_qr *qr, double *factor) {
    const int64_t n = qr->cols;
    memset(qr->r, 0, (size_t)square_bytes(qr));
    for (int64_t i = 0; i < n; i++) {
        const double sign = copysign(1, factor[i * n + i]);
        for (int64_t j = i; j < n; j++) {
            qr->r[i * n + j] = sign * factor[j * n + i];
            factor[j * n + i] = i == j ? sign : 0;
        }
    }
}

static qn_status require_finite_r(const qn_qr *qr) {
    for (int64_t j = 0; j < qr->cols; j++)
        for (int64_t i = 0; i <= j; i++)
            if (!isfinite(qr->r[i * qr->cols + j]))
                return qn_fail(QN_CHECK_FAILED,
                               "tsqr cannot go on: the length of column %" PRId64
                               " (counted from 0) is not finite; scale the matrix",
                               j);
    return QN_OK;
}

/* Sets R, and replaces this rank's factor in `top` by the weights for its Q. Those are also left
 * in qr->correction. */
static qn_status combine_ranks(qn_qr *qr, qn_f64_2d top) {
    double *factor = qr->correction;
    rank_tree tree = {0};
    QN_TRY(qn_copy_bytes(qr->exec, factor, QN_HOST, top.data, QN_DEVICE, square_bytes(qr)));
    const qn_status status = climb_ranks(qr, &tree, factor);
    if (status == QN_OK) {
        if (tree.parent == QN_NO_RANK) split_signs(qr, factor);
        descend_ranks(qr, &tree, factor);
        if (qr->comm) qn_comm_broadcast(qr->comm, 0, qr->r, square_bytes(qr));
    }
    for (int level = 0; level < tree.count; level++) qn_view_free(qr->exec, &tree.nodes[level].q);
    QN_TRY(status);
    qr->report.reductions += 2;
    QN_TRY(require_finite_r(qr));
    return qn_copy_bytes(qr->exec, top.data, QN_DEVICE, factor, QN_HOST, square_bytes(qr));
}

/* ---- Within a rank ---- */

/* matrix[0] is A, and matrix[l + 1] is the stack of the factors of matrix[l]'s tiles. */
typedef struct {
    qn_f64_2d matrix[MOST_LEVELS + 1];
    qr_tiling tiling[MOST_LEVELS];
    int count;
} tile_tree;

static qn_status plan_tiles(qn_qr *qr, qn_f64_2d a, bool one_tile, tile_tree *tree) {
    const int64_t n = qr->cols, blocks = QN_MAX(QR_SPARE_SHARE, QR_STRIP_ROWS / n);
    int64_t rows = qr->rows, tiles, numbers = 0;
    tree->count = 0;
    do {
        tiles = one_tile ? 1 : QN_MAX(1, qn_ceil_div(rows / n, blocks));
        tree->tiling[tree->count++] = (qr_tiling){rows, n, tiles};
        rows = tiles * n;
        numbers += qr_stride_for(rows) * n;
    } while (tiles > 1);

    QN_TRY(qr_reserve(qr, &qr->spare, "qr_spare", numbers));
    double *next = qr->spare.data;
    tree->matrix[0] = a;
    for (int level = 1; level <= tree->count; level++) {
        qn_f64_2d *stack = &tree->matrix[level];
        rows = tree->tiling[level - 1].count * n;
        QN_TRY(
            qn_view_wrap(qr->exec, stack, "qr_stack", QN_DEVICE | QN_LAYOUT_LEFT, next, rows, n));
        if (level < tree->count) stack->stride[1] = qr_stride_for(rows);
        next += stack->stride[1] * n;
    }
    return qn_zero_bytes(qr->exec, tree->matrix[tree->count].data, QN_DEVICE, square_bytes(qr));
}

static qn_status factor_tiles(qn_qr *qr, const tile_tree *tree, int level) {
    const qr_tiling tiling = tree->tiling[level];
    if (tiling.rows == 0) return QN_OK;
    const int64_t taus = qn_scratch_bytes(double, qr->cols);
    const int64_t tile = qn_scratch_bytes(double, qr_longest_tile(tiling) * qr->cols);
    const bool in_scratch =
        !qn_exec_is_host(qr->exec) && taus + tile <= qn_scratch_bytes_max(qr->exec);

    /* A tile fills a multiprocessor's scratch memory, so its one team must be large. */
    enum { LANES = 16, GPU_THREADS = 32 };
    const int threads = qn_exec_backend(qr->exec) == QN_BACKEND_CUDA ? GPU_THREADS : 0;
    return qn_launch(qr->exec, qr_factor_tiles,
                     qn_league(tiling.count, threads, LANES, in_scratch ? taus + tile : taus),
                     .a = tree->matrix[level], .stack = tree->matrix[level + 1], .tiling = tiling,
                     .in_scratch = in_scratch);
}

static qn_status multiply_tiles(qn_qr *qr, const tile_tree *tree, int level) {
    const qr_tiling tiling = tree->tiling[level];
    const int64_t strips = qn_ceil_div(qr_longest_tile(tiling), QR_STRIP_ROWS);
    return qn_launch(qr->exec, qr_multiply_tiles, qr_strip_league(tiling.count * strips),
                     .a = tree->matrix[level], .stack = tree->matrix[level + 1].ro,
                     .tiling = tiling, .strips = strips);
}

/* On one rank the weights are only signs, and a product with them would slow the vendor down. */
static qn_status flip_signs(qn_qr *qr, qn_f64_2d a) {
    for (int64_t j = 0; j < qr->cols; j++)
        if (qr->correction[j * qr->cols + j] < 0) QN_TRY(qr_scale_column(qr, a, j, -1));
    return QN_OK;
}

qn_status qr_tsqr(qn_qr *qr, qn_f64_2d a) {
    const int64_t n = qr->cols;
    const bool by_vendor = qr->kernels->householder && qr->rows >= n;
    tile_tree tree;
    QN_TRY(plan_tiles(qr, a, by_vendor, &tree));
    for (int level = 0; level < tree.count; level++)
        QN_TRY(by_vendor ? qr->kernels->householder(qr, a, tree.matrix[1])
                         : factor_tiles(qr, &tree, level));
    qr_tally(qr, n, n, 4 * n * n);

    QN_TRY(combine_ranks(qr, tree.matrix[tree.count]));
    if (by_vendor && (!qr->comm || qn_comm_size(qr->comm) == 1)) return flip_signs(qr, a);
    for (int level = tree.count - 1; level >= 0; level--) QN_TRY(multiply_tiles(qr, &tree, level));
    qr_tally(qr, n, n, n * n);
    return QN_OK;
}
