/* The due cells on CPU threads. Each loop first packs what is due without a branch, and then works
 * on that. In place of a cursor for every cell there is a bit, so that the table stays in the cache
 * while the particles stream through it. */
#include <quern/native.h>

#include "collide/due.h"

enum { BLOCK = 256, WORD = 32, AHEAD = 160 };

/* For each WORD cells: which are due, and the place of the first of those among the due cells. */
typedef struct {
    uint32_t bits;
    int32_t first;
} due_word;

static due_word *words_of(const sp_due_lists *lists) {
    return (due_word *)lists->cursors.data;
}

/* Most of the finest cells hold no pair, and then their other numbers need not be fetched. */
QN_INLINE void take_attempts_where_paired(const sp_due_lists *lists, int32_t first, int length,
                                          int32_t *attempts) {
    enum { RUN = 16 };
    const int32_t *counts = lists->counts.data + first;
    int begin = 0, end = 0;
    for (; end + RUN <= length; end += RUN) {
        int32_t all_counts = 0;
        for (int n = 0; n < RUN; n++) all_counts |= counts[end + n];
        if (all_counts >= 2) continue;
        sp_take_many_attempts(&lists->plan, first + begin, end - begin, counts + begin,
                              counts + begin, attempts + begin);
        memset(attempts + end, 0, RUN * sizeof *attempts);
        begin = end + RUN;
    }
    sp_take_many_attempts(&lists->plan, first + begin, length - begin, counts + begin,
                          counts + begin, attempts + begin);
}

QN_OUTLINED void find_cells(const sp_due_lists *lists, int32_t first, int length,
                            sp_events *tally) {
    const int32_t *counts = lists->counts.data + first;
    due_word *words = words_of(lists) + first / WORD;
    int32_t attempts[BLOCK];
    int32_t all_counts = 0;
    for (int n = 0; n < length; n++) all_counts |= counts[n];
    if (all_counts < 2) { /* as within a body */
        memset(words, 0, (size_t)qn_ceil_div(length, WORD) * sizeof *words);
        return;
    }
    take_attempts_where_paired(lists, first, length, attempts);
    int32_t cells = 0, particles = 0, runaways = 0;
    for (int n = 0; n < length; n++) {
        cells += attempts[n] > 0;
        particles += counts[n] & -(attempts[n] > 0);
        runaways += attempts[n] < 0;
    }
    for (int n = length; n < BLOCK; n++) attempts[n] = 0;
    tally->runaways += runaways;
    tally->candidates += particles;
    const int64_t before =
        cells ? qn_atomic_add(&qn_at(lists->totals, 0), (int64_t)particles << 32 | cells) : 0;
    int32_t place = (int32_t)before, start = (int32_t)(before >> 32);
    for (int word = 0; word * WORD < length; word++) {
        uint32_t bits = 0;
        for (uint32_t n = 0; n < WORD; n++) bits |= (uint32_t)(attempts[word * WORD + n] > 0) << n;
        words[word] = (due_word){bits, place};
        for (; bits; bits &= bits - 1) {
            const int n = word * WORD + __builtin_ctz(bits);
            start += counts[n];
            qn_at(lists->cells, place++) = (sp_due_cell){first + n, attempts[n], start, counts[n]};
            tally->attempts += attempts[n];
        }
    }
}

/* A due cell's `start` is at first the end of its list, and counts down. */
QN_OUTLINED void gather_members(const sp_due_lists *lists, int64_t first, int length, bool alone) {
    const uint32_t *bins = (const uint32_t *)lists->bins.data + first;
    const due_word *words = words_of(lists);
    int32_t picked[BLOCK] = {0};
    int64_t count = 0;
    QN_UNROLL(8)
    for (int n = 0; n < length; n++) {
        picked[count] = n;
        count += words[bins[n] / WORD].bits >> bins[n] % WORD & 1;
    }
    for (int d = 0; d < count; d++) {
        const uint32_t cell = bins[picked[d]];
        const due_word word = words[cell / WORD];
        const int32_t due = word.first + __builtin_popcount(word.bits & ((1U << cell % WORD) - 1));
        int32_t *start = &qn_at(lists->cells, due).start;
        const int32_t place = alone ? --*start : qn_atomic_add(start, -1) - 1;
        qn_at(lists->members, place) = (int32_t)first + picked[d];
    }
}

