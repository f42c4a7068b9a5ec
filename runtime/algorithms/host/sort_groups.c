/* Sorts many small groups by id. An item's place is the number of smaller ids in its group, which
 * vector comparisons count with no branch that depends on an id. A crowded group is first split by
 * its ids' leading digit. */
#include "sort_groups.h"

#include <string.h>

#include <quern/portable.h>

enum {
    CROWDED = 64, /* more items than this in a group */
    BATCH_ITEMS =
        1024, /* small groups are fetched and stored together, in loops that predict well */
    MOST_DIGIT_BITS = 11,
    LANES = QN_VECTOR_BYTES / sizeof(int64_t),
    VECTORS = LANES == 8 ? 2 : 4,
    WIDTH = VECTORS * LANES /* items compared with one id at a time */
};

typedef int64_t lanes __attribute__((vector_size(QN_VECTOR_BYTES), aligned(8), may_alias));

/* Both arrays have WIDTH elements to spare after the group's. */
QN_INLINE void place_group(const int64_t *ids, int64_t *places, int64_t begin, int64_t end) {
    for (int64_t first = begin; first < end; first += WIDTH) {
        lanes mine[VECTORS], place[VECTORS];
        for (int64_t v = 0; v < VECTORS; v++) {
            mine[v] = *(const lanes *)(ids + first + v * LANES);
            place[v] = (lanes){0} + begin;
        }
        for (int64_t other = begin; other < end; other++) {
            for (int64_t v = 0; v < VECTORS; v++) place[v] -= mine[v] > ids[other];
        }
        for (int64_t v = 0; v < VECTORS; v++) *(lanes *)(places + first + v * LANES) = place[v];
    }
}

static void break_ties(const int64_t *ids, int64_t *places, int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; i++) {
        for (int64_t earlier = begin; earlier < i; earlier++) places[i] += ids[earlier] == ids[i];
    }
}

/* Outlined, so that its arrays are not in the recursion's frames. */
QN_OUTLINED void sort_batch(const int64_t *id, int32_t *order, const int32_t *offsets,
                            int64_t groups) {
    int64_t ids[BATCH_ITEMS + WIDTH], places[BATCH_ITEMS + WIDTH];
    int32_t items[BATCH_ITEMS];
    const int64_t start = offsets[0], count = offsets[groups] - start;
    memcpy(items, order + start, (size_t)count * sizeof *items);
    for (int64_t i = 0; i < count; i++) {
        QN_STAY_SCALAR();
        ids[i] = id[items[i]];
    }
    memset(ids + count, 0, WIDTH * sizeof *ids);
    memset(places, 0, (size_t)count * sizeof *places);
    for (int64_t g = 0; g < groups; g++)
        place_group(ids, places, offsets[g] - start, offsets[g + 1] - start);

    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++) sum += places[i];
    if (sum != count * (count - 1) / 2) { /* equal ids share the lowest of their places */
        for (int64_t g = 0; g < groups; g++)
            break_ties(ids, places, offsets[g] - start, offsets[g + 1] - start);
    }
    for (int64_t i = 0; i < count; i++) {
        QN_STAY_SCALAR();
        order[start + places[i]] = items[i];
    }
}

static int bit_width(uint64_t n) {
    return 64 - __builtin_clzll(n);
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
            sort_batch(id, order, offsets + first, end - first);
    }
}
/* NOLINTEND(misc-no-recursion) */
