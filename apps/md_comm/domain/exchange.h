/* Exchange: atoms are wrapped into the box, and move to the ranks whose bricks now hold them. */
#ifndef MD_EXCHANGE_H
#define MD_EXCHANGE_H

#include <quern/migrate.h>

#include "common.h"

typedef struct {
    qn_migration *migration;
    qn_i32_1d destination;
} md_exchange;

/* Local. */
qn_status md_exchange_create(md_state *md);

/* An atom that one wrap does not bring into the box is lost, which is an error unless
 * `thermo_modify lost` allows it. A position that is not finite always is. */
qn_status md_exchange_atoms(md_state *md);

#endif
