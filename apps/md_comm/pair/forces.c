#include "pair/forces.h"

qn_status md_prepare_forces(md_pair *pair) {
    md_list_request request;
    pair->engine = pair->each_atom ? &md_atom_engine : pair->usual_engine;
    QN_TRY(md_pair_prepare(pair, &request));
    return md_neighbor_plan(pair->lists, pair->engine->form, request);
}

qn_status md_find_forces(md_pair *pair, md_tally *tally) {
    return pair->engine->forces(pair, tally);
}

qn_status md_tally_each_atom(QN_UNUSED md_pair *pair, QN_UNUSED qn_f64_2d values) {
    return QN_OK; /* PLACEHOLDER */
}
