/* The pairwise styles, by their names in the code and in decks. */
#ifndef MD_PAIR_STYLES_H
#define MD_PAIR_STYLES_H

#include "pair/lj_cut.h"
#include "pair/morse.h"
#include "pair/zbl.h"

#define MD_PAIRWISE_STYLES(X) X(lj_cut, "lj/cut") X(morse, "morse") X(zbl, "zbl")

#endif
