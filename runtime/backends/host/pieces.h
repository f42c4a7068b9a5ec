/* A launch cut into pieces, and the order in which threads take them. */
#ifndef QUERN_BACKENDS_PIECES_H
#define QUERN_BACKENDS_PIECES_H

#include "host.h"

#include <stdatomic.h>

typedef struct {
    int64_t items, count;
    int64_t grain;          /* pieces begin on multiples of it */
    int64_t stride, offset; /* turn t takes piece (offset + t * stride) % count */
    bool shuffled;
} qn_pieces;

/* At most `wanted` pieces, none of them empty. */
static inline qn_pieces qn_cut(int64_t items, int64_t wanted, int64_t grain) {
    const int64_t grains = qn_ceil_div(items, grain);
    return (qn_pieces){.items = items, .count = QN_MIN(wanted, grains), .grain = grain};
}

static inline int64_t qn_common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* For counts under 2^31. */
static inline void qn_shuffle(qn_pieces *pieces, uint64_t seed) {
    if (pieces->count < 2) return;
    const uint64_t mixed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    pieces->shuffled = true;
    pieces->offset = 1 + (int64_t)(mixed >> 33) % (pieces->count - 1); /* never piece 0 first */
    pieces->stride = 1 + (int64_t)((mixed >> 8) & 0xffffff) % (pieces->count - 1);
    while (qn_common_divisor(pieces->stride, pieces->count) != 1) pieces->stride++;
}

static inline int64_t qn_piece_at(const qn_pieces *pieces, int64_t turn) {
    return pieces->shuffled ? (pieces->offset + turn * pieces->stride) % pieces->count : turn;
}

static inline qn_span qn_items_of(const qn_pieces *pieces, int64_t piece) {
    const int64_t grain = pieces->grain;
    const qn_span grains = qn_even_share(qn_ceil_div(pieces->items, grain), piece, pieces->count);
    return (qn_span){grains.begin * grain, QN_MIN(grains.end * grain, pieces->items)};
}

/* Joins `count` values in order. */
static inline void qn_join_all(const qn_kernel_form *form, const char *values, int64_t count,
                               void *result) {
    form->init(result);
    for (int64_t i = 0; i < count; i++) form->join(result, values + i * form->value_bytes);
}

#endif
