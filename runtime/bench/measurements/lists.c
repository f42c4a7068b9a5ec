/* Offset scans, and lists of the items that pass a test. */
#include "lists.h"

#include <quern/bits.h>
#include <quern/scan.h>
#include <quern/select.h>

#include "bench/measurement.h"

/* ---- The scan ---- */

QN_INLINE int32_t count_of(int64_t i) {
    return (int32_t)(scramble(i) >> 31); /* so that the total fits, whatever the size */
}

typedef struct {
    qn_i32_1d counts, offsets;
} scan_args;
typedef scan_args fill_counts_args, scan_counts_args, check_offsets_args;
QN_DECLARE_KERNEL(fill_counts);
QN_DECLARE_SCAN(scan_counts, qn_sum_i32);
QN_DECLARE_REDUCE(check_offsets, qn_sum_i64);

QN_SIMD_KERNEL(fill_counts, k, i) {
    qn_at(k->counts, i) = count_of(i);
}

QN_SCAN_KERNEL(scan_counts, k, i, sum, last, qn_sum_i32) {
    if (last) qn_at(k->offsets, i) = *sum;
    *sum += qn_at(k->counts, i);
}

QN_SIMD_REDUCE_KERNEL(check_offsets, k, i, errors, qn_sum_i64) {
    const int64_t before = i > 0 ? qn_at(k->offsets, i) : 0;
    *errors +=
        (qn_at(k->offsets, i) != before) | (qn_at(k->offsets, i + 1) != before + count_of(i));
}

/* ---- The selections ---- */

QN_INLINE double value_of(int64_t i) {
    return scramble(i) / 4294967296.0;
}

QN_INLINE bool passes(double x) {
    return (x >= SELECT_LOW) & (x <= SELECT_HIGH);
}

typedef struct {
    qn_f64_1d x;
    qn_i32_1d list;
    qn_i64_1d count;
    int words;    /* of a send list: how many sets of WORD_ITEMS each thread tests */
    bool ordered; /* for the check */
} list_args;
typedef list_args fill_values_args, select_by_scan_args, send_list_args, check_list_args;
QN_DECLARE_KERNEL(fill_values);
QN_DECLARE_SCAN(select_by_scan, qn_sum_i64);
QN_DECLARE_KERNEL(send_list);

QN_SIMD_KERNEL(fill_values, k, i) {
    qn_at(k->x, i) = value_of(i);
}

QN_SCAN_KERNEL(select_by_scan, k, i, slot, last, qn_sum_i64) {
    const bool hit = passes(qn_at(k->x, i));
    if (last && hit) qn_at(k->list, *slot) = (int32_t)i;
    *slot += hit;
}

enum { WORD_ITEMS = 32 };

/* A bit for each of a thread's items, which lie `step` apart so that neighbours read neighbours. */
QN_KERNEL_INLINE uint32_t test_word(const list_args *k, int64_t first, int step) {
    const int64_t n = k->x.extent[0];
    uint32_t word = 0;
    if (first + (int64_t)(WORD_ITEMS - 1) * step < n) {
        for (int bit = 0; bit < WORD_ITEMS; bit++)
            word |= (uint32_t)passes(qn_fetch(k->x, first + (int64_t)bit * step)) << bit;
        return word;
    }
    for (int bit = 0; first + (int64_t)bit * step < n; bit++)
        word |= (uint32_t)passes(qn_fetch(k->x, first + (int64_t)bit * step)) << bit;
    return word;
}

/* Threads count their hits, a team scan places them, and a second pass writes them. */
QN_TEAM_KERNEL(send_list, k, team) {
    const int64_t stretch = (int64_t)WORD_ITEMS * team->size;
    const int64_t first = team->league_rank * k->words * stretch + team->rank;
    uint32_t *words =
        qn_team_scratch(team, uint32_t, k->words * team->size) + team->rank * k->words;
    int64_t hits = 0;
    for (int w = 0; w < k->words; w++) {
        words[w] = test_word(k, first + w * stretch, team->size);
        hits += qn_count_bits(words[w]);
    }
    int64_t slot = qn_team_scan(team, hits, &qn_at(k->count, 0));
    for (int w = 0; w < k->words; w++) {
        for (uint32_t word = words[w]; word != 0; word &= word - 1)
            qn_at(k->list, slot++) =
                (int32_t)(first + w * stretch + qn_lowest_bit(word) * team->size);
    }
}

/* What is listed less what should be, as a count and as a sum of the items' hashes. */
typedef struct {
    int64_t count, hashes, disorders;
} surplus;

QN_INLINE void surplus_init(surplus *found) {
    found->count = found->hashes = found->disorders = 0;
}

QN_INLINE void surplus_join(surplus *found, const surplus *other) {
    found->count += other->count;
    found->hashes += other->hashes;
    found->disorders += other->disorders;
}

