/* What the column container needs of a migration beyond migrate.h. */
#ifndef QUERN_COMM_MIGRATION_H
#define QUERN_COMM_MIGRATION_H

#include <quern/migrate.h>

/* From now on `reserve` makes room for arrivals, in columns whose views only borrow their memory.
 */
void qn_migration_grow_by(qn_migration *migration, qn_status (*reserve)(void *owner, int64_t count),
                          void *owner);

/* Collective. Frees the lists and the messages' buffers, and keeps the neighbours. */
qn_status qn_migration_trim(qn_migration *migration) QN_MUST_CHECK;

#endif
