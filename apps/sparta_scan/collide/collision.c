#include "collide/collision.h"

QN_REDUCE_KERNEL(sp_collide, k, index, tally, sp_events) {
    const int32_t cell = (int32_t)index;
    const sp_candidates among = sp_candidates_of(k, cell);
    const int32_t attempts = sp_take_attempts(k, cell, among.first_count, among.second_count);
    tally->runaways += attempts < 0;
    if (attempts <= 0) return;
    const int64_t global_cell = sp_grid_global_cell(&k->grid, cell);
    double vremax = qn_at(k->vremax, cell);
    for (int32_t attempt = 0; attempt < attempts; attempt++) {
        const sp_partners drawn =
            sp_draw_partners(k, global_cell, attempt, among.first_count, among.second_count);
        const int32_t i = qn_at(k->lists.order, among.first_start + drawn.first);
        const int32_t j = qn_at(k->lists.order, among.second_start + drawn.second);
        tally->collisions += sp_attempt_collision(k, global_cell, attempt, i, j, drawn.threshold,
                                                  k->relaxes, &vremax);
    }
    qn_at(k->vremax, cell) = vremax;
    tally->attempts += attempts;
}

QN_KERNEL(sp_draw_remainders, k, cell) {
    qn_random random =
        qn_random_start(k->key, (uint64_t)sp_grid_global_cell(&k->grid, (int32_t)cell));
    qn_at(k->remain, cell) = qn_random_uniform(&random);
}
