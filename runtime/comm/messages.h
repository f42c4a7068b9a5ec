/* Messages to and from neighbours, in flight while other work goes on. */
#ifndef QUERN_COMM_MESSAGES_H
#define QUERN_COMM_MESSAGES_H

#include "group.h"

/* Messages between two ranks pair up in the order of posting. Empty ones are left out. */
typedef struct {
    qn_comm *comm;
    MPI_Request *requests;
    int count, capacity;
} qn_messages;

qn_status qn_post_send(qn_messages *messages, int to, const void *data,
                       int64_t bytes) QN_MUST_CHECK;
qn_status qn_post_receive(qn_messages *messages, int from, void *data, int64_t bytes) QN_MUST_CHECK;
void qn_messages_wait(qn_messages *messages);

/* Does not wait: receives still in flight are withdrawn. */
void qn_messages_free(qn_messages *messages);

#endif
