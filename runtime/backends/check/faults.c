#include "faults.h"
#include "core/any_view.h"

#include <quern/team.h>

#include <inttypes.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { SINK_BYTES = 1 << 20 };

static _Thread_local qn_fault *current;

/* Faulty accesses land in its middle. */
static alignas(QN_ALIGNMENT) char sink[SINK_BYTES];

void qn_record_faults_in(void *fault) {
    current = fault;
}

static QN_PRINTF_LIKE(1, 2) void *raise_fault(const char *format, ...) {
    if (current && !atomic_exchange(&current->raised, true)) {
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(current->text, sizeof current->text, format, arguments);
        va_end(arguments);
    }
    return sink + SINK_BYTES / 2;
}

void *qn_checked_address(const void *view, int rank, size_t element_bytes, int64_t i, int64_t j,
                         int64_t k, int64_t l, const char *file, int line) {
    const char *typed = view;
    const int64_t *extent = (const int64_t *)(typed + qn_extent_offset());
    const int64_t *stride = (const int64_t *)(typed + qn_stride_offset(rank));
    const qn_view_origin *origin = (const qn_view_origin *)(typed + qn_origin_offset(rank));
    const int64_t index[QN_MAX_RANK] = {i, j, k, l};
    if ((origin->flags & QN_SPACE_MASK) == QN_HOST)
        return raise_fault("'%s' is in host memory, which a kernel cannot touch (%s:%d)",
                           qn_label_of(origin), file, line);
    int64_t offset = 0;
    for (int axis = 0; axis < rank && axis < QN_MAX_RANK; axis++) {
        if (index[axis] < 0 || index[axis] >= extent[axis])
            return raise_fault("index %" PRId64 " is outside axis %d of '%s', whose extent is "
                               "%" PRId64 " (%s:%d)",
                               index[axis], axis, qn_label_of(origin), extent[axis], file, line);
        offset += index[axis] * stride[axis];
    }
    char *data;
    memcpy(&data, typed, sizeof data);
    return data + offset * (int64_t)element_bytes;
}

void *qn_scratch_overrun(const qn_team *team, int64_t bytes) {
    return raise_fault("taking %" PRId64 " bytes of scratch passes the %" PRId64
                       " that the launch asked for",
                       bytes, team->scratch_bytes);
}
