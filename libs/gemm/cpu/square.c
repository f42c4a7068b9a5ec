#include "square.h"

#include "tile.h"
#include "tile_steps.h"
#include "tiny.h"

enum { MOST_UNROLLED = 8, MOST_UNROLLED_PACKED = 4 };

/* One product, and how far the prefetches of a later one have come. */
typedef struct {
    const char *a, *b;
    char *c;
    per_operand ahead;
} square;

/* The constants of one size. */
typedef struct {
    tile_shape tile;
    int size;
    even_cut across;
    int share;       /* the bytes of each operand that a tile prefetches */
    bool prefetches; /* for an unrolled tile; the one member that is not a constant */
} tiling;

QN_INLINE int entry_bytes(tile_shape tile) {
    return tile.along_rows ? sizeof(real) : sizeof(real_pack);
}

/* Across the batch, only of B: A and C are read in order, which the hardware follows. */
QN_INLINE void prefetch_more(tile_shape tile, per_operand *ahead, int bytes) {
    OPAQUE(ahead->b);
    if (tile.along_rows) OPAQUE(ahead->a);
    if (tile.along_rows) OPAQUE(ahead->c);
    UNROLLED(line, (bytes + CACHE_LINE - 1) / CACHE_LINE) {
        const int64_t offset = (int64_t)line * CACHE_LINE;
        prefetch_near(ahead->b + offset);
        if (tile.along_rows) prefetch_near(ahead->a + offset);
        if (tile.along_rows) prefetch_near(ahead->c + offset);
    }
    *ahead = (per_operand){ahead->a + bytes, ahead->b + bytes, ahead->c + bytes};
}

/* The tile at row i and column j. Its prefetches are spread over the depth, in whole lines. */
QN_INLINE void multiply_tile(tiling t, const factors *by, square *of, int64_t i, int64_t j) {
    const int64_t entry = entry_bytes(t.tile), line = t.size * entry;
    const per_operand row = {line, line, line}, column = {entry, entry, entry};
    tile_sums sum;
    cursor at = start_tile(t.tile, sum, &row, &column, of->a + i * line, of->b + j * entry);
    if (t.size <= (t.tile.along_rows ? MOST_UNROLLED : MOST_UNROLLED_PACKED)) {
        if (t.tile.along_rows && t.prefetches) prefetch_more(t.tile, &of->ahead, t.share);
        UNROLLED(l, t.size) add_outer_product(t.tile, sum, &at);
    } else {
        const int even = t.share / t.size;
        const int pace = even < CACHE_LINE ? even : even - even % CACHE_LINE;
        prefetch_more(t.tile, &of->ahead, t.share - t.size * pace);
        const char *end = at.a + line;
        do {
            prefetch_more(t.tile, &of->ahead, pace);
            add_outer_product(t.tile, sum, &at);
        } while (at.a != end);
    }
    update_c(t.tile, sum, by, of->c + i * line + j * entry, line, entry);
}

/* `count` strips of `rows` rows, from row i. */
QN_INLINE void multiply_strips(tiling t, const factors *by, square *of, int64_t i, int count,
                               int rows) {
    t.tile.rows = rows;
    QN_UNROLL(1)
    for (int strip = 0; strip < count; strip++, i += rows) {
        int64_t j = 0;
        t.tile.columns = t.across.size + 1;
        QN_UNROLL(1)
        for (int piece = 0; piece < t.across.longer; piece++, j += t.tile.columns)
            multiply_tile(t, by, of, i, j);
        t.tile.columns = t.across.size;
        QN_UNROLL(1)
        for (int piece = t.across.longer; piece < t.across.pieces; piece++, j += t.tile.columns)
            multiply_tile(t, by, of, i, j);
    }
}

FOR_EACH_SHAPE void multiply_squares(tile_shape tile, int size, even_cut across,
                                     const products *all) {
    const int widest = across.size + (across.longer > 0);
    const int most_rows = QN_MIN((QN_VECTOR_REGISTERS - 1 - widest) / widest, MOST_ROWS_OF_SUMS);
    const even_cut down = cut_evenly(size, most_rows);
    const int bytes = size * size * entry_bytes(tile), tiles = down.pieces * across.pieces;
    const int share = IS_ZEN && tile.along_rows ? 0 : (bytes + tiles - 1) / tiles;
    const tiling t = {tile, size, across, share, small_squares_prefetch(all, size)};

    const int64_t lead = lead_bytes(all) / bytes + 1;
    const per_operand step = product_steps(all);
    struct {
        per_operand next, ahead;
    } to = {step, {lead * step.a, lead * step.b, lead * step.c}};
    square of = {(char *)all->a.data, (char *)all->b.data, (char *)all->c.data};
    for (int64_t left = all->count;; of.a += to.next.a, of.b += to.next.b, of.c += to.next.c) {
        /* The next C may be another thread's. */
        if (size > MOST_UNROLLED && left == 1 && !all->streams) to.ahead.c = 0;
        of.ahead = (per_operand){(intptr_t)of.a + to.ahead.a, (intptr_t)of.b + to.ahead.b,
                                 (intptr_t)of.c + to.ahead.c};
        multiply_strips(t, &all->factors, &of, 0, down.longer, down.size + 1);
        multiply_strips(t, &all->factors, &of, (int64_t)down.longer * (down.size + 1),
                        down.pieces - down.longer, down.size);
        if (--left == 0) return;
        if (size > MOST_UNROLLED) FORGET(&to);
    }
}

