#include "collide/pool_host.h"

#include <quern/random_pack.h>

/* Vector loops take so many lanes at a time, whatever the spare ones hold. */
enum { WIDTH = 16, LANES = SP_POOL_LANES };

typedef sp_cell_pool pool;

static int padded(int lanes) {
    return (lanes + WIDTH - 1) / WIDTH * WIDTH;
}

/* A root's row and layer are exact, as half a cell is far more than the products' rounding. */
static void describe_cells(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    const sp_cell_grid *grid = &plan->grid;
    const double per_row = 1.0 / grid->span[0], per_layer = 1.0 / grid->span[1];
    const int64_t origin = sp_grid_global_root(grid, 0), row_gap = grid->cells[0] - grid->span[0];
    const int64_t layer_gap = (int64_t)grid->cells[0] * (grid->cells[1] - grid->span[1]);
    const int lanes = padded(p->used);
    QN_SIMD
    for (int lane = 0; lane < lanes; lane++) {
        const int32_t cell = p->due[lane].cell, row = (int32_t)((cell + 0.5) * per_row);
        const int32_t layer = (int32_t)((row + 0.5) * per_layer);
        p->global_cell[lane] = origin + cell + row * row_gap + layer * layer_gap;
        p->first_start[lane] = p->second_start[lane] = p->due[lane].start;
        p->first_count[lane] = p->second_count[lane] = p->due[lane].count;
    }
    for (int lane = 0; !sp_grid_is_plain(grid) && lane < p->used; lane++)
        if (p->due[lane].cell >= sp_grid_local_roots(grid))
            p->global_cell[lane] = sp_grid_global_cell(grid, p->due[lane].cell);
    for (int lane = 0; plan->first_group != plan->second_group && lane < p->used; lane++) {
        const sp_candidates among = sp_candidates_of(plan, p->due[lane].cell);
        p->second_start[lane] = among.second_start;
        p->second_count[lane] = among.second_count;
    }
}

