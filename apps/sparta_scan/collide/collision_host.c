/* Tuned collisions for CPUs. A cell's attempts must follow each other, but cells are independent:
 * so a pool of cells each make one attempt in a round, stage by stage in vector loops, and a cell
 * that has finished gives its lane to the next. */
#include <quern/native.h>
#include <quern/random_pack.h>

#include "collide/due.h"

enum {
    LANES = 128,
    WIDTH = 16, /* vector loops run to a multiple of this, over whatever the spare lanes hold */
    PLANNED = 256,
    CHUNKS_PER_THREAD = 8
};

#define LANE_ARRAY(type, name) _Alignas(64) type name[LANES]

/* Cells in progress, and their present attempts. */
typedef struct {
    LANE_ARRAY(int64_t, global_cell);
    LANE_ARRAY(double, vremax);
    LANE_ARRAY(int32_t, cell);
    LANE_ARRAY(int32_t, attempt);
    LANE_ARRAY(int32_t, attempts);
    LANE_ARRAY(int32_t, first_start);
    LANE_ARRAY(int32_t, first_count);
    LANE_ARRAY(int32_t, second_start);
    LANE_ARRAY(int32_t, second_count);

    LANE_ARRAY(uint64_t, first_bits);
    LANE_ARRAY(uint64_t, second_bits);
    LANE_ARRAY(int32_t, first_place);
    LANE_ARRAY(int32_t, second_place);
    LANE_ARRAY(int32_t, i);
    LANE_ARRAY(int32_t, j);
    LANE_ARRAY(int32_t, pair);
    LANE_ARRAY(double, threshold);
    LANE_ARRAY(double, scale);
    LANE_ARRAY(double, power);
    LANE_ARRAY(double, inverse_alpha);
    LANE_ARRAY(double, cosine);
    LANE_ARRAY(double, azimuth_cos);
    LANE_ARRAY(double, azimuth_sin);
    LANE_ARRAY(double, speed_squared);
    LANE_ARRAY(double, gx); /* the relative velocity, and later its change */
    LANE_ARRAY(double, gy);
    LANE_ARRAY(double, gz);
    LANE_ARRAY(int64_t, hit);
    LANE_ARRAY(int32_t, hit_lane);
    int used, hits;
} pool;

/* Cells that have attempts to make, and wait for a lane: those from `next` to `end`, of the `due`
 * ones or else of all. */
typedef struct {
    const sp_due_cell *due;
    int32_t next, end;
    int32_t cell[PLANNED], attempts[PLANNED];
    int taken, count;
    sp_grid_cursor cursor;
} queue;

static int padded(int lanes) {
    return (lanes + WIDTH - 1) / WIDTH * WIDTH;
}

static void plan_cells(const sp_collision_plan *plan, queue *waiting, sp_events *tally) {
    const int32_t first = waiting->next;
    const int length = QN_MIN(PLANNED, waiting->end - first);
    int32_t first_count[PLANNED], second_count[PLANNED], attempts[PLANNED];
    for (int n = 0; n < length; n++) {
        const sp_candidates among = sp_candidates_of(plan, first + n);
        first_count[n] = among.first_count;
        second_count[n] = among.second_count;
    }
    sp_take_many_attempts(plan, first, length, first_count, second_count, attempts);
    int count = 0;
    int64_t total = 0, candidates = 0, runaways = 0;
    for (int n = 0; n < length; n++) {
        total += QN_MAX(attempts[n], 0);
        candidates += attempts[n] > 0 ? first_count[n] : 0;
        runaways += attempts[n] < 0;
    }
    for (int n = 0; n < length; n++) {
        waiting->cell[count] = first + n;
        waiting->attempts[count] = attempts[n];
        count += attempts[n] > 0;
    }
    tally->attempts += total;
    tally->candidates += candidates;
    tally->runaways += runaways;
    waiting->next += length;
    waiting->taken = 0;
    waiting->count = count;
}

