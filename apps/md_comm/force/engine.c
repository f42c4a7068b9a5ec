#include "md.h"

qn_status md_lists_create(md_state *md) {
    md_lists *lists = &md->lists;
    md_cluster_list *clusters = &lists->clusters;
    QN_TRY(qn_view_create(md->exec, &lists->slope, "embedding slopes", QN_DEVICE, 0));
    QN_TRY(qn_view_create(md->exec, &lists->embedding, "embedding energy", QN_PINNED, 2));
    QN_TRY(qn_view_create(md->exec, &lists->atoms.count, "neighbour counts", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(md->exec, &clusters->count, "cluster counts", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(md->exec, &clusters->order, "block order", QN_HOST, 0));
    QN_TRY(qn_view_create(md->exec, &clusters->done, "blocks done", QN_HOST, 0));
    return qn_view_create(md->exec, &clusters->tallies, "block tallies", QN_HOST, 0);
}

const md_engine *md_choose_engine(const qn_exec *exec, bool tuned) {
#if QN_HAVE_CUDA
    if (tuned && qn_exec_backend(exec) == QN_BACKEND_CUDA) return &md_tile_engine;
#endif
    return tuned && qn_exec_is_host(exec) ? &md_cluster_engine : &md_atom_engine;
}
