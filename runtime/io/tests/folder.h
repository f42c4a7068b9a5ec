/* An empty working folder for the ranks of a test program. */
#ifndef QUERN_IO_TESTS_FOLDER_H
#define QUERN_IO_TESTS_FOLDER_H

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "testing/ranks.h"

static char folder[] = "/tmp/quern_test_XXXXXX";

static inline int enter_empty_folder(QN_UNUSED void **state) {
    if (my_rank == 0 && !mkdtemp(folder)) return -1;
    qn_comm_broadcast(world, 0, folder, sizeof folder);
    return chdir(folder);
}

static inline int remove_folder(QN_UNUSED void **state) {
    return my_rank == 0 ? rmdir(folder) : 0;
}

/* Also shows that no temporary file was left beside it. */
static inline void remove_only_file(const char *name) {
    qn_comm_barrier(world);
    if (my_rank == 0) {
        struct dirent **entries;
        assert_int_equal(remove(name), 0);
        assert_int_equal(scandir(".", &entries, NULL, NULL), 2);
    }
    qn_comm_barrier(world);
}

#endif
