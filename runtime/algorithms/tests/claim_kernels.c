#include "claim_kernels.h"

QN_KERNEL_INLINE int64_t answer(const ask_args *k, int64_t value) {
    const uint8_t *base = k->pool.memory.data, *chunk;
    switch (k->what) {
    case ACQUIRE_BIT: return qn_bitset_acquire(k->bitset, (uint64_t)value).bit;
    case ACQUIRE_AND_COUNT: return qn_bitset_acquire(k->bitset, (uint64_t)value).count;
    case RELEASE_BIT: return qn_bitset_release(k->bitset, value);
    case IS_HELD:
        return value >= 0 && value < k->bitset.size &&
               qn_at(k->bitset.words, value / QN_WORD_BITS) >> value % QN_WORD_BITS & 1;
    case TAKE_CHUNK:
        chunk = (const uint8_t *)qn_pool_take(k->pool, (uint64_t)value);
        return chunk ? chunk - base : -1;
    case RELEASE_CHUNK: return qn_pool_release(k->pool, base + value);
    default: return qn_token_release(k->tokens, value);
    }
}

QN_KERNEL(ask, k, i) {
    qn_at(k->values, i) = answer(k, qn_at(k->values, i));
}

/* Slowly, so that a second holder would lose an addition. */
QN_KERNEL_INLINE void add_one(int64_t *tally, int64_t iteration) {
    const int64_t before = *tally;
    if (iteration % 64 == 0) qn_let_others_run();
    *tally = before + 1;
}

QN_KERNEL(tally_by_token, k, i) {
    const int64_t token = qn_token_acquire(k->tokens);
    add_one(&qn_at(k->tallies, token), i);
    qn_token_release(k->tokens, token);
}

QN_KERNEL(tally_by_bit, k, i) {
    int64_t bit;
    while ((bit = qn_bitset_acquire(k->bitset, (uint64_t)i).bit) == QN_BITSET_FULL)
        qn_let_others_run();
    add_one(&qn_at(k->tallies, bit), i);
    qn_bitset_release(k->bitset, bit);
}
