/* New particles, in a volume or on a face. Each cell counts its own, an offset scan turns the
 * counts into places in the arrays, and each particle is then drawn from its id alone. Counts and
 * ids have closed forms, so ranks agree on them without a message. */
#ifndef SPARTA_SCAN_PARTICLES_SOURCE_H
#define SPARTA_SCAN_PARTICLES_SOURCE_H

#include "grid/patch.h"
#include "particles/arrays.h"

/* The gas that new particles are drawn from. */
typedef struct {
    int32_t members;
    uint8_t species[SP_SPECIES_LIMIT];
    double share[SP_SPECIES_LIMIT]; /* they add up to 1 */
    double stream[3], temp, trot, tvib;
} sp_source_gas;

typedef struct {
    sp_source_patch patch;
    sp_source_gas gas;
    double density; /* particles in a whole cell, on average */
    qn_random_key count_key, particle_key;
    int64_t first_id;

    /* With a quota, particle p lies at a random point of [p, p + 1) along a line on which the cells
     * take their expected counts in turn. The patch starts at `start` and gets `quota`. */
    bool has_quota;
    double start;
    qn_span quota;

    /* Without, each task rounds its expected count at random, and has `id_stride` ids to itself. */
    int32_t tasks_per_cell; /* 1, or one for each member of the gas */
    int64_t id_stride;
} sp_source_plan;

/* How many particles of the quota lie before a point of its line. */
QN_INLINE int64_t sp_quota_before(const sp_source_plan *plan, double point) {
    const int64_t whole = (int64_t)point;
    qn_random random = qn_random_start(plan->count_key, (uint64_t)(plan->first_id + whole));
    return whole + (qn_random_uniform(&random) < point - (double)whole);
}

#if QN_PASS_HOST
#include "particles/particles.h"

/* Local. A plan that has the mixture's gas and this step's keys, and as yet no patch or count. */
qn_status sp_plan_source(const sp_particle_store *p, int mixture_index,
                         sp_source_plan *plan) QN_MUST_CHECK;

/* Local. Reserves ids for all ranks' new particles, and gives the first. */
qn_status sp_claim_ids(sp_particle_store *p, double count, int64_t *first) QN_MUST_CHECK;

/* Local. Appends this rank's particles of the plan. */
qn_status sp_insert_particles(sp_particle_store *p, const sp_source_plan *plan) QN_MUST_CHECK;

/* Collective. Fills a region, or with NULL the box, with so many particles, or with 0 at the
 * mixture's density; and gives their number. */
qn_status sp_fill_region(sp_particle_store *p, int mixture_index, const qn_region *within,
                         int64_t wanted, int64_t *created) QN_MUST_CHECK;
#endif

#endif
