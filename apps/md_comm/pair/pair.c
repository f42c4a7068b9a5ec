#include "pair/pair.h"

#include <stdlib.h>
#include <string.h>

qn_status md_pair_create(md_neighbor *lists, bool tuned, md_pair *pair) {
    qn_exec *exec = lists->sys->exec;
    *pair = (md_pair){
        .sys = lists->sys, .lists = lists, .tuned = tuned, .usual_engine = &md_brick_engine};
    if (tuned && qn_exec_is_host(exec)) pair->usual_engine = &md_cluster_engine;
#if QN_HAVE_CUDA
    if (tuned && qn_exec_backend(exec) == QN_BACKEND_CUDA) pair->usual_engine = &md_tile_engine;
#endif
    QN_TRY(qn_view_create(exec, &pair->order, "block order", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &pair->done, "blocks done", QN_HOST, 0));
    return qn_view_create(exec, &pair->tallies, "tallies", QN_PINNED, 1);
}

void md_potential_free(md_pair *pair) {
    md_potential *potential = &pair->potential;
    if (potential->model) potential->model->destroy(pair);
    for (int n = 0; n < potential->file_count; n++) md_eam_file_free(&potential->files[n]);
    free(potential->files);
    free(potential->coeffs);
    memset(potential, 0, sizeof *potential);
}

void md_free_field(md_pair *pair) {
    md_system *sys = pair->sys;
    qn_view_free(sys->exec, &pair->field.by_type);
    for (int n = 0; n < QN_COUNT_OF(pair->splines); n++) qn_view_free(sys->exec, &pair->splines[n]);
    qn_columns_remove(&sys->set, &pair->slope);
}

void md_request_cutoff(const md_pair *pair, md_list_request *request) {
    const double range = pair->field.cutoff + pair->lists->rules.skin;
    request->cutoff = pair->field.cutoff;
    request->list2 = range * range;
}

/* Chains need no pair style. Without bonds, a deck has more likely forgotten it. */
static qn_status do_without_pairs(md_pair *pair) {
    if (pair->bonds.potential.style == MD_BOND_NONE)
        return qn_fail(QN_BAD_INPUT, "a run needs a potential; put pair_style first, which for "
                                     "free atoms is `pair_style none`");
    qn_warn(pair->sys->app, "there is no pair style, so only the bonds have forces");
    pair->potential.style = MD_STYLE_MODEL;
    pair->potential.model = &md_none_model;
    return QN_OK;
}

qn_status md_pair_prepare(md_pair *pair, md_list_request *request) {
    md_system *sys = pair->sys;
    md_force_field *field = &pair->field;
    const bool eam = pair->potential.style >= MD_STYLE_EAM;
    if (pair->potential.style == MD_STYLE_NONE) QN_TRY(do_without_pairs(pair));
    pair->special = 0;
    md_free_field(pair);
    if (pair->potential.model) {
        *field = (md_force_field){.style = MD_STYLE_MODEL};
        *request = (md_list_request){0};
        QN_TRY(md_prepare_masses(sys));
        return pair->potential.model->prepare(pair, request);
    }
    const md_pairwise_style *pairwise = md_pairwise_style_of(pair->potential.style);
    pair->flops_a_pair = eam ? 57 : pairwise->flops;
    pair->special = eam || pairwise->of_nuclei ? MD_KEEPS_WHOLE : MD_SCALES;
    *field = (md_force_field){.style = eam ? MD_STYLE_EAM : pair->potential.style};
    QN_TRY(eam ? md_prepare_eam(pair) : md_prepare_pairwise(pair));
    QN_TRY(md_prepare_masses(sys));

    *request = (md_list_request){.cutoff = field->cutoff,
                                 .list2 = field->alike[MD_LIST2],
                                 .reads_types = field->mixed,
                                 .reads_values = eam,
                                 .skips_far = md_is_costly(field->style)};
    if (eam) QN_TRY(qn_columns_add(&sys->set, QN_FIELD(&pair->slope), "slope", 1, QN_GHOST_ROOM));
    if (!eam && field->mixed)
        QN_TRY(qn_subview(&request->by_type, field->by_type, QN_INDEX(MD_LIST2), QN_ALL, QN_ALL));
    pair->cleared_at_age = -1;
    return QN_OK;
}

qn_status md_borrow_next_positions(md_pair *pair) {
    return qn_columns_borrow(&pair->sys->set, QN_FIELD(&pair->next_x), "next x", 3, QN_GHOST_ROOM);
}

void md_take_next_positions(md_pair *pair) {
    md_system *sys = pair->sys;
    qn_columns_swap(&sys->set, &sys->atoms.x, &pair->next_x);
    md_lap(sys, MD_PAIR);
    qn_columns_return(&sys->set, &pair->next_x);
}
