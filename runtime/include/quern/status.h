/* Errors. A library call returns a status and leaves a message; it never exits. */
#ifndef QUERN_STATUS_H
#define QUERN_STATUS_H

#include <quern/portable.h>

QN_BEGIN_C

/* The values are the programs' exit statuses. */
typedef enum {
    QN_OK = 0,
    QN_BAD_INPUT = 1,     /* a bad argument, command line, deck or data file */
    QN_CHECK_FAILED = 2,  /* a wrong answer, or a computation that broke down */
    QN_SYSTEM_FAILED = 3, /* memory, device or disk */
    QN_STOPPED = 4        /* by a signal */
} qn_status;

/* Sets this thread's error message and returns `status`. The arguments may include
 * qn_error_message(), to put context around the message of a failed call. */
qn_status qn_fail(qn_status status, const char *format, ...) QN_PRINTF_LIKE(2, 3);

/* The message of this thread's last failure. The runtime owns it, until the next failure. */
const char *qn_error_message(void);

/* Returns from the calling function if `call` fails. */
#define QN_TRY(call)                                                                               \
    do {                                                                                           \
        const qn_status qn_tried = (call);                                                         \
        if (qn_tried != QN_OK) return qn_tried;                                                    \
    } while (0)

#ifdef __clang_analyzer__
/* The analyser does not follow variadic calls, and would take a failure for a success. */
#define qn_fail(status, ...) ((void)qn_fail(status, __VA_ARGS__), (status))
#endif

QN_END_C

#endif
