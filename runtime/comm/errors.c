/* Turning a failure on some ranks into one message and one status for all.
 *
 * Failed ranks that wait in vain must choose one to report, and the others, being stuck, can pass
 * nothing on. So whoever means to report must claim that from every rank. To leave few that do,
 * a knockout comes first: in blocks of 2, 4, 8, ... ranks, a rank of the lower half that is still
 * in hushes the upper half. Each round takes about a message for every two ranks. */
#include <stdio.h>
#include <time.h>

#include "errors.h"
#include "group.h"

/* Seconds after a failed rank arrives in qn_comm_meet. */
static const double HUSH_AT = 0.9, CLAIM_AT = 1.5, REPORT_AT = 2.0, GIVE_UP_AT = 12.0;

/* A claim this much older than a rank's own would be acted on before it could be contested. */
static const double CONTEST_WINDOW = 0.25;

enum { MESSAGE_BYTES = 8192, TAG_CLAIM = 0, TAG_HUSH = 1 };

typedef struct {
    const qn_comm *comm;
    int rounds_played;
    bool claimed, outranked;
    int64_t unread; /* messages sent, less those received */
} contest;

static qn_status failure_of(MPI_Comm group, int root, qn_status status) {
    struct {
        int status;
        char message[MESSAGE_BYTES];
    } failure = {.status = (int)status};
    (void)snprintf(failure.message, sizeof failure.message, "%s", qn_error_message());
    MPI_Bcast(&failure, sizeof failure, MPI_BYTE, root, group);
    return qn_fail((qn_status)failure.status, "%s", failure.message);
}

qn_status qn_comm_agree(qn_comm *comm, qn_status status) {
    if (comm->size == 1) return status;
    const int64_t lowest =
        qn_comm_reduce_i64(comm, QN_OP_MIN, status == QN_OK ? comm->size : comm->rank);
    return lowest == comm->size ? QN_OK : failure_of(comm->all, (int)lowest, status);
}

static void tell_ranks(contest *c, int tag, int64_t begin, int64_t end) {
    for (int rank = (int)QN_MIN(begin, c->comm->size); rank < QN_MIN(end, c->comm->size); rank++) {
        if (rank == c->comm->rank) continue;
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, rank, tag, c->comm->ending, &request);
        MPI_Request_free(&request);
        c->unread++;
    }
}

/* A rank that has claimed may have outranked the one that hushes it, so it no longer gives way. */
static void take_messages(contest *c, double waited) {
    for (;;) {
        int found;
        MPI_Status heard;
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, c->comm->ending, &found, &heard);
        if (!found) return;
        MPI_Recv(NULL, 0, MPI_BYTE, heard.MPI_SOURCE, heard.MPI_TAG, c->comm->ending,
                 MPI_STATUS_IGNORE);
        c->unread--;
        if (heard.MPI_TAG == TAG_HUSH)
            c->outranked |= !c->claimed;
        else
            c->outranked |= heard.MPI_SOURCE < c->comm->rank || waited < CLAIM_AT - CONTEST_WINDOW;
    }
}

/* Plays the next round of the knockout or makes the claim, if it is time to. */
static void speak(contest *c, double waited) {
    const int rank = c->comm->rank, rounds = 32 - __builtin_clz((unsigned)(c->comm->size - 1) | 1);
    if (waited < HUSH_AT + (CLAIM_AT - HUSH_AT) * c->rounds_played / rounds) return;
    if (c->rounds_played == rounds) {
        tell_ranks(c, TAG_CLAIM, 0, c->comm->size);
        c->claimed = true;
        return;
    }
    const int64_t half = INT64_C(1) << c->rounds_played++, upper = (rank / half + 1) * half;
    if (!(rank & half)) tell_ranks(c, TAG_HUSH, upper, upper + half);
}

/* A failed rank's wait. False if the others have not come, and it is this rank's turn to report. */
static bool all_arrive(contest *c, MPI_Request *arrival) {
    const double start = MPI_Wtime();
    for (;;) {
        int arrived;
        MPI_Test(arrival, &arrived, MPI_STATUS_IGNORE);
        /* A rank that arrived may since have aborted, and then it has told the error. */
        if (arrived && !qn_node_lost_rank(c->comm)) return true;
        const double waited = MPI_Wtime() - start;
        take_messages(c, waited);
        if (!c->outranked && !c->claimed)
            speak(c, waited);
        else if (waited >= (c->outranked ? GIVE_UP_AT : REPORT_AT))
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

/* The others came after all. A message left unread would sway the next meeting. */
static void call_off(contest *c) {
    for (int64_t unread = 1; unread > 0;) {
        take_messages(c, 0);
        MPI_Allreduce(&c->unread, &unread, 1, MPI_INT64_T, MPI_SUM, c->comm->ending);
    }
}

qn_status qn_comm_meet(qn_comm *comm, qn_status status, qn_last_words *alone, void *context) {
    int lowest = status == QN_OK ? comm->size : comm->rank;
    contest c = {.comm = comm};
    MPI_Request arrival;
    MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm->ending, &arrival);
    if (status == QN_OK)
        MPI_Wait(&arrival, MPI_STATUS_IGNORE);
    else if (!all_arrive(&c, &arrival))
        qn_comm_abort(comm, alone(status, qn_error_message(), context));
    if (lowest == comm->size) return QN_OK;
    call_off(&c);
    qn_node_drain(comm);
    return failure_of(comm->ending, lowest, status);
}

void qn_comm_part(qn_comm *comm) {
    MPI_Barrier(comm->ending);
}

typedef struct {
    qn_error_reporter *report;
    void *context;
} reporter;

static qn_status report_alone(qn_status status, const char *message, void *context) {
    const reporter *given = context;
    given->report(status, message, given->context);
    return status;
}

qn_status qn_comm_conclude(qn_comm *comm, qn_status status, qn_error_reporter *report,
                           void *context) {
    status = qn_comm_meet(comm, status, report_alone, &(reporter){report, context});
    if (status == QN_OK) return QN_OK;
    if (comm->rank == 0) {
        report(status, qn_error_message(), context);
        (void)fflush(NULL);
    }
    qn_comm_part(comm);
    return status;
}
