#include <stdlib.h>

#include <quern/sort.h>

#include "testing/arrays.h"

enum { ITEMS = 40009, CELLS = 70000 };

static int32_t cell[ITEMS], found[CELLS + 1], expected[CELLS + 1];
static int64_t id[ITEMS];
static uint64_t key[ITEMS], key_mask;

static int by_cell_id_and_index(const void *left, const void *right) {
    const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    if (cell[a] != cell[b]) return cell[a] < cell[b] ? -1 : 1;
    return id[a] != id[b] ? (id[a] < id[b] ? -1 : 1) : a - b;
}

typedef enum { NO_IDS, RANDOM_IDS, FEW_IDS, CLUSTERED_IDS, ID_KINDS } id_kind;

static int64_t draw_id(qn_random *random, id_kind kind) {
    const int64_t bits = (int64_t)qn_random_bits(random);
    if (kind == CLUSTERED_IDS) return bits >> qn_random_below(random, 64);
    return kind == RANDOM_IDS ? bits : kind == FEW_IDS ? bits % 5 : 0;
}

/* Item i is in a cell within `spread` of its share of the cells, and so may be in none. */
static void sort_cells(qn_exec *exec, int64_t n, int64_t cells, uint32_t spread, id_kind kind) {
    qn_random random = seeded((uint64_t)(n + cells));
    int64_t kept = 0;
    for (int64_t i = 0; i < n; i++) {
        cell[i] = (int32_t)(i * cells / n + qn_random_below(&random, 2 * spread + 1) - spread);
        id[i] = draw_id(&random, kind);
        if (cell[i] >= 0 && cell[i] < cells) expected[kept++] = (int32_t)i;
    }
    qsort(expected, (size_t)kept, sizeof *expected, by_cell_id_and_index);

    qn_i32_1d cells_view, offsets, order;
    qn_i64_1d ids;
    upload(exec, &cells_view, cell, n);
    upload(exec, &ids, id, n);
    assert_ok(qn_view_create(exec, &offsets, "offsets", QN_UNINITIALIZED, cells + 1));
    assert_ok(qn_view_create(exec, &order, "order", QN_UNINITIALIZED, n));
    assert_ok(kind == NO_IDS ? qn_sort_by_cell(exec, cells_view.ro, offsets, order)
                             : qn_sort_by_cell_and_id(exec, cells_view.ro, ids.ro, offsets, order));
    download(exec, found, order);
    assert_same(found, expected, kept);
    download(exec, found, offsets);
    for (int64_t c = 0, slot = 0; c <= cells; c++) {
        while (slot < kept && cell[expected[slot]] < c) slot++;
        assert_int_equal(found[c], slot);
    }
    qn_view_free(exec, &cells_view);
    qn_view_free(exec, &ids);
    qn_view_free(exec, &offsets);
    qn_view_free(exec, &order);
}

static void cells_list_their_items_by_id_then_index(void **state) {
    const struct {
        int64_t items, cells;
        uint32_t spread;
    } cases[] = {{0, 0, 0},       {0, 5, 0},        {5, 0, 1},         {1, 1, 0},
                 {129, 1, 0},     {300, CELLS, 9},  {ITEMS, 4001, 2},  {ITEMS, 4001, 4000},
                 {ITEMS, 600, 3}, {ITEMS, 27, 1},   {ITEMS, CELLS, 1}, {ITEMS, 1, 0},
                 {4096, 32, 0},   {ITEMS, 2000, 40}};
    for (int i = 0; i < QN_COUNT_OF(cases); i++)
        for (id_kind kind = NO_IDS; kind < ID_KINDS; kind++)
            sort_cells(*state, cases[i].items, cases[i].cells, cases[i].spread, kind);
}

static int by_key_and_index(const void *left, const void *right) {
    const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    const uint64_t first = key[a] & key_mask, second = key[b] & key_mask;
    return first != second ? (first < second ? -1 : 1) : a - b;
}

