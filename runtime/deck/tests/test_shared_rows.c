/* Rows that the ranks share must come out as they do for one reader that takes them in turn. */
#include "testing/apps.h"
#include "testing/arrays.h"

#include "deck/buffer.h"

#include <quern/text.h>

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <zlib.h>

enum { ROWS = 9000, FIRST_RUN = 7000 };

/* A title, and rows that start with their number, among blank lines and comments. Rows `flawed` and
 * the last are replaced by `flaw`. */
static qn_buffer make_text(uint64_t seed, int rows, int flawed, const char *flaw) {
    static const char *const endings[] = {"\n", "\r\n", "\r", " # 1\n", "\n\n \t\r\n", "\n  #\r"};
    qn_random random = seeded(seed);
    qn_buffer text = {0};
    qn_buffer_print(&text, "%stitle\r\n", seed % 2 ? "\xef\xbb\xbf" : "");
    for (int n = 0; n < rows; n++) {
        if (flaw && (n == flawed || n == rows - 1))
            qn_buffer_print(&text, "%s", flaw);
        else
            qn_buffer_print(&text, "%*d", (int)(qn_random_uniform(&random) * 200), n);
        if (n + 1 < rows || seed % 3)
            qn_buffer_print(&text, "%s", endings[(int)(qn_random_uniform(&random) * 6)]);
    }
    return text;
}

static void save(const char *path, const qn_buffer *text, bool packed) {
    gzFile file = gzopen(path, packed ? "wb1" : "wbT");
    assert_int_equal(gzwrite(file, text->bytes, (unsigned)text->length), text->length);
    assert_int_equal(gzclose(file), Z_OK);
}

typedef struct {
    qn_status status;
    char error[512];
    int64_t found[2], line[2];
    int64_t base, first, last, taken; /* this rank's rows of the latest run */
    int32_t visits[ROWS];
} reading;

static qn_status take(void *context, int64_t number, qn_args *row) {
    reading *r = context;
    const int64_t value = qn_arg_int(row, "number", 0, ROWS - 1);
    QN_TRY(qn_args_end(row));
    if (value != r->base + number) return qn_args_fail(row, "the row has the wrong number");
    r->visits[value]++;
    if (r->taken++ == 0) r->first = number;
    r->last = number;
    return QN_OK;
}

/* Two runs of rows, the second of which starts with a row that has been looked at, and asks for
 * more than there are. Gives whether this rank took an unbroken share of the first. */
static bool read_runs(qn_text *text, bool shared, reading *r) {
    bool unbroken = false;
    *r = (reading){0};
    assert_string_equal(qn_text_line(text), "title");
    for (int run = 0; run < 2 && r->status == QN_OK; run++) {
        if (shared) r->status = qn_text_share_rows(text, FIRST_RUN, take, r, &r->found[run]);
        while (!shared && r->found[run] < FIRST_RUN && qn_text_more(text))
            (void)take(r, r->found[run]++, qn_text_row(text));
        if (run == 0 && shared && r->status == QN_OK) {
            assert_true((double)r->taken <= 1.1 * (double)r->found[0] / ranks + 1);
            unbroken = r->last - r->first + 1 == r->taken;
        }
        (void)qn_text_more(text);
        r->status = qn_text_status(text);
        r->line[run] = qn_text_line_number(text);
        r->base += r->found[run];
    }
    if (r->status != QN_OK) snprintf(r->error, sizeof r->error, "%s", qn_error_message());
    qn_text_close(text);
    return unbroken;
}

static bool compare_readings(const char *path, const qn_buffer *content, bool faulty) {
    static reading alone, together;
    qn_text *text;
    assert_ok(qn_text_open_memory(path, content->bytes, content->length, &text));
    read_runs(text, false, &alone);
    assert_ok(qn_text_open(world, path, &text));
    const bool unbroken = read_runs(text, true, &together);
    assert_int_equal(alone.status, faulty ? QN_BAD_INPUT : QN_OK);
    assert_int_equal(together.status, alone.status);
    assert_string_equal(together.error, alone.error);
    if (faulty) return unbroken;
    qn_comm_reduce(world, QN_OP_SUM, QN_I32, together.visits, ROWS);
    assert_same(together.visits, alone.visits, ROWS);
    assert_same(together.found, alone.found, 2);
    assert_same(together.line, alone.line, 2);
    return unbroken;
}

