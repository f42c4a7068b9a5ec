/* What the bitset, the pool and the tokens share. Nothing here is public. */
#ifndef QUERN_DETAIL_CLAIM_H
#define QUERN_DETAIL_CLAIM_H

#include <quern/atomic.h>
#include <quern/bits.h>
#include <quern/view.h>

#if QN_PASS_CUDA
QN_KERNEL_INLINE void qn_let_others_run() {
    __nanosleep(256);
}
#else
#include <sched.h>

QN_INLINE void qn_let_others_run(void) {
    sched_yield();
}
#endif

enum { QN_WORD_BITS = 32 };

/* One sweep over `size` bits, upwards from `hint` and round again. Gives the bit that it set, or -1
 * if it found each one set. */
QN_KERNEL_INLINE int64_t qn_claim_bit(qn_u32_1d words, int64_t size, uint64_t hint) {
    if (size == 0) return -1;
    const int64_t first = (int64_t)(hint < (uint64_t)size ? hint : hint % (uint64_t)size);
    const int64_t last_word = (size - 1) / QN_WORD_BITS;
    int64_t word = first / QN_WORD_BITS;
    uint32_t allowed = UINT32_MAX << first % QN_WORD_BITS;
    for (int64_t visit = 0; visit <= last_word + 1; visit++) {
        if (word == last_word)
            allowed &= UINT32_MAX >> (QN_WORD_BITS - 1 - (size - 1) % QN_WORD_BITS);
        uint32_t *address = &qn_at(words, word);
        for (uint32_t clear = allowed & ~qn_atomic_load(address); clear != 0;) {
            const int bit = qn_lowest_bit(clear);
            clear &= ~qn_atomic_or(address, 1U << bit);
            if (clear >> bit & 1) {
                qn_memory_fence();
                return word * QN_WORD_BITS + bit;
            }
        }
        word = word == last_word ? 0 : word + 1;
        allowed = UINT32_MAX;
    }
    return -1;
}

/* Clears a bit, after the caller's earlier writes. False if it was clear or is out of range. */
QN_KERNEL_INLINE bool qn_unclaim_bit(qn_u32_1d words, int64_t size, int64_t bit) {
    if (bit < 0 || bit >= size) return false;
    const uint32_t mask = 1U << bit % QN_WORD_BITS;
    qn_memory_fence();
    return (qn_atomic_and(&qn_at(words, bit / QN_WORD_BITS), ~mask) & mask) != 0;
}

/* Where a worker starts to look for a token: a number that few others running now have. */
#if QN_PASS_CUDA
QN_KERNEL_INLINE uint64_t qn_worker_hint() {
    unsigned multiprocessor, multiprocessors, warp, lane;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(multiprocessor));
    asm volatile("mov.u32 %0, %%nsmid;" : "=r"(multiprocessors));
    asm volatile("mov.u32 %0, %%warpid;" : "=r"(warp));
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    return (warp * multiprocessors + multiprocessor) * 32 + lane;
}
QN_KERNEL_INLINE void qn_keep_worker_hint(uint64_t) {}
#else
/* A thread comes back to its last token, whose data is in its cache. */
static __thread uint64_t qn_last_token QN_UNUSED;

QN_INLINE uint64_t qn_worker_hint(void) {
    return qn_last_token;
}
QN_INLINE void qn_keep_worker_hint(uint64_t token) {
    qn_last_token = token;
}
#endif

#endif
