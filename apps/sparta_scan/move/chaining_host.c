#include "move/chaining_host.h"

enum { BELOW, OWN, ABOVE };

static int32_t cell_of(const sp_flight_plan *plan, int64_t i) {
    double x[3];
    sp_position_of(&plan->particles, i, x);
    return sp_grid_nearest_cell(&plan->grid, x);
}

/* The median of three, as a particle that filled a hole may be from anywhere. */
static int32_t cell_near(const sp_flight_plan *plan, int64_t i, int64_t count) {
    if (i + 2 >= count) return 0;
    const int32_t a = cell_of(plan, i), b = cell_of(plan, i + 1), c = cell_of(plan, i + 2);
    const int32_t low = QN_MIN(a, b), high = QN_MAX(a, b), capped = QN_MIN(c, high);
    return QN_MAX(low, capped);
}

sp_chainer sp_begin_chaining(const sp_flight_plan *plan, int64_t count, int64_t first,
                             qn_team *team) {
    sp_chainer chainer = {.plan = plan, .put_off = plan->detours.data + QN_MIN(first, count)};
    if (plan->chained_end == 0) return chainer;
    int32_t own_bounds[team->size + 1];
    memset(own_bounds, 0, sizeof own_bounds);
    const int32_t *bounds = own_bounds;
    if (team->rank == 0) {
        for (int thread = 1; thread < team->size; thread++) {
            const int32_t cell = cell_near(plan, count * thread / team->size, count);
            own_bounds[thread] = QN_MAX(own_bounds[thread - 1], cell);
        }
        own_bounds[team->size] = plan->grid.local_cells;
    }
    qn_team_broadcast(team, &bounds, 0);
    for (int n = 0; n < 4; n++)
        chainer.bounds[n] = bounds[QN_MIN(QN_MAX(team->rank - OWN + n, 0), team->size)];
    qn_team_barrier(team);
    return chainer;
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a head is the low half of its word");

/* A head and its length change as one word. */
QN_INLINE void chain_alone(sp_cell_chains chains, int64_t i) {
    int32_t *head = chains.heads.data + 2 * (int64_t)qn_at(chains.links, i);
    uint64_t word;
    memcpy(&word, head, sizeof word);
    qn_at(chains.links, i) = (int32_t)(word & UINT32_MAX);
    word = (word | UINT32_MAX) + (uint64_t)i + 2;
    memcpy(head, &word, sizeof word);
}

QN_INLINE bool is_among(int32_t cell, int32_t first, int32_t cells) {
    return (uint32_t)cell - (uint32_t)first < (uint32_t)cells;
}

/* Chaining needs no memory but the cache, so meanwhile the next particles can come. */
QN_INLINE void prefetch_flight(const sp_flight_plan *plan, int64_t i) {
    const sp_particle_arrays *p = &plan->particles;
    QN_UNROLL(3)
    for (int axis = 0; axis < 3; axis++) {
        if (axis == 2 && plan->grid.dimension == 2) continue;
        __builtin_prefetch(p->x[axis].data + i, 1);
        __builtin_prefetch(p->v[axis].data + i);
    }
    __builtin_prefetch(plan->chains.links.data + i, 1);
}

void sp_chain_flown(sp_chainer *chainer, int64_t begin, int64_t end) {
    enum { LINE = 8, AHEAD = 256 };
    const sp_flight_plan *plan = chainer->plan;
    const sp_cell_chains chains = plan->chains;
    const int32_t first = chainer->bounds[OWN], cells = chainer->bounds[OWN + 1] - first;
    const int64_t stop = QN_MIN(end, plan->chained_end);
    int32_t strays = 0;
    for (int64_t i = begin; i < stop; i++)
        strays += !is_among(qn_at(chains.links, i), first, cells);
    for (int64_t line = begin; line < stop; line += LINE) {
        prefetch_flight(plan, line + AHEAD);
        if (strays == 0 && line + LINE <= stop) {
            QN_UNROLL(8)
            for (int n = 0; n < LINE; n++) chain_alone(chains, line + n);
            continue;
        }
        for (int64_t i = line; i < QN_MIN(line + LINE, stop); i++) {
            if (is_among(qn_at(chains.links, i), first, cells))
                chain_alone(chains, i);
            else if (qn_at(chains.links, i) != SP_GRID_ELSEWHERE)
                chainer->put_off[chainer->put_off_count++] = (int32_t)i;
        }
    }
}

static void take_turn(sp_chainer *chainer, int range) {
    const sp_cell_chains chains = chainer->plan->chains;
    const int32_t first = chainer->bounds[range], cells = chainer->bounds[range + 1] - first;
    int32_t kept = 0;
    for (int32_t n = 0; n < chainer->put_off_count; n++) {
        const int32_t i = chainer->put_off[n];
        if (is_among(qn_at(chains.links, i), first, cells))
            chain_alone(chains, i);
        else
            chainer->put_off[kept++] = i;
    }
    chainer->put_off_count = kept;
}

void sp_finish_chaining(sp_chainer *chainer, const qn_team *team) {
    if (chainer->plan->chained_end == 0) return;
    const sp_cell_chains *chains = &chainer->plan->chains;
    qn_team_barrier(team);
    take_turn(chainer, BELOW);
    qn_team_barrier(team);
    take_turn(chainer, ABOVE);
    qn_team_barrier(team);
    for (int32_t n = 0; n < chainer->put_off_count; n++) {
        const int32_t i = chainer->put_off[n];
        sp_chain_particle(chains, i, qn_at(chains->links, i));
    }
}
