/* Sorts many small groups by id. An item's place is the number of smaller ids in its group, which
 * vector comparisons count with no branch that depends on an id. A crowded group is first split by
 * its ids' leading digit. */
#include "sort_groups.h"

#include <quern/pack.h>

#include <string.h>

#include <quern/portable.h>

enum {
    CROWDED = 64, /* more items than this in a group */
    BATCH_ITEMS =
        1024, /* small groups are fetched and stored together, in loops that predict well */
    MOST_DIGIT_BITS = 11,
    WIDTH = 16, /* items compared with each other at a time */
    VECTORS = WIDTH / QN_PACK_F32,
    KEY_BITS = 30 /* which leaves INT32_MAX above every key */
};

typedef qn_pack_i32 unaligned_i32 __attribute__((aligned(4), may_alias));

static int bit_width(uint64_t n) {
    return 64 - __builtin_clzll(n);
}

/* Keys are the leading bits of the ids' range, of which a vector holds twice as many. */
static void make_keys(const int64_t *ids, int32_t *keys, int32_t count) {
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (int32_t i = 0; i < count; i++) {
        lowest = QN_MIN(lowest, ids[i]);
        highest = QN_MAX(highest, ids[i]);
    }
    const uint64_t base = (uint64_t)lowest, range = (uint64_t)highest - base;
    const int shift = QN_MAX(bit_width(range | 1) - KEY_BITS, 0);
    for (int32_t i = 0; i < count; i++) keys[i] = (int32_t)(((uint64_t)ids[i] - base) >> shift);
}

/* Adds to each place the number of smaller keys among the first `count` of WIDTH others. */
QN_INLINE void count_smaller(const unaligned_i32 *mine, unaligned_i32 *place, const int32_t *others,
                             int32_t count) {
    static const int32_t position[WIDTH] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int32_t padded[WIDTH];
    for (int v = 0; v < VECTORS; v++) {
        const unaligned_i32 beyond = ((const unaligned_i32 *)position)[v] >= count;
        ((unaligned_i32 *)padded)[v] = ((const unaligned_i32 *)others)[v] | (beyond & INT32_MAX);
    }
    __asm__("" : "+m"(padded)); /* broadcasts from memory are free, and from registers are not */
    QN_UNROLL(16)
    for (int other = 0; other < WIDTH; other++) {
        for (int v = 0; v < VECTORS; v++)
            place[v] += (unaligned_i32){0} - (mine[v] > padded[other]);
    }
}

/* Both arrays have WIDTH elements to spare after the group's. */
QN_INLINE void place_group(const int32_t *keys, int32_t *places, int32_t begin, int32_t end) {
    for (int32_t first = begin; first < end; first += WIDTH) {
        unaligned_i32 place[VECTORS];
        for (int v = 0; v < VECTORS; v++) place[v] = (unaligned_i32){0} + begin;
        for (int32_t other = begin; other < end; other += WIDTH)
            count_smaller((const unaligned_i32 *)(keys + first), place, keys + other, end - other);
        for (int v = 0; v < VECTORS; v++) ((unaligned_i32 *)(places + first))[v] = place[v];
    }
}

/* Items of equal keys share the lowest of their places, until this sets them apart. */
static void break_ties(const int64_t *ids, const int32_t *keys, int32_t *places, int32_t begin,
                       int32_t end) {
    for (int32_t i = begin; i < end; i++) {
        for (int32_t earlier = begin; earlier < i; earlier++) {
            if (keys[earlier] == keys[i]) places[ids[earlier] <= ids[i] ? i : earlier]++;
        }
    }
}

/* Outlined, so that its arrays are not in the recursion's frames. `following` items come after the
 * batch in `order`, and their ids are fetched while this one is placed. */
