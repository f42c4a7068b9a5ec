/* What a run asks of the potential and the bonds together, whatever their styles. */
#ifndef MD_PAIR_FORCES_H
#define MD_PAIR_FORCES_H

#include "pair/pair.h"

/* Prepares the potential and the bonds for a run, and plans its lists. */
qn_status md_prepare_forces(md_pair *pair);

/* As an engine's `forces`, with those of the bonds. */
qn_status md_find_forces(md_pair *pair, md_tally *tally);

/* Adds each owned atom's share of the energy and of the virial's six components to its row of
 * `values`. It needs the present lists of a run that was prepared with `each_atom` set. */
qn_status md_tally_each_atom(md_pair *pair, qn_f64_2d values);

/* The force of a pairwise or EAM potential on an atom, from every image of every other. All ranks
 * give the atom's whole record, and get the sum. */
qn_status md_sum_force_directly(md_pair *pair, const md_atom *sample, md_direct *force);

#endif
