/* A native view is laid out differently on each back end, and must give the same file on all. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <quern/h5md.h>
#include <quern/vtkhdf.h>

#include "testing/arrays.h"
#include "testing/ranks.h"

enum { ROWS = 10, MOST_RANKS = 32 };

/* Row i of all ranks' rows holds 3i, 3i + 1 and 3i + 2. It comes back as the host can read it. */
static qn_f64_2d numbered_rows(qn_exec *exec, qn_space space) {
    qn_f64_2d filled, native, seen;
    assert_ok(qn_view_create(exec, &filled, "filled", QN_HOST | QN_LAYOUT_LEFT, ROWS, 3));
    for (int i = 0; i < ROWS; i++)
        for (int c = 0; c < 3; c++) qn_at(filled, i, c) = 3 * (ROWS * my_rank + i) + c;
    assert_ok(qn_view_create(exec, &native, "native", space | QN_LAYOUT_NATIVE, ROWS, 3));
    assert_ok(qn_view_copy(exec, native, filled));
    if (space != QN_DEVICE) return native;
    assert_ok(qn_view_mirror_copy(exec, &seen, native, QN_HOST));
    return seen;
}

static void write_as_mesh(qn_file *file, const double *rows) {
    const qn_vtk_mesh mesh = {.points = ROWS, .coordinates = rows, .cell_type = QN_VTK_HEX8};
    qn_vtkhdf_write_mesh(file, &mesh);
    qn_file_write_rows(file, QN_VTK_POINT_DATA "v", QN_F64, QN_DIMS(ROWS, 3), NULL, rows);
}

static void write_as_image(qn_file *file, const double *rows) {
    const qn_vtk_image image = {.cells = {ROWS / 2, 2, ranks}, .spacing = {1, 1, 1}};
    const qn_box mine = {{0, 0, my_rank}, {ROWS / 2, 2, my_rank + 1}};
    qn_vtkhdf_write_image(file, &image);
    qn_vtkhdf_write_image_field(file, &image, "v", QN_F64, 3, mine, rows);
}

static void write_as_atoms(qn_file *file, const double *rows) {
    int64_t ids[ROWS];
    for (int i = 0; i < ROWS; i++) ids[i] = ROWS * my_rank + i;
    qn_h5md_append(file, &(qn_h5md_frame){.atoms = ROWS, .id = ids, .position = rows});
}

static void assert_counts_up(void (*write)(qn_file *, const double *), const double *rows,
                             const char *dataset) {
    char path[] = "/tmp/quern_test_XXXXXX";
    if (my_rank == 0) assert_int_equal(close(mkstemp(path)), 0);
    qn_comm_broadcast(world, 0, path, sizeof path);
    qn_file *file;
    assert_ok(qn_file_create(world, path, &file));
    write(file, rows);
    assert_ok(qn_file_commit(file));

    double stored[MOST_RANKS * ROWS * 3];
    qn_dims dims;
    assert_ok(qn_file_open(path, &file));
    assert_ok(qn_file_dims(file, dataset, &dims));
    assert_int_equal(qn_dims_size(dims), ranks * ROWS * 3);
    assert_ok(qn_file_read(file, dataset, QN_F64, dims, stored));
    qn_file_close(file);
    qn_comm_barrier(world);
    if (my_rank == 0) assert_int_equal(remove(path), 0);
    for (int i = 0; i < ranks * ROWS * 3; i++) assert_true(stored[i] == i);
}

static void a_native_view_is_stored_row_by_row(void **state) {
    const qn_space spaces[] = {QN_DEVICE, QN_HOST, QN_PINNED};
    for (int s = 0; s < QN_COUNT_OF(spaces); s++) {
        const double *rows = numbered_rows(*state, spaces[s]).data;
        assert_counts_up(write_as_mesh, rows, "/VTKHDF/Points");
        assert_counts_up(write_as_mesh, rows, QN_VTK_POINT_DATA "v");
        assert_counts_up(write_as_image, rows, QN_VTK_CELL_DATA "v");
        assert_counts_up(write_as_atoms, rows, "/particles/trajectory/position/value");
    }
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_native_view_is_stored_row_by_row)};
    return qn_test_each_backend(tests);
}
