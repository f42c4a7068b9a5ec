/* Any bytes as a data file, whose rows say how they are to be read. */
#include "testing/fuzz.h"

#include <math.h>
#include <string.h>

static void read_row(qn_text *text, qn_args *row) {
    double values[8];
    char name[8];
    if (qn_arg_is(row, "title")) {
        qn_text_unread(text);
        QN_FUZZ_REQUIRE(strstr(qn_text_line(text), "title"));
        (void)qn_text_line(text);
    } else if (qn_arg_is(row, "reals")) {
        const int64_t count = qn_arg_int(row, "count", 0, QN_COUNT_OF(values));
        if (qn_text_reals(text, "values", count, values) == QN_OK && count > 0)
            QN_FUZZ_REQUIRE(isfinite(values[count - 1]));
    } else {
        qn_arg_copy(row, "name", name, sizeof name);
        QN_FUZZ_REQUIRE(qn_arg_real_in(row, "share", 0, 1) <= 1);
        (void)qn_arg_yes_no(row, "flag");
        (void)qn_arg_choice(row, "choice", "left|right");
        if (qn_args_end(row) == QN_OK) QN_FUZZ_REQUIRE(!strchr(qn_text_comment(text), '\n'));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    qn_text *text = qn_fuzz_text(data, size);
    while (qn_text_more(text)) read_row(text, qn_text_row(text));
    if (qn_text_status(text) != QN_OK)
        QN_FUZZ_REQUIRE(strncmp(qn_error_message(), "fuzz:", 5) == 0);
    qn_text_close(text);
    return 0;
}
