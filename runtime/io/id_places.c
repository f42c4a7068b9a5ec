/* A histogram of the ids, whose bins are cut finer only where the ids are uneven. */
#include "id_places.h"

#include <stdlib.h>

enum { BINS = 64 }; /* into which a doubtful range is cut */

/* The least part of a range that makes it full, and of its fullest bin that the mean bin has if
 * the range is even. */
static const double FULL = 0.75, EVEN = 0.8;

qn_status qn_visit_ids(const qn_items *items, qn_span slots, qn_id_visitor *visit, void *context) {
    int64_t ids[QN_IDS_AT_A_TIME];
    const int64_t end = QN_MIN(slots.end, items->slots);
    for (int64_t first = slots.begin; first < end; first += QN_IDS_AT_A_TIME) {
        const qn_span some = {first, QN_MIN(first + QN_IDS_AT_A_TIME, end)};
        QN_TRY(items->read_ids(items->context, some, ids));
        visit(context, some, ids);
    }
    return QN_OK;
}

qn_status qn_visit_all_ids(qn_comm *comm, const qn_items *items, qn_id_visitor *visit,
                           void *context) {
    return qn_comm_agree(comm, qn_visit_ids(items, (qn_span){0, items->slots}, visit, context));
}

/* ---- The whole range ---- */

typedef struct {
    int64_t count, lowest, highest;
} extent;

static void widen(void *context, qn_span slots, const int64_t *ids) {
    extent *all = context;
    for (int64_t n = 0; n < slots.end - slots.begin; n++) {
        if (ids[n] == QN_NO_ITEM) continue;
        all->count++;
        all->lowest = QN_MIN(all->lowest, ids[n]);
        all->highest = QN_MAX(all->highest, ids[n]);
    }
}

qn_status qn_items_count(qn_comm *comm, const qn_items *items, int64_t *total) {
    extent mine = {0};
    const qn_status status = qn_visit_all_ids(comm, items, widen, &mine);
    *total = qn_comm_reduce_i64(comm, QN_OP_SUM, mine.count);
    return status;
}

/* ---- Cutting ranges ---- */

typedef struct {
    qn_id_places places;
    int64_t grain, doubts;
    bool strict;
    int64_t *bins; /* BINS for each doubtful range */
} survey;

static uint64_t bin_width(const qn_id_range *range) {
    return range->span / BINS + 1;
}

static void count_in_bins(void *context, qn_span slots, const int64_t *ids) {
    survey *s = context;
    for (int64_t n = 0; n < slots.end - slots.begin; n++) {
        if (ids[n] == QN_NO_ITEM) continue;
        const qn_id_range *range = qn_id_range_of(&s->places, ids[n]);
        if (range->doubt < 0) continue;
        const uint64_t bin = ((uint64_t)ids[n] - (uint64_t)range->lowest) / bin_width(range);
        s->bins[range->doubt * BINS + (int64_t)bin]++;
    }
}

/* Ranges come in order, and those that have no more than a grain together become one. */
static void add_range(survey *s, int64_t lowest, uint64_t span, int64_t count, bool trusted) {
    qn_id_places *places = &s->places;
    qn_id_range *range = &places->ranges[places->range_count];
    const int64_t first = places->range_count ? range[-1].first + range[-1].count : 0;
    if (places->range_count > 0 && range[-1].count + count <= s->grain) {
        range--;
        range->span = (uint64_t)lowest - (uint64_t)range->lowest + span;
        range->count += count;
    } else {
        *range = (qn_id_range){.lowest = lowest, .span = span, .first = first, .count = count};
        places->range_count++;
    }
    range->density = (double)range->count / ((double)range->span + 1);
    range->doubt = trusted || range->count <= s->grain || range->density >= FULL ? -1 : s->doubts++;
}

static void add_bins(survey *s, const qn_id_range *range, const int64_t *bins) {
    const uint64_t width = bin_width(range);
    bool even = !s->strict;
    for (int b = 0; b < BINS; b++) even &= EVEN * (double)bins[b] <= range->density * (double)width;
    for (uint64_t b = 0; b < BINS; b++)
        if (bins[b] > 0)
            add_range(s, (int64_t)((uint64_t)range->lowest + b * width),
                      QN_MIN(width - 1, range->span - b * width), bins[b], even);
}

static qn_status cut_doubtful_ranges(qn_comm *comm, const qn_items *items, survey *s) {
    const qn_id_places coarse = s->places;
    const int64_t bin_count = s->doubts * BINS;
    qn_id_range *finer = calloc((size_t)(coarse.range_count + bin_count), sizeof *finer);
    int64_t *bins = s->bins = calloc((size_t)bin_count, sizeof *bins);
    qn_status status = qn_agree_on_memory(comm, finer && bins);
    if (status == QN_OK) status = qn_visit_all_ids(comm, items, count_in_bins, s);
    s->places = (qn_id_places){.ranges = finer, .total = coarse.total};
    s->doubts = 0;
    if (status == QN_OK) qn_comm_reduce(comm, QN_OP_SUM, QN_I64, bins, bin_count);
    for (int64_t r = 0; status == QN_OK && r < coarse.range_count; r++) {
        const qn_id_range *range = &coarse.ranges[r];
        if (range->doubt < 0)
            add_range(s, range->lowest, range->span, range->count, true);
        else
            add_bins(s, range, bins + range->doubt * BINS);
    }
    free(coarse.ranges);
    free(bins);
    return status;
}

qn_status qn_id_places_survey(qn_comm *comm, const qn_items *items, int64_t grain, bool strict,
                              qn_id_places *places) {
    extent all = {0, INT64_MAX, INT64_MIN};
    *places = (qn_id_places){0};
    QN_TRY(qn_visit_all_ids(comm, items, widen, &all));
    all.count = qn_comm_reduce_i64(comm, QN_OP_SUM, all.count);
    all.lowest = qn_comm_reduce_i64(comm, QN_OP_MIN, all.lowest);
    all.highest = qn_comm_reduce_i64(comm, QN_OP_MAX, all.highest);

    survey s = {.places = {.ranges = calloc(1, sizeof(qn_id_range)), .total = all.count},
                .grain = grain,
                .strict = strict};
    qn_status status = qn_agree_on_memory(comm, s.places.ranges != NULL);
    if (status == QN_OK)
        add_range(&s, all.lowest, (uint64_t)all.highest - (uint64_t)all.lowest, all.count, false);
    while (status == QN_OK && s.doubts > 0) status = cut_doubtful_ranges(comm, items, &s);
    *places = s.places;
    return status;
}
