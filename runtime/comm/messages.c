/* Messages between pairs of ranks, cut into pieces that MPI can count. */
#include "messages.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow arrays of requests. */

static void start_send(qn_comm *comm, int to, int tag, const char *data, int bytes,
                       MPI_Request *request) {
    MPI_Isend(data, bytes, MPI_BYTE, to, tag, comm->all, request);
    qn_count_message(comm, to, bytes);
}

static void wait_for(MPI_Request *requests, int count) {
    for (int r = 0; r < count; r++) MPI_Wait(&requests[r], MPI_STATUS_IGNORE);
}

void qn_comm_send_receive(qn_comm *comm, int to, const void *send, int64_t send_bytes, int from,
                          void *receive, int64_t receive_bytes) {
    if (to == QN_NO_RANK) send_bytes = 0;
    if (from == QN_NO_RANK) receive_bytes = 0;
    if (to == comm->rank && from == comm->rank) {
        if (send_bytes > 0) memmove(receive, send, (size_t)QN_MIN(send_bytes, receive_bytes));
        return;
    }
    const double start = MPI_Wtime();
    for (int64_t done = 0; done < QN_MAX(send_bytes, receive_bytes); done += comm->piece_bytes) {
        MPI_Request requests[2];
        int posted = 0;
        if (done < receive_bytes)
            MPI_Irecv((char *)receive + done, qn_piece(comm, receive_bytes, done), MPI_BYTE, from,
                      QN_TAG_PAIR, comm->all, &requests[posted++]);
        if (done < send_bytes)
            start_send(comm, to, QN_TAG_PAIR, (const char *)send + done,
                       qn_piece(comm, send_bytes, done), &requests[posted++]);
        wait_for(requests, posted);
    }
    qn_count_time(comm, start);
}

void qn_comm_send(qn_comm *comm, int to, const void *data, int64_t bytes) {
    qn_comm_send_receive(comm, to, data, bytes, QN_NO_RANK, NULL, 0);
}

void qn_comm_receive(qn_comm *comm, int from, void *data, int64_t bytes) {
    qn_comm_send_receive(comm, QN_NO_RANK, NULL, 0, from, data, bytes);
}

static qn_status make_room(qn_messages *messages, int64_t bytes) {
    const int needed = messages->count + (int)qn_ceil_div(bytes, messages->comm->piece_bytes);
    if (needed <= messages->capacity) return QN_OK;
    MPI_Request *grown = realloc(messages->requests, 2 * (size_t)needed * sizeof(MPI_Request));
    if (!grown) return qn_fail(QN_SYSTEM_FAILED, "out of memory for %d messages", needed);
    messages->requests = grown;
    messages->capacity = 2 * needed;
    return QN_OK;
}

qn_status qn_post_send(qn_messages *messages, int to, const void *data, int64_t bytes) {
    qn_comm *comm = messages->comm;
    QN_TRY(make_room(messages, bytes));
    messages->has_sends = true;
    const double start = MPI_Wtime();
    for (int64_t done = 0; done < bytes; done += comm->piece_bytes)
        start_send(comm, to, messages->tag, (const char *)data + done, qn_piece(comm, bytes, done),
                   &messages->requests[messages->count++]);
    qn_count_time(comm, start);
    return QN_OK;
}

qn_status qn_post_receive(qn_messages *messages, int from, void *data, int64_t bytes) {
    qn_comm *comm = messages->comm;
    QN_TRY(make_room(messages, bytes));
    const double start = MPI_Wtime();
    for (int64_t done = 0; done < bytes; done += comm->piece_bytes)
        MPI_Irecv((char *)data + done, qn_piece(comm, bytes, done), MPI_BYTE, from, messages->tag,
                  comm->all, &messages->requests[messages->count++]);
    qn_count_time(comm, start);
    return QN_OK;
}

void qn_messages_wait(qn_messages *messages) {
    if (messages->count == 0) return;
    const double start = MPI_Wtime();
    wait_for(messages->requests, messages->count);
    qn_count_time(messages->comm, start);
    messages->count = 0;
}

void qn_messages_wait_for(qn_messages *messages, int number) {
    const double start = MPI_Wtime();
    wait_for(&messages->requests[number], 1);
    qn_count_time(messages->comm, start);
}

void qn_messages_free(qn_messages *messages) {
    for (int r = 0; r < messages->count; r++) {
        if (messages->requests[r] == MPI_REQUEST_NULL) continue;
        if (!messages->has_sends) MPI_Cancel(&messages->requests[r]);
        MPI_Request_free(&messages->requests[r]);
    }
    free(messages->requests);
    *messages = (qn_messages){.comm = messages->comm, .tag = messages->tag};
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
