/* The text reader, and typed reading of its rows. */
#include "testing/backends.h"

#include <quern/text.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <zlib.h>

static qn_text *text;

static int close_text(QN_UNUSED void **state) {
    qn_text_close(text);
    text = NULL;
    return 0;
}

static void open_bytes(const char *bytes, size_t size) {
    close_text(NULL);
    assert_ok(qn_text_open_memory("data", bytes, size, &text));
}

static qn_args *row_of(const char *line) {
    open_bytes(line, strlen(line));
    return qn_text_row(text);
}

static void every_way_of_saving_gives_the_same_rows(QN_UNUSED void **state) {
    const char *const files[] = {
        "title\n\nAr 1.5 # gas\n# note\nN2 -2\n",
        "title\r\n\r\nAr 1.5 # gas\r\n# note\r\nN2 -2\r\n",
        "title\r\rAr 1.5 # gas\r# note\rN2 -2\r",
        "\xef\xbb\xbftitle\n\nAr 1.5 # gas\n# note\nN2 -2",
        "title\n \t\n\tAr\t1.5#\tgas  \n  # caf\xe9\nN2   -2 \t\n\n\n",
    };
    for (int f = 0; f < QN_COUNT_OF(files); f++) {
        open_bytes(files[f], strlen(files[f]));
        assert_string_equal(qn_text_line(text), "title");
        qn_args *row = qn_text_row(text);
        assert_string_equal(qn_arg_word(row, "name"), "Ar");
        assert_true(qn_arg_real(row, "mass") == 1.5);
        assert_ok(qn_args_end(row));
        assert_string_equal(qn_text_comment(text), "gas");
        assert_string_equal(qn_arg_word(qn_text_row(text), "name"), "N2");
        qn_text_unread(text);
        assert_int_equal(qn_args_left(qn_text_row(text)), 2);
        assert_int_equal(qn_text_line_number(text), 5);
        assert_false(qn_text_more(text));
        assert_ok(qn_text_status(text));
        (void)qn_text_row(text);
        assert_fails(qn_text_status(text), QN_BAD_INPUT, "ends too soon");
    }
}

static void what_is_not_text_is_named(QN_UNUSED void **state) {
    static const struct {
        const char *bytes;
        size_t size;
        const char *message;
    } files[] = {{"\xff\xfex\0", 4, "data:1: the file is UTF-16"},
                 {"\xfe\xff\0x", 4, "data:1: the file is UTF-16"},
                 {"x\0y\0", 4, "UTF-16"},
                 {"a\n\x1f\x8b", 4, "data:2: byte 0x1f is not text"}};
    for (int f = 0; f < QN_COUNT_OF(files); f++) {
        open_bytes(files[f].bytes, files[f].size);
        while (qn_text_line(text)) continue;
        assert_fails(qn_text_status(text), QN_BAD_INPUT, files[f].message);
    }
}

static void the_line_limit_is_exact(QN_UNUSED void **state) {
    static char line[QN_LINE_LIMIT + 1];
    memset(line, 'x', sizeof line);
    open_bytes(line, QN_LINE_LIMIT);
    assert_int_equal(strlen(qn_text_line(text)), QN_LINE_LIMIT);
    open_bytes(line, sizeof line);
    assert_null(qn_text_line(text));
    assert_fails(qn_text_status(text), QN_BAD_INPUT, "data:1: the line is longer than the limit");
}

/* Rows of 9 bytes put a block's end at every place in a row, between CR and LF too. */
static void rows_survive_the_ends_of_blocks(QN_UNUSED void **state) {
    enum { ROWS = 300000 };
    char path[] = P_tmpdir "/quern_text_XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    for (int i = 0; i < ROWS; i++) fprintf(file, "%07d\r\n", i);
    fclose(file);
    assert_ok(qn_text_open(NULL, path, &text));
    unlink(path);
    for (int i = 0; i < ROWS; i++) assert_int_equal(qn_arg_int(qn_text_row(text), "i", 0, ROWS), i);
    assert_false(qn_text_more(text));
    assert_int_equal(qn_text_line_number(text), ROWS);
}

