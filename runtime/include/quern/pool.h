/* A pool of equal chunks of device memory that a kernel's workers take and return.
 *
 * The struct is a handle, like a view: put a copy in a kernel's arguments. Chunks start zeroed, and
 * each holder finds what the last one left. A team's thread takes one for all its lanes:
 *
 *     double *chunk = NULL;
 *     QN_ONCE_PER_THREAD_BROADCAST(team, chunk) { chunk = (double *)qn_pool_wait(k->pool, hint); }
 *     ...
 *     qn_vector_barrier(team);
 *     QN_ONCE_PER_THREAD(team) { qn_pool_release(k->pool, chunk); } */
#ifndef QUERN_POOL_H
#define QUERN_POOL_H

#include <quern/detail/claim.h>

typedef struct {
    int64_t chunks;
    int64_t chunk_bytes; /* as asked for, rounded up to a multiple of QN_POOL_ALIGNMENT */
    qn_u8_1d memory;     /* all chunks, end to end; a kernel may give them other first contents */

    /* Private. */
    qn_u32_1d taken;
} qn_pool;

enum { QN_POOL_ALIGNMENT = 64 };

QN_BEGIN_C

/* Both sizes are positive. The caller owns the pool. */
qn_status qn_pool_create(qn_exec *exec, qn_pool *pool, const char *label, int64_t chunks,
                         int64_t chunk_bytes) QN_MUST_CHECK;
void qn_pool_free(qn_exec *exec, qn_pool *pool);

QN_END_C

/* ---- In kernels ---- */

/* Takes the first free chunk from `hint` modulo their number, or gives NULL if it finds none. */
QN_KERNEL_INLINE void *qn_pool_take(qn_pool pool, uint64_t hint) {
    const int64_t chunk = qn_claim_bit(pool.taken, pool.chunks, hint);
    return chunk < 0 ? NULL : &qn_at(pool.memory, chunk * pool.chunk_bytes);
}

/* Retries until it has one. So no holder may wait for a worker that is here: not at a team's
 * barrier, nor for a second chunk, unless the pool has enough for all. */
QN_KERNEL_INLINE void *qn_pool_wait(qn_pool pool, uint64_t hint) {
    for (;;) {
        void *chunk = qn_pool_take(pool, hint);
        if (chunk) return chunk;
        qn_let_others_run();
    }
}

/* False, changing nothing, for an address that is not the start of a taken chunk. */
QN_KERNEL_INLINE bool qn_pool_release(qn_pool pool, const void *chunk) {
    const int64_t at = (int64_t)((uintptr_t)chunk - (uintptr_t)pool.memory.data);
    return at % pool.chunk_bytes == 0 &&
           qn_unclaim_bit(pool.taken, pool.chunks, at / pool.chunk_bytes);
}

#endif