static void sort_keys(qn_exec *exec, int64_t n, int bits, bool wide, uint64_t varying) {
    static uint32_t narrow_key[ITEMS];
    static uint64_t sorted_key[ITEMS];
    qn_random random = seeded((uint64_t)bits);
    for (int64_t i = 0; i < n; i++) {
        key[i] = qn_random_bits(&random) & varying & (wide ? UINT64_MAX : UINT32_MAX);
        narrow_key[i] = (uint32_t)key[i];
        expected[i] = (int32_t)i;
    }
    qn_u32_1d narrow_keys;
    qn_u64_1d wide_keys;
    qn_i32_1d values;
    upload(exec, &narrow_keys, narrow_key, n);
    upload(exec, &wide_keys, key, n);
    upload(exec, &values, expected, n);
    assert_ok(wide ? qn_sort_by_key_u64(exec, wide_keys, values, bits)
                   : qn_sort_by_key_u32(exec, narrow_keys, values, bits));

    key_mask = bits == 64 ? UINT64_MAX : ((uint64_t)1 << bits) - 1;
    qsort(expected, (size_t)n, sizeof *expected, by_key_and_index);
    download(exec, found, values);
    assert_same(found, expected, n);
    download(exec, narrow_key, narrow_keys);
    download(exec, sorted_key, wide_keys);
    for (int64_t i = 0; i < n; i++)
        assert_int_equal(wide ? sorted_key[i] : narrow_key[i], key[expected[i]]);
    qn_view_free(exec, &narrow_keys);
    qn_view_free(exec, &wide_keys);
    qn_view_free(exec, &values);
}

static void keys_sort_stably_by_their_low_bits(void **state) {
    const int64_t sizes[] = {0, 1, 2, 100, ITEMS};
    const int bits[] = {0, 1, 8, 13, 23, 32, 41, 64};
    for (int i = 0; i < QN_COUNT_OF(sizes); i++) {
        for (int j = 0; j < QN_COUNT_OF(bits); j++)
            sort_keys(*state, sizes[i], bits[j], bits[j] > 32 || bits[j] == 13, UINT64_MAX);
        sort_keys(*state, sizes[i], 64, true, 0xF000000F00FF); /* whole digits are equal */
    }
}

static void keys_of_numbers_keep_their_order(QN_UNUSED void **state) {
    const double reals[] = {-INFINITY, -1e300, -1, -5e-324, -0.0, 0.0, 5e-324, 2, INFINITY};
    const int64_t integers[] = {INT64_MIN, -1, 0, 1, INT64_MAX};
    for (int i = 1; i < QN_COUNT_OF(reals); i++)
        assert_true(qn_key_of_f64(reals[i - 1]) < qn_key_of_f64(reals[i]));
    for (int i = 1; i < QN_COUNT_OF(integers); i++)
        assert_true(qn_key_of_i64(integers[i - 1]) < qn_key_of_i64(integers[i]));
}

static void bad_arguments_are_refused(void **state) {
    qn_exec *exec = *state;
    qn_u32_1d keys;
    qn_i32_1d four, three;
    assert_ok(qn_view_create(exec, &keys, "keys", QN_DEVICE, 4));
    assert_ok(qn_view_create(exec, &four, "four", QN_DEVICE, 4));
    assert_ok(qn_view_create(exec, &three, "three", QN_DEVICE, 3));
    assert_fails(qn_sort_by_key_u32(exec, keys, four, 33), QN_BAD_INPUT, "must be 0 to 32");
    assert_fails(qn_sort_by_key_u32(exec, keys, three, 8), QN_BAD_INPUT, "`values` has 3");
    assert_fails(qn_sort_by_cell(exec, four.ro, three, three), QN_BAD_INPUT, "`order` has 3");
    assert_fails(qn_sort_by_cell(exec, three.ro, (qn_i32_1d){0}, four), QN_BAD_INPUT, "`offsets`");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(cells_list_their_items_by_id_then_index),
                                       cmocka_unit_test(keys_sort_stably_by_their_low_bits),
                                       cmocka_unit_test(keys_of_numbers_keep_their_order),
                                       cmocka_unit_test(bad_arguments_are_refused)};
    return qn_test_each_backend(tests);
}
