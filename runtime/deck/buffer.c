#include "buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(qn_buffer *buffer, size_t more) {
    if (buffer->failed) return false;
    const size_t needed = buffer->length + more + 1;
    if (buffer->bytes && needed <= buffer->capacity) return true;
    const size_t capacity = QN_MAX(needed, 2 * buffer->capacity + 64);
    char *bytes = realloc(buffer->bytes, capacity);
    if (!bytes) {
        buffer->failed = true;
        return false;
    }
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

void qn_buffer_add(qn_buffer *buffer, const void *bytes, size_t count) {
    if (!make_room(buffer, count)) return;
    if (count > 0) memcpy(buffer->bytes + buffer->length, bytes, count);
    buffer->length += count;
    buffer->bytes[buffer->length] = '\0';
}

void qn_buffer_print(qn_buffer *buffer, const char *format, ...) {
    va_list values;
    va_start(values, format);
    const int length = vsnprintf(NULL, 0, format, values);
    va_end(values);
    if (length < 0 || !make_room(buffer, (size_t)length)) return;
    va_start(values, format);
    vsnprintf(buffer->bytes + buffer->length, (size_t)length + 1, format, values);
    va_end(values);
    buffer->length += (size_t)length;
}

void qn_buffer_cut(qn_buffer *buffer, size_t length) {
    if (length >= buffer->length) return;
    buffer->length = length;
    buffer->bytes[length] = '\0';
}

const char *qn_buffer_text(const qn_buffer *buffer) {
    return buffer->bytes ? buffer->bytes : "";
}

qn_status qn_buffer_status(const qn_buffer *buffer) {
    return buffer->failed ? qn_fail_no_memory() : QN_OK;
}

void qn_buffer_free(qn_buffer *buffer) {
    free(buffer->bytes);
    *buffer = (qn_buffer){0};
}
