/* The commands that describe bonds. */
#include <string.h>

#include "commands/commands.h"

static qn_status require_bonds(const md_state *md, const qn_args *args) {
    if (md->sys.style == MD_BONDED) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s needs atoms with bonds; put `atom_style bond` first",
                   qn_args_command(args));
}

qn_status md_bond_style_command(void *state, qn_args *args) {
    md_state *md = state;
    md_bond_potential *potential = &md->pair.bonds.potential;
    qn_notice_suffix(md->sys.app, qn_arg_peek(args, 0));
    const md_bond_style style = qn_arg_style(args, "bond style", MD_BOND_STYLE_NAMES);
    QN_TRY(qn_args_end(args));
    if (style != MD_BOND_NONE) QN_TRY(require_bonds(md, args));
    if (style != potential->style) memset(potential->coeffs, 0, sizeof potential->coeffs);
    potential->style = style;
    md->sys.forces_current = false;
    return QN_OK;
}

qn_status md_bond_coeff_command(void *state, qn_args *args) {
    md_state *md = state;
    md_bond_potential *potential = &md->pair.bonds.potential;
    QN_TRY(qn_require_box(&md->script, args));
    QN_TRY(require_bonds(md, args));
    if (potential->style == MD_BOND_NONE)
        return qn_fail(QN_BAD_INPUT, "bond_coeff needs a potential; put bond_style first");
    if (md->sys.bonds.types == 0)
        return qn_fail(QN_BAD_INPUT, "there are no bond types; add `bond/types N` to create_box");
    const qn_span types = md_arg_types(&md->sys.bonds.labels, md->sys.bonds.types, args);
    const md_bond_coeffs coeffs = md_arg_bond_coeffs(potential->style, args);
    QN_TRY(qn_args_end(args));
    for (int64_t type = types.begin; type < types.end; type++) potential->coeffs[type] = coeffs;
    md->sys.forces_current = false;
    return QN_OK;
}

/* Each command starts from weights of zero. */
qn_status md_special_bonds_command(void *state, qn_args *args) {
    enum { LJ, COULOMB, BOTH, NAMED };
    static const double named[][2][3] = {{{0, 1, 1}, {0, 1, 1}},
                                         {{0, 0, 0.5}, {0, 0, 5.0 / 6}},
                                         {{0, 0, 0}, {0, 0, 0}},
                                         {{0, 0, 1}, {0, 0, 1}}};
    md_state *md = state;
    double weights[2][3] = {{0}};
    do {
        if (qn_arg_is(args, "angle") || qn_arg_is(args, "dihedral")) {
            if (qn_arg_yes_no(args, "setting")) qn_args_fail(args, "angles are not supported");
            continue;
        }
        const int keyword =
            qn_arg_choice(args, "keyword", "lj|coul|lj/coul|fene|amber|charmm|dreiding");
        if (keyword >= NAMED) memcpy(weights, named[keyword - NAMED], sizeof weights);
        for (int n = 0; keyword < NAMED && n < 3; n++) {
            const double weight = qn_arg_real_in(args, "weight", 0, 1);
            if (keyword != COULOMB) weights[LJ][n] = weight;
            if (keyword != LJ) weights[COULOMB][n] = weight;
        }
    } while (qn_args_left(args));
    QN_TRY(qn_args_end(args));
    memcpy(md->pair.bonds.potential.weight, weights[LJ], sizeof weights[LJ]);
    memcpy(md->pair.bonds.potential.coulomb_weight, weights[COULOMB], sizeof weights[LJ]);
    md->sys.forces_current = false;
    return QN_OK;
}
