/* The memory that a rank's neighbours on its node write into. It belongs to the group, and not to a
 * plan or an executor, because freeing it takes all who have mapped it, and those end locally. */
#ifndef QUERN_COMM_INBOXES_H
#define QUERN_COMM_INBOXES_H

#include <quern/comm.h>
#include <quern/exec.h>

#include "core/shared.h"
#include "node.h"

typedef struct qn_segment qn_segment;
typedef struct qn_inbox qn_inbox;

/* All that a group has in one kind of memory: the host's, or one GPU's. */
typedef struct qn_heap {
    struct qn_heap *next;
    const qn_shared_ops *ops;
    int device;
    qn_seat *seats;         /* the board, as kernels see it */
    struct qn_waits *waits; /* in the heap */
    qn_segment *segments, *opened;
    qn_inbox *inboxes;
} qn_heap;

struct qn_inbox {
    qn_inbox *next;
    const qn_segment *segment;
    char *data;
    int64_t bytes;
    bool in_use;
};

/* Where an inbox is, for another process. */
typedef struct {
    qn_shared_name name;
    int64_t segment_bytes, offset;
} qn_inbox_place;

/* All are local, and give NULL where the machine does not allow what they ask. */

qn_heap *qn_heap_of(qn_comm *comm, const qn_exec *exec);

/* Zeroed memory. It may be given back once no rank's queued work uses it. */
qn_inbox *qn_inbox_take(qn_heap *heap, int64_t bytes);
void qn_inbox_give_back(const qn_heap *heap, qn_inbox *inbox);

qn_inbox_place qn_inbox_address(const qn_inbox *inbox);
char *qn_inbox_open(qn_heap *heap, const qn_inbox_place *address);

/* For which this rank's finished kernels have waited for messages. */
double qn_heaps_seconds_waited(const qn_comm *comm);

/* A group's end, with a barrier between closing and destroying. */
void qn_heaps_settle(const qn_comm *comm);
void qn_heaps_close(qn_comm *comm);
void qn_heaps_destroy(qn_comm *comm);

#endif
