/* How a job ends: its verdict, and what becomes of the output of one that has failed. */
#include "harness.h"

#include "comm/errors.h"
#include "io/unfinished.h"

enum { MESSAGE_BYTES = 8192 };

typedef struct {
    qn_harness *harness;
    qn_status status; /* of the job, once it has been told */
} ending;

/* On standard error, which is seen even if the screen and the log are lost. */
static void tell(qn_harness *h, const char *label, const char *message) {
    qn_console_take_over(&h->console);
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", label, message);
    qn_console_print(&h->console, h->console.screen.path[0] ? QN_TO_BOTH : QN_TO_LOG, "%s: %s\n",
                     label, message);
}

static void tell_failure(qn_harness *h, qn_status status, const char *message) {
    tell(h, status == QN_STOPPED ? "STOPPED" : "ERROR", message);
}

static void tell_verdict(qn_harness *h, qn_status status) {
    if (h->kept[0]) tell(h, "KEPT", h->kept);
    if (h->announced && status != QN_STOPPED)
        qn_console_print(&h->console, QN_TO_BOTH, "VERIFY FAIL\n");
    fflush(NULL);
}

static const char *label_of(qn_status status) {
    return status == QN_STOPPED ? "stopped" : "failed";
}

/* The other ranks are stuck, so the file can only be left as it was last flushed. */
static qn_status fail_alone(qn_status status, const char *message, void *context) {
    const ending *end = context;
    qn_harness *h = end->harness;
    if (end->status == QN_OK)
        tell_failure(h, status, message);
    else
        status = end->status;
    if (h->output) qn_file_keep_as_flushed(h->output, label_of(status), h->kept);
    tell_verdict(h, status);
    return status;
}

/* The record comes first, since the program's results may be too much for the memory or the disk.
 */
static qn_status complete_output(qn_harness *h, qn_status status, const char *message) {
    qn_file_resume(h->output);
    const bool did_work = h->tables || qn_file_has_grown(h->output) || status == QN_CHECK_FAILED;
    if (!qn_comm_any(h->app.comm, did_work)) return QN_OK;
    QN_TRY(qn_record_finish(h, status, message));
    QN_TRY(qn_file_flush(h->output));
    const qn_program *program = h->program;
    const bool due = program->finishes_after_failure && h->started && !h->finished;
    return due && program->finish ? program->finish(h->state) : QN_OK;
}

static void keep_output(ending *end) {
    qn_harness *h = end->harness;
    char message[MESSAGE_BYTES];
    snprintf(message, sizeof message, "%s", qn_error_message());
    const qn_status completed = complete_output(h, end->status, message);
    if (qn_comm_meet(h->app.comm, completed, fail_alone, end) != QN_OK)
        qn_warn(&h->app, "the kept output is not complete: %s", qn_error_message());
    qn_file_keep(h->output, label_of(end->status), h->kept);
    h->output = h->app.fields = NULL;
}

static void tell_success(qn_harness *h) {
    const long seconds = (long)(qn_seconds() - h->start_seconds);
    if (h->program->prints_wall_time)
        qn_print(&h->app, "Total wall time: %ld:%02ld:%02ld\n", seconds / 3600, seconds / 60 % 60,
                 seconds % 60);
    qn_print(&h->app, "VERIFY PASS\n");
}

qn_status qn_end_job(qn_harness *h, qn_status status) {
    ending end = {h, QN_OK};
    status = qn_comm_meet(h->app.comm, status, fail_alone, &end);
    if (status == QN_OK) {
        if (h->announced) tell_success(h);
        return QN_OK;
    }
    end.status = status;
    if (h->app.rank == 0) tell_failure(h, status, qn_error_message());
    if (h->output) keep_output(&end);
    if (h->app.rank == 0) tell_verdict(h, status);
    qn_comm_part(h->app.comm);
    return status;
}