static void fill_lanes(const sp_collision_plan *plan, queue *waiting, pool *p, sp_events *tally) {
    while (p->used < LANES) {
        if (waiting->taken == waiting->count && waiting->next == waiting->end) return;
        if (waiting->taken == waiting->count && !waiting->due) {
            plan_cells(plan, waiting, tally);
            continue;
        }
        const sp_due_cell *due = waiting->due ? &waiting->due[waiting->next++] : NULL;
        const int32_t cell = due ? due->cell : waiting->cell[waiting->taken];
        const sp_candidates among = due ? sp_due_candidates(*due) : sp_candidates_of(plan, cell);
        if (due && waiting->next + LANES / 8 < waiting->end)
            __builtin_prefetch(plan->vremax.data + due[LANES / 8].cell, 1);
        if (plan->nearest_of) sp_forget_partners(plan, among);
        const int lane = p->used++;
        p->cell[lane] = cell;
        p->global_cell[lane] = sp_grid_next_global_cell(&plan->grid, &waiting->cursor, cell);
        p->vremax[lane] = qn_at(plan->vremax, cell);
        p->attempt[lane] = 0;
        p->attempts[lane] = due ? due->attempts : waiting->attempts[waiting->taken++];
        p->first_start[lane] = among.first_start;
        p->first_count[lane] = among.first_count;
        p->second_start[lane] = among.second_start;
        p->second_count[lane] = among.second_count;
    }
}

QN_INLINE void draw_bits(qn_random_key key, pool *p, int lane, uint32_t block) {
    qn_random_blocks(key, p->global_cell + lane, p->attempt + lane, block, p->first_bits + lane,
                     p->second_bits + lane);
}

QN_INLINE qn_random_block bits_of(const pool *p, int lane) {
    return (qn_random_block){p->first_bits[lane], p->second_bits[lane]};
}

/* What the search for a lane's nearest partner will read. */
QN_INLINE void prefetch_near(const sp_collision_plan *plan, const pool *p, int lane) {
    const sp_particle_arrays *particles = &plan->particles;
    const int32_t *order = plan->lists.order.data, i = order[p->first_place[lane]];
    const int32_t start = p->second_start[lane], count = p->second_count[lane];
    for (int axis = 0; axis < 3; axis++) __builtin_prefetch(particles->v[axis].data + i);
    for (int32_t n = -1, place = p->second_place[lane]; n < QN_MIN(plan->nearest_of, count); n++) {
        const int32_t j = n < 0 ? i : order[place];
        if (n >= 0) place = place + 1 < start + count ? place + 1 : start;
        for (int axis = 0; axis < plan->grid.dimension; axis++)
            __builtin_prefetch(particles->x[axis].data + j);
    }
}

static void choose_partners(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    const int lanes = padded(p->used);
    const qn_random_key key = plan->key;
    for (int lane = 0; lane < lanes; lane += QN_PACK) draw_bits(key, p, lane, SP_BLOCK_PARTNERS);
    QN_SIMD
    for (int lane = 0; lane < lanes; lane++) {
        const sp_partners drawn =
            sp_partners_of(plan, bits_of(p, lane), p->first_count[lane], p->second_count[lane]);
        p->first_place[lane] = p->first_start[lane] + drawn.first;
        p->second_place[lane] = p->second_start[lane] + drawn.second;
        p->threshold[lane] = drawn.threshold;
    }
    for (int lane = 0; plan->nearest_of && lane < p->used; lane++) prefetch_near(plan, p, lane);
    for (int lane = 0; plan->nearest_of && lane < p->used; lane++) {
        const sp_candidates among = {p->first_start[lane], p->first_count[lane],
                                     p->second_start[lane], p->second_count[lane]};
        p->second_place[lane] = sp_nearest_partner(plan, among, p->first_place[lane],
                                                   p->second_place[lane] - among.second_start);
    }
    for (int lane = 0; lane < p->used; lane++) {
        QN_STAY_SCALAR();
        p->i[lane] = qn_at(plan->lists.order, p->first_place[lane]);
        p->j[lane] = qn_at(plan->lists.order, p->second_place[lane]);
    }
}

