/* Migration: items move to the ranks that now own them, however far away.
 *
 *     const qn_view_slot columns[] = {QN_COLUMN(&x), QN_COLUMN(&v), QN_COLUMN(&id)};
 *     QN_TRY(qn_migrate(migration, columns, 3, &count, destination.ro));
 *
 * A column is an owning device view of any element type (records too) and layout: rank 1, or rank 2
 * as (item, component). Its first `count` items are in use, and it is grown by qn_view_reserve if
 * arrivals need room, so views that borrowed it may dangle afterwards.
 *
 * Arrivals are ordered by the rank they left, then by their place there. A destination of
 * QN_NO_RANK drops the item. */
#ifndef QUERN_MIGRATE_H
#define QUERN_MIGRATE_H

#include <quern/comm.h>
#include <quern/view.h>

QN_BEGIN_C

/* Buffers that are kept from one migration to the next. */
typedef struct qn_migration qn_migration;

#define QN_COLUMN(view) QN_VIEW_SLOT(view)

typedef enum {
    QN_FILL_HOLES, /* arrivals, and then the last items, take the places of those that left */
    QN_LEAVE_HOLES /* arrivals are appended, and *count includes the holes: for a sort to close */
} qn_holes;

/* Local. The caller owns *migration, and destroys it before `comm` and `exec`. */
qn_status qn_migration_create(qn_comm *comm, qn_exec *exec, qn_migration **migration) QN_MUST_CHECK;

/* Local. Accepts NULL. */
void qn_migration_destroy(qn_migration *migration);

/* Collective. Item i goes to rank destination(i), or stays if that is this rank. Holes are filled,
 * and *count becomes the new number of items. */
qn_status qn_migrate(qn_migration *migration, const qn_view_slot *columns, int column_count,
                     int64_t *count, qn_const_i32_1d destination) QN_MUST_CHECK;

/* Collective. The same for a caller that has listed the items that leave: item leaving(j) goes to
 * rank destination(j). Both are device views of the list's length, and `leaving` may be in any
 * order without changing the result. On one rank an empty list costs nothing. */
qn_status qn_migrate_listed(qn_migration *migration, const qn_view_slot *columns, int column_count,
                            int64_t *count, qn_const_i32_1d leaving, qn_const_i32_1d destination,
                            qn_holes holes) QN_MUST_CHECK;

/* This rank's items in the last migration. */
typedef struct {
    int64_t sent, received, dropped;
} qn_migration_counts;

qn_migration_counts qn_migration_last(const qn_migration *migration);

QN_END_C

#endif
