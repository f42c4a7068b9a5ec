#include "pair/forces.h"

#include "pair/weighted_pairs.h"

/* As in LAMMPS, a potential that is not pairwise loses only the pairs whose weights are both 0. */
static qn_status plan_special_pairs(md_pair *pair) {
    const md_bond_potential *potential = &pair->bonds.potential;
    md_partner_slots *partners = &pair->lists->partners;
    const bool pairwise = pair->potential.style < MD_STYLE_EAM;
    int farthest = 0;
    partners->unlisted = 0;
    partners->weighted = false;
    partners->required = pair->bonds.field.style != MD_BOND_NONE;
    for (int apart = 1; apart <= 3 && pair->sys->bonds.count > 0; apart++) {
        const double weight = potential->weight[apart - 1];
        if (weight == 1 || pair->potential.model == &md_zero_model) continue;
        if (pair->potential.model)
            return qn_fail(QN_BAD_INPUT, "this pair style needs `special_bonds lj 1 1 1`");
        if (!pairwise && (weight != 0 || potential->coulomb_weight[apart - 1] != 0)) continue;
        partners->unlisted |= 1 << apart;
        partners->weighted |= weight != 0;
        farthest = apart;
    }
    return md_find_far_partners(pair->sys, farthest);
}

/* Tiles hold neither exclusions nor the slots that bonds need. */
static const md_engine *engine_for(const md_pair *pair) {
    const bool plain = pair->lists->rules.exclude.count == 0 && pair->sys->bonds.count == 0;
    const bool suits = plain || pair->usual_engine->form->half;
    return suits && !pair->each_atom ? pair->usual_engine : &md_atom_engine;
}

qn_status md_prepare_forces(md_pair *pair) {
    md_list_request request;
    qn_columns_set_flag(&pair->sys->set, &pair->sys->atoms.id, QN_TO_GHOSTS, false);
    pair->engine = engine_for(pair);
    QN_TRY(md_pair_prepare(pair, &request));
    QN_TRY(md_prepare_bonds(pair->sys, &pair->bonds));
    QN_TRY(plan_special_pairs(pair));
    return md_neighbor_plan(pair->lists, pair->engine->form, request);
}

bool md_can_advance(const md_pair *pair) {
    const bool bonded = pair->sys->bonds.count > 0;
    return pair->engine->advance && !pair->lists->partners.weighted &&
           !(bonded && pair->potential.model);
}

qn_status md_add_bonded_forces(md_pair *pair, md_tally *tally) {
    if (pair->sys->bonds.count == 0) return QN_OK;
    QN_TRY(md_add_weighted_pairs(pair, tally, (qn_f64_2d){0}));
    md_lap(pair->sys, MD_PAIR);
    QN_TRY(md_add_bond_forces(&pair->bonds, pair->lists, tally));
    md_lap(pair->sys, MD_BOND);
    return QN_OK;
}

qn_status md_find_forces(md_pair *pair, md_tally *tally) {
    QN_TRY(pair->engine->forces(pair, tally));
    return pair->engine->form->half ? QN_OK : md_add_bonded_forces(pair, tally);
}

qn_status md_tally_each_atom(md_pair *pair, qn_f64_2d values) {
    const md_model *model = pair->potential.model;
    if (model && !model->tally_each_atom)
        return qn_fail(QN_BAD_INPUT, "this pair style has no energy or stress for each atom");
    QN_TRY((model ? model->tally_each_atom : md_tally_each_atoms_pairs)(pair, values));
    QN_TRY(md_add_weighted_pairs(pair, NULL, values));
    return md_tally_each_atoms_bonds(&pair->bonds, pair->lists, values);
}