static void look_up_pairs(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    for (int lane = 0; lane < p->used; lane++) {
        QN_STAY_SCALAR();
        p->pair[lane] = sp_pair_of(plan, p->i[lane], p->j[lane]);
        const sp_vss_pair *pair = &qn_at(plan->pairs, p->pair[lane]);
        p->scale[lane] = pair->scale;
        p->power[lane] = pair->power;
        p->inverse_alpha[lane] = pair->inverse_alpha;
    }
}

QN_INLINE void prefetch_velocities(const sp_particle_arrays *particles, const int32_t *indices,
                                   int count) {
    for (int n = 0; n < count; n++) {
        for (int axis = 0; axis < 3; axis++)
            __builtin_prefetch(particles->v[axis].data + indices[n]);
        if (particles->erot.data) __builtin_prefetch(particles->erot.data + indices[n]);
    }
}

/* A turn needs no velocity, so drawing it fills the wait for them. */
static void draw_turns(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    const int lanes = padded(p->used);
    const qn_random_key key = plan->key;
    for (int lane = 0; lane < lanes; lane += QN_PACK) {
        prefetch_velocities(&plan->particles, p->i + lane, QN_PACK);
        draw_bits(key, p, lane, SP_BLOCK_DEFLECTION);
    }
    for (int first = 0; first < lanes; first += QN_PACK) {
        prefetch_velocities(&plan->particles, p->j + first, QN_PACK);
        QN_SIMD
        for (int n = 0; n < QN_PACK; n++) {
            const sp_scattering drawn =
                sp_scattering_of(bits_of(p, first + n), p->inverse_alpha[first + n]);
            p->cosine[first + n] = drawn.cosine;
            p->azimuth_cos[first + n] = drawn.azimuth.cos;
            p->azimuth_sin[first + n] = drawn.azimuth.sin;
        }
    }
}

static void load_partners(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    for (int lane = 0; lane < p->used; lane++) {
        QN_STAY_SCALAR();
        const sp_vec3 g = sp_subtract(sp_velocity_of(&plan->particles, p->i[lane]),
                                      sp_velocity_of(&plan->particles, p->j[lane]));
        p->gx[lane] = g.x;
        p->gy[lane] = g.y;
        p->gz[lane] = g.z;
    }
}

static void judge_attempts(pool *p) {
    const int lanes = padded(p->used);
    QN_SIMD
    for (int lane = 0; lane < lanes; lane++) {
        const sp_vec3 g = {p->gx[lane], p->gy[lane], p->gz[lane]};
        const double speed_squared = sp_norm_squared(g);
        const double swept = sp_swept_volume(p->scale[lane], p->power[lane], speed_squared);
        const double vremax = swept > p->vremax[lane] ? swept : p->vremax[lane];
        p->speed_squared[lane] = speed_squared;
        p->vremax[lane] = vremax;
        p->hit[lane] = swept > p->threshold[lane] * vremax;
    }
    int hits = 0;
    for (int lane = 0; lane < p->used; lane++) {
        p->hit_lane[hits] = lane;
        hits += (int)p->hit[lane];
    }
    p->hits = hits;
}

static void relax_hits(const sp_collision_plan *plan, pool *p) {
    for (int hit = 0; hit < p->hits; hit++) {
        const int lane = p->hit_lane[hit];
        p->speed_squared[lane] =
            sp_relax_partners(plan, &qn_at(plan->pairs, p->pair[lane]), p->i[lane], p->j[lane],
                              p->global_cell[lane], p->attempt[lane], p->speed_squared[lane]);
    }
}

/* Most attempts hit, so deflecting all lanes costs less than packing those that did. */
static void scatter_hits(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    const int lanes = padded(p->used);
    QN_SIMD
    for (int lane = 0; lane < lanes; lane++) {
        const sp_vec3 g = {p->gx[lane], p->gy[lane], p->gz[lane]};
        const qn_direction azimuth = {.cos = p->azimuth_cos[lane], .sin = p->azimuth_sin[lane]};
        const sp_vec3 change = sp_deflection(p->cosine[lane], azimuth, g, p->speed_squared[lane]);
        p->gx[lane] = change.x;
        p->gy[lane] = change.y;
        p->gz[lane] = change.z;
    }
    const sp_particle_arrays *particles = &plan->particles;
    for (int hit = 0; hit < p->hits; hit++) {
        const int lane = p->hit_lane[hit];
        const sp_vss_pair *pair = &qn_at(plan->pairs, p->pair[lane]);
        const sp_vec3 change = {p->gx[lane], p->gy[lane], p->gz[lane]};
        const int32_t i = p->i[lane], j = p->j[lane];
        sp_set_velocity(particles, i,
                        sp_add_scaled(sp_velocity_of(particles, i), pair->second_share, change));
        sp_set_velocity(particles, j,
                        sp_add_scaled(sp_velocity_of(particles, j), -pair->first_share, change));
    }
}

