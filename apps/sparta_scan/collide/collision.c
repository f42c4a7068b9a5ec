#include "collide/collision.h"

QN_REDUCE_KERNEL(sp_collide, k, index, tally, sp_events) {
    const int32_t cell = (int32_t)index;
    const sp_candidates among = sp_candidates_of(k, cell);
    const int32_t attempts = sp_take_attempts(k, cell, sp_grid_gas_volume(&k->grid, cell),
                                              among.first_count, among.second_count);
    tally->runaways += attempts < 0;
    if (attempts <= 0) return;
    if (k->nearest_of) sp_forget_partners(k, among);
    tally->collisions += sp_collide_cell(k, cell, among, attempts, false);
    tally->attempts += attempts;
    tally->candidates += among.first_count;
}

QN_SIMD_KERNEL(sp_start_vremax, k, cell) {
    qn_at(k->vremax, cell) = qn_at(k->vremax, cell) > 0 ? qn_at(k->vremax, cell) : k->starting;
}

QN_KERNEL(sp_draw_remainders, k, cell) {
    qn_random random =
        qn_random_start(k->key, (uint64_t)sp_grid_global_cell(&k->grid, (int32_t)cell));
    qn_at(k->remain, cell) = qn_random_uniform(&random);
}