static bool try_file(qn_buffer content, bool packed, bool faulty) {
    char path[64];
    qn_test_path("rows", path, sizeof path);
    if (my_rank == 0) save(path, &content, packed);
    const bool unbroken = compare_readings(path, &content, faulty);
    if (my_rank == 0) remove(path);
    qn_buffer_free(&content);
    return unbroken;
}

static void each_row_is_read_once(QN_UNUSED void **state) {
    const int sizes[] = {0, 1, 4, FIRST_RUN - 1, FIRST_RUN, FIRST_RUN + 1, ROWS};
    for (int seed = 0; seed < 4 * QN_COUNT_OF(sizes); seed++) {
        const int rows = sizes[seed % QN_COUNT_OF(sizes)];
        const bool packed = seed < QN_COUNT_OF(sizes);
        const bool unbroken = try_file(make_text((uint64_t)seed, rows, 0, NULL), packed, false);
        if (rows > 4) assert_int_equal(unbroken, !packed || ranks == 1);
    }
}

/* With rows of three bytes, the shares of successive sizes start at every place in one. */
static void a_share_may_start_within_a_line_ending(QN_UNUSED void **state) {
    for (int lines = 100000; lines < 100010; lines++) {
        qn_buffer text = {0};
        qn_buffer_print(&text, "title\n");
        for (int n = 0; n < lines; n++) qn_buffer_add(&text, "#\r\n", 3);
        qn_buffer_print(&text, "%*s", lines % 4 + 1, "x");
        try_file(text, false, true);
    }
}

static void the_first_fault_is_named_with_its_line(QN_UNUSED void **state) {
    static char long_line[3 * QN_LINE_LIMIT];
    memset(long_line, '1', sizeof long_line - 1);
    const char *const flaws[] = {"x", "1 2", "# \x01", long_line};
    const int places[] = {0, 3001, FIRST_RUN - 1, FIRST_RUN, FIRST_RUN + 1};
    for (int f = 0; f < QN_COUNT_OF(flaws); f++)
        for (int p = 0; p < QN_COUNT_OF(places); p++)
            try_file(make_text((uint64_t)p, ROWS, places[p], flaws[f]), (f + p) % 3 == 0, true);
}

/* As if each rank had its own disk. */
static void only_the_file_of_rank_0_counts(QN_UNUSED void **state) {
    char stem[64], folder[80];
    qn_test_path("disk", stem, sizeof stem);
    snprintf(folder, sizeof folder, "%s_%d", stem, my_rank);
    assert_true(mkdir(folder, 0700) == 0 && chdir(folder) == 0);
    qn_buffer content = make_text(1, ROWS, 0, NULL), stale = make_text(1, ROWS, 0, NULL);
    memset(stale.bytes, 'x', stale.length);
    if (my_rank == 0) save("rows", &content, false);
    compare_readings("rows", &content, false);
    if (my_rank != 0) {
        save("rows", &stale, false);
        assert_int_equal(utimensat(AT_FDCWD, "rows", (struct timespec[2]){{1, 0}, {1, 0}}, 0), 0);
    }
    compare_readings("rows", &content, false);
    assert_true(remove("rows") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
    qn_buffer_free(&content);
    qn_buffer_free(&stale);
}

int run_tests_on_ranks(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_row_is_read_once),
                                       cmocka_unit_test(a_share_may_start_within_a_line_ending),
                                       cmocka_unit_test(the_first_fault_is_named_with_its_line),
                                       cmocka_unit_test(only_the_file_of_rank_0_counts)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
