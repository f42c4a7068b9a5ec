/* Dividing the box among the ranks (box.h). None of this moves an atom: the next exchange does. */
#ifndef MD_SYSTEM_DIVISION_H
#define MD_SYSTEM_DIVISION_H

#include "system/box.h"

/* Local. Chooses the grid of ranks for a new box, and gives each an equal brick. */
qn_status md_divide_box(md_system *sys);

/* Local. Accepts all zeros. */
void md_division_free(md_division *division);

/* Local. Leaves the tiles, if there are any, for equal bricks. */
void md_return_to_bricks(md_box *box, int rank);

/* Local, for bricks. Puts the cuts along an axis at these rising fractions of the box, or with NULL
 * at equal distances. */
void md_place_cuts(md_box *box, int rank, int axis, const double *fractions);

/* Collective, for bricks. Moves the cuts along an axis to where the slabs between them have equal
 * weights. It refines them at most so many times, and adds the number to *iterations. */
qn_status md_shift_cuts(md_system *sys, int axis, qn_points atoms, int most, int *iterations);

/* Collective. Makes tiles of equal weight. */
qn_status md_bisect_box(md_system *sys, qn_points atoms);

/* Collective. Makes `known` lead to the planes within `reach` of this rank's subdomain, and says
 * whether that has changed it. A box that is only a little smaller needs no new one. */
qn_status md_learn_cuts(md_system *sys, const int64_t reach[3], bool *changed);

/* Local. A position of any image, as the planes below it. */
qn_point md_point_at(const md_box *box, const double x[3]);

/* Local, for bricks. */
int md_brick_with(const md_box *box, const int64_t cell[3]);

/* Collective. The weight of the atoms of all ranks that lie in this rank's subdomain. */
qn_status md_weigh_subdomain(md_system *sys, qn_points atoms, int64_t *weight);

#endif
