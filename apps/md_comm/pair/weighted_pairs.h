/* The pairs of bonded atoms that special_bonds scales by neither 0 nor 1. They stay out of the
 * lists like those that it removes, so no engine needs to know of weights. */
#ifndef MD_PAIR_WEIGHTED_PAIRS_H
#define MD_PAIR_WEIGHTED_PAIRS_H

#include "pair/pair.h"

/* Local. Adds to the forces as md_add_bond_forces does; or, if `values` has data, only to those as
 * md_tally_each_atom does. */
qn_status md_add_weighted_pairs(md_pair *pair, md_tally *tally, qn_f64_2d values);

#endif
