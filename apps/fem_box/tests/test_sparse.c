/* The products of matrices with stored indices, on patterns that no mesh gives. */
#include <stdlib.h>

#include "operators/sparse.h"
#include "tests/cases.h"

enum { SLICES = 9, ROWS = SLICES * FEM_SLICE_ROWS };
enum { BANDED, SCATTERED, RAGGED, EMPTY, PATTERNS };

/* A fixed sequence in [0, 1). */
static double chance(int64_t n) {
    const uint64_t mixed = ((uint64_t)n + 1) * 0x9E3779B97F4A7C15;
    return (double)((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 >> 11) / 0x1p53;
}

/* The bands have holes, and run into both ends. Ragged rows are empty, short or full. */
static bool has_entry(int pattern, int64_t row, int64_t column) {
    const double draw = chance(row * ROWS + column);
    switch (pattern) {
    case BANDED: return (llabs(column - row) <= 5 || llabs(column - row) == 40) && draw < 0.9;
    case SCATTERED: return draw < 0.04;
    case RAGGED:
        return row % 3 != 1 && draw < (row / 32 == 2 || row % 97 == 0 ? 1 : chance(-row) / 9);
    default: return false;
    }
}

/* Small whole numbers, so that every sum is exact. */
static double entry_at(int64_t row, int64_t column) {
    return (double)((3 * row + 7 * column) % 19) - 9;
}

static double input_at(int64_t row) {
    return (double)(row * row % 23) - 11;
}

static void make_pattern(qn_exec *exec, int pattern, fem_sparse_matrix *matrix, int64_t *entries) {
    assert_ok(qn_view_create(exec, &matrix->offsets, "offsets", QN_PINNED, ROWS + 1));
    assert_ok(qn_view_create(exec, &matrix->columns, "columns", QN_PINNED, (int64_t)ROWS * ROWS));
    assert_ok(qn_fence(exec));
    *entries = 0;
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < ROWS; column++)
            if (has_entry(pattern, row, column)) qn_at(matrix->columns, (*entries)++) = column;
        qn_at(matrix->offsets, row + 1) = *entries;
    }
}

/* As the assembly does, on a copy in the host's memory. */
static void set_values(qn_exec *exec, int pattern, const fem_sparse_matrix *matrix) {
    fem_sparse_matrix host = {0};
    assert_ok(qn_view_mirror_copy(exec, &host.offsets, matrix->offsets, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.column_offsets, matrix->column_offsets, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.columns, matrix->columns, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.values, matrix->values, QN_HOST));
    assert_ok(qn_fence(exec));
    for (int64_t row = 0; row < ROWS; row++) {
        const fem_sparse_row entries = fem_sparse_row_of(&host, row);
        for (int32_t column = 0; column < ROWS; column++) {
            if (!has_entry(pattern, row, column)) continue;
            int64_t entry;
            fem_sparse_find(&host, &entries, 1, &column, &entry);
            qn_at(host.values, entry) += entry_at(row, column);
        }
    }
    assert_ok(qn_view_copy(exec, matrix->values, host.values));
    fem_sparse_free(exec, &host);
}

/* Rows outside the set must be left alone. The last entry of `out` takes the dot product. */
static void assert_product(qn_exec *exec, fem_sparse_product *product, int pattern,
                           const fem_sparse_matrix *matrix, fem_slice_set slices) {
    const double untouched = 0.5;
    qn_f64_1d in, out;
    assert_ok(qn_view_create(exec, &in, "in", QN_PINNED, ROWS));
    assert_ok(qn_view_create(exec, &out, "out", QN_PINNED, ROWS + 1));
    assert_ok(qn_view_fill(exec, out, untouched));
    assert_ok(qn_fence(exec));
    for (int row = 0; row < ROWS; row++) qn_at(in, row) = input_at(row);
    assert_ok(product(exec, matrix, slices, in.ro, out, out.data + ROWS));
    assert_ok(qn_fence(exec));

    bool taken[SLICES] = {0};
    for (int member = 0; member < slices.count; member++)
        taken[fem_slice_of(&slices, member)] = true;
    double energy = 0;
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int column = 0; column < ROWS; column++)
            sum += has_entry(pattern, row, column) * entry_at(row, column) * input_at(column);
        const bool in_set = taken[row / FEM_SLICE_ROWS];
        assert_true(qn_at(out, row) == (in_set ? sum : untouched));
        energy += in_set * sum * input_at(row);
    }
    assert_true(qn_at(out, ROWS) == energy);
    qn_view_free(exec, &in);
    qn_view_free(exec, &out);
}

static void test_products_are_exact_for_any_pattern(void **state) {
    qn_exec *exec = *state;
    fem_slice_set some = {.count = 3};
    assert_ok(qn_view_create(exec, &some.list, "some slices", QN_PINNED, some.count));
    assert_ok(qn_fence(exec));
    for (int member = 0; member < some.count; member++) qn_at(some.list, member) = 2 + 3 * member;
    for (int c = 0; c < 2 * PATTERNS; c++) {
        const bool sliced = c % 2;
        fem_sparse_matrix matrix = {0};
        int64_t values = 0;
        make_pattern(exec, c / 2, &matrix, &values);
        if (sliced) assert_ok(fem_sparse_slice(exec, SLICES, false, &matrix, &values));
        assert_ok(qn_view_create(exec, &matrix.values, "values", QN_DEVICE, values));
        set_values(exec, c / 2, &matrix);
        const fem_slice_set sets[] = {{.count = SLICES}, some, {.count = 0}};
        for (int s = 0; s < QN_COUNT_OF(sets); s++)
            assert_product(exec, sliced ? fem_sliced_product : fem_csr_product, c / 2, &matrix,
                           sets[s]);
        fem_sparse_free(exec, &matrix);
    }
    qn_view_free(exec, &some.list);
}

/* A bit for each slice that shares its columns. */
static int sharing_slices(qn_exec *exec, int pattern, bool plain) {
    fem_sparse_matrix matrix = {0}, host = {0};
    int64_t entries = 0, values = 0;
    make_pattern(exec, pattern, &matrix, &entries);
    assert_ok(fem_sparse_slice(exec, SLICES, plain, &matrix, &values));
    assert_ok(qn_view_mirror_copy(exec, &host.offsets, matrix.offsets, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.column_offsets, matrix.column_offsets, QN_HOST));
    assert_ok(qn_view_mirror_copy(exec, &host.columns, matrix.columns, QN_HOST));
    int sharing = 0;
    for (int slice = 0; slice < SLICES; slice++)
        sharing |= (fem_sliced_row(&host, slice, 0).column_step == 1) << slice;
    int64_t fillers = 0;
    for (int64_t n = 0; n < host.columns.extent[0]; n++) fillers += qn_at(host.columns, n) == -1;
    assert_int_equal(fillers, plain ? values - entries : 0);
    fem_sparse_free(exec, &matrix);
    fem_sparse_free(exec, &host);
    return sharing;
}

/* The bands' second slice, and the last but one, would read past the vector's ends. */
static void test_columns_are_shared_where_that_is_smaller_and_safe(void **state) {
    assert_int_equal(sharing_slices(*state, BANDED, false), 0x7C);
    assert_int_equal(sharing_slices(*state, SCATTERED, false), 0);
    assert_int_equal(sharing_slices(*state, BANDED, true), 0);
}

int run_sparse_tests(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_products_are_exact_for_any_pattern),
        cmocka_unit_test(test_columns_are_shared_where_that_is_smaller_and_safe),
    };
    return qn_test_each_backend(tests);
}
