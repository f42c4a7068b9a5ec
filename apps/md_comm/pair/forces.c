#include "pair/forces.h"

qn_status md_prepare_forces(md_pair *pair) {
    md_list_request request;
    const bool skips = pair->lists->rules.exclude.count > 0 || pair->sys->bonds.count > 0;
    const bool tiles = pair->usual_engine->form->cluster == 1;
    pair->engine = pair->each_atom || (skips && tiles) ? &md_atom_engine : pair->usual_engine;
    QN_TRY(md_pair_prepare(pair, &request));
    return md_neighbor_plan(pair->lists, pair->engine->form, request);
}

qn_status md_find_forces(md_pair *pair, md_tally *tally) {
    return pair->engine->forces(pair, tally);
}

qn_status md_tally_each_atom(QN_UNUSED md_pair *pair, QN_UNUSED qn_f64_2d values) {
    return QN_OK; /* PLACEHOLDER */
}
