/* What files ask of MPI and of the file system. Functions here stand in front of the libraries'. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "comm/group.h"
#include "folder.h"
#include "io/hdf5_file.h"

static struct {
    bool existed;
    char stripes[MPI_MAX_INFO_VAL];
    int opens, closes, reads, lone_writes;
} seen;

static int fallocate_error;
static int64_t free_bytes;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int MPI_File_open(MPI_Comm group, const char *name, int mode, MPI_Info hints, MPI_File *file) {
    int found;
    seen.opens++;
    seen.existed = access(name, F_OK) == 0;
    if (hints != MPI_INFO_NULL)
        MPI_Info_get(hints, "striping_factor", MPI_MAX_INFO_VAL - 1, seen.stripes, &found);
    MPI_Barrier(group);
    return PMPI_File_open(group, name, mode, hints, file);
}

int MPI_File_close(MPI_File *file) {
    seen.closes++;
    return PMPI_File_close(file);
}

int MPI_File_read_at(MPI_File file, MPI_Offset at, void *to, int count, MPI_Datatype type,
                     MPI_Status *status) {
    seen.reads++;
    return PMPI_File_read_at(file, at, to, count, type, status);
}

int MPI_File_write_at(MPI_File file, MPI_Offset at, const void *from, int count, MPI_Datatype type,
                      MPI_Status *status) {
    seen.lone_writes++;
    return PMPI_File_write_at(file, at, from, count, type, status);
}

int fallocate(int descriptor, int mode, off_t at, off_t length) {
    if (!fallocate_error) return (int)syscall(SYS_fallocate, descriptor, mode, at, length);
    errno = fallocate_error;
    return -1;
}

int fstatvfs(QN_UNUSED int descriptor, struct statvfs *disk) {
    *disk = (struct statvfs){.f_frsize = 1, .f_blocks = 1 << 30, .f_bavail = (size_t)free_bytes};
    return 0;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

enum { MIB = 1 << 20, OBJECTS = 40 };

static void write_bytes(qn_file *file, const char *path, int64_t bytes) {
    char *zeros = calloc((size_t)bytes, 1);
    qn_file_write(file, path, QN_U8, QN_DIMS(bytes), zeros);
    free(zeros);
}

static void mpi_makes_the_file_and_large_data_begins_on_a_stripe(QN_UNUSED void **state) {
    if (ranks == 1) return;
    if (my_rank == 0) assert_int_equal(close(creat("out.h5", 0600)), 0);
    qn_file *file;
    const int nodes = world->node_count;
    world->node_count = 7;
    assert_ok(qn_file_create(world, "out.h5", &file));
    world->node_count = nodes;
    assert_false(seen.existed);
    assert_string_equal(seen.stripes, "7");
    write_bytes(file, "/large", 8 * MIB + 1);
    const int64_t claimed = file->needed;
    assert_ok(qn_file_commit(file));

    struct stat facts;
    assert_int_equal(stat("out.h5", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_true(my_rank > 0 || facts.st_size <= claimed);
    assert_ok(qn_file_open("out.h5", &file));
    const hid_t dataset = H5Dopen2(file->id, "/large", H5P_DEFAULT);
    assert_int_equal(H5Dget_offset(dataset), MIB);
    qn_hdf5_release(dataset);
    qn_file_close(file);
    remove_only_file("out.h5");
}

static void the_structure_is_written_together_and_read_once(QN_UNUSED void **state) {
    if (ranks == 1) return;
    qn_file *file;
    char path[32];
    memset(&seen, 0, sizeof seen);
    assert_ok(qn_restart_create(world, "r.h5", "heat", 1, &file));
    for (int n = 0; n < OBJECTS; n++) {
        snprintf(path, sizeof path, "/group%d/inner", n);
        qn_file_set_i64(file, path, "number", n);
    }
    assert_ok(qn_file_commit(file));
    assert_in_range(qn_comm_reduce_i64(world, QN_OP_SUM, seen.lone_writes), 0, OBJECTS / 4);

    memset(&seen, 0, sizeof seen);
    assert_ok(qn_restart_open_together(world, "r.h5", "heat", 1, NULL, &file));
    for (int64_t n = 0, number; n < OBJECTS && my_rank == 1; n++) {
        snprintf(path, sizeof path, "/group%d/inner", (int)n);
        assert_ok(qn_file_get_i64(file, path, "number", &number));
        assert_int_equal(number, n);
    }
    qn_file_close_together(file);
    assert_true(seen.opens == 1 && seen.closes == 1);
    assert_true(my_rank == 0 ? seen.reads > OBJECTS : seen.reads < OBJECTS / 4);

    /* MPI's end must cope with a file that was closed alone. */
    assert_ok(qn_restart_open_together(world, "r.h5", "heat", 1, NULL, &file));
    qn_file_close(file);
    qn_comm_barrier(world);
    if (my_rank == 0) assert_int_equal(truncate("r.h5", 3000), 0);
    assert_fails(qn_restart_open_together(world, "r.h5", "heat", 1, NULL, &file), QN_BAD_INPUT,
                 "r.h5 is truncated");
    remove_only_file("r.h5");
}

static void a_full_disk_is_found_without_fallocate(QN_UNUSED void **state) {
    qn_file *file;
    fallocate_error = EOPNOTSUPP;
    free_bytes = 2 * (int64_t)MIB;
    assert_ok(qn_file_create(world, "out.h5", &file));
    for (char name[] = "/a"; name[1] <= 'c'; name[1]++) {
        write_bytes(file, name, MIB);
        assert_ok(qn_file_flush(file));
    }
    assert_ok(qn_file_commit(file));

    assert_ok(qn_file_create(world, "out.h5", &file));
    write_bytes(file, "/too_much", 3 * (int64_t)MIB);
    assert_fails(qn_file_commit(file), QN_SYSTEM_FAILED, strerror(ENOSPC));
    fallocate_error = EIO;
    assert_fails(qn_file_create(world, "out.h5", &file), QN_SYSTEM_FAILED, "cannot write out.h5");
    fallocate_error = 0;
    remove_only_file("out.h5");
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mpi_makes_the_file_and_large_data_begins_on_a_stripe),
        cmocka_unit_test(the_structure_is_written_together_and_read_once),
        cmocka_unit_test(a_full_disk_is_found_without_fallocate)};
    return cmocka_run_group_tests(tests, enter_empty_folder, remove_folder);
}
