#ifndef MD_BOND_BOND_H
#define MD_BOND_BOND_H

#include "bond/potential.h"

typedef struct {
    md_bond_potential potential;
} md_bonds;

#endif