static void free_finished_lanes(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    int32_t going_on[LANES];
    int kept = 0;
    for (int lane = 0; lane < p->used; lane++) {
        qn_at(plan->vremax, p->cell[lane]) = p->vremax[lane];
        going_on[kept] = lane;
        kept += ++p->attempt[lane] < p->attempts[lane];
    }
    for (int lane = 0; lane < kept; lane++) {
        const int from = going_on[lane];
        p->cell[lane] = p->cell[from];
        p->global_cell[lane] = p->global_cell[from];
        p->vremax[lane] = p->vremax[from];
        p->attempt[lane] = p->attempt[from];
        p->attempts[lane] = p->attempts[from];
        p->first_start[lane] = p->first_start[from];
        p->first_count[lane] = p->first_count[from];
        p->second_start[lane] = p->second_start[from];
        p->second_count[lane] = p->second_count[from];
    }
    p->used = kept;
}

static void collide_cells(const sp_collision_plan *plan, const sp_due_cell *due, qn_span cells,
                          pool *p, sp_events *tally) {
    queue waiting = {.due = due, .next = (int32_t)cells.begin, .end = (int32_t)cells.end};
    for (fill_lanes(plan, &waiting, p, tally); p->used > 0; fill_lanes(plan, &waiting, p, tally)) {
        choose_partners(plan, p);
        if (plan->gas.species.extent[0] > 1) look_up_pairs(plan, p);
        draw_turns(plan, p);
        load_partners(plan, p);
        judge_attempts(p);
        if (plan->relaxes) relax_hits(plan, p);
        scatter_hits(plan, p);
        for (int hit = 0; plan->nearest_of && hit < p->hits; hit++)
            sp_note_partners(plan, p->first_place[p->hit_lane[hit]],
                             p->second_place[p->hit_lane[hit]]);
        tally->collisions += p->hits;
        free_finished_lanes(plan, p);
    }
}

typedef struct {
    const sp_collision_plan *plan;
    sp_const_due_1d due;
    sp_events *tally;
    int64_t next_chunk;
} collision_work;

static void collide_share(void *context, qn_team *team) {
    collision_work *work = context;
    const sp_collision_plan *plan = work->plan;
    const int64_t cells = work->due.data ? work->due.extent[0] : plan->grid.local_cells;
    const int64_t most = team->size > 1 ? (int64_t)team->size * CHUNKS_PER_THREAD : 1;
    const int64_t chunks = QN_MAX((int64_t)team->size, QN_MIN(most, cells / PLANNED));

    pool lanes = {0};
    const sp_vss_pair *only = &qn_at(plan->pairs, 0);
    for (int lane = 0; lane < LANES; lane++) {
        lanes.scale[lane] = only->scale;
        lanes.power[lane] = only->power;
        lanes.inverse_alpha[lane] = only->inverse_alpha;
    }
    sp_events tally = {0};
    for (int64_t chunk; (chunk = qn_atomic_add(&work->next_chunk, 1)) < chunks;) {
        collide_cells(plan, work->due.data, qn_even_share(cells, chunk, chunks), &lanes, &tally);
    }
    qn_team_reduce(team, sp_events, &tally);
    if (team->rank == 0) sp_events_join(work->tally, &tally);
}

qn_status sp_collide_on_host(qn_exec *exec, const sp_collision_plan *plan, sp_const_due_1d due,
                             sp_events *tally) {
    collision_work work = {plan, due, tally, 0};
    return qn_host_threads(exec, "sp_collide", collide_share, &work);
}
