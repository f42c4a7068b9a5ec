/* Ranks that fail while others do not come, for test_failing_ranks.py. */
#include <stdio.h>
#include <string.h>

#include "comm/group.h"

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
__typeof__(MPI_Isend) __real_MPI_Isend, __wrap_MPI_Isend;

int __wrap_MPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag,
                     MPI_Comm group, MPI_Request *request) {
    printf("sent\n");
    fflush(stdout);
    return __real_MPI_Isend(data, count, type, to, tag, group, request);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void report(QN_UNUSED qn_status status, const char *message, QN_UNUSED void *context) {
    printf("reported: %s\n", message);
}

static qn_status give_up(qn_comm *comm) {
    return qn_comm_conclude(comm, qn_fail(QN_SYSTEM_FAILED, "rank %d", comm->rank), report, NULL);
}

/* Rank 1 comes only once rank 0 has begun to hush the others. */
static qn_status come_late(qn_comm *comm) {
    if (comm->rank == 1) MPI_Probe(0, MPI_ANY_TAG, comm->ending, MPI_STATUS_IGNORE);
    const qn_status status =
        comm->rank == 0 ? give_up(comm) : qn_comm_conclude(comm, QN_OK, report, NULL);
    int unread;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm->ending, &unread, MPI_STATUS_IGNORE);
    printf("unread: %d\n", unread);
    fflush(stdout);
    return status;
}

int main(int argc, char **argv) {
    qn_comm *comm;
    if (qn_comm_start(&argc, &argv, &comm) != QN_OK) return 1;
    const bool late = argc > 1 && strcmp(argv[1], "late") == 0;
    if (!late && comm->rank == 0) qn_comm_barrier(comm);
    const qn_status status = late ? come_late(comm) : give_up(comm);
    qn_comm_finish(comm);
    return (int)status;
}
