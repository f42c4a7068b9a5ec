/* What the makers of halo plans from boxes share. */
#ifndef QUERN_COMM_HALO_BOXES_H
#define QUERN_COMM_HALO_BOXES_H

#include "halo_plan.h"

/* Refuses a box whose cells a list's 32-bit entries cannot number. */
qn_status qn_halo_require_indexable(qn_box storage) QN_MUST_CHECK;

#endif
