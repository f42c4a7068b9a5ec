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
 * QN_NO_RANK drops the item.
 *
 * Items travel by a halo plan, in one message for each rank that gets any. While they only go to
 * neighbours (qn_migration_set_neighbours), a migration waits for the device once, and costs a
 * count for each neighbour and one small all-reduce. Otherwise the ranks first find out who sends
 * to them. Neither way does work or keeps memory for every rank. */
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

/* Local. The caller owns *migration, and destroys it before `comm` and `exec`. Like a halo
 * plan, it stays linked to the other ranks' own, so they replace theirs together. */
qn_status qn_migration_create(qn_comm *comm, qn_exec *exec, qn_migration **migration) QN_MUST_CHECK;

/* Local. Accepts NULL. */
void qn_migration_destroy(qn_migration *migration);

/* Local, but a rank must name those that name it before the next migration. These are the ranks
 * that items usually go to; at first there are none. The list is copied, and may be in any order,
 * repeat ranks and include this one. It changes the cost of a migration, and never its result. */
qn_status qn_migration_set_neighbours(qn_migration *migration, const int *ranks,
                                      int count) QN_MUST_CHECK;

/* Local. The next migration also sums *word over the ranks, for qn_migration_last, at no cost. The
 * word is in host or pinned memory, and is read once the work queued before that migration has
 * finished; the caller may then read that work's other results too. */
void qn_migration_carry(qn_migration *migration, const int64_t *word);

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

/* Collective. The quickest form, for a list that a kernel has made with an atomic cursor, and a
 * caller to whom the order of its items does not matter. The list's length is *listed, in device
 * memory, and the views may be longer. It must name no item twice, which is not checked. Holes are
 * filled as by qn_migrate, but in no fixed order. */
qn_status qn_migrate_unordered(qn_migration *migration, const qn_view_slot *columns,
                               int column_count, int64_t *count, qn_const_i32_1d leaving,
                               qn_const_i32_1d destination, const int32_t *listed) QN_MUST_CHECK;

/* This rank's items in the last migration, and the sum of the words that the ranks had it carry. */
typedef struct {
    int64_t sent, received, dropped;
    int64_t carried;
    bool beyond_neighbours; /* whether any rank sent an item there; the same on all */
} qn_migration_counts;

qn_migration_counts qn_migration_last(const qn_migration *migration);

QN_END_C

#endif
