/* Messages to and from neighbours, in flight while other work goes on. */
#ifndef QUERN_COMM_MESSAGES_H
#define QUERN_COMM_MESSAGES_H

#include "group.h"

/* Messages between two ranks pair up in the order of posting. Empty ones are left out. */
typedef struct {
    qn_comm *comm;
    int tag;
    bool has_sends;
    MPI_Request *requests;
    int count, capacity;
} qn_messages;

qn_status qn_post_send(qn_messages *messages, int to, const void *data,
                       int64_t bytes) QN_MUST_CHECK;
qn_status qn_post_receive(qn_messages *messages, int from, void *data, int64_t bytes) QN_MUST_CHECK;
void qn_messages_wait(qn_messages *messages);

/* Waits for the one that was posted after `number` others, none of them over comm->piece_bytes. */
void qn_messages_wait_for(qn_messages *messages, int number);

/* Does not wait. A set of receives alone is withdrawn; others are left to end by themselves, since
 * MPI cannot withdraw a send. */
void qn_messages_free(qn_messages *messages);

#endif
