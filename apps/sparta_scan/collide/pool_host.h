/* How a CPU thread collides. A cell's attempts must follow each other, but cells are independent:
 * so a pool of cells each make one attempt in a round, stage by stage in vector loops, and a cell
 * that has finished gives its lane to the next. Two pools take turns, and one's arithmetic fills
 * the wait for the other's velocities. */
#ifndef SPARTA_SCAN_COLLIDE_POOL_HOST_H
#define SPARTA_SCAN_COLLIDE_POOL_HOST_H

#include "collide/due.h"

enum { SP_POOL_LANES = 64 };

#define SP_LANE_ARRAY(type, name) _Alignas(64) type name[SP_POOL_LANES]

/* Cells in progress, and their present attempts. */
typedef struct {
    SP_LANE_ARRAY(sp_due_cell, due); /* with the candidates of the first group */
    SP_LANE_ARRAY(int32_t, attempt);

    SP_LANE_ARRAY(int64_t, global_cell);
    SP_LANE_ARRAY(int32_t, first_start);
    SP_LANE_ARRAY(int32_t, first_count);
    SP_LANE_ARRAY(int32_t, second_start);
    SP_LANE_ARRAY(int32_t, second_count);
    SP_LANE_ARRAY(uint64_t, first_bits);
    SP_LANE_ARRAY(uint64_t, second_bits);
    SP_LANE_ARRAY(int32_t, first_place);
    SP_LANE_ARRAY(int32_t, second_place);
    SP_LANE_ARRAY(int32_t, i);
    SP_LANE_ARRAY(int32_t, j);
    SP_LANE_ARRAY(double, threshold);
    SP_LANE_ARRAY(double, vremax);
    SP_LANE_ARRAY(double, scale);
    SP_LANE_ARRAY(double, power);
    SP_LANE_ARRAY(double, inverse_alpha);
    SP_LANE_ARRAY(double, first_share);
    SP_LANE_ARRAY(double, second_share);
    SP_LANE_ARRAY(double, cosine);
    SP_LANE_ARRAY(double, azimuth_cos);
    SP_LANE_ARRAY(double, azimuth_sin);
    SP_LANE_ARRAY(double, speed_squared);
    SP_LANE_ARRAY(double, gx); /* the relative velocity, and later its change */
    SP_LANE_ARRAY(double, gy);
    SP_LANE_ARRAY(double, gz);
    SP_LANE_ARRAY(int32_t, hit);
    SP_LANE_ARRAY(int32_t, hit_lane);
    int used, hits;
} sp_cell_pool;

typedef struct {
    sp_cell_pool pool[2];
    int filling; /* the pool whose round has yet to begin */
    const sp_collision_plan *plan;

    /* A cell's n-th candidate is order[start + n * stride]. These are at first the plan's lists,
     * which the search for nearest partners needs, and may change while the pools are empty. */
    const int32_t *order;
    int32_t stride;

    sp_events tally; /* of the thread; the pools count only collisions */
} sp_cell_pools;

/* The pools borrow the plan. */
void sp_start_pools(const sp_collision_plan *plan, sp_cell_pools *pools);

/* The first returns when each of these cells has a lane, and the second when no cell has. */
void sp_feed_pools(sp_cell_pools *pools, const sp_due_cell *due, int32_t count);
void sp_drain_pools(sp_cell_pools *pools);

/* The whole team calls this. It drains the pools, and adds all threads' counts to the tally. */
void sp_finish_pools(sp_cell_pools *pools, qn_team *team, sp_events *tally);

/* Into how many chunks the threads cut so many cells, to take them as they become free. */
static inline int64_t sp_chunks_for(const qn_team *team, int64_t cells) {
    enum { CHUNKS_PER_THREAD = 8, LEAST_CELLS = 512 };
    const int64_t most = team->size > 1 ? (int64_t)team->size * CHUNKS_PER_THREAD : 1;
    return QN_MAX((int64_t)team->size, QN_MIN(most, cells / LEAST_CELLS));
}

#endif
