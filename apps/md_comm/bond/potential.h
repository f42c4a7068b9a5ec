/* The bonds' potential, as the deck describes it. All local. */
#ifndef MD_BOND_POTENTIAL_H
#define MD_BOND_POTENTIAL_H

#include "system/common.h"

typedef enum { MD_BOND_NONE, MD_BOND_FENE, MD_BOND_HARMONIC } md_bond_style;
#define MD_BOND_STYLE_NAMES "none|fene|harmonic"

enum { MD_BOND_COEFF_LIMIT = 4 };

typedef struct {
    bool given;
    double of[MD_BOND_COEFF_LIMIT];
} md_bond_coeffs;

/* All zeros is LAMMPS's default. */
typedef struct {
    md_bond_style style;
    md_bond_coeffs coeffs[MD_TYPE_LIMIT + 1]; /* by bond type */
    double weight[3], coulomb_weight[3];      /* of the pairs that are 1, 2 and 3 bonds apart */
} md_bond_potential;

#if QN_PASS_HOST
const char *md_bond_style_name(md_bond_style style);
int md_bond_coeff_count(md_bond_style style);

/* A length that bonds of the first so many types seldom exceed. */
double md_usual_bond_reach(const md_bond_potential *potential, int types);

/* In the manner of args.h. */
md_bond_coeffs md_arg_bond_coeffs(md_bond_style style, qn_args *args);
#endif

#endif
