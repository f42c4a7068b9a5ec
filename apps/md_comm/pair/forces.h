/* What a run asks of the potential and the bonds together, whatever their styles. */
#ifndef MD_PAIR_FORCES_H
#define MD_PAIR_FORCES_H

#include "pair/pair.h"

/* Prepares the potential and the bonds for a run, and plans its lists. */
qn_status md_prepare_forces(md_pair *pair);

/* Plans full lists of the pairs that may be given a bond. No forces can be found until the next
 * run is prepared. */
qn_status md_plan_candidates(md_pair *pair);

/* As an engine's `forces`, with those of the bonds. */
qn_status md_find_forces(md_pair *pair, md_tally *tally);

/* Local. Whether the prepared engine's `advance` would find all the forces. */
bool md_can_advance(const md_pair *pair);

/* Local. Adds the forces between bonded atoms. An engine with half lists calls it, before the
 * ghosts' forces go back. */
qn_status md_add_bonded_forces(md_pair *pair, md_tally *tally);

/* Adds each owned atom's share of the energy and of the virial's six components to its row of
 * `values`. It needs the present lists of a run that was prepared with `each_atom` set. */
qn_status md_tally_each_atom(md_pair *pair, qn_f64_2d values);

/* atom_forces.c. Local. The part of that which is due to a pairwise or EAM potential. */
qn_status md_tally_each_atoms_pairs(md_pair *pair, qn_f64_2d values);

/* direct_sum.c. The force of a pairwise or EAM potential on an atom, from every image of every
 * other. All ranks give the atom's whole record, and get the sum. */
qn_status md_sum_force_directly(md_pair *pair, const md_atom *sample, md_direct *force);

/* The same for its bonds. */
qn_status md_sum_bonds_directly(md_pair *pair, const md_atom *sample, md_direct *force);

#endif
