#include "pair/forces.h"

#include "pair/weighted_pairs.h"

/* Such pairs are in no list, whatever the potential. */
static bool is_dropped(const md_bond_potential *potential, int apart) {
    return potential->weight[apart - 1] == 0 && potential->coulomb_weight[apart - 1] == 0;
}

static qn_status find_unlisted(md_pair *pair, int unlisted) {
    int farthest = 0;
    for (int apart = 1; apart <= 3; apart++)
        if (unlisted >> apart & 1) farthest = apart;
    pair->lists->partners.unlisted = unlisted;
    return md_find_far_partners(pair->sys, farthest);
}

static qn_status plan_special_pairs(md_pair *pair) {
    const md_bond_potential *potential = &pair->bonds.potential;
    md_partner_slots *partners = &pair->lists->partners;
    int unlisted = 0;
    partners->weighted = false;
    partners->required = pair->bonds.field.style != MD_BOND_NONE;
    for (int apart = 1; apart <= 3 && pair->sys->bonds.count > 0 && pair->special; apart++) {
        const double weight = potential->weight[apart - 1];
        const bool dropped = is_dropped(potential, apart);
        if (!dropped && (weight == 1 || !(pair->special & MD_SCALES))) continue;
        if (pair->special & MD_NEEDS_ALL)
            return qn_fail(QN_BAD_INPUT, "with bonds, snap needs `special_bonds lj 1 1 1`");
        if (pair->potential.model && !dropped && (weight != 0 || pair->special != MD_SCALES))
            return qn_fail(QN_BAD_INPUT, "a hybrid pair style cannot scale pairs; use "
                                         "`special_bonds lj/coul` with weights of 0 or 1");
        unlisted |= 1 << apart;
        partners->weighted |= weight != 0;
    }
    return find_unlisted(pair, unlisted);
}

/* Tiles hold neither exclusions nor the slots that bonds need. */
static const md_engine *engine_for(const md_pair *pair) {
    const bool plain = pair->lists->rules.exclude.count == 0 && pair->sys->bonds.count == 0;
    const bool suits = plain || pair->usual_engine->form->half;
    return suits && !pair->each_atom ? pair->usual_engine : &md_atom_engine;
}

static qn_status prepare_potential(md_pair *pair, md_list_request *request) {
    qn_columns_set_flag(&pair->sys->set, &pair->sys->atoms.id, QN_TO_GHOSTS, false);
    pair->engine = engine_for(pair);
    return md_pair_prepare(pair, request);
}

qn_status md_prepare_forces(md_pair *pair) {
    md_list_request request;
    QN_TRY(prepare_potential(pair, &request));
    QN_TRY(md_prepare_bonds(pair->sys, &pair->bonds));
    QN_TRY(plan_special_pairs(pair));
    return md_neighbor_plan(pair->lists, pair->engine->form, request);
}

qn_status md_plan_candidates(md_pair *pair) {
    md_list_request request;
    int unlisted = 0;
    QN_TRY(prepare_potential(pair, &request));
    for (int apart = 1; apart <= 3 && pair->sys->bonds.count > 0; apart++)
        unlisted |= is_dropped(&pair->bonds.potential, apart) << apart;
    pair->lists->partners.weighted = pair->lists->partners.required = false;
    QN_TRY(find_unlisted(pair, unlisted));
    return md_neighbor_plan(pair->lists, &md_atom_form, request);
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
