/* Tuned flight for CPUs: a vector loop over a block of particles, then the detours of that block
 * while it is still in the cache. */
#include <quern/native.h>

#include "move/chaining_host.h"
#include "move/detour.h"

enum {
    BLOCK = 256,
    CHAINED_BLOCK = 64, /* so short that the memory is kept busy while it is chained */
    FLAGS_IN_WORD = 64
};

typedef struct {
    const sp_flight_plan *plan;
    int64_t count;
    sp_flight_tally *tally;
} flight_work;

QN_OUTLINED void detour(const sp_flight_plan *plan, int64_t i, sp_flight_tally *tally) {
    if (sp_only_folds(plan))
        sp_fly_folded(plan, i, tally);
    else
        sp_fly_detour(plan, i, plan->dt, false, tally);
}

QN_OUTLINED bool flies_shielded(const sp_flight_plan *plan, int64_t i) {
    return sp_fly_shielded(plan, i);
}

/* A bit for each of a word's particles whose two numbers differ. */
QN_INLINE uint64_t differences(const int32_t *a, const int32_t *b) {
    uint32_t halves[2] = {0, 0};
    for (int half = 0; half < 2; half++)
        for (uint32_t n = 0; n < 32; n++)
            halves[half] |= (uint32_t)(a[32 * half + n] != b[32 * half + n]) << n;
    return halves[0] | (uint64_t)halves[1] << 32;
}

/* Particles are nearly in the order of their cells, so the counts that later blocks will change are
 * a few planes ahead of this block's. */
QN_INLINE void prefetch_counts(const sp_flight_plan *plan, bool flat, int32_t cell) {
    const int64_t ahead = (int64_t)plan->grid.span[0] * (flat ? 6 : 2 * plan->grid.span[1]);
    for (int line = 0; line < 3; line++)
        __builtin_prefetch(
            plan->counts.data + QN_MIN(cell + ahead + 16 * line, plan->counts.extent[0]), 1);
}

/* The particles that stream by push the grid's tables out of the cache in every step. This asks for
 * what a block's flights near bodies will read, so that they wait for it together. It must be
 * inlined, or GCC drops it as having no effect. */
QN_INLINE void prefetch_roots(const sp_flight_plan *plan, const int32_t *from, int flights) {
    enum { LINE = 16, MOST_LINES = 12 };
    const sp_cell_tables *tables = &plan->grid.tables;
    int32_t roots[BLOCK + 1], count = 0;
    roots[0] = -1;
    for (int n = 0; n < flights; n++) {
        if (from[n] == roots[count] || sp_grid_clearance(&plan->grid, from[n]) > 1) continue;
        roots[++count] = from[n];
        __builtin_prefetch(&qn_at(tables->nodes, from[n]));
        __builtin_prefetch(&qn_at(tables->later, from[n]));
        __builtin_prefetch(&qn_at(tables->shield_of, from[n]));
    }
    for (int n = 1; n <= count; n++) {
        const int32_t node = qn_at(tables->nodes, roots[n]);
        const int32_t shield = qn_at(tables->shield_of, roots[n]);
        if (shield) __builtin_prefetch(&qn_at(tables->shields, shield - 1));
        if (!sp_node_is_parent(node)) continue;
        const int32_t first = qn_at(tables->later, roots[n]);
        const int32_t cells = QN_MIN(qn_at(tables->later, roots[n] + 1) - first, LINE * MOST_LINES);
        for (int64_t ahead = 0; ahead < cells; ahead += LINE)
            __builtin_prefetch(plan->counts.data + first + ahead, 1);
        for (int64_t ahead = 0; ahead < cells + cells / 3; ahead += LINE)
            __builtin_prefetch(tables->nodes.data +
                               QN_MIN(sp_node_target(node) + ahead, tables->nodes.extent[0]));
    }
}

