/* Stopping in good order when a scheduler sends SIGTERM or SIGUSR1. */
#include "harness.h"

#include <math.h>
#include <signal.h>

#define POLL_SECONDS 0.05

enum { COMMANDS_BETWEEN_POLLS = 1000 };

static volatile sig_atomic_t signalled;

static void note_signal(QN_UNUSED int number) {
    signalled = 1;
}

/* A signal waits for the next run, which can write a restart file; but a deck that loops without
 * running must still be stoppable. */
static qn_status watch_commands(void *context) {
    qn_harness *harness = context;
    qn_stop_poll *stop = &harness->stop;
    if (++stop->commands % COMMANDS_BETWEEN_POLLS != 0) return QN_OK;
    if (stop->overdue)
        return qn_fail(QN_STOPPED, "a signal came outside any run, so there is no restart file");
    stop->overdue = qn_comm_any(harness->app.comm, signalled);
    return QN_OK;
}

void qn_catch_signals(qn_harness *harness) {
    /* A file-size limit is then a failed write, with a message. */
    signal(SIGXFSZ, SIG_IGN);
    if (!harness->program->stops_on_signal) return;
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
    harness->app.deck->watch = watch_commands;
    harness->app.deck->watch_context = harness;
}

void qn_restart_stop_poll(qn_harness *harness) {
    harness->stop.interval = harness->stop.countdown = 1;
    harness->stop.latest = qn_seconds();
}

qn_status qn_stop_requested(qn_app *app, bool *stop) {
    qn_stop_poll *poll = &qn_harness_of(app)->stop;
    *stop = app->ranks == 1 && signalled;
    if (app->ranks == 1 || --poll->countdown > 0) return QN_OK;

    /* The next poll is set from figures that all ranks share, so they make it at the same call. */
    const double now = qn_seconds();
    double shared[2] = {signalled, now - poll->latest};
    qn_comm_reduce(app->comm, QN_OP_MAX, QN_F64, shared, 2);
    *stop = shared[0] > 0;
    const double growth = fmin(2, POLL_SECONDS / fmax(shared[1], 1e-9));
    poll->countdown = poll->interval = (int64_t)fmax(1, (double)poll->interval * growth);
    poll->latest = now;
    return QN_OK;
}
