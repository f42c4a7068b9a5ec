/* The board: a little memory that the ranks of a node share, where each says which GPU it has and
 * shows that it is alive. Kernels that wait for a neighbour read it, so that none waits in vain. */
#ifndef QUERN_COMM_NODE_H
#define QUERN_COMM_NODE_H

#include <pthread.h>

#include <quern/comm.h>
#include <quern/exec.h>

QN_BEGIN_C

/* Linux sets this bit in the first word of a robust mutex when its holder dies, even by SIGKILL. */
enum { QN_HOLDER_DIED = 0x40000000 };

typedef struct {
    union {
        pthread_mutex_t mutex; /* the rank holds it while it is in the group */
        uint32_t word;
    } life;
    uint32_t drained; /* it has failed, and has sent all that it ever will */
    uint32_t gave_up; /* in the first seat alone: a kernel of any rank has given up waiting */
    uint32_t has_gpu; /* the rest is filled in */
    bool has_mps;
    char gpu[48];
} qn_seat;

/* Collective. Makes comm->node, and the board if the node has several ranks and allows it. */
qn_status qn_node_join(qn_comm *comm) QN_MUST_CHECK;
void qn_node_leave(qn_comm *comm);

/* Collective. Lets all queued work end, including any that waits for a message that a failed rank
 * never sent. */
void qn_node_drain(qn_comm *comm);

/* The rest are local. */

/* A rank's number within this node, or -1 if it is on another or there is no board. */
int qn_node_seat_of(const qn_comm *comm, int rank);

/* Tells the node which GPU this rank has, if any. */
void qn_node_show_gpu(qn_comm *comm, const qn_exec *exec);

/* Other ranks that have, or for all that is known may have, this rank's GPU. */
int qn_node_gpu_sharers(const qn_comm *comm);

bool qn_node_lost_rank(const qn_comm *comm);

QN_END_C

#endif