/* Only the particles that take a detour, or whose move has to be counted, are looked at again. */
QN_INLINE void fly_span(const sp_flight_plan *shared, qn_span span, sp_flight_form form, bool alone,
                        sp_chainer *chainer, sp_flight_tally *tally) {
    const sp_flight_plan plan = *shared;
    const bool chains = form.finds_cell && !form.finds_start && plan.chains.heads.data;
    const int64_t block = chains ? CHAINED_BLOCK : BLOCK;
    for (int64_t first = span.begin; first < span.end; first += block) {
        const int64_t length = QN_MIN(block, span.end - first);
        _Alignas(64) int32_t from[BLOCK], to[BLOCK];
        QN_SIMD
        for (int64_t n = 0; n < length; n++) {
            const sp_straight_path path = sp_fly_straight(&plan, first + n, form);
            if (form.finds_cell) qn_at(plan.cell, first + n) = path.end;
            from[n] = form.finds_start ? path.start : 0;
            to[n] = form.finds_start ? path.end : QN_MIN(path.end, 0);
        }
        for (int64_t n = length; n < block; n++) from[n] = to[n] = 0;
        if (form.finds_start) prefetch_counts(&plan, form.flat, from[0]);
        int detours = 0; /* which are packed at the start of `from`, with their places in `to` */
        for (int64_t word = 0; word < length; word += FLAGS_IN_WORD) {
            for (uint64_t bits = differences(from + word, to + word); bits; bits &= bits - 1) {
                const int64_t n = word + __builtin_ctzll(bits);
                if (!form.finds_start || to[n] == SP_NEEDS_DETOUR) {
                    from[detours] = from[n];
                    to[detours++] = (int32_t)n;
                } else if (alone) {
                    qn_at(plan.counts, from[n])--;
                    qn_at(plan.counts, to[n])++;
                } else {
                    sp_count_move(&plan, from[n], to[n]);
                }
            }
        }
        if (form.finds_start && form.minds_clearance) prefetch_roots(&plan, from, detours);
        for (int n = 0; n < detours; n++)
            if (!form.minds_clearance || !flies_shielded(shared, first + to[n]))
                detour(shared, first + to[n], tally);
        if (chains) sp_chain_flown(chainer, first, first + length);
    }
}

QN_INLINE void fly_listing(const sp_flight_plan *plan, qn_span span, bool flat,
                           bool minds_clearance, bool alone, sp_chainer *chainer,
                           sp_flight_tally *tally) {
    if (plan->counts.data)
        fly_span(plan, span, (sp_flight_form){flat, true, true, minds_clearance}, alone, chainer,
                 tally);
    else if (plan->cell.data)
        fly_span(plan, span, (sp_flight_form){flat, true, false, minds_clearance}, alone, chainer,
                 tally);
    else
        fly_span(plan, span, (sp_flight_form){flat, false, false, minds_clearance}, alone, chainer,
                 tally);
}

static void fly_share(void *context, qn_team *team) {
    const flight_work *work = context;
    const qn_span blocks = qn_even_share(qn_ceil_div(work->count, BLOCK), team->rank, team->size);
    const qn_span span = {blocks.begin * BLOCK, QN_MIN(blocks.end * BLOCK, work->count)};
    sp_chainer chainer = sp_begin_chaining(work->plan, work->count, span.begin, team);

    /* A particle's link holds its cell until it is chained. */
    sp_flight_plan unchained = *work->plan;
    const sp_flight_plan *plan = &unchained;
    if (plan->chains.heads.data) unchained.cell = plan->chains.links;
    unchained.chained_end = 0;
    const sp_flight_form form = sp_flight_form_of(plan);
    const bool alone = team->size == 1;
    sp_flight_tally tally = {0};
    if (form.flat && form.minds_clearance)
        fly_listing(plan, span, true, true, alone, &chainer, &tally);
    if (form.flat && !form.minds_clearance)
        fly_listing(plan, span, true, false, alone, &chainer, &tally);
    if (!form.flat && form.minds_clearance)
        fly_listing(plan, span, false, true, alone, &chainer, &tally);
    if (!form.flat && !form.minds_clearance)
        fly_listing(plan, span, false, false, alone, &chainer, &tally);
    sp_finish_chaining(&chainer, team);
    qn_team_reduce(team, sp_flight_tally, &tally);
    if (team->rank == 0) *work->tally = tally;
}

qn_status sp_fly_on_host(qn_exec *exec, const sp_flight_plan *plan, int64_t count,
                         sp_flight_tally *tally) {
    flight_work work = {plan, count, tally};
    qn_at(plan->cursors, SP_CURSOR_LEAVING) = 0;
    return qn_host_threads(exec, "sp_fly", fly_share, &work);
}