QN_INLINE int power_of_two_within(int number) {
    return 1 << (31 - __builtin_clz((unsigned)number));
}

/* A tile is as wide as the matrix. Its last vector is the narrowest that covers what is left. */
QN_INLINE void plain(int size, const products *all) {
    const int lanes = QN_MIN(power_of_two_within(size), LANES);
    const int vectors = (size + lanes - 1) / lanes, rest = size - (vectors - 1) * lanes;
    const int last_lanes = power_of_two_within(2 * rest - 1);
    const tile_shape tile = {.along_rows = true,
                             .fixed_strides = true,
                             .lanes = lanes,
                             .last_lanes = last_lanes,
                             .last_offset = (size - last_lanes) * (int64_t)sizeof(real)};
    multiply_squares(tile, size, (even_cut){1, vectors, 0}, all);
}

/* A tile as wide as the matrix reads C in order. Intel's cores are faster if all tiles are alike.
 */
QN_INLINE void packed(int size, const products *all) {
    const tile_shape tile = {.fixed_strides = true, .lanes = LANES, .last_lanes = LANES};
    const int widest = size <= MOST_COLUMNS_OF_SUMS ? size : size == 16 && !IS_ZEN ? 4 : 6;
    multiply_squares(tile, size, cut_evenly(size, widest), all);
}

#define FUNCTION(kind, size)                                                                       \
    static void kind##_##size(const products *all) {                                               \
        kind(size, all);                                                                           \
    }
#define ENTRY(kind, size) [size] = kind##_##size,

// clang-format off
#define FROM_3_TO_8(X, kind) X(kind, 3) X(kind, 4) X(kind, 5) X(kind, 6) X(kind, 7) X(kind, 8)
#define FROM_9_TO_20(X, kind) X(kind, 9) X(kind, 10) X(kind, 11) X(kind, 12) X(kind, 13) \
    X(kind, 14) X(kind, 15) X(kind, 16) X(kind, 17) X(kind, 18) X(kind, 19) X(kind, 20)
// clang-format on

#if HAS_TINY
#define PLAIN_SIZES(X) X(plain, 2) FROM_9_TO_20(X, plain)
#define PACKED_SIZES(X) X(packed, 2) FROM_3_TO_8(X, packed) FROM_9_TO_20(X, packed)
#elif defined(__AVX512F__)
#define PLAIN_SIZES(X) X(plain, 2) FROM_3_TO_8(X, plain) FROM_9_TO_20(X, plain)
#define PACKED_SIZES(X) X(packed, 2) FROM_3_TO_8(X, packed)
#else
#define PLAIN_SIZES(X) X(plain, 2) FROM_3_TO_8(X, plain)
#define PACKED_SIZES(X) X(packed, 2) X(packed, 3)
#endif

PLAIN_SIZES(FUNCTION)
PACKED_SIZES(FUNCTION)

typedef void square_function(const products *all);

static square_function *const plain_squares[] = {
#if HAS_TINY
    [FEWEST_TINY_ROWS... MOST_TINY_ROWS] = qn_gemm_tiny,
#endif
    PLAIN_SIZES(ENTRY)};
static square_function *const packed_squares[] = {PACKED_SIZES(ENTRY)};

static bool is_dense(const operand *of, int64_t size, int64_t entry) {
    return of->strides.row == size * entry && of->strides.column == entry;
}

/* From memory, packs need the prefetches of the general tiles, and on Zen so do all but tiny ones.
 */
static bool suits_squares(const products *all) {
    if (all->packed) return !all->streams && all->lanes == LANES;
    return !(IS_ZEN && all->streams && all->m > MOST_UNROLLED);
}

bool TYPED(qn_gemm_squares)(const products *all) {
    const int64_t size = all->m, entry = all->packed ? LANES : 1;
    const int64_t sizes = all->packed ? QN_COUNT_OF(packed_squares) : QN_COUNT_OF(plain_squares);
    if (size < 2 || size >= sizes || all->n != size || all->k != size || !suits_squares(all) ||
        !is_dense(&all->a, size, entry) || !is_dense(&all->b, size, entry) ||
        !is_dense(&all->c, size, entry))
        return false;
    (all->packed ? packed_squares : plain_squares)[size](all);
    return true;
}
