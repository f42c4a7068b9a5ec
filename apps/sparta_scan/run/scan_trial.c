#include "run/scan_trial.h"

QN_KERNEL(sp_make_trial, k, i) {
    const qn_random_block bits = qn_random_block_at(k->key, (uint64_t)i, 0);
    const bool rare = qn_below_of_u32((uint32_t)(bits.first >> 32), 100) == 0;
    const int64_t anywhere = qn_below_of_u32((uint32_t)bits.first, (uint32_t)k->cells);
    int64_t count = SP_ITEMS_PER_CELL, cell = i / SP_ITEMS_PER_CELL;
    if (k->kind == SP_SPREAD_RANDOM) {
        count = qn_below_of_u32((uint32_t)bits.first, 2 * SP_ITEMS_PER_CELL + 1);
        cell = anywhere;
    } else if (k->kind == SP_SPREAD_SPARSE) {
        count = rare ? 100 * SP_ITEMS_PER_CELL : 0;
        cell -= cell % 100;
    } else if (k->kind == SP_SPREAD_SINGLE) {
        count = i == k->items / 2 || i == k->items - 1 ? INT32_MAX : 0; /* a total past 2^31 */
        cell = k->cells / 2;
    }
    qn_at(k->counts, i) = (int32_t)count;
    qn_at(k->flags, i) = count >= SP_ITEMS_PER_CELL;
    qn_at(k->cell, i) = (int32_t)cell;
    qn_at(k->id, i) = (int64_t)(bits.second >> 11);
}

QN_REDUCE_KERNEL(sp_scan_faults, k, i, faults, qn_sum_i64) {
    *faults += qn_at(k->offsets, i + 1) != qn_at(k->offsets, i) + qn_at(k->counts, i);
    *faults += i == 0 && qn_at(k->offsets, 0) != 0;
}

/* Flagged items in rising order are the right ones if they are as many as the flags, which each
 * flagged item and each entry of the list settle between them. */
QN_REDUCE_KERNEL(sp_compaction_faults, k, i, faults, qn_sum_i64) {
    *faults += qn_at(k->flags, i) != 0;
    if (i >= k->kept_count) return;
    const int32_t item = qn_at(k->kept, i), before = i ? qn_at(k->kept, i - 1) : -1;
    *faults -= item > before && item >= 0 && item < k->items && qn_at(k->flags, item);
}

/* Items that rise strictly in (cell, id, index) are all different, and so are all the items. */
QN_REDUCE_KERNEL(sp_sort_faults, k, place, faults, qn_sum_i64) {
    const int32_t item = qn_at(k->order, place), before = place ? qn_at(k->order, place - 1) : item;
    if (item < 0 || item >= k->items || before < 0 || before >= k->items) {
        ++*faults;
        return;
    }
    const int32_t cell = qn_at(k->cell, item);
    *faults += place < qn_at(k->cell_offsets, cell) || place >= qn_at(k->cell_offsets, cell + 1);
    if (place == 0 || qn_at(k->cell, before) < cell) return;
    const int64_t id = qn_at(k->id, item), id_before = qn_at(k->id, before);
    *faults +=
        qn_at(k->cell, before) > cell || id_before > id || (id_before == id && before >= item);
}