QN_DECLARE_REDUCE(check_list, surplus);

QN_REDUCE_KERNEL(check_list, k, i, found, surplus) {
    const int64_t wanted = passes(value_of(i));
    found->count += (i == 0 ? qn_at(k->count, 0) : 0) - wanted;
    found->hashes -= wanted * (scramble(~i) >> 1);
    if (i >= qn_at(k->count, 0)) return;
    found->hashes += scramble(~(int64_t)qn_at(k->list, i)) >> 1;
    found->disorders += k->ordered && i > 0 && qn_at(k->list, i - 1) >= qn_at(k->list, i);
}

#if QN_PASS_HOST
static qn_status prepare_scan(trial *t) {
    t->items = (double)t->n;
    QN_TRY(qn_view_create(t->exec, &t->given, "counts", QN_DEVICE, t->n + 1));
    QN_TRY(qn_view_create(t->exec, &t->offsets, "offsets", QN_UNINITIALIZED, t->n + 1));
    return qn_launch(t->exec, fill_counts, t->n, .counts = t->given);
}

static qn_status reset_scan(trial *t) {
    return qn_view_fill(t->exec, t->offsets, -1);
}

static qn_status run_scan(trial *t) {
    return qn_offset_scan_i32(t->exec, qn_view_range(t->given, 0, t->n).ro, t->offsets, NULL);
}

static qn_status run_portable_scan(trial *t) {
    return qn_scan_device(t->exec, scan_counts, t->n, t->offsets.data + t->n, .counts = t->given,
                          .offsets = t->offsets);
}

static qn_status verify_scan(trial *t, int64_t *errors) {
    return qn_reduce(t->exec, check_offsets, t->n, errors, .offsets = t->offsets);
}

static qn_status prepare_select(trial *t) {
    t->items = (double)t->n;
    QN_TRY(qn_view_create(t->exec, &t->b, "values", QN_UNINITIALIZED, t->n));
    QN_TRY(qn_view_create(t->exec, &t->list, "list", QN_UNINITIALIZED, t->n));
    QN_TRY(qn_view_create(t->exec, &t->count, "count", QN_DEVICE, 1));
    return qn_launch(t->exec, fill_values, t->n, .x = t->b);
}

static qn_status reset_select(trial *t) {
    QN_TRY(qn_view_fill(t->exec, t->count, 0));
    return qn_view_fill(t->exec, t->list, 0);
}

static qn_status run_select(trial *t) {
    qn_f64_strided x;
    QN_TRY(qn_subview(&x, t->b, QN_ALL));
    return qn_select_between(t->exec, x.ro, SELECT_LOW, SELECT_HIGH, t->list, t->count.data,
                             QN_DEVICE);
}

static qn_status run_portable_select(trial *t) {
    return qn_scan_device(t->exec, select_by_scan, t->n, t->count.data, .x = t->b, .list = t->list);
}

static qn_status run_send_list(trial *t) {
    enum { TEAM_WORDS = 256 }; /* enough work to pay for a team's atomic addition */
    const int team_size = qn_team_size(t->exec, 1), words = (int)qn_ceil_div(TEAM_WORDS, team_size);
    const qn_shape league = qn_league(qn_ceil_div(t->n, (int64_t)WORD_ITEMS * words * team_size),
                                      team_size, 1, qn_scratch_bytes(uint32_t, words * team_size));
    QN_TRY(qn_view_fill(t->exec, t->count, 0));
    return qn_launch(t->exec, send_list, league, .x = t->b, .list = t->list, .count = t->count,
                     .words = words);
}

static qn_status verify_list(trial *t, bool ordered, int64_t *errors) {
    surplus found;
    QN_TRY(qn_reduce(t->exec, check_list, t->n, &found, .list = t->list, .count = t->count,
                     .ordered = ordered));
    *errors = (found.count != 0) + (found.hashes != 0) + found.disorders;
    return QN_OK;
}

static qn_status verify_select(trial *t, int64_t *errors) {
    return verify_list(t, true, errors);
}

static qn_status verify_send_list(trial *t, int64_t *errors) {
    return verify_list(t, false, errors);
}

#define SELECTION                                                                                  \
    .figure = GIGAITEMS, .bytes = 8, .footprint = 12.25, .prepare = prepare_select,                \
    .reset = reset_select

const measurement list_measurements[] = {
    {"scan", GIGABYTES, .bytes = 8, .footprint = 8, .prepare = prepare_scan, .reset = reset_scan,
     .run = run_scan, .portable = run_portable_scan, .verify = verify_scan},
    {"select", SELECTION, .run = run_select, .portable = run_portable_select,
     .verify = verify_select},
    {"send_list", SELECTION, .run = run_send_list, .verify = verify_send_list},
    {0}};
#endif
