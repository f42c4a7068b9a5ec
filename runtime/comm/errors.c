/* Turning a failure on some ranks into one message and one status for all. */
#include <stdio.h>
#include <time.h>

#include "errors.h"
#include "group.h"

/* Seconds after a failed rank arrives in qn_comm_meet. */
static const double CLAIM_AT = 1.5, REPORT_AT = 2.0, GIVE_UP_AT = 12.0;

/* A claim this much older than a rank's own would be acted on before it could be contested. */
static const double CONTEST_WINDOW = 0.25;

enum { MESSAGE_BYTES = 8192, TAG_CLAIM = 0 };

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

static void claim_the_report(const qn_comm *comm) {
    for (int rank = 0; rank < comm->size; rank++) {
        if (rank == comm->rank) continue;
        MPI_Request request;
        MPI_Isend(NULL, 0, MPI_BYTE, rank, TAG_CLAIM, comm->ending, &request);
        MPI_Request_free(&request);
    }
}

/* Whether another rank's claim has come that outranks this rank's. */
static bool is_outranked(const qn_comm *comm, double waited) {
    bool outranked = false;
    for (;;) {
        int found;
        MPI_Status claim;
        MPI_Iprobe(MPI_ANY_SOURCE, TAG_CLAIM, comm->ending, &found, &claim);
        if (!found) return outranked;
        MPI_Recv(NULL, 0, MPI_BYTE, claim.MPI_SOURCE, TAG_CLAIM, comm->ending, MPI_STATUS_IGNORE);
        outranked |= claim.MPI_SOURCE < comm->rank || waited < CLAIM_AT - CONTEST_WINDOW;
    }
}

/* A failed rank's wait. False if the others have not come, and it is this rank's turn to report. */
static bool all_arrive(const qn_comm *comm, MPI_Request *arrival) {
    const double start = MPI_Wtime();
    bool claimed = false, outranked = false;
    for (;;) {
        int arrived;
        MPI_Test(arrival, &arrived, MPI_STATUS_IGNORE);
        if (arrived) return true;
        const double waited = MPI_Wtime() - start;
        outranked |= is_outranked(comm, waited);
        if (!outranked && !claimed && waited >= CLAIM_AT) {
            claim_the_report(comm);
            claimed = true;
        } else if (waited >= (outranked ? GIVE_UP_AT : REPORT_AT)) {
            return false;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}

qn_status qn_comm_meet(qn_comm *comm, qn_status status, qn_last_words *alone, void *context) {
    int lowest = status == QN_OK ? comm->size : comm->rank;
    MPI_Request arrival;
    MPI_Iallreduce(MPI_IN_PLACE, &lowest, 1, MPI_INT, MPI_MIN, comm->ending, &arrival);
    if (status == QN_OK)
        MPI_Wait(&arrival, MPI_STATUS_IGNORE);
    else if (!all_arrive(comm, &arrival))
        qn_comm_abort(comm, alone(status, qn_error_message(), context));
    return lowest == comm->size ? QN_OK : failure_of(comm->ending, lowest, status);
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
