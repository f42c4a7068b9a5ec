/* The sorts, and the scatter-add that is built on one. They take an eighth of the deck's size. */
#include <quern/sort.h>

#include "bench/measurement.h"

enum { SIZE_DIVISOR = 8, CELL_ITEMS = 10, DRIFT = 4 };

/* As in a particle code one step after it has reordered: within a few cells of being in order. */
QN_INLINE int32_t cell_of(int64_t item) {
    return (int32_t)(item / CELL_ITEMS + scramble(item) % DRIFT);
}

QN_INLINE int64_t id_of(int64_t item) {
    return scramble(~item);
}

QN_INLINE double share_of(int64_t item) {
    return (double)(1 + item % 4);
}

typedef struct {
    qn_i32_1d cell, offsets, order;
    qn_i64_1d id;
    qn_u32_1d keys;
    qn_f64_1d values, sums;
} sort_args;
typedef sort_args fill_cells_args, check_cells_args, check_sums_args, fill_pairs_args,
    check_pairs_args;
QN_DECLARE_KERNEL(fill_cells);
QN_DECLARE_REDUCE(check_cells, qn_sum_i64);
QN_DECLARE_REDUCE(check_sums, qn_sum_i64);
QN_DECLARE_KERNEL(fill_pairs);
QN_DECLARE_REDUCE(check_pairs, qn_sum_i64);

QN_SIMD_KERNEL(fill_cells, k, item) {
    qn_at(k->cell, item) = cell_of(item);
    qn_at(k->id, item) = id_of(item);
    qn_at(k->values, item) = share_of(item);
}

QN_INLINE bool precedes(int64_t a, int64_t b) {
    if (cell_of(a) != cell_of(b)) return cell_of(a) < cell_of(b);
    return id_of(a) != id_of(b) ? id_of(a) < id_of(b) : a < b;
}

/* n items in strictly increasing order are each there once. */
QN_REDUCE_KERNEL(check_cells, k, slot, errors, qn_sum_i64) {
    const int64_t item = qn_at(k->order, slot);
    *errors += item < 0 || item >= k->order.extent[0] || slot < qn_at(k->offsets, cell_of(item)) ||
               slot >= qn_at(k->offsets, cell_of(item) + 1) ||
               (slot > 0 && !precedes(qn_at(k->order, slot - 1), item));
}

QN_REDUCE_KERNEL(check_sums, k, cell, errors, qn_sum_i64) {
    const int64_t end = QN_MIN((cell + 1) * CELL_ITEMS, k->values.extent[0]);
    double expected = 0;
    for (int64_t item = QN_MAX(cell + 1 - DRIFT, 0) * CELL_ITEMS; item < end; item++)
        expected += cell_of(item) == cell ? share_of(item) : 0;
    *errors += qn_at(k->sums, cell) != expected;
}

QN_SIMD_KERNEL(fill_pairs, k, item) {
    qn_at(k->keys, item) = scramble(item);
    qn_at(k->order, item) = (int32_t)item;
}

QN_REDUCE_KERNEL(check_pairs, k, slot, errors, qn_sum_i64) {
    const int32_t item = qn_at(k->order, slot);
    const uint32_t key = qn_at(k->keys, slot);
    *errors += item < 0 || item >= k->order.extent[0] || key != scramble(item);
    if (slot == 0) return;
    const uint32_t lower = qn_at(k->keys, slot - 1);
    *errors += lower > key || (lower == key && qn_at(k->order, slot - 1) >= item);
}

#if QN_PASS_HOST
static sort_args views_of(const trial *t) {
    return (sort_args){t->given, t->offsets, t->list, t->id, t->keys, t->b, t->a};
}

static qn_status prepare_cells(trial *t) {
    const int64_t n = qn_ceil_div(t->n, SIZE_DIVISOR), cells = n / CELL_ITEMS + DRIFT;
    t->items = (double)n;
    QN_TRY(qn_view_create(t->exec, &t->given, "cells", QN_DEVICE, n));
    QN_TRY(qn_view_create(t->exec, &t->id, "ids", QN_DEVICE, n));
    QN_TRY(qn_view_create(t->exec, &t->b, "values", QN_DEVICE, n));
    QN_TRY(qn_view_create(t->exec, &t->list, "order", QN_DEVICE, n));
    QN_TRY(qn_view_create(t->exec, &t->offsets, "offsets", QN_DEVICE, cells + 1));
    QN_TRY(qn_view_create(t->exec, &t->a, "sums", QN_DEVICE, cells));
    QN_TRY(qn_launch_with(t->exec, fill_cells, n, views_of(t)));
    return qn_scatter_plan_create(t->exec, &t->plan, "plan", t->given.ro, cells);
}

static qn_status reset_cells(trial *t) {
    QN_TRY(qn_view_fill(t->exec, t->list, -1));
    return qn_view_fill(t->exec, t->a, 0);
}

static qn_status run_sort_by_cell(trial *t) {
    return qn_sort_by_cell_and_id(t->exec, t->given.ro, t->id.ro, t->offsets, t->list);
}

static qn_status verify_sort_by_cell(trial *t, int64_t *errors) {
    return qn_reduce_with(t->exec, check_cells, t->list.extent[0], errors, QN_HOST, views_of(t));
}

static qn_status run_scatter_add(trial *t) {
    qn_f64_strided values, sums;
    QN_TRY(qn_subview(&values, t->b, QN_ALL));
    QN_TRY(qn_subview(&sums, t->a, QN_ALL));
    return qn_scatter_add_f64(t->exec, t->plan, values.ro, sums);
}

static qn_status verify_scatter_add(trial *t, int64_t *errors) {
    return qn_reduce_with(t->exec, check_sums, t->a.extent[0], errors, QN_HOST, views_of(t));
}

static qn_status prepare_pairs(trial *t) {
    const int64_t n = qn_ceil_div(t->n, SIZE_DIVISOR);
    t->items = (double)n;
    QN_TRY(qn_view_create(t->exec, &t->keys, "keys", QN_DEVICE, n));
    return qn_view_create(t->exec, &t->list, "values", QN_DEVICE, n);
}

static qn_status reset_pairs(trial *t) {
    return qn_launch_with(t->exec, fill_pairs, t->list.extent[0], views_of(t));
}

static qn_status run_sort_by_key(trial *t) {
    return qn_sort_by_key_u32(t->exec, t->keys, t->list, 32);
}

static qn_status verify_sort_by_key(trial *t, int64_t *errors) {
    return qn_reduce_with(t->exec, check_pairs, t->list.extent[0], errors, QN_HOST, views_of(t));
}

#define CELLS .figure = GIGAITEMS, .footprint = 6, .prepare = prepare_cells, .reset = reset_cells

const measurement sort_measurements[] = {
    {"sort_by_cell", CELLS, .bytes = 16, .run = run_sort_by_cell, .verify = verify_sort_by_cell},
    {"scatter_add", CELLS, .bytes = 12, .flops = 1, .run = run_scatter_add,
     .verify = verify_scatter_add},
    {"sort_by_key", GIGAITEMS, .bytes = 16, .footprint = 3, .samples = ONE_CALL,
     .prepare = prepare_pairs, .reset = reset_pairs, .run = run_sort_by_key,
     .verify = verify_sort_by_key},
    {0}};
#endif
