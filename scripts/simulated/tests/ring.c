/* Steps of known traffic, to which a fault that grows with the number of ranks can be added.
 *
 *     ring STEPS none|peers|listener|messages|gather|table|hoard */
#include <stdlib.h>
#include <string.h>

#include <quern/comm.h>

enum { MESSAGE_BYTES = 1000, OWN_BYTES = 1 << 20, MOST_RANKS = 1024 };

static void pass_on(qn_comm *comm, int distance, char *data, int64_t bytes) {
    const int rank = qn_comm_rank(comm), ranks = qn_comm_size(comm);
    qn_comm_send_receive(comm, (rank + distance) % ranks, data, bytes,
                         (rank + ranks - distance) % ranks, data + bytes, bytes);
}

static void step(qn_comm *comm, const char *fault, char *data) {
    const int rank = qn_comm_rank(comm), ranks = qn_comm_size(comm);
    pass_on(comm, 1, data, MESSAGE_BYTES);
    qn_comm_reduce_i64(comm, QN_OP_SUM, rank);
    for (int other = 1; other < ranks; other++) {
        if (strcmp(fault, "peers") == 0) pass_on(comm, other, data, 1);
        if (strcmp(fault, "messages") == 0) pass_on(comm, 1, data, 1);
        if (strcmp(fault, "listener") != 0) continue;
        if (rank == other) qn_comm_send(comm, 0, data, 1);
        if (rank == 0) qn_comm_receive(comm, other, data, 1);
    }
    if (strcmp(fault, "gather") == 0) qn_comm_gather(comm, &rank, sizeof rank, data);
}

int main(int argc, char **argv) {
    qn_comm *comm = NULL;
    if (argc != 3 || qn_comm_start(&argc, &argv, &comm) != QN_OK) return EXIT_FAILURE;
    const int ranks = QN_MIN(qn_comm_size(comm), MOST_RANKS);
    const char *fault = argv[2];
    void *volatile extra[MOST_RANKS] = {NULL};
    if (strcmp(fault, "table") == 0)
        extra[0] = calloc((size_t)ranks, sizeof(int));
    else if (strcmp(fault, "hoard") == 0)
        for (int r = 0; r < ranks; r++) extra[r] = malloc(OWN_BYTES / 16);

    char *data = calloc(OWN_BYTES, 1);
    if (!data) qn_comm_abort(comm, QN_SYSTEM_FAILED);
    for (long steps = strtol(argv[1], NULL, 10); steps > 0; steps--) step(comm, fault, data);
    free(data);
    for (int r = 0; r < MOST_RANKS; r++) free(extra[r]);
    qn_comm_finish(comm);
    return EXIT_SUCCESS;
}
