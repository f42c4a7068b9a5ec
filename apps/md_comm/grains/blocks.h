/* The tuned schedule of grains on a CPU. A thread takes a block of consecutive slots through a
 * whole step, while their sums stay in its cache. The block's pairs are one flat list, so packs are
 * full, and only the pairs that touch have a spring, so those are read and written in order.
 *
 * A pair within a block is listed once, and one across blocks in both. So a thread writes to its
 * own block alone, and the bits do not depend on the number of threads. */
#ifndef MD_GRAINS_BLOCKS_H
#define MD_GRAINS_BLOCKS_H

#include <quern/bits.h>

#include "grains/step.h"

/* A pair is 64 bits. From the lowest: the other sphere's slot; the place in the block of the sphere
 * that lists it; and, once it is found to touch, the number of its old spring, or 0 for none.
 * The places in a pack rise and lie within QN_MAX_PACK, so one load fetches those spheres. */
enum { MD_PLACE_BITS = 11, MD_BLOCK = 1 << MD_PLACE_BITS, MD_SPRING_SHIFT = 32 + MD_PLACE_BITS };
#define MD_OTHER_IN(pair) ((uint32_t)(pair))
#define MD_PLACE_IN(pair) ((pair) >> 32 & (MD_BLOCK - 1))

/* What a block's latest work has found. */
typedef struct {
    int64_t pairs, halves; /* the first includes those that fill packs */
    int32_t most_contacts;
    md_tally tally;
    md_added added;
} md_block_findings;

QN_DECLARE_VIEWS(md, block_findings, md_block_findings);

/* The first index of each is the block. */
typedef struct {
    md_block_findings_1d found;
    qn_u64_2d pairs;
    qn_u8_2d touched;  /* for each pack of pairs, a bit for those that have a spring */
    qn_f64_3d springs; /* (block, 3 side + axis, number): they change sides in each step */
    int side;
} md_block_lists;

/* One block, and what is asked of it. */
typedef struct {
    md_grain_arrays g;
    const md_grain_search *search;
    const md_sphere_move *move;
    bool keeps_shear, tallies;

    uint32_t first, size; /* slots */
    int64_t room;         /* for pairs */
    md_block_findings *found;
    uint64_t *pairs;
    uint8_t *touched;
    double *shear[3], *next_shear[3];
} md_block_job;

static inline int64_t md_count_blocks(const md_grains *grains) {
    return qn_ceil_div(grains->pair->sys->set.count, MD_BLOCK);
}

QN_INLINE qn_pack_u64 md_lane_numbers(void) {
    qn_pack_u64 numbers = {0};
    QN_EACH_LANE(lane) numbers[lane] = lane;
    return numbers;
}

/* Writes a whole pack, which begins with the lanes of `bits`, and gives their number. */
QN_INLINE int md_append_pairs(uint64_t *to, unsigned bits, qn_pack_u64 pairs) {
    const qn_pack kept = qn_pack_compress(bits, (qn_pack)pairs);
    memcpy(to, &kept, sizeof kept);
    return qn_count_bits(bits);
}

/* block_lists.c. Local. Runs `work` on every block, on all threads. The job says what is asked. */
qn_status md_each_block(const md_grains *grains, const char *label,
                        void (*work)(const md_block_job *), md_block_job job);

/* block_forces.c: as in md_grain_schedule. */
qn_status md_find_block_forces(md_grains *grains, bool keeps_shear, md_tally *tally);
qn_status md_advance_blocks(md_grains *grains, const md_sphere_move *move);

#endif