QN_INLINE void draw_bits(qn_random_key key, pool *p, int first, uint32_t block) {
    QN_UNROLL(4)
    for (int lane = first; lane < first + WIDTH; lane += QN_PACK)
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

/* A spare lane's may wrap round. */
QN_INLINE int32_t place_in_list(int32_t start, int32_t n, int32_t stride) {
    return (int32_t)((uint32_t)start + (uint32_t)n * (uint32_t)stride);
}

static void choose_partners(const sp_collision_plan *QN_RESTRICT plan, const int32_t *order,
                            int32_t stride, pool *QN_RESTRICT p) {
    const int lanes = padded(p->used);
    const qn_random_key key = plan->key;
    for (int first = 0; first < lanes; first += WIDTH) draw_bits(key, p, first, SP_BLOCK_PARTNERS);
    QN_SIMD
    for (int lane = 0; lane < lanes; lane++) {
        const sp_partners drawn =
            sp_partners_of(plan, bits_of(p, lane), p->first_count[lane], p->second_count[lane]);
        p->first_place[lane] = place_in_list(p->first_start[lane], drawn.first, stride);
        p->second_place[lane] = place_in_list(p->second_start[lane], drawn.second, stride);
        p->threshold[lane] = drawn.threshold;
    }
    for (int lane = 0; plan->nearest_of && lane < p->used; lane++) prefetch_near(plan, p, lane);
    for (int lane = 0; plan->nearest_of && lane < p->used; lane++) {
        const sp_candidates among = {p->first_start[lane], p->first_count[lane],
                                     p->second_start[lane], p->second_count[lane]};
        p->second_place[lane] = sp_nearest_partner(plan, among, p->first_place[lane],
                                                   p->second_place[lane] - among.second_start);
    }
    const double *vremax = plan->vremax.data;
    QN_UNROLL(4)
    for (int lane = 0, used = p->used; lane < used; lane++) {
        QN_STAY_SCALAR();
        p->i[lane] = order[p->first_place[lane]];
        p->j[lane] = order[p->second_place[lane]];
        p->vremax[lane] = vremax[p->due[lane].cell];
    }
}

QN_INLINE void note_pair(pool *p, int lane, const sp_vss_pair *pair) {
    p->scale[lane] = pair->scale;
    p->power[lane] = pair->power;
    p->inverse_alpha[lane] = pair->inverse_alpha;
    p->first_share[lane] = pair->first_share;
    p->second_share[lane] = pair->second_share;
}

QN_INLINE const sp_vss_pair *pair_in(const sp_collision_plan *plan, const pool *p, int lane) {
    return &qn_at(plan->pairs, sp_pair_of(plan, p->i[lane], p->j[lane]));
}

static void look_up_pairs(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    for (int lane = 0; lane < p->used; lane++) {
        QN_STAY_SCALAR();
        note_pair(p, lane, pair_in(plan, p, lane));
    }
}

/* Of WIDTH lanes. A core has few requests in flight, so these are spread among the arithmetic. */
QN_INLINE void prefetch_lanes(qn_f64_1d values, const int32_t *indices) {
    QN_UNROLL(16)
    for (int n = 0; n < WIDTH; n++) __builtin_prefetch(values.data + indices[n]);
}

/* A turn needs no velocity. */
static void draw_turns(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    const sp_particle_arrays *particles = &plan->particles;
    const qn_random_key key = plan->key;
    for (int first = 0; first < p->used; first += WIDTH) {
        prefetch_lanes(particles->v[0], p->i + first);
        if (particles->erot.data) prefetch_lanes(particles->erot, p->i + first);
        draw_bits(key, p, first, SP_BLOCK_DEFLECTION);
    }
    for (int first = 0; first < p->used; first += WIDTH) {
        prefetch_lanes(particles->v[0], p->j + first);
        if (particles->erot.data) prefetch_lanes(particles->erot, p->j + first);
        QN_SIMD
        for (int n = 0; n < WIDTH; n++)
            p->cosine[first + n] =
                sp_scattering_of(bits_of(p, first + n), p->inverse_alpha[first + n]).cosine;
        prefetch_lanes(particles->v[1], p->i + first);
        QN_SIMD
        for (int n = 0; n < WIDTH; n++) {
            const qn_direction azimuth = sp_scattering_of(bits_of(p, first + n), 1).azimuth;
            p->azimuth_cos[first + n] = azimuth.cos;
            p->azimuth_sin[first + n] = azimuth.sin;
        }
    }
}

static void load_partners(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p) {
    const sp_particle_arrays particles = plan->particles;
    QN_UNROLL(2)
    for (int lane = 0, used = p->used; lane < used; lane++) {
        QN_STAY_SCALAR();
        const sp_vec3 g = sp_subtract(sp_velocity_of(&particles, p->i[lane]),
                                      sp_velocity_of(&particles, p->j[lane]));
        p->gx[lane] = g.x;
        p->gy[lane] = g.y;
        p->gz[lane] = g.z;
    }
}

static void judge_attempts(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p,
                           const pool *QN_RESTRICT next) {
    for (int first = 0; first < p->used; first += WIDTH) {
        prefetch_lanes(plan->particles.v[1], next->j + first);
        int64_t raised = 0;
#pragma omp simd reduction(| : raised)
        for (int n = 0; n < WIDTH; n++) {
            const int lane = first + n;
            const double speed_squared =
                sp_norm_squared((sp_vec3){p->gx[lane], p->gy[lane], p->gz[lane]});
            const double swept = sp_swept_volume(p->scale[lane], p->power[lane], speed_squared);
            const double vremax = swept > p->vremax[lane] ? swept : p->vremax[lane];
            raised |= swept > p->vremax[lane];
            p->speed_squared[lane] = speed_squared;
            p->vremax[lane] = vremax;
            p->hit[lane] = swept > p->threshold[lane] * vremax;
        }
        for (int lane = first; raised && lane < QN_MIN(first + WIDTH, p->used); lane++)
            qn_at(plan->vremax, p->due[lane].cell) = p->vremax[lane];
    }
    int64_t hits = 0;
    QN_UNROLL(4)
    for (int lane = 0, used = p->used; lane < used; lane++) {
        p->hit_lane[hits] = lane;
        hits += p->hit[lane];
    }
    p->hits = (int)hits;
}

static void relax_hits(const sp_collision_plan *plan, pool *p) {
    for (int hit = 0; hit < p->hits; hit++) {
        const int lane = p->hit_lane[hit];
        p->speed_squared[lane] =
            sp_relax_partners(plan, pair_in(plan, p, lane), p->i[lane], p->j[lane],
                              p->global_cell[lane], p->attempt[lane], p->speed_squared[lane]);
    }
}

/* Most attempts hit, so deflecting all lanes costs less than packing those that did. With a
 * constant `relaxes`, atoms take one root for the speeds before and after. */
QN_INLINE void deflect_lanes(const sp_collision_plan *QN_RESTRICT plan, pool *QN_RESTRICT p,
                             const pool *QN_RESTRICT next, bool relaxes) {
    for (int first = 0; first < p->used; first += WIDTH) {
        prefetch_lanes(plan->particles.v[2], next->i + first);
        QN_SIMD
        for (int n = 0; n < WIDTH; n++) {
            const int lane = first + n;
            const sp_vec3 g = {p->gx[lane], p->gy[lane], p->gz[lane]};
            const qn_direction azimuth = {.cos = p->azimuth_cos[lane], .sin = p->azimuth_sin[lane]};
            const sp_vec3 change = sp_deflection(
                p->cosine[lane], azimuth, g, relaxes ? p->speed_squared[lane] : sp_norm_squared(g));
            p->gx[lane] = change.x;
            p->gy[lane] = change.y;
            p->gz[lane] = change.z;
        }
        prefetch_lanes(plan->particles.v[2], next->j + first);
    }
}

static void scatter_hits(const sp_collision_plan *QN_RESTRICT plan, const pool *QN_RESTRICT p) {
    const sp_particle_arrays particles = plan->particles;
    for (int hit = 0; hit < p->hits; hit++) {
        const int lane = p->hit_lane[hit];
        const sp_vec3 change = {p->gx[lane], p->gy[lane], p->gz[lane]};
        const int32_t i = p->i[lane], j = p->j[lane];
        const sp_vec3 u = sp_velocity_of(&particles, i), w = sp_velocity_of(&particles, j);
        sp_set_velocity(&particles, i, sp_add_scaled(u, p->second_share[lane], change));
        sp_set_velocity(&particles, j, sp_add_scaled(w, -p->first_share[lane], change));
    }
    for (int hit = 0; plan->nearest_of && hit < p->hits; hit++)
        sp_note_partners(plan, p->first_place[p->hit_lane[hit]], p->second_place[p->hit_lane[hit]]);
}

static void free_finished_lanes(pool *p) {
    int32_t going_on[LANES] = {0};
    int64_t kept = 0;
    QN_UNROLL(4)
    for (int lane = 0, used = p->used; lane < used; lane++) {
        going_on[kept] = lane;
        kept += p->attempt[lane] + 1 < p->due[lane].attempts;
    }
    for (int lane = 0; lane < kept; lane++) {
        p->due[lane] = p->due[going_on[lane]];
        p->attempt[lane] = p->attempt[going_on[lane]] + 1;
    }
    p->used = (int)kept;
}

/* Begins a round in the pool that has been filled, and finishes the other's. */
static void take_turn(sp_cell_pools *pools) {
    const sp_collision_plan *plan = pools->plan;
    pool *next = &pools->pool[pools->filling], *p = &pools->pool[1 - pools->filling];
    if (next->used > 0) describe_cells(plan, next);
    choose_partners(plan, pools->order, pools->stride, next);
    if (plan->gas.species.extent[0] > 1) look_up_pairs(plan, next);
    draw_turns(plan, next);

    load_partners(plan, p);
    judge_attempts(plan, p, next);
    if (plan->relaxes) {
        relax_hits(plan, p);
        deflect_lanes(plan, p, next, true);
    } else {
        deflect_lanes(plan, p, next, false);
    }
    scatter_hits(plan, p);
    pools->tally.collisions += p->hits;
    free_finished_lanes(p);
    pools->filling = 1 - pools->filling;
}

void sp_start_pools(const sp_collision_plan *plan, sp_cell_pools *pools) {
    *pools = (sp_cell_pools){.plan = plan, .order = plan->lists.order.data, .stride = 1};
    for (int n = 0; n < 2; n++)
        for (int lane = 0; lane < LANES; lane++)
            note_pair(&pools->pool[n], lane, &qn_at(plan->pairs, 0));
}

void sp_feed_pools(sp_cell_pools *pools, const sp_due_cell *due, int32_t count) {
    const sp_collision_plan *plan = pools->plan;
    for (int32_t fed = 0; fed < count;) {
        pool *p = &pools->pool[pools->filling];
        const int taken = QN_MIN(LANES - p->used, count - fed);
        for (int32_t n = fed; plan->nearest_of && n < fed + taken; n++)
            sp_forget_partners(plan, plan->first_group == plan->second_group
                                         ? sp_due_candidates(due[n])
                                         : sp_candidates_of(plan, due[n].cell));
        memcpy(p->due + p->used, due + fed, (size_t)taken * sizeof *due);
        memset(p->attempt + p->used, 0, (size_t)taken * sizeof *p->attempt);
        p->used += taken;
        fed += taken;
        if (p->used == LANES) take_turn(pools);
    }
}

void sp_drain_pools(sp_cell_pools *pools) {
    while (pools->pool[0].used + pools->pool[1].used > 0) take_turn(pools);
}

void sp_finish_pools(sp_cell_pools *pools, qn_team *team, sp_events *tally) {
    sp_drain_pools(pools);
    qn_team_reduce(team, sp_events, &pools->tally);
    if (team->rank == 0) sp_events_join(tally, &pools->tally);
}