/* Two gzip files joined, of several blocks. Returns the size. */
static off_t pack_rows(char *path, int rows) {
    const int descriptor = mkstemp(path);
    for (int half = 0; half < 2; half++) {
        gzFile file = gzdopen(dup(descriptor), "w1");
        for (int i = half * rows / 2; i < (half + 1) * rows / 2; i++) gzprintf(file, "%07d\n", i);
        assert_int_equal(gzclose(file), Z_OK);
    }
    const off_t size = lseek(descriptor, 0, SEEK_END);
    close(descriptor);
    return size;
}

static void gzip_files_are_unpacked_or_called_damaged(QN_UNUSED void **state) {
    enum { ROWS = 100000 };
    char path[] = P_tmpdir "/quern_text_XXXXXX";
    const off_t size = pack_rows(path, ROWS);
    assert_ok(qn_text_open(NULL, path, &text));
    for (int i = 0; i < ROWS; i++) assert_int_equal(qn_arg_int(qn_text_row(text), "i", 0, ROWS), i);
    assert_false(qn_text_more(text));
    assert_ok(qn_text_status(text));
    close_text(NULL);

    assert_int_equal(truncate(path, size - 3), 0);
    assert_fails(qn_text_open(NULL, path, &text), QN_BAD_INPUT, "the gzip file is cut short");
    FILE *file = fopen(path, "r+");
    assert_int_equal(fseek(file, size - 8, SEEK_SET), 0);
    fputs("checksum", file);
    fclose(file);
    assert_fails(qn_text_open(NULL, path, &text), QN_BAD_INPUT, "the gzip file is damaged");
    unlink(path);
    assert_fails(qn_text_open(NULL, P_tmpdir, &text), QN_BAD_INPUT, "Is a directory");
}

static void fortran_exponents_are_read(QN_UNUSED void **state) {
    qn_args *row = row_of("0.1234567890123456D-03 -.5d2");
    assert_true(qn_arg_real(row, "first") == 0.1234567890123456e-03);
    assert_true(qn_arg_real(row, "second") == -50);
    const char *const bad[] = {"2d", "d2", "D", "1e2d3", "1d2d3", "1d2.5", "1d999"};
    double value = 0;
    for (int w = 0; w < QN_COUNT_OF(bad); w++)
        assert_fails(qn_parse_real(bad[w], &value), QN_BAD_INPUT, "finite number");
}

static void reals_run_over_rows(QN_UNUSED void **state) {
    double values[4];
    const char *file = "1 2\n\n3 9\n4 5";
    open_bytes(file, strlen(file));
    assert_ok(qn_text_reals(text, "rho", 3, values));
    assert_true(values[0] == 1 && values[1] == 2 && values[2] == 3);
    assert_fails(qn_text_reals(text, "rho", 4, values), QN_BAD_INPUT,
                 "data:4: the file ends after 2 of the 4 values of rho");
}

static void bad_numbers_are_explained(QN_UNUSED void **state) {
    static const char *const words[][2] = {{"1,5", "decimal comma"},
                                           {"\u22121.5", "typographic minus"},
                                           {"1e\u20133", "typographic minus"},
                                           {"1\u00a0000", "no-break"},
                                           {"nan", "not a finite number"},
                                           {"inf", "not a finite number"},
                                           {"0x10", "not a finite number"},
                                           {"1e999", "too large"},
                                           {"1.5x", "not a finite number"},
                                           {"1e", "not a finite number"},
                                           {"2*3", "$(...)"}};
    for (int w = 0; w < QN_COUNT_OF(words); w++) {
        qn_args *row = row_of(words[w][0]);
        assert_true(qn_arg_positive(row, "mass") == 1);
        assert_fails(qn_args_end(row), QN_BAD_INPUT, words[w][1]);
    }
}