QN_OUTLINED void sort_batch(const int64_t *id, int32_t *order, const int32_t *offsets,
                            int64_t groups, int32_t following) {
    int64_t ids[BATCH_ITEMS];
    int32_t items[BATCH_ITEMS], keys[BATCH_ITEMS + WIDTH], places[BATCH_ITEMS + WIDTH];
    const int32_t start = offsets[0], count = offsets[groups] - start;
    memcpy(items, order + start, (size_t)count * sizeof *items);
    QN_UNROLL(4)
    for (int32_t i = 0; i < count; i++) {
        QN_STAY_SCALAR();
        ids[i] = id[items[i]];
    }
    make_keys(ids, keys, count);
    memset(keys + count, 0, WIDTH * sizeof *keys);
    memset(places, 0, (size_t)count * sizeof *places);
    const int32_t *next = order + start + count;
    const int32_t each = (int32_t)(QN_MIN(following, BATCH_ITEMS) / groups);
    for (int64_t g = 0; g < groups; g++) {
        QN_UNROLL(4)
        for (int32_t n = 0; n < each; n++) __builtin_prefetch(id + *next++);
        place_group(keys, places, offsets[g] - start, offsets[g + 1] - start);
    }

    int32_t sum = 0;
    for (int32_t i = 0; i < count; i++) sum += places[i];
    if (sum != count * (count - 1) / 2) {
        for (int64_t g = 0; g < groups; g++)
            break_ties(ids, keys, places, offsets[g] - start, offsets[g + 1] - start);
    }
    int32_t *sorted = order + start;
    QN_UNROLL(4)
    for (int32_t i = 0; i < count; i++) {
        QN_STAY_SCALAR();
        sorted[places[i]] = items[i];
    }
}

/* Each level of the recursion uses up at least four bits of the ids' range. */
/* NOLINTBEGIN(misc-no-recursion) */
static void sort_crowded(const int64_t *id, int32_t *order, int32_t *spare, int32_t begin,
                         int32_t end) {
    int64_t lowest = INT64_MAX, highest = INT64_MIN;
    for (int64_t i = begin; i < end; i++) {
        spare[i] = order[i];
        lowest = QN_MIN(lowest, id[order[i]]);
        highest = QN_MAX(highest, id[order[i]]);
    }
    const uint64_t base = (uint64_t)lowest, range = (uint64_t)highest - base;
    if (range == 0) return;
    const int bits = QN_MIN(bit_width((uint64_t)(end - begin)) - 3, MOST_DIGIT_BITS);
    const int shift = QN_MAX(bit_width(range) - bits, 0);
    const int64_t digits = (int64_t)(range >> shift) + 1;

    /* Element d + 1 is where digit d starts, until its items are placed; then it is its end. */
    int32_t offsets[(1 << MOST_DIGIT_BITS) + 2];
    memset(offsets, 0, (size_t)(digits + 2) * sizeof *offsets);
    for (int64_t i = begin; i < end; i++) offsets[(((uint64_t)id[spare[i]] - base) >> shift) + 2]++;
    offsets[0] = begin;
    for (int64_t digit = 0; digit < digits; digit++) offsets[digit + 1] += offsets[digit];
    for (int64_t i = begin; i < end; i++)
        order[offsets[(((uint64_t)id[spare[i]] - base) >> shift) + 1]++] = spare[i];
    if (shift > 0) qn_sort_groups_by_id(id, order, spare, offsets, digits);
}

void qn_sort_groups_by_id(const int64_t *id, int32_t *order, int32_t *spare, const int32_t *offsets,
                          int64_t groups) {
    for (int64_t first = 0, end = 0; first < groups; first = end) {
        while (end < groups && offsets[end + 1] - offsets[end] <= CROWDED &&
               offsets[end + 1] - offsets[first] <= BATCH_ITEMS)
            end++;
        if (end == first)
            sort_crowded(id, order, spare, offsets[first], offsets[++end]);
        else if (offsets[end] > offsets[first])
            sort_batch(id, order, offsets + first, end - first, offsets[groups] - offsets[end]);
    }
}
/* NOLINTEND(misc-no-recursion) */
