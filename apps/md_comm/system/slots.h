/* A pack of consecutive slots, for kernels that take an atom in each lane. */
#ifndef MD_SYSTEM_SLOTS_H
#define MD_SYSTEM_SLOTS_H

#include "system/atoms.h"
#include "system/vectors.h"

typedef struct {
    int64_t first;
    int count;
} md_slots;

/* The n-th pack of those that cover the slots below `end`. */
QN_INLINE md_slots md_pack_of_slots(int64_t n, int64_t end) {
    const md_slots slots = {n * QN_PACK,
                            QN_PACK == 1 ? 1 : (int)QN_MIN(end - n * QN_PACK, QN_PACK)};
    return slots;
}

QN_INLINE md_slots md_one_slot(int64_t i) {
    const md_slots slots = {i, 1};
    return slots;
}

/* These take the address of the first slot's element. The lanes beyond the count load as zero. */
QN_INLINE qn_pack md_load(const double *from, md_slots slots) {
    return slots.count == QN_PACK ? qn_pack_load(from)
                                  : qn_pack_load_masked(from, qn_pack_first(slots.count));
}

QN_INLINE void md_store(double *to, md_slots slots, qn_pack value) {
    if (slots.count == QN_PACK)
        qn_pack_store(to, value);
    else
        qn_pack_store_first(to, value, slots.count);
}

QN_INLINE qn_pack_index md_load_indices(const int32_t *from, md_slots slots) {
    if (slots.count == QN_PACK) return qn_pack_index_load(from);
    qn_pack_index found = qn_pack_index_of(0);
    for (int lane = 0; lane < slots.count; lane++) qn_pack_lane(found, lane) = from[lane];
    return found;
}

QN_INLINE md_vectors md_load_vectors(const qn_f64_2d *view, md_slots slots) {
    const md_vectors found = {md_load(&MD_AT(*view, slots.first, 0), slots),
                              md_load(&MD_AT(*view, slots.first, 1), slots),
                              md_load(&MD_AT(*view, slots.first, 2), slots)};
    return found;
}

QN_INLINE void md_store_vectors(const qn_f64_2d *view, md_slots slots, md_vectors value) {
    md_store(&MD_AT(*view, slots.first, 0), slots, value.x);
    md_store(&MD_AT(*view, slots.first, 1), slots, value.y);
    md_store(&MD_AT(*view, slots.first, 2), slots, value.z);
}

/* Whether an atom is in any of a set of groups, which has a bit for each; and the lanes that are.
 */
QN_INLINE bool md_in_groups(qn_const_i32_1d mask, uint32_t groups, int64_t i) {
    return groups & 1 || (groups != 0 && ((uint32_t)qn_at(mask, i) & groups) != 0);
}

QN_INLINE qn_mask md_members(qn_const_i32_1d mask, uint32_t groups, md_slots slots) {
    if (groups & 1) return qn_pack_first(slots.count);
    if (groups == 0) return qn_pack_first(0);
    const qn_pack_index shared =
        md_load_indices(&qn_at(mask, slots.first), slots) & (int32_t)groups;
#if QN_PASS_CUDA
    return shared != 0;
#else
    return qn_pack_less(qn_pack_of_index(shared != 0), qn_pack_of(0)); /* true is -1 */
#endif
}

#if QN_PASS_HOST
/* The iterations of a kernel that takes a pack of slots in each. */
static inline int64_t md_packs(const qn_exec *exec, int64_t slots) {
    return qn_exec_backend(exec) == QN_BACKEND_CUDA ? slots : qn_ceil_div(slots, QN_PACK);
}
#endif

#endif
