/* Rank 0 alone touches files. With a NULL group, this process is rank 0 of one. */
#ifndef QUERN_DECK_ROOT_H
#define QUERN_DECK_ROOT_H

#include <quern/comm.h>

static inline bool qn_is_root(const qn_comm *comm) {
    return !comm || qn_comm_rank(comm) == 0;
}

static inline qn_status qn_share_status(qn_comm *comm, qn_status status) {
    return comm ? qn_comm_agree(comm, status) : status;
}

static inline void qn_share_bytes(qn_comm *comm, void *bytes, size_t count) {
    if (comm && count > 0) qn_comm_broadcast(comm, 0, bytes, (int64_t)count);
}

#endif
