/* A lock-free set of bits that a kernel's workers acquire and release.
 *
 * The struct is a handle, like a view: put a copy in a kernel's arguments. What a bit's holder
 * wrote before releasing it is seen by the next to acquire it. */
#ifndef QUERN_BITSET_H
#define QUERN_BITSET_H

#include <quern/detail/claim.h>

typedef struct {
    int64_t size;

    /* Private. */
    qn_u32_1d words;
    qn_i64_1d held;
} qn_bitset;

QN_BEGIN_C

/* `size` clear bits, in device memory. The caller owns them. */
qn_status qn_bitset_create(qn_exec *exec, qn_bitset *bitset, const char *label,
                           int64_t size) QN_MUST_CHECK;
void qn_bitset_free(qn_exec *exec, qn_bitset *bitset);

/* Releases every bit. It is queued like a kernel. */
qn_status qn_bitset_clear(qn_exec *exec, qn_bitset bitset) QN_MUST_CHECK;

/* Waits, and counts the bits that are held. */
qn_status qn_bitset_count(qn_exec *exec, qn_bitset bitset, int64_t *count) QN_MUST_CHECK;

QN_END_C

/* ---- In kernels ---- */

typedef struct {
    int64_t bit;   /* QN_BITSET_FULL if there was none */
    int64_t count; /* of bits held or being acquired, this one included */
} qn_acquired;

enum { QN_BITSET_FULL = -1, QN_BITSET_NOT_HELD = -1 };

/* Takes the first free bit from `hint` modulo the size, going round. Workers with different hints
 * do not contend. While another worker releases a bit, the set may still be found full. */
QN_KERNEL_INLINE qn_acquired qn_bitset_acquire(qn_bitset bitset, uint64_t hint) {
    int64_t *held = &qn_at(bitset.held, 0);
    qn_acquired acquired = {QN_BITSET_FULL, bitset.size};
    if (qn_atomic_load(held) >= bitset.size) return acquired;
    const int64_t before = qn_atomic_add(held, 1);
    if (before >= bitset.size) {
        qn_atomic_add(held, -1);
        return acquired;
    }
    /* The count has reserved a bit, but others may take the ones that a sweep was about to reach.
     */
    acquired.count = before + 1;
    while (acquired.bit < 0) acquired.bit = qn_claim_bit(bitset.words, bitset.size, hint);
    return acquired;
}

/* Gives the count of bits still held or being acquired; or QN_BITSET_NOT_HELD, changing nothing,
 * for a bit that is clear or out of range. */
QN_KERNEL_INLINE int64_t qn_bitset_release(qn_bitset bitset, int64_t bit) {
    if (!qn_unclaim_bit(bitset.words, bitset.size, bit)) return QN_BITSET_NOT_HELD;
    const int64_t before = qn_atomic_add(&qn_at(bitset.held, 0), -1);
    return QN_MIN(before, bitset.size) - 1;
}

#endif
