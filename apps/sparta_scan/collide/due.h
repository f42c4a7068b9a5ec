/* Tuned collisions where most cells are due no attempt in a step. The cells' counts tell which are,
 * one pass over the particles' bins gathers those cells' particles, and only they are sorted. */
#ifndef SPARTA_SCAN_COLLIDE_DUE_H
#define SPARTA_SCAN_COLLIDE_DUE_H

#include "collide/collision.h"

enum { SP_NOT_DUE = -1 };

typedef struct {
    sp_collision_plan plan; /* whose lists' order is `bins` */
    qn_const_i32_1d counts;
    qn_i32_1d bins;    /* at first the particles' cells, and later the lists */
    sp_due_1d cells;   /* in no fixed order */
    qn_i32_1d cursors; /* for each cell: the place of its next member, or SP_NOT_DUE */
    qn_i64_1d totals; /* one word, zero at first: the listed particles times 2^32, plus the cells */
    qn_i32_1d members; /* the lists before they are sorted */
    qn_i64_1d ids;     /* of those */
    sp_events *tally;  /* zero, and added to */
    int32_t workers;   /* who share the due cells without the host having to know their number */
} sp_due_lists;

QN_INLINE int32_t sp_due_cell_count(const sp_due_lists *lists) {
    return (int32_t)(qn_at(lists->totals, 0) & INT32_MAX);
}

/* On a CPU: sp_take_attempts for consecutive cells, in a vector loop. */
QN_INLINE void sp_take_many_attempts(const sp_collision_plan *shared, int32_t first, int length,
                                     const int32_t *first_count, const int32_t *second_count,
                                     int32_t *attempts) {
    const sp_collision_plan plan = *shared;
    if (sp_grid_is_plain(&plan.grid)) {
        QN_SIMD
        for (int n = 0; n < length; n++)
            attempts[n] = sp_take_attempts(&plan, first + n, plan.grid.cell_volume, first_count[n],
                                           second_count[n]);
    } else {
        QN_SIMD
        for (int n = 0; n < length; n++)
            attempts[n] =
                sp_take_attempts(&plan, first + n, qn_at(plan.grid.tables.volume, first + n),
                                 first_count[n], second_count[n]);
    }
}

/* On a CPU: adds what that gave to a tally. */
QN_INLINE void sp_count_attempts(int length, const int32_t *first_count, const int32_t *attempts,
                                 sp_events *tally) {
    int64_t total = 0;
    int32_t candidates = 0, runaways = 0;
    for (int n = 0; n < length; n++) {
        total += QN_MAX(attempts[n], 0);
        candidates += first_count[n] & -(attempts[n] > 0);
        runaways += attempts[n] < 0;
    }
    tally->attempts += total;
    tally->candidates += candidates;
    tally->runaways += runaways;
}

/* Both local. */
QN_BEGIN_C
qn_status sp_collide_due_on_host(qn_exec *exec, const sp_due_lists *lists) QN_MUST_CHECK;
qn_status sp_collide_due_on_device(qn_exec *exec, const sp_due_lists *lists) QN_MUST_CHECK;
QN_END_C

#endif
