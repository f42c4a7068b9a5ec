/* How spins couple. Every j is twice a spin, and an m counts its projections from 0 to j. */
#ifndef MD_SNAP_COUPLING_H
#define MD_SNAP_COUPLING_H

#include "snap/snap_file.h"

/* A component of the bispectrum, with j2 <= j1 <= j. */
typedef struct {
    int j1, j2, j;
} md_triple;

/* Lists the components in the order of their coefficients, and gives their number. */
int md_list_triples(int twojmax, md_triple triples[MD_COMPONENT_LIMIT]);

/* Zero unless 0 <= k <= n. */
double md_binomial(int n, int k);

/* For the m that m1 and m2 add up to. Zero if there is none, or if the spins do not couple. */
double md_clebsch_gordan(md_triple spins, int m1, int m2);

#endif
