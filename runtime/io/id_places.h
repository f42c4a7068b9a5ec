/* About where an id comes in the order of all ranks' ids. The table is the same on every rank, and
 * its length follows how unevenly the ids are spread: consecutive ids need one range. */
#ifndef QUERN_IO_ID_PLACES_H
#define QUERN_IO_ID_PLACES_H

#include <quern/items.h>

/* The ids from `lowest` to `lowest + span`, which are taken to be evenly spread. */
typedef struct {
    int64_t lowest;
    uint64_t span;
    int64_t first, count; /* exact */
    double density;
    int64_t doubt; /* its number among the ranges still to be looked into, or -1 */
} qn_id_range;

typedef struct {
    qn_id_range *ranges;
    int64_t range_count, total;
} qn_id_places;

/* Collective. The place of an id will be good to within `grain`, or its range three quarters full.
 * Unless `strict`, a range that merely looks even is accepted too. The caller frees the ranges,
 * even after a failure. */
qn_status qn_id_places_survey(qn_comm *comm, const qn_items *items, int64_t grain, bool strict,
                              qn_id_places *places) QN_MUST_CHECK;

static inline const qn_id_range *qn_id_range_of(const qn_id_places *places, int64_t id) {
    int64_t low = 0, high = places->range_count;
    while (high - low > 1) {
        const int64_t middle = (low + high) / 2;
        const bool above = id >= places->ranges[middle].lowest;
        low = above ? middle : low;
        high = above ? high : middle;
    }
    return &places->ranges[low];
}

/* Local. It never falls as the id rises, and is under the total. */
static inline double qn_id_place(const qn_id_places *places, int64_t id) {
    const qn_id_range *range = qn_id_range_of(places, id);
    const uint64_t beyond = id > range->lowest ? (uint64_t)id - (uint64_t)range->lowest : 0;
    const double within = (double)beyond * range->density;
    return (double)range->first + QN_MIN(within, (double)(range->count - 1));
}

/* ---- Passes over the ids ---- */

enum { QN_IDS_AT_A_TIME = 1 << 14 };

/* Gets the ids of some slots, holes and all. */
typedef void qn_id_visitor(void *context, qn_span slots, const int64_t *ids);

/* Local. Visits those of `slots` that exist. */
qn_status qn_visit_ids(const qn_items *items, qn_span slots, qn_id_visitor *visit,
                       void *context) QN_MUST_CHECK;

/* Collective. Visits all slots. */
qn_status qn_visit_all_ids(qn_comm *comm, const qn_items *items, qn_id_visitor *visit,
                           void *context) QN_MUST_CHECK;

/* Collective. Fails on all ranks unless all have what they allocated for ordering items. */
static inline qn_status qn_agree_on_memory(qn_comm *comm, bool allocated) {
    if (!qn_comm_any(comm, !allocated) && allocated) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "out of memory while putting items in the order of their ids");
}

#endif
