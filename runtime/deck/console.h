/* The screen and the log. Only rank 0 has them open; on other ranks printing does nothing. */
#ifndef QUERN_DECK_CONSOLE_H
#define QUERN_DECK_CONSOLE_H

#include <quern/deck.h>

#include <stdarg.h>
#include <stdio.h>

/* Sets of outlets, in the order of QN_ECHO_CHOICES. */
typedef enum { QN_TO_NONE, QN_TO_SCREEN, QN_TO_LOG, QN_TO_BOTH } qn_outlets;
#define QN_ECHO_CHOICES "none|screen|log|both"

typedef struct {
    FILE *file;
    char path[QN_PATH_LIMIT]; /* known to every rank; "" for standard output or none */
    bool off;
    int error; /* errno of the first write that failed */
} qn_outlet;

struct qn_console {
    qn_comm *comm;
    qn_outlet screen, log;
    qn_outlets echo; /* where commands are repeated */
};

/* Starts with standard output and no log. */
void qn_console_start(qn_console *console, qn_comm *comm);

/* Collective. Sends the screen or the log to a file, or to "none". */
qn_status qn_console_redirect(qn_console *console, qn_outlet *outlet, const char *path,
                              bool append) QN_MUST_CHECK;

/* These accept a NULL console. */
void qn_console_print(qn_console *console, qn_outlets to, const char *format, ...)
    QN_PRINTF_LIKE(3, 4);
void qn_console_vprint(qn_console *console, qn_outlets to, const char *format, va_list values)
    QN_PRINTF_LIKE(3, 0);
void qn_console_warn(qn_console *console, const char *format, ...) QN_PRINTF_LIKE(2, 3);
void qn_console_vwarn(qn_console *console, const char *format, va_list values) QN_PRINTF_LIKE(2, 0);

/* Lets the one rank that reports a failure print, whichever it is. */
void qn_console_take_over(qn_console *console);

/* Local. Fails if anything printed so far was lost. */
qn_status qn_console_status(const qn_console *console) QN_MUST_CHECK;

void qn_console_close(qn_console *console);

#endif
