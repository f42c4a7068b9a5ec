/* Single-source pieces for the product of two panels, left'right, whose rows pass through a team's
 * scratch memory a tile at a time. A thread sums one block of entries over one part of the rows. */
#ifndef QR_TILES_H
#define QR_TILES_H

#include "rows.h"
#include "variants.h"

enum {
    /* The excess puts a row's entries in different banks, or cache sets. */
    QR_TILE_STRIDE = QR_TILE_ROWS + QN_MAX(2, QN_PACK),
    QR_TILE_NUMBERS = QR_PANEL * (QR_TILE_ROWS + QN_MAX_PACK),
    QR_BLOCK_SIDE = 4,
    QR_BLOCK_ENTRIES = QR_BLOCK_SIDE * QR_BLOCK_SIDE,
    QR_BLOCK_STRIDE = QR_BLOCK_ENTRIES + 1
};

QN_STATIC_ASSERT(QR_ROWS_GROUP == 2 * QR_BLOCK_SIDE, "a group of columns must be two blocks wide");

/* The columns of a panel are dealt to its groups like cards, so that neighbouring threads read
 * neighbouring columns. A block joins two groups; a symmetric product needs only half of them. */
typedef struct {
    int left_groups, right_groups, blocks, parts;
    bool symmetric;
    double *sums; /* for each part and block */
} qr_product;

/* The scratch numbers that a product needs in a team of `threads`. */
QN_INLINE int64_t qr_product_numbers(int threads) {
    enum { MOST_BLOCKS = QR_PANEL_ENTRIES / QR_BLOCK_ENTRIES };
    return (int64_t)QN_MAX(threads, (int)MOST_BLOCKS) * QR_BLOCK_STRIDE;
}

/* A product of zero, once the team has met at a barrier. */
QN_KERNEL_INLINE qr_product qr_product_begin(qn_team *team, int64_t left_cols, int64_t right_cols,
                                             bool symmetric) {
    const int left = 2 * (int)qn_ceil_div(left_cols, QR_ROWS_GROUP);
    const int right = 2 * (int)qn_ceil_div(right_cols, QR_ROWS_GROUP);
    const int blocks = symmetric ? left * (left / 2 + 1) : left * right;
    const int parts = QN_MIN(QN_MAX(team->size / blocks, 1), QR_TILE_ROWS / QN_MAX_PACK);
    double *sums = qn_team_scratch(team, double, qr_product_numbers(team->size));
    QN_TEAM_FOR(team, i, 0, (int64_t)parts * blocks * QR_BLOCK_STRIDE) sums[i] = 0;
    const qr_product product = {left, right, blocks, parts, symmetric, sums};
    return product;
}

/* Whole groups of columns, as far as there are `cols`. */
QN_KERNEL_INLINE void qr_tile_put(double *tile, int64_t row, const qr_panel_rows *rows,
                                  int64_t cols) {
    QN_UNROLL(32)
    for (int64_t j = 0; j < QR_PANEL; j++)
        if (j - j % QR_ROWS_GROUP < cols)
            qn_pack_store(tile + j * QR_TILE_STRIDE + row, rows->x[j]);
}

typedef struct {
    int left, right;
} qr_pair;

/* Pair number `index` of (0, 0), (0, 1), (1, 1), (0, 2) and so on. */
QN_KERNEL_INLINE qr_pair qr_upper_pair(int index) {
    qr_pair pair = {index, 0};
    while (pair.left > pair.right) pair.left -= ++pair.right;
    return pair;
}

/* Four consecutive blocks form a square, as a GPU's scratch memory is twice as fast when
 * neighbouring threads read the same number. A symmetric product's squares overhang the diagonal.
 */
QN_KERNEL_INLINE qr_pair qr_block_groups(const qr_product *product, int block) {
    const int index = block / 4, across = product->left_groups / 2;
    const qr_pair any = {index % across, index / across};
    const qr_pair square = product->symmetric ? qr_upper_pair(index) : any;
    const qr_pair groups = {2 * square.left + block % 2, 2 * square.right + block / 2 % 2};
    return groups;
}

QN_KERNEL_INLINE bool qr_is_mirror_image(const qr_product *product, qr_pair groups) {
    return product->symmetric && groups.left > groups.right;
}

/* Adds the tiles' product. The team must meet at a barrier before and after. */
QN_KERNEL_INLINE void qr_product_add(const qn_team *team, const qr_product *product,
                                     const double *left, const double *right) {
    const int left_step = product->left_groups * QR_TILE_STRIDE;
    const int right_step = product->right_groups * QR_TILE_STRIDE;
    const int part_rows = ((QR_TILE_ROWS / QN_PACK - 1) / product->parts + 1) * QN_PACK;
    QN_TEAM_FOR(team, item, 0, (int64_t)product->parts * product->blocks) {
        const qr_pair groups = qr_block_groups(product, (int)item % product->blocks);
        if (qr_is_mirror_image(product, groups)) continue;
        const int begin = (int)item / product->blocks * part_rows;
        const int end = QN_MIN(begin + part_rows, (int)QR_TILE_ROWS);
        const int x = groups.left * QR_TILE_STRIDE, y = groups.right * QR_TILE_STRIDE;
        qn_pack sums[QR_BLOCK_ENTRIES];
        QN_UNROLL(16)
        for (int e = 0; e < QR_BLOCK_ENTRIES; e++) sums[e] = qn_pack_of(0);
        QN_UNROLL(4)
        for (int row = begin; row < end; row += QN_PACK) {
            QN_UNROLL(16)
            for (int e = 0; e < QR_BLOCK_ENTRIES; e++) {
                const int i = x + e / QR_BLOCK_SIDE * left_step + row;
                const int j = y + e % QR_BLOCK_SIDE * right_step + row;
                sums[e] = qn_pack_fma(qn_pack_load(left + i), qn_pack_load(right + j), sums[e]);
            }
        }
        double *total = product->sums + item * QR_BLOCK_STRIDE;
        QN_UNROLL(16)
        for (int e = 0; e < QR_BLOCK_ENTRIES; e += QN_PACK)
            qn_pack_store(total + e, qn_pack_load(total + e) + qn_pack_sums(sums + e));
    }
}

/* Stores the product as a chunk's partial sums of a Gram matrix of `cols` columns, in which the
 * panels start at the columns `first`. */
QN_KERNEL_INLINE void qr_product_store(const qn_team *team, const qr_product *product,
                                       qr_pair first, int64_t cols, qn_f64_2d partials,
                                       int64_t chunk) {
    QN_TEAM_FOR(team, entry, 0, (int64_t)product->blocks * QR_BLOCK_ENTRIES) {
        const int block = (int)entry / QR_BLOCK_ENTRIES, e = (int)entry % QR_BLOCK_ENTRIES;
        const qr_pair groups = qr_block_groups(product, block);
        const int i = first.left + groups.left + e / QR_BLOCK_SIDE * product->left_groups;
        const int j = first.right + groups.right + e % QR_BLOCK_SIDE * product->right_groups;
        if (qr_is_mirror_image(product, groups)) continue;
        if (i >= cols || j >= cols || (i > j && groups.left == groups.right)) continue;
        double sum = 0;
        for (int part = 0; part < product->parts; part++)
            sum += product->sums[(part * product->blocks + block) * QR_BLOCK_STRIDE + e];
        qn_at(partials, QN_MIN(i, j) * cols + QN_MAX(i, j), chunk) = sum;
    }
}

#endif
