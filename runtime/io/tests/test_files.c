/* HDF5 files written by all ranks. The apps' tests read theirs with h5py, VTK and
 * MDAnalysis. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <quern/vtkhdf.h>

#include "folder.h"
#include "testing/arrays.h"
#include "testing/ranks.h"

enum { ROWS = 1009 };

static void rows_are_stored_in_id_order_whoever_holds_them(QN_UNUSED void **state) {
    static int64_t ids[ROWS], stored[ROWS][2];
    static double rows[ROWS][2];
    qn_random random = seeded(1);
    int64_t count = 0;
    for (int64_t n = 0; n < ROWS; n++) {
        const int64_t place = n * 123 % ROWS;
        const int holder = (int)qn_random_below(&random, (uint32_t)QN_MAX(1, ranks - 1));
        if (holder != my_rank) continue; /* the last of several ranks holds none */
        ids[count] = place * place * place * 1000 - 5;
        rows[count][0] = (double)place;
        rows[count++][1] = (double)-place;
    }
    qn_id_order *order;
    qn_file *file;
    assert_ok(qn_id_order_create(world, ids, count, &order));
    assert_int_equal(qn_id_order_total(order), ROWS);
    assert_ok(qn_file_create(world, "rows.h5", &file));
    qn_file_write_rows(file, "/a/rows", QN_F64, QN_DIMS(count, 2), order, rows);
    for (int frame = 0; frame < 3; frame++)
        qn_file_append_rows(file, "/frames", QN_F64, QN_DIMS(count, 2), order, rows);
    qn_file_write_rows(file, "/none", QN_F64, QN_DIMS(0, 2), NULL, NULL);
    assert_ok(qn_file_commit(file));
    qn_id_order_destroy(order);

    assert_ok(qn_file_open("rows.h5", &file));
    assert_ok(qn_file_read(file, "/a/rows", QN_I64, QN_DIMS(ROWS, 2), stored));
    assert_ok(
        qn_file_read_block(file, "/frames", QN_F64, QN_DIMS(2, 0, 0), QN_DIMS(1, ROWS, 2), rows));
    for (int n = 0; n < ROWS; n++)
        assert_true(stored[n][0] == n && stored[n][1] == -n && rows[n][1] == -n);
    assert_ok(qn_file_read(file, "/none", QN_F64, QN_DIMS(0, 2), rows));
    assert_fails(qn_file_read(file, "/a/rows", QN_F64, QN_DIMS(ROWS, 3), rows), QN_BAD_INPUT,
                 "/a/rows");
    assert_fails(qn_file_read(file, "/b", QN_F64, QN_SCALAR, rows), QN_BAD_INPUT, "rows.h5");
    qn_file_close(file);
    remove_only_file("rows.h5");
}

static void a_mesh_of_arrays_cannot_tell_the_order_of_lagrange_cells(QN_UNUSED void **state) {
    qn_file *file;
    assert_ok(qn_file_create(world, "lagrange.h5", &file));
    assert_fails(qn_vtkhdf_write_mesh(file, &(qn_vtk_mesh){.cell_type = QN_VTK_LAGRANGE_HEX}),
                 QN_BAD_INPUT, "as items");
    qn_file_close(file);
}

static void a_mesh_of_arrays_is_stored_in_id_or_rank_order(QN_UNUSED void **state) {
    const int64_t id = ranks - 1 - my_rank, nodes[8] = {id, [7] = id + 100};
    const double corner[3] = {(double)id};
    qn_id_order *order;
    assert_ok(qn_id_order_create(world, &id, 1, &order));
    for (int by_id = 0; by_id < 2; by_id++) {
        const qn_id_order *used = by_id ? order : NULL;
        qn_file *file;
        assert_ok(qn_file_create(world, "mesh.h5", &file));
        qn_vtkhdf_write_mesh(file, &(qn_vtk_mesh){1, used, corner, QN_VTK_HEX8, 1, used, nodes});
        assert_ok(qn_file_commit(file));

        const int64_t place = by_id ? id : my_rank;
        int64_t stored[8];
        assert_ok(qn_file_open("mesh.h5", &file));
        assert_ok(
            qn_file_read_rows(file, "/VTKHDF/Connectivity", QN_I64, 8 * place, QN_DIMS(8), stored));
        assert_memory_equal(stored, nodes, sizeof nodes);
        assert_ok(qn_file_read_rows(file, "/VTKHDF/Points", QN_I64, place, QN_DIMS(1, 3), stored));
        assert_int_equal(stored[0], id);
        assert_ok(qn_file_read_rows(file, "/VTKHDF/Offsets", QN_I64, place, QN_DIMS(2), stored));
        assert_true(stored[0] == 8 * place && stored[1] == 8 * place + 8);
        qn_file_close(file);
        remove_only_file("mesh.h5");
    }
    qn_id_order_destroy(order);
}

