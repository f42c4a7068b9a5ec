/* Text and arrays that grow. */
#ifndef QUERN_DECK_BUFFER_H
#define QUERN_DECK_BUFFER_H

#include <quern/status.h>

#include <stdarg.h>

/* All zeros is empty. Running out of memory sticks, so check qn_buffer_status once, at the end. */
typedef struct {
    char *bytes;
    size_t length, capacity;
    bool failed;
} qn_buffer;

void qn_buffer_add(qn_buffer *buffer, const void *bytes, size_t count);
void qn_buffer_print(qn_buffer *buffer, const char *format, ...) QN_PRINTF_LIKE(2, 3);

/* Keeps the first `length` bytes. */
void qn_buffer_cut(qn_buffer *buffer, size_t length);

/* Never NULL, and always ends with a zero byte. */
const char *qn_buffer_text(const qn_buffer *buffer);

qn_status qn_buffer_status(const qn_buffer *buffer) QN_MUST_CHECK;
void qn_buffer_free(qn_buffer *buffer);

static inline qn_status qn_fail_no_memory(void) {
    (void)qn_fail(QN_SYSTEM_FAILED, "out of host memory");
    return QN_SYSTEM_FAILED;
}

#endif
