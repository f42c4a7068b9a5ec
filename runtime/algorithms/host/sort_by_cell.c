/* Sorting by cell on CPU threads: a stable counting sort with a histogram for each thread's share
 * of the items, and then, if there are ids, a sort of each cell. */
#include <string.h>

#include "../jobs.h"
#include "sort_groups.h"
#include "threads.h"

enum {
    SMALL_ITEMS = 1 << 11,
    PREFETCHED_ITEMS = 32,
    COUNTERS_PER_ITEM = 2 /* bounds the histograms, when many threads meet many cells */
};

typedef struct {
    qn_cell_sort_job job;
    int32_t *histograms, *spare;
    int64_t most_histograms, histogram_step;
} sort_context;

static void count_items(qn_cell_sort_job job, qn_span items, int32_t *QN_RESTRICT counts) {
    memset(counts, 0, (size_t)job.cells * sizeof *counts);
    QN_UNROLL(4)
    for (int64_t i = items.begin; i < items.end; i++) {
        const uint32_t cell = (uint32_t)job.cell[i];
        if (cell < job.cells) counts[cell]++;
    }
}

/* Turns each count into the slot of that histogram's first item in that cell. */
static void assign_slots(const sort_context *context, int64_t histograms, qn_team *team) {
    const qn_span cells = qn_even_share(context->job.cells, team->rank, team->size);
    const int64_t step = context->histogram_step;
    int32_t *QN_RESTRICT counts = context->histograms, *QN_RESTRICT offsets = context->job.offsets;
    int32_t slot = 0, total = 0;
    for (int64_t h = 0; h < histograms; h++) {
#pragma omp simd reduction(+ : slot)
        for (int64_t cell = cells.begin; cell < cells.end; cell++) slot += counts[h * step + cell];
    }
    qn_team_prefix(team, qn_sum_i32, &slot, &total);
    for (int64_t cell = cells.begin; cell < cells.end; cell++) {
        offsets[cell] = slot;
        for (int64_t h = 0; h < histograms; h++) {
            const int32_t count = counts[h * step + cell];
            counts[h * step + cell] = slot;
            slot += count;
        }
    }
    if (team->rank == 0) offsets[context->job.cells] = total;
}

QN_INLINE void place_item(qn_cell_sort_job job, int64_t i, int32_t *QN_RESTRICT slots) {
    const uint32_t cell = (uint32_t)job.cell[i];
    if (cell < job.cells) job.order[slots[cell]++] = (int32_t)i;
}

static void place_items(qn_cell_sort_job job, qn_span items, int32_t *QN_RESTRICT slots) {
    int64_t i = items.begin;
    QN_UNROLL(4)
    for (; i < items.end - PREFETCHED_ITEMS; i++) {
        const uint32_t soon = (uint32_t)job.cell[i + PREFETCHED_ITEMS];
        if (soon < job.cells) __builtin_prefetch(job.order + slots[soon], 1);
        place_item(job, i, slots);
    }
    for (; i < items.end; i++) place_item(job, i, slots);
}

static int64_t first_cell_from(const qn_cell_sort_job *job, int64_t slot) {
    int64_t low = 0, high = job->cells;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (job->offsets[middle] < slot)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A thread takes the cells that start in its share of the slots. */
static void sort_cells_by_id(const sort_context *context, const qn_team *team) {
    const qn_cell_sort_job *job = &context->job;
    const qn_span slots = qn_even_share(job->offsets[job->cells], team->rank, team->size);
    const int64_t first = first_cell_from(job, slots.begin), end = first_cell_from(job, slots.end);
    qn_sort_groups_by_id(job->id, job->order, context->spare, job->offsets + first, end - first);
}

static void sort_on_thread(void *untyped, qn_team *team) {
    const sort_context *context = untyped;
    const int64_t histograms = QN_MIN(context->most_histograms, team->size);
    const bool counts = team->rank < histograms;
    const qn_span items = qn_even_share(context->job.n, team->rank, histograms);
    int32_t *mine = context->histograms + (counts ? team->rank * context->histogram_step : 0);
    if (counts) count_items(context->job, items, mine);
    qn_team_barrier(team);
    assign_slots(context, histograms, team);
    qn_team_barrier(team);
    if (counts) place_items(context->job, items, mine);
    if (!context->job.id) return;
    qn_team_barrier(team);
    sort_cells_by_id(context, team);
}

qn_status qn_host_sort_by_cell(qn_exec *exec, const qn_cell_sort_job *job) {
    const int64_t step = qn_round_up(job->cells + 1, 32); /* in whole cache lines */
    const int64_t histograms = QN_MIN(1 + COUNTERS_PER_ITEM * job->n / step, qn_most_threads(exec));
    int64_t bytes = 0;
    qn_place_array(&bytes, histograms * step, sizeof(int32_t));
    const int64_t spare_at = qn_place_array(&bytes, job->id ? job->n : 0, sizeof(int32_t));
    void *workspace = NULL;
    QN_TRY(qn_workspace(exec, bytes, &workspace));
    sort_context context = {*job, workspace, (int32_t *)((char *)workspace + spare_at), histograms,
                            step};
    return qn_run_threads(exec, "qn_sort_by_cell", job->n + job->cells < SMALL_ITEMS,
                          sort_on_thread, &context);
}