static void integers_are_strict_and_64_bits_wide(QN_UNUSED void **state) {
    int64_t value = 0;
    assert_ok(qn_parse_int("9223372036854775807", &value));
    assert_true(value == INT64_MAX);
    assert_fails(qn_parse_int("9223372036854775808", &value), QN_BAD_INPUT, "too large");
    assert_fails(qn_parse_int("1e1", &value), QN_BAD_INPUT, "not an integer");
    assert_fails(qn_parse_int("-", &value), QN_BAD_INPUT, "not a finite number");
    assert_fails(qn_parse_int("", &value), QN_BAD_INPUT, "not a finite number");
}

static void the_first_fault_sticks(QN_UNUSED void **state) {
    qn_args *row = row_of("0 x");
    assert_int_equal(qn_arg_int(row, "count", 3, 9), 3);
    assert_string_equal(qn_arg_word(row, "name"), "");
    assert_true(qn_arg_real_in(row, "share", 0.5, 1) == 0.5);
    (void)qn_fail(QN_SYSTEM_FAILED, "something else");
    assert_fails(qn_args_end(row), QN_BAD_INPUT, "data:1: count must be at least 3, not 0");
    assert_false(qn_text_more(text));
}

static void unknown_words_get_advice(QN_UNUSED void **state) {
    qn_args *row = row_of("evrey");
    assert_false(qn_arg_is(row, "delay") || qn_arg_is(row, "every"));
    qn_arg_unknown(row, "keyword");
    assert_fails(qn_args_end(row), QN_BAD_INPUT, "unknown keyword 'evrey'; did you mean 'every'?");
    row = row_of("zzz");
    (void)qn_arg_choice(row, "layout", "left|right|interleaved");
    assert_fails(qn_args_end(row), QN_BAD_INPUT, "use left, right or interleaved");
    row = row_of("eam/alloy/kk/device lj/cut/omp off extra");
    assert_int_equal(qn_arg_style(row, "style", "lj/cut|eam|eam/alloy"), 2);
    assert_int_equal(qn_arg_style(row, "style", "eam|lj/cut"), 1);
    assert_false(qn_arg_yes_no(row, "check"));
    assert_fails(qn_args_end(row), QN_BAD_INPUT, "unexpected word 'extra'");
    char name[4];
    row = row_of("four");
    qn_arg_copy(row, "name", name, sizeof name);
    assert_fails(qn_args_end(row), QN_BAD_INPUT, "longer than 3 characters");
}

static void formats_take_exactly_one_number(QN_UNUSED void **state) {
    char to[32];
    assert_ok(qn_format_number(to, sizeof to, "%% %-7.2f|", 1.5));
    assert_string_equal(to, "% 1.50   |");
    assert_ok(qn_format_number(to, sizeof to, "%12ld", 0x1p33));
    assert_string_equal(to, "  8589934592");
    assert_ok(qn_format_number(to, sizeof to, "%5d", INFINITY));
    assert_string_equal(to, "  inf");
    const char *const bad[] = {"", "%", "%s", "%n", "%g %g", "%*g", "%1$g", "%9999g", "%Lg", "%g%"};
    for (int f = 0; f < QN_COUNT_OF(bad); f++)
        assert_fails(qn_format_number(to, sizeof to, bad[f], 1), QN_BAD_INPUT, "not a format");
    assert_fails(qn_format_number(to, sizeof to, "%f", 1e300), QN_BAD_INPUT, "more than 31");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_way_of_saving_gives_the_same_rows, close_text),
        cmocka_unit_test_teardown(what_is_not_text_is_named, close_text),
        cmocka_unit_test_teardown(the_line_limit_is_exact, close_text),
        cmocka_unit_test_teardown(rows_survive_the_ends_of_blocks, close_text),
        cmocka_unit_test_teardown(gzip_files_are_unpacked_or_called_damaged, close_text),
        cmocka_unit_test_teardown(fortran_exponents_are_read, close_text),
        cmocka_unit_test_teardown(reals_run_over_rows, close_text),
        cmocka_unit_test_teardown(bad_numbers_are_explained, close_text),
        cmocka_unit_test(integers_are_strict_and_64_bits_wide),
        cmocka_unit_test_teardown(the_first_fault_sticks, close_text),
        cmocka_unit_test_teardown(unknown_words_get_advice, close_text),
        cmocka_unit_test(formats_take_exactly_one_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
