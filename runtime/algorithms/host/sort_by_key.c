/* Sorting by key on CPU threads: a radix sort from the lowest digit, between the caller's arrays
 * and a second pair in the workspace. */
#include <string.h>

#include "../jobs.h"
#include "threads.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, SMALL_ITEMS = 1 << 12 };

typedef struct {
    void *keys;
    int32_t *values;
} pairs;

typedef struct {
    qn_key_sort_job job;
    pairs spare;
    int32_t (*counts)[DIGITS]; /* a row for each thread */
} sort_context;

typedef struct {
    int shift;
    uint64_t mask;
} digit_place;

/* `key_bytes` is a constant wherever these are inlined. */
QN_INLINE uint64_t key_at(const void *keys, int64_t i, int key_bytes) {
    return key_bytes == 8 ? ((const uint64_t *)keys)[i] : ((const uint32_t *)keys)[i];
}

QN_INLINE void set_key(void *keys, int64_t i, uint64_t key, int key_bytes) {
    if (key_bytes == 8)
        ((uint64_t *)keys)[i] = key;
    else
        ((uint32_t *)keys)[i] = (uint32_t)key;
}

/* Finds where this thread's items of each digit go. False if all items have the same digit. */
static bool find_slots(const sort_context *context, const qn_team *team, int64_t *slots) {
    int64_t slot = 0;
    for (int digit = 0; digit < DIGITS; digit++) {
        const int64_t first = slot;
        for (int thread = 0; thread < team->size; thread++) {
            if (thread == team->rank) slots[digit] = slot;
            slot += context->counts[thread][digit];
        }
        if (slot - first == context->job.n) return false;
    }
    return true;
}

/* Gives whether the pairs moved. */
QN_INLINE bool sort_by_digit(const sort_context *context, const qn_team *team, pairs from, pairs to,
                             digit_place place, int key_bytes) {
    const qn_span items = qn_even_share(context->job.n, team->rank, team->size);
    int32_t *counts = context->counts[team->rank];
    memset(counts, 0, sizeof *context->counts);
    for (int64_t i = items.begin; i < items.end; i++)
        counts[key_at(from.keys, i, key_bytes) >> place.shift & place.mask]++;
    qn_team_barrier(team);
    int64_t slots[DIGITS] = {0};
    const bool moves = find_slots(context, team, slots);
    const int64_t last = context->job.n - 1;
    for (int64_t i = items.begin; moves && i < items.end; i++) {
        const uint64_t key = key_at(from.keys, i, key_bytes);
        const int64_t slot = slots[key >> place.shift & place.mask]++;
        /* The hardware cannot follow so many streams of writes. */
        const int64_t ahead = QN_MIN(slot + 16, last);
        __builtin_prefetch((char *)to.keys + ahead * key_bytes, 1);
        __builtin_prefetch(to.values + ahead, 1);
        set_key(to.keys, slot, key, key_bytes);
        to.values[slot] = from.values[i];
    }
    qn_team_barrier(team);
    return moves;
}

static void sort_on_thread(void *untyped, qn_team *team) {
    const sort_context *context = untyped;
    const qn_key_sort_job *job = &context->job;
    const pairs sides[2] = {{job->keys, job->values}, context->spare};
    int side = 0;
    for (int shift = 0; shift < job->key_bits; shift += DIGIT_BITS) {
        const digit_place place = {shift, (1U << QN_MIN(job->key_bits - shift, DIGIT_BITS)) - 1};
        side ^= job->key_bytes == 8
                    ? sort_by_digit(context, team, sides[side], sides[!side], place, 8)
                    : sort_by_digit(context, team, sides[side], sides[!side], place, 4);
    }
    if (side == 0) return;
    const qn_span items = qn_even_share(job->n, team->rank, team->size);
    const int64_t count = items.end - items.begin, first_byte = items.begin * job->key_bytes;
    memcpy((char *)job->keys + first_byte, (char *)context->spare.keys + first_byte,
           (size_t)(count * job->key_bytes));
    memcpy(job->values + items.begin, context->spare.values + items.begin,
           (size_t)count * sizeof(int32_t));
}

qn_status qn_host_sort_by_key(qn_exec *exec, const qn_key_sort_job *job) {
    int64_t bytes = 0;
    qn_place_array(&bytes, qn_most_threads(exec) * DIGITS, sizeof(int32_t));
    const int64_t keys_at = qn_place_array(&bytes, job->n, (size_t)job->key_bytes);
    const int64_t values_at = qn_place_array(&bytes, job->n, sizeof(int32_t));
    void *workspace = NULL;
    QN_TRY(qn_workspace(exec, bytes, &workspace));
    const pairs spare = {(char *)workspace + keys_at, (int32_t *)((char *)workspace + values_at)};
    sort_context context = {*job, spare, workspace};
    return qn_run_threads(exec, "qn_sort_by_key", job->n < SMALL_ITEMS, sort_on_thread, &context);
}
