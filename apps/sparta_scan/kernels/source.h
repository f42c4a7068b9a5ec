/* New particles, in a volume or on a face. Each cell counts its own, an offset scan turns the
 * counts into places in the arrays, and each particle is then drawn from its id alone. Counts and
 * ids have closed forms, so ranks agree on them without a message. */
#ifndef SPARTA_SCAN_KERNELS_SOURCE_H
#define SPARTA_SCAN_KERNELS_SOURCE_H

#include "kernels/grid.h"
#include "kernels/sampling.h"

enum { NO_FACE = -1 };

/* A block of the grid, measured in cells. A face is one cell thick, and puts its particles on its
 * outer side. */
typedef struct {
    double from[3], to[3];
    int32_t face;
    qn_box cells, mine; /* those that it touches */
} source_patch;

QN_INLINE double patch_weight(const source_patch *patch) {
    return (patch->to[0] - patch->from[0]) * (patch->to[1] - patch->from[1]) *
           (patch->to[2] - patch->from[2]);
}

/* The gas that new particles are drawn from. */
typedef struct {
    int32_t members;
    uint8_t species[SPECIES_LIMIT];
    double share[SPECIES_LIMIT]; /* they add up to 1 */
    double stream[3], temp, trot, tvib;
} source_gas;

typedef struct {
    source_patch patch;
    source_gas gas;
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
} source_plan;

/* How many particles of the quota lie before a point of its line. */
QN_INLINE int64_t quota_before(const source_plan *plan, double point) {
    const int64_t whole = (int64_t)point;
    qn_random random = qn_random_start(plan->count_key, (uint64_t)(plan->first_id + whole));
    return whole + (qn_random_uniform(&random) < point - (double)whole);
}

/* Over this rank's tasks. */
typedef struct {
    source_plan plan;
    qn_i64_1d counts;
} count_new_args;
QN_DECLARE_KERNEL(count_new);

/* Over the new particles, which go to `first` and on. */
typedef struct {
    source_plan plan;
    particle_arrays particles;
    gas_model gas;
    cell_grid grid;
    qn_const_i64_1d offsets; /* one more than there are tasks */
    int64_t first;
} draw_new_args;
QN_DECLARE_KERNEL(draw_new);

#endif