/* Puts the n-th member of a due cell in its place, which is the number of lower ids. */
QN_INLINE void place_member(const sp_due_lists *lists, sp_due_cell due, int32_t n) {
    const int64_t id = qn_at(lists->ids, due.start + n);
    int32_t place = due.start;
    for (int32_t other = due.start; other < due.start + due.count; other++)
        place += qn_at(lists->ids, other) < id;
    qn_at(lists->bins, place) = qn_at(lists->members, due.start + n);
}

/* The comparisons are in whole vectors, over ids that are padded with the largest there is. */
QN_OUTLINED void sort_members(const sp_due_lists *lists, sp_due_cell due, int32_t listed) {
    enum { WIDTH = 16, MOST = 128 };
    const int64_t *id = lists->plan.particles.id.data;
    const int32_t *members = lists->members.data + due.start;
    int64_t *ids = lists->ids.data + due.start;
    _Alignas(64) int64_t padded[MOST + WIDTH], places[WIDTH];
    if (due.count <= MOST) ids = padded;
    for (int32_t n = 0; n < due.count; n++) {
        QN_STAY_SCALAR();
        if (due.start + n + AHEAD < listed) __builtin_prefetch(id + members[n + AHEAD]);
        ids[n] = id[members[n]];
    }
    if (due.count > MOST) {
        for (int32_t n = 0; n < due.count; n++) place_member(lists, due, n);
        return;
    }
    for (int n = 0; n < WIDTH; n++) padded[due.count + n] = INT64_MAX;
    for (int32_t first = 0; first < due.count; first += WIDTH) {
        for (int n = 0; n < WIDTH; n++) places[n] = due.start;
        for (int32_t other = 0; other < due.count; other++) {
            QN_SIMD
            for (int n = 0; n < WIDTH; n++) places[n] += padded[other] < padded[first + n];
        }
        for (int32_t n = first; n < QN_MIN(first + WIDTH, due.count); n++) {
            QN_STAY_SCALAR();
            qn_at(lists->bins, places[n - first]) = members[n];
        }
    }
}

static void list_share(void *context, qn_team *team) {
    const sp_due_lists *lists = context;
    const int64_t cells = lists->plan.grid.local_cells;
    sp_events tally = {0};
    const qn_span blocks = qn_even_share(qn_ceil_div(cells, BLOCK), team->rank, team->size);
    for (int64_t first = blocks.begin * BLOCK; first < blocks.end * BLOCK; first += BLOCK)
        find_cells(lists, (int32_t)first, (int)QN_MIN(cells - first, BLOCK), &tally);
    qn_team_reduce(team, sp_events, &tally);
    if (team->rank == 0) *lists->tally = tally;
    qn_team_barrier(team);
    if (tally.candidates == 0) return;

    const qn_span particles = qn_even_share(lists->bins.extent[0], team->rank, team->size);
    for (int64_t first = particles.begin; first < particles.end; first += BLOCK)
        gather_members(lists, first, (int)QN_MIN(particles.end - first, BLOCK), team->size == 1);
    qn_team_barrier(team);

    const qn_span due = qn_even_share(sp_due_cell_count(lists), team->rank, team->size);
    for (int64_t n = due.begin; n < due.end; n++)
        sort_members(lists, qn_at(lists->cells, n), (int32_t)tally.candidates);
}

qn_status sp_collide_due_on_host(qn_exec *exec, const sp_due_lists *lists) {
    QN_TRY(qn_host_threads(exec, "list_due", list_share, (void *)lists));
    const sp_due_1d due = qn_view_range(lists->cells, 0, sp_due_cell_count(lists));
    return due.extent[0] ? sp_collide_on_host(exec, &lists->plan, due.ro, lists->tally) : QN_OK;
}
