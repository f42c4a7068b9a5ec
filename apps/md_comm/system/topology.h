/* Changing what atoms list of each other. All that concerns an atom meets on a rank that its ID
 * chooses, so no rank holds more than about its share. Atoms change their slots and ranks. */
#ifndef MD_SYSTEM_TOPOLOGY_H
#define MD_SYSTEM_TOPOLOGY_H

#include <quern/route.h>

#include "system/system.h"

/* What one atom knows of another: the type of their bond, or how many bonds they are apart. */
typedef struct {
    int64_t id, partner, value;
} md_link;

/* Local. Appends an item to parcels that have only grown in this way. */
qn_status md_push(qn_parcels *parcels, const void *item);

/* Local. Appends a bond as each of its atoms sees it. */
qn_status md_push_bond(qn_parcels *ends, int64_t first, int64_t second, int type);

/* Gives the atoms these bonds, which any rank may have pushed, and widens their rows to fit. The
 * caller still frees `ends`. Refusals start with `source`. */
qn_status md_make_bonds(md_system *sys, qn_parcels *ends, const char *source);

/* Sends links to the ranks that their IDs choose, and sorts them by all three members. */
qn_status md_gather_links(const md_system *sys, qn_parcels *links);

/* Lets `take` write each atom's gathered links into its whole record. */
typedef void md_link_taker(const md_system *sys, void *record, const md_link *links, int count);
qn_status md_deliver_links(md_system *sys, const qn_parcels *links, md_link_taker *take);

#endif
