/* Unique tokens: small numbers, each held by one running worker at a time, for indexing storage
 * that belongs to a worker and not to an iteration.
 *
 *     const int64_t token = qn_token_acquire(k->tokens);
 *     qn_at(k->histograms, token, bin) += 1;
 *     qn_token_release(k->tokens, token);
 *
 * The struct is a handle, like a view. What a holder wrote is seen by the token's next holder. */
#ifndef QUERN_TOKEN_H
#define QUERN_TOKEN_H

#include <quern/detail/claim.h>

typedef struct {
    int64_t size; /* tokens are 0 to size - 1 */

    /* Private. */
    qn_i32_2d locks;
} qn_tokens;

QN_BEGIN_C

/* The most workers that an executor runs at once. */
int64_t qn_concurrency(const qn_exec *exec);

/* A `size` of 0 means qn_concurrency. With fewer, workers wait for each other, so none may hold a
 * token at a barrier. The caller owns the tokens. */
qn_status qn_tokens_create(qn_exec *exec, qn_tokens *tokens, const char *label,
                           int64_t size) QN_MUST_CHECK;
void qn_tokens_free(qn_exec *exec, qn_tokens *tokens);

QN_END_C

/* ---- In kernels ---- */

QN_KERNEL_INLINE int64_t qn_token_acquire(qn_tokens tokens) {
    const uint64_t hint = qn_worker_hint(), size = (uint64_t)tokens.size;
    const int64_t first = (int64_t)(hint < size ? hint : hint % size);
    for (int64_t token = first;;) {
        int32_t *lock = &qn_at(tokens.locks, token, 0);
        if (qn_atomic_load(lock) == 0 && qn_atomic_exchange(lock, 1) == 0) {
            qn_memory_fence();
            qn_keep_worker_hint((uint64_t)token);
            return token;
        }
        token = token + 1 == tokens.size ? 0 : token + 1;
        if (token == first) qn_let_others_run();
    }
}

/* False, changing nothing, for a token that is not held. */
QN_KERNEL_INLINE bool qn_token_release(qn_tokens tokens, int64_t token) {
    if (token < 0 || token >= tokens.size) return false;
    qn_memory_fence();
    return qn_atomic_exchange(&qn_at(tokens.locks, token, 0), 0) != 0;
}

#endif
