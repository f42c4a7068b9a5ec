#include "commands/directory.h"

#include <stdlib.h>

#include <quern/route.h>

/* A key on its way to the rank that answers for it, and back to its place in a view. */
typedef struct {
    int64_t key, value, place;
    int rank;
} slip;

static int compare_keys(const void *a, const void *b) {
    const int64_t first = ((const slip *)a)->key, second = ((const slip *)b)->key;
    return (first > second) - (first < second);
}

static void sort_slips(const qn_parcels *slips) {
    if (slips->count > 0) qsort(slips->items, (size_t)slips->count, sizeof(slip), compare_keys);
}

/* `values` may be NULL. */
static qn_status scatter(const md_system *sys, qn_i64_1d keys, const int64_t *values,
                         qn_parcels *slips) {
    QN_TRY(qn_calloc("atom IDs in transit", keys.extent[0], sizeof(slip), &slips->items));
    for (int64_t n = 0; n < keys.extent[0]; n++)
        if (keys.data[n] != 0)
            ((slip *)slips->items)[slips->count++] =
                (slip){keys.data[n], values ? values[n] : 0, n, sys->app->rank};
    return qn_comm_scatter(sys->comm, slips);
}

static qn_span sender_of(QN_UNUSED const void *context, const void *item) {
    const int rank = ((const slip *)item)->rank;
    return (qn_span){rank, rank + 1};
}

static qn_status answer(const md_system *sys, qn_parcels *slips, qn_i64_1d keys) {
    QN_TRY(qn_comm_route(sys->comm, slips, sender_of, NULL));
    const slip *answers = slips->items;
    for (int64_t n = 0; n < slips->count; n++) keys.data[answers[n].place] = answers[n].value;
    return QN_OK;
}

static qn_span holder_of_range(const void *keys_a_rank, const void *item) {
    const int64_t rank = ((const slip *)item)->key / *(const int64_t *)keys_a_rank;
    return (qn_span){rank, rank + 1};
}

qn_status md_place_in_order(const md_system *sys, qn_i64_1d keys) {
    int64_t largest = 0, total;
    for (int64_t n = 0; n < keys.extent[0]; n++) largest = QN_MAX(largest, keys.data[n]);
    const int64_t range = qn_comm_reduce_i64(sys->comm, QN_OP_MAX, largest) / sys->app->ranks + 1;
    qn_parcels slips = {.item_bytes = sizeof(slip)};
    qn_status status = scatter(sys, keys, NULL, &slips);
    if (status == QN_OK) status = qn_comm_route(sys->comm, &slips, holder_of_range, &range);
    if (status == QN_OK) {
        sort_slips(&slips);
        const int64_t before = qn_comm_offset(sys->comm, slips.count, &total);
        for (int64_t n = 0; n < slips.count; n++) ((slip *)slips.items)[n].value = before + n + 1;
        status = answer(sys, &slips, keys);
    }
    free(slips.items);
    return status;
}

qn_status md_look_up(const md_system *sys, qn_i64_1d keys, qn_i64_1d values, qn_i64_1d wanted) {
    qn_parcels table = {.item_bytes = sizeof(slip)}, questions = table;
    qn_status status = scatter(sys, keys, values.data, &table);
    if (status == QN_OK) status = scatter(sys, wanted, NULL, &questions);
    if (status == QN_OK) {
        sort_slips(&table);
        for (int64_t n = 0; n < questions.count && table.count > 0; n++) {
            slip *question = (slip *)questions.items + n;
            const slip *found =
                bsearch(question, table.items, (size_t)table.count, sizeof(slip), compare_keys);
            if (found) question->value = found->value;
        }
        status = answer(sys, &questions, wanted);
    }
    free(table.items);
    free(questions.items);
    return status;
}
