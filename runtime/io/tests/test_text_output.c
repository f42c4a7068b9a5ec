/* Text from all ranks, by each way that it can reach a file. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <zlib.h>

#include <quern/text_output.h>

#include "comm/group.h"
#include "folder.h"

enum { FEW = 100, MANY = 200003 }; /* lines: what a pipe holds, and over a piece */

/* Rank 1 has none. */
static int lines_of(int rank, int lines) {
    return rank == 1 ? 0 : lines + rank;
}

/* Prints the numbers from `first` on, and gives the next. */
static int print_lines(qn_text_output *output, int first, int lines) {
    int64_t total;
    const int before = (int)qn_comm_offset(world, lines_of(my_rank, lines), &total);
    for (int n = 0; n < lines_of(my_rank, lines); n++)
        qn_text_output_print(output, "%d\n", first + before + n);
    return first + (int)total;
}

static int write_lines(const char *name, qn_text_mode mode, int first, int lines) {
    qn_text_output *output;
    assert_ok(qn_text_output_open(world, name, mode, &output));
    const int middle = print_lines(output, first, lines);
    assert_ok(qn_text_output_flush(output));
    const int next = print_lines(output, middle, FEW);
    assert_ok(qn_text_output_commit(output));
    return next;
}

/* Reads plain text too. */
static void assert_lines(gzFile file, int expected, bool compressed) {
    assert_non_null(file);
    int lines = 0;
    for (char line[16]; gzgets(file, line, sizeof line); lines++)
        assert_int_equal(strtol(line, NULL, 10), lines);
    assert_int_equal(lines, expected);
    assert_int_equal(gzdirect(file), !compressed);
    assert_int_equal(gzclose(file), Z_OK);
}

static void assert_file(const char *name, int expected) {
    if (my_rank == 0) assert_lines(gzopen(name, "r"), expected, strstr(name, ".gz") != NULL);
    remove_only_file(name);
}

static void ranks_write_in_order_without_a_message(QN_UNUSED void **state) {
    const char *const names[] = {"lines.txt", "lines.gz"};
    const int64_t messages = qn_comm_traffic(world).messages;
    for (int n = 0; n < QN_COUNT_OF(names); n++) {
        write_lines(names[n], QN_TEXT_REPLACE, 7, FEW);
        const int next = write_lines(names[n], QN_TEXT_STREAM, 0, MANY);
        assert_file(names[n], write_lines(names[n], QN_TEXT_APPEND, next, FEW));
    }
    assert_int_equal(qn_comm_traffic(world).messages, messages);
}

static void a_file_is_replaced_only_when_whole(QN_UNUSED void **state) {
    const int lines = write_lines("lines.txt", QN_TEXT_REPLACE, 0, FEW);
    qn_text_output *output;
    assert_ok(qn_text_output_open(world, "lines.txt", QN_TEXT_REPLACE, &output));
    print_lines(output, -1, FEW);
    assert_ok(qn_text_output_flush(output));
    qn_text_output_close(output);
    assert_file("lines.txt", lines);

    assert_ok(qn_text_output_open(world, "empty.gz", QN_TEXT_REPLACE, &output));
    assert_ok(qn_text_output_commit(output));
    assert_file("empty.gz", 0);
}

static void two_outputs_take_turns_in_one_file(QN_UNUSED void **state) {
    qn_text_output *outputs[2];
    int next = 0;
    for (int n = 0; n < 2; n++)
        assert_ok(qn_text_output_open(world, "lines.txt", QN_TEXT_APPEND, &outputs[n]));
    for (int turn = 0; turn < 4; turn++) {
        next = print_lines(outputs[turn % 2], next, FEW);
        assert_ok(qn_text_output_flush(outputs[turn % 2]));
    }
    for (int n = 0; n < 2; n++) qn_text_output_close(outputs[n]);
    assert_file("lines.txt", next);
}

static void a_pipe_gets_it_all_from_rank_0(QN_UNUSED void **state) {
    int reader = -1;
    if (my_rank == 0) {
        assert_int_equal(mkfifo("pipe.gz", 0600), 0);
        reader = open("pipe.gz", O_RDONLY | O_NONBLOCK);
    }
    const int lines = write_lines("pipe.gz", QN_TEXT_STREAM, 0, FEW);
    if (my_rank == 0) assert_lines(gzdopen(reader, "r"), lines, true);
    remove_only_file("pipe.gz");
}

/* As on a disk of each node's own. */
static void another_file_of_the_same_name_is_left_alone(QN_UNUSED void **state) {
    const bool apart = my_rank > 0 && my_rank == ranks - 1;
    if (apart) {
        assert_true(mkdir("apart", 0700) == 0 && chdir("apart") == 0);
        assert_int_equal(close(creat("lines.txt", 0600)), 0);
    }
    const int next = write_lines("lines.txt", QN_TEXT_REPLACE, 0, FEW);
    const int lines = write_lines("lines.txt", QN_TEXT_APPEND, next, MANY);
    if (apart) {
        assert_lines(gzopen("lines.txt", "r"), 0, false);
        assert_true(remove("lines.txt") == 0 && chdir("..") == 0 && rmdir("apart") == 0);
    }
    assert_file("lines.txt", lines);
}

static void nodes_share_only_a_parallel_file_system(QN_UNUSED void **state) {
    const int64_t messages = qn_comm_traffic(world).messages;
    const int nodes = world->node_count;
    world->node_count = ranks;
    assert_file("lines.txt", write_lines("lines.txt", QN_TEXT_STREAM, 0, FEW));
    world->node_count = nodes;
    assert_true(ranks == 1 || qn_comm_traffic(world).messages > messages);
}

static void a_rank_that_cannot_write_leaves_no_gap(QN_UNUSED void **state) {
    const int lines = write_lines("lines.txt", QN_TEXT_STREAM, 0, FEW);
    qn_text_output *output;
    struct rlimit usual;
    assert_ok(qn_text_output_open(world, "lines.txt", QN_TEXT_APPEND, &output));
    print_lines(output, lines, FEW);
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    if (my_rank == 0) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    const qn_status status = qn_text_output_flush(output);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_fails(status, QN_SYSTEM_FAILED, "cannot write lines.txt");
    qn_text_output_close(output);
    assert_file("lines.txt", lines);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_write_in_order_without_a_message),
        cmocka_unit_test(a_file_is_replaced_only_when_whole),
        cmocka_unit_test(two_outputs_take_turns_in_one_file),
        cmocka_unit_test(a_pipe_gets_it_all_from_rank_0),
        cmocka_unit_test(another_file_of_the_same_name_is_left_alone),
        cmocka_unit_test(nodes_share_only_a_parallel_file_system),
        cmocka_unit_test(a_rank_that_cannot_write_leaves_no_gap)};
    return cmocka_run_group_tests(tests, enter_empty_folder, remove_folder);
}
