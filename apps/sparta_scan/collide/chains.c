#include "collide/chains.h"

#include "collide/outcomes.h"

typedef sp_collide_atom_chains_args chain_work;

/* Puts a word among the `count` sorted ones that lie `stride` apart. */
QN_KERNEL_INLINE void insert_word(int64_t *words, int32_t count, int32_t stride, int64_t word) {
    int64_t *place = words + (int64_t)count * stride;
    for (; place != words && place[-stride] > word; place -= stride) *place = place[-stride];
    *place = word;
}

QN_KERNEL_INLINE int64_t word_of(const chain_work *k, int32_t i) {
    return qn_fetch(k->plan.particles.id, i) << k->index_bits | i;
}

/* Sorts as much of a chain as fits, and gives its length. Each word is placed while the next is on
 * its way from memory. */
QN_KERNEL_INLINE int32_t walk_chain(const chain_work *k, int32_t link, int64_t *words,
                                    int32_t stride) {
    if (link == SP_CHAIN_END) return 0;
    int32_t count = 0;
    int64_t word = word_of(k, link - 1);
    for (link = qn_fetch(k->chains.links, link - 1); link != SP_CHAIN_END; count++) {
        const int32_t i = link - 1;
        const int64_t id = qn_fetch(k->plan.particles.id, i);
        link = qn_fetch(k->chains.links, i);
        if (count < k->capacity) insert_word(words, count, stride, word);
        word = id << k->index_bits | i;
    }
    if (count < k->capacity) insert_word(words, count, stride, word);
    return count + 1;
}

/* Shell's sort, so that a sudden crowd does not take quadratic time. */
QN_KERNEL_INLINE int64_t *sort_long_chain(const chain_work *k, int32_t link, int32_t count) {
    int64_t *words = &qn_at(k->overflow, qn_atomic_add(&k->tally->overflow, count));
    for (int32_t n = 0; n < count; n++, link = qn_at(k->chains.links, link - 1)) {
        words[n] = word_of(k, link - 1);
    }
    for (int32_t gap = count; gap > 1;) {
        gap = gap / 3 | 1;
        for (int32_t n = gap; n < count; n++) insert_word(words + n % gap, n / gap, gap, words[n]);
    }
    return words;
}

QN_KERNEL_INLINE void collide_chain(const chain_work *k, int32_t cell, int64_t *words,
                                    int32_t stride, bool relaxes, sp_outcomes *sum) {
    const sp_collision_plan *plan = &k->plan;
    const int32_t head = qn_at(k->chains.heads, cell);
    double vremax = qn_at(plan->vremax, cell);
    qn_at(k->chains.heads, cell) = SP_CHAIN_END;
    const int32_t count = walk_chain(k, head, words, stride);
    const int32_t attempts =
        sp_take_attempts(plan, cell, sp_grid_gas_volume(&plan->grid, cell), count, count);
    if (attempts < 0) qn_atomic_add(&k->tally->runaways, 1);
    if (attempts <= 0) return;
    if (count > k->capacity) {
        words = sort_long_chain(k, head, count);
        stride = 1;
    }
    const int64_t global_cell = sp_grid_global_cell(&plan->grid, cell);
    const int64_t index_mask = ((int64_t)1 << k->index_bits) - 1;
    for (int32_t attempt = 0; attempt < attempts; attempt++) {
        const sp_partners drawn = sp_draw_partners(plan, global_cell, attempt, count, count);
        sum->collisions += sp_attempt_collision(
            plan, global_cell, attempt, words[drawn.first * stride] & index_mask,
            words[drawn.second * stride] & index_mask, drawn.threshold, relaxes, &vremax);
    }
    qn_at(plan->vremax, cell) = vremax;
    sum->attempts += attempts;
    sum->candidates += count;
}

QN_KERNEL_INLINE void collide_chains(const chain_work *k, qn_team *team, bool relaxes) {
    int64_t *words = qn_team_scratch(team, int64_t, k->capacity * team->size);
    const int64_t tile =
        k->backwards ? team->league_size - 1 - team->league_rank : team->league_rank;
    const int64_t end = QN_MIN((tile + 1) * SP_CHAIN_TEAM, (int64_t)k->plan.grid.local_cells);
    sp_outcomes sum = {0, 0, 0};
    QN_TEAM_FOR(team, cell, tile * SP_CHAIN_TEAM, end) {
        collide_chain(k, (int32_t)cell, words + team->rank, team->size, relaxes, &sum);
    }
    sp_tally_outcomes(team, sum, k->tally);
}

/* Two kernels, so that atoms do not pay in registers for the internal modes of molecules. */
QN_TEAM_KERNEL(sp_collide_atom_chains, k, team) {
    collide_chains(k, team, false);
}

QN_TEAM_KERNEL(sp_collide_molecule_chains, k, team) {
    collide_chains(k, team, true);
}
