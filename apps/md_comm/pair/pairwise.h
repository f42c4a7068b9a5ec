/* What a pairwise style is made of: a potential that depends on the distance alone, with a few
 * coefficients for each pair of types. A style NAME is a header that defines
 *
 *     md_NAME(c, r2, near)    the terms of a pack of pairs, from their constants c[] and their
 *                             squared distances. They are zero outside the mask `near`.
 *     md_NAME_style           an md_pairwise_style, in the host pass
 *
 * and a row of styles.h. Every engine, and the check of the forces, inlines that function. */
#ifndef MD_PAIR_PAIRWISE_H
#define MD_PAIR_PAIRWISE_H

#include "system/tally.h"

/* The constants of a pair of types. A style's fpair is proportional to MD_SCALE, and its energy
 * does not use it, so that an engine can apply it once for each atom. The engines subtract
 * MD_OFFSET. */
enum { MD_CUT2, MD_LIST2, MD_OFFSET, MD_SCALE, MD_OWN_CONSTANTS, MD_CONSTANTS = 9 };

/* As the deck gave them, a cutoff of zero marks a pair of types that it has not set, and
 * MD_SWITCHED_OFF a pair to which it gave a cutoff of zero. */
enum { MD_COEFF_LIMIT = 4 };
#define MD_SWITCHED_OFF (-1.0)

typedef struct {
    double of[MD_COEFF_LIMIT], cutoff;
} md_coeffs;

/* All that a pair's constants come from. */
typedef struct {
    md_coeffs coeffs;
    double inner;   /* cutoff */
    double coulomb; /* the energy of two elementary charges at a distance of 1 */
} md_pair_setting;

typedef struct {
    const char *short_name; /* of its group in restart files, and of its cases */
    int count;

    /* The first is the depth of the well, and the others cannot be negative. */
    const char *coeffs[MD_COEFF_LIMIT];
    bool mixes;   /* they are an energy and a length, to which the mixing rules apply */
    double flops; /* of a pair, for the run's model and to choose the CPU's schedule */

    /* The coefficients are instead the two atomic numbers. The style has an inner cutoff too, and a
     * pair has none of its own. */
    bool of_nuclei;

    /* Sets MD_SCALE, the style's own, and any MD_OFFSET that is part of the potential. */
    void (*constants)(const md_pair_setting *setting, double *c);

    /* Optional. The integrals beyond the cutoff of r^2 times the energy, and of r^3 / 3 times the
     * force. */
    void (*tail)(const double *coeffs, double cutoff, double *energy, double *virial);
} md_pairwise_style;

#endif