static void write_restart(const char *kind, int version, const char *note) {
    qn_file *file;
    assert_ok(qn_restart_create(world, "restart.h5", kind, version, &file));
    qn_file_set_text(file, "/restart", "note", note);
    qn_file_write_text(file, "/long_note", note);
    assert_ok(qn_file_commit(file));
}

static void a_failed_write_leaves_the_earlier_file_whole(QN_UNUSED void **state) {
    write_restart("heat", 1, "earlier \u00e9");
    qn_file *file;
    assert_ok(qn_file_create(world, "restart.h5", &file));
    assert_ok(qn_file_write_text(file, "/twice", "once"));
    assert_int_not_equal(qn_file_write_text(file, "/twice", "again"), QN_OK);
    assert_int_not_equal(qn_file_commit(file), QN_OK);

    char *note;
    assert_ok(qn_restart_open("restart.h5", "heat", 1, NULL, &file));
    assert_ok(qn_file_get_text(file, "/restart", "note", &note));
    assert_string_equal(note, "earlier \u00e9");
    free(note);
    assert_ok(qn_file_read_text(file, "/long_note", &note));
    assert_string_equal(note, "earlier \u00e9");
    free(note);
    qn_file_close(file);
    remove_only_file("restart.h5");
}

static void foreign_newer_and_truncated_files_are_named(QN_UNUSED void **state) {
    qn_file *file;
    write_restart("heat", 2, "");
    assert_fails(qn_restart_open("restart.h5", "wave", 2, NULL, &file), QN_BAD_INPUT, "heat");
    assert_fails(qn_restart_open("restart.h5", "heat", 1, NULL, &file), QN_BAD_INPUT, "format 2");
    struct stat whole;
    assert_int_equal(stat("restart.h5", &whole), 0);
    const off_t lengths[] = {whole.st_size - 1, 300, 0};
    for (int cut = 0; cut < QN_COUNT_OF(lengths); cut++) {
        qn_comm_barrier(world);
        if (my_rank == 0) assert_int_equal(truncate("restart.h5", lengths[cut]), 0);
        qn_comm_barrier(world);
        assert_fails(qn_file_open("restart.h5", &file), QN_BAD_INPUT, "restart.h5");
    }
    assert_fails(qn_file_open("absent.h5", &file), QN_BAD_INPUT, "absent.h5");
    assert_int_not_equal(qn_file_check_writable(world, "absent/out.h5"), QN_OK);
    assert_ok(qn_file_check_writable(world, "out.h5"));
    remove_only_file("restart.h5");
}

/* All on one rank, so that a single transfer passes what MPI's counts can hold. */
static void a_dataset_over_two_gib_comes_back(QN_UNUSED void **state) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* the other tests take the same code through the sanitizer */
#endif
    if (ranks != 2) return; /* once is enough */
    const int64_t words = (INT64_C(1) << 28) + 12345, mine = my_rank == 1 ? words : 0;
    int64_t *values = malloc((size_t)(mine + 1) * sizeof *values);
    assert_non_null(values);
    for (int64_t i = 0; i < mine; i++) values[i] = 3 * i;
    qn_file *file;
    assert_ok(qn_file_create(world, "large.h5", &file));
    qn_file_write_rows(file, "/values", QN_I64, QN_DIMS(mine), NULL, values);
    assert_ok(qn_file_commit(file));
    memset(values, 0, (size_t)mine * sizeof *values);
    assert_ok(qn_file_open("large.h5", &file));
    assert_ok(qn_file_read_rows(file, "/values", QN_I64, 0, QN_DIMS(mine), values));
    qn_file_close(file);
    int64_t wrong = 0;
    for (int64_t i = 0; i < mine; i++) wrong += values[i] != 3 * i;
    assert_int_equal(wrong, 0);
    free(values);
    remove_only_file("large.h5");
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_stored_in_id_order_whoever_holds_them),
        cmocka_unit_test(a_mesh_of_arrays_cannot_tell_the_order_of_lagrange_cells),
        cmocka_unit_test(a_mesh_of_arrays_is_stored_in_id_or_rank_order),
        cmocka_unit_test(a_failed_write_leaves_the_earlier_file_whole),
        cmocka_unit_test(foreign_newer_and_truncated_files_are_named),
        cmocka_unit_test(a_dataset_over_two_gib_comes_back)};
    return cmocka_run_group_tests(tests, enter_empty_folder, remove_folder);
}
