/* The kernel that moves the atoms also sees whether any has gone so far that the lists are due.
 * That spares a pass over the positions. */
#ifndef MD_SYSTEM_WATCH_H
#define MD_SYSTEM_WATCH_H

#include "system/slots.h"

typedef struct {
    qn_f64_2d built_x; /* without data if nobody will ask */
    double distance2;
    int64_t stamp;
    int64_t *seen,
        *told; /* both get the stamp; the second is pinned, and only one thread writes it */
} md_watch;

/* For the slots' new positions. */
QN_KERNEL_INLINE void md_watch_moves(const md_watch *watch, md_slots slots, md_vectors x) {
    if (!watch->built_x.data) return;
    const md_vectors built = md_load_vectors(&watch->built_x, slots);
    const md_vectors d = {x.x - built.x, x.y - built.y, x.z - built.z};
    const qn_mask far =
        qn_pack_less_masked(qn_pack_first(slots.count), qn_pack_of(watch->distance2), md_square(d));
    if (qn_mask_bits(far) == 0 || qn_atomic_load(watch->seen) == watch->stamp) return;
    if (qn_atomic_exchange(watch->seen, watch->stamp) != watch->stamp) *watch->told = watch->stamp;
}

#endif
