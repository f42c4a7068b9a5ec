/* For libFuzzer targets; quern_add_fuzzer in cmake/QuernFuzzing.cmake builds them. */
#ifndef QUERN_TESTING_FUZZ_H
#define QUERN_TESTING_FUZZ_H

#include <quern/text.h>

#include <stdio.h>
#include <stdlib.h>

/* Each target defines this, and returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define QN_FUZZ_REQUIRE(condition)                                                                 \
    do {                                                                                           \
        if (condition) break;                                                                      \
        fprintf(stderr, "%s:%d: untrue: %s\n", __FILE__, __LINE__, #condition);                    \
        abort();                                                                                   \
    } while (0)

/* The input as a file called "fuzz", which the caller closes. */
static inline qn_text *qn_fuzz_text(const uint8_t *data, size_t size) {
    qn_text *text = NULL;
    QN_FUZZ_REQUIRE(qn_text_open_memory("fuzz", (const char *)data, size, &text) == QN_OK);
    return text;
}

#endif
