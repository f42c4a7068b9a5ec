/* Stopping in good order when a scheduler, a terminal or a limit sends a signal. */
#include "harness.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#define POLL_SECONDS 0.05

enum { COMMANDS_BETWEEN_POLLS = 1000 };

static volatile sig_atomic_t signalled;

static void note_signal(QN_UNUSED int number) {
    signalled = 1;
}

static qn_status fail_stopped(void) {
    return qn_fail(QN_STOPPED, "stopped by a signal");
}

/* A signal waits for the next run, which can write a restart file; but a deck that loops without
 * running must still be stoppable. */
static qn_status watch_commands(void *context) {
    qn_harness *harness = context;
    qn_stop_poll *stop = &harness->stop;
    qn_restart_stop_poll(harness);
    if (++stop->commands % COMMANDS_BETWEEN_POLLS != 0) return QN_OK;
    if (stop->overdue)
        return qn_fail(QN_STOPPED, "a signal came outside any run, so there is no restart file");
    stop->overdue = qn_comm_any(harness->app.comm, signalled);
    return QN_OK;
}

/* UCX takes SIGHUP for its debugging when it is loaded, which is before main if MPI links it. This
 * call of its own puts back what it found. */
void ucs_debug_disable_signal(int number) __attribute__((weak));

static bool is_ignored(int number) {
    struct sigaction inherited;
    return sigaction(number, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

qn_waived_signals qn_read_waived_signals(void) {
    if (ucs_debug_disable_signal) ucs_debug_disable_signal(SIGHUP);
    return (qn_waived_signals){.hangup = is_ignored(SIGHUP), .interrupt = is_ignored(SIGINT)};
}

void qn_catch_signals(qn_harness *harness) {
    static const int stops[] = {SIGTERM, SIGUSR1, SIGINT, SIGHUP, SIGXCPU, SIGPIPE};
    /* A file-size limit is then a failed write, with a message. */
    signal(SIGXFSZ, SIG_IGN);
    if (!harness->program->stops_on_signal) return;
    struct sigaction action = {.sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    for (int s = 0; s < QN_COUNT_OF(stops); s++) {
        const bool waived = (stops[s] == SIGHUP && harness->waived.hangup) ||
                            (stops[s] == SIGINT && harness->waived.interrupt);
        action.sa_handler = waived ? SIG_IGN : note_signal;
        sigaction(stops[s], &action, NULL);
    }
    harness->app.deck->watch = watch_commands;
    harness->app.deck->watch_context = harness;
}

void qn_restart_stop_poll(qn_harness *harness) {
    harness->stop.interval = harness->stop.countdown = 1;
    harness->stop.latest = qn_seconds();
}

static bool poll_for_signal(qn_app *app) {
    qn_stop_poll *poll = &qn_harness_of(app)->stop;
    if (app->ranks == 1) return signalled;
    if (--poll->countdown > 0) return false;

    /* The next poll is set from figures that all ranks share, so they make it at the same call. */
    const double now = qn_seconds();
    double shared[2] = {signalled, now - poll->latest};
    qn_comm_reduce(app->comm, QN_OP_MAX, QN_F64, shared, 2);
    const double growth = fmin(2, POLL_SECONDS / fmax(shared[1], 1e-9));
    poll->countdown = poll->interval = (int64_t)fmax(1, (double)poll->interval * growth);
    poll->latest = now;
    return shared[0] > 0;
}

qn_status qn_obey_stop(qn_app *app) {
    return poll_for_signal(app) ? fail_stopped() : QN_OK;
}

qn_status qn_stop_requested(qn_app *app, bool *stop) {
    qn_harness_of(app)->stop.app_saves = true;
    *stop = poll_for_signal(app);
    return QN_OK;
}

qn_status qn_line_up(qn_harness *harness, const qn_entry *phase) {
    qn_stop_poll *poll = &harness->stop;
    /* Another phase's loop may be far slower than the one that set the interval. */
    if (strcmp(poll->phase, phase->name) != 0) qn_restart_stop_poll(harness);
    memcpy(poll->phase, phase->name, sizeof poll->phase);
    if (poll->app_saves) {
        qn_comm_barrier(harness->app.comm);
        return QN_OK;
    }
    return qn_comm_any(harness->app.comm, signalled) ? fail_stopped() : QN_OK;
}
