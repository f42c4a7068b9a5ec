#include "console.h"
#include "../io/replacement.h"

#include "root.h"

#include <errno.h>
#include <string.h>

void qn_console_start(qn_console *console, qn_comm *comm) {
    *console = (qn_console){.comm = comm, .log.off = true, .echo = QN_TO_LOG};
    if (qn_is_root(comm)) console->screen.file = stdout;
}

static void close_outlet(qn_outlet *outlet) {
    if (outlet->file && outlet->file != stdout) fclose(outlet->file);
    outlet->file = NULL;
}

static qn_status outlet_status(const qn_outlet *outlet) {
    if (outlet->error == 0) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "cannot write %s: %s",
                   outlet->path[0] ? outlet->path : "standard output", strerror(outlet->error));
}

qn_status qn_console_redirect(qn_console *console, qn_outlet *outlet, const char *path,
                              bool append) {
    QN_TRY(qn_share_status(console->comm, outlet_status(outlet)));
    close_outlet(outlet);
    *outlet = (qn_outlet){.off = true};
    if (strcmp(path, "none") == 0) return QN_OK;

    qn_status status = QN_OK;
    if (qn_is_root(console->comm)) {
        outlet->file = fopen(path, append ? "a" : "w");
        if (!outlet->file) status = qn_cannot_write(path, errno);
    }
    QN_TRY(qn_share_status(console->comm, status));
    snprintf(outlet->path, sizeof outlet->path, "%s", path);
    outlet->off = false;
    return QN_OK;
}

QN_PRINTF_LIKE(2, 0)
static void write_outlet(qn_outlet *outlet, const char *format, va_list values) {
    if (!outlet->file) return;
    va_list copy;
    va_copy(copy, values);
    /* Flushed at once, so that a job that is killed has told all it knew. */
    const bool lost = vfprintf(outlet->file, format, copy) < 0 || fflush(outlet->file) != 0;
    if (lost && outlet->error == 0) outlet->error = errno;
    va_end(copy);
}

void qn_console_vprint(qn_console *console, qn_outlets to, const char *format, va_list values) {
    if (!console) return;
    if (to & QN_TO_SCREEN) write_outlet(&console->screen, format, values);
    if (to & QN_TO_LOG) write_outlet(&console->log, format, values);
}

void qn_console_print(qn_console *console, qn_outlets to, const char *format, ...) {
    va_list values;
    va_start(values, format);
    qn_console_vprint(console, to, format, values);
    va_end(values);
}

void qn_console_vwarn(qn_console *console, const char *format, va_list values) {
    char warning[2048];
    vsnprintf(warning, sizeof warning, format, values);
    qn_console_print(console, QN_TO_BOTH, "WARNING: %s\n", warning);
}

void qn_console_warn(qn_console *console, const char *format, ...) {
    va_list values;
    va_start(values, format);
    qn_console_vwarn(console, format, values);
    va_end(values);
}

static void take_over(qn_outlet *outlet) {
    if (outlet->file || outlet->off) return;
    outlet->file = outlet->path[0] ? fopen(outlet->path, "a") : stdout;
}

void qn_console_take_over(qn_console *console) {
    take_over(&console->screen);
    take_over(&console->log);
}

qn_status qn_console_status(const qn_console *console) {
    QN_TRY(outlet_status(&console->screen));
    return outlet_status(&console->log);
}

void qn_console_close(qn_console *console) {
    close_outlet(&console->screen);
    close_outlet(&console->log);
}
