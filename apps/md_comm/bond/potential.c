#include "bond/potential.h"

static const struct {
    const char *name;
    int count;
    const char *coeffs[MD_BOND_COEFF_LIMIT];
} styles[] = {[MD_BOND_NONE] = {"none", 0, {NULL}},
              [MD_BOND_FENE] = {"fene", 4, {"K", "R0", "epsilon", "sigma"}},
              [MD_BOND_HARMONIC] = {"harmonic", 2, {"K", "r0"}}};

const char *md_bond_style_name(md_bond_style style) {
    return styles[style].name;
}

int md_bond_coeff_count(md_bond_style style) {
    return styles[style].count;
}

/* Both styles have their length second. */
double md_usual_bond_reach(const md_bond_potential *potential, int types) {
    double longest = 0;
    for (int type = 1; type <= types; type++)
        longest = fmax(longest, potential->coeffs[type].of[1]);
    return potential->style == MD_BOND_HARMONIC ? 1.5 * longest : longest;
}

md_bond_coeffs md_arg_bond_coeffs(md_bond_style style, qn_args *args) {
    md_bond_coeffs coeffs = {.given = true};
    for (int n = 0; n < styles[style].count; n++) {
        const char *what = styles[style].coeffs[n];
        coeffs.of[n] = style == MD_BOND_FENE && n == 1 ? qn_arg_positive(args, what)
                       : n % 2 == 1                    ? qn_arg_nonnegative(args, what)
                                                       : qn_arg_real(args, what);
    }
    return coeffs;
}
