/* Sharing the cells out anew, and bringing the particles after them. */
#include "grid/grid.h"
#include "particles/arrays.h"

/* Over particles. */
typedef struct {
    sp_particle_arrays particles;
    sp_cell_grid grid;
    qn_const_cut_1d cuts;
    qn_i32_1d owner;
} find_particle_owners_args;
QN_DECLARE_KERNEL(find_particle_owners);

QN_KERNEL(find_particle_owners, k, i) {
    const sp_particle_arrays *p = &k->particles;
    const double x[3] = {qn_at(p->x[0], i), qn_at(p->x[1], i), qn_at(p->x[2], i)};
    qn_at(k->owner, i) = sp_grid_owner_at(&k->grid, k->cuts, x);
}

#if QN_PASS_HOST
#include "particles/particles.h"

/* Against a cell's 1, which only decides who gets empty space. */
enum { PARTICLE_WEIGHT = 4096 };

qn_status sp_particles_redistribute(sp_particle_store *p) {
    qn_i32_1d owner;
    sp_particles_changed(p);
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&owner), "owners", 1, 0));
    QN_TRY(qn_launch(p->exec, find_particle_owners, p->set.count, .particles = p->arrays,
                     .grid = p->domain->grid, .cuts = p->domain->cuts.ro, .owner = owner));
    QN_TRY(qn_columns_migrate(&p->set, owner.ro));
    qn_columns_return(&p->set, &owner);
    p->lists.drift = INFINITY;
    return qn_columns_trim(&p->set);
}

/* The caller frees the weights. */
static qn_status weigh_cells(sp_particle_store *p, qn_i64_1d *weights) {
    QN_TRY(sp_lists_sort(p));
    const int64_t groups = p->lists.groups;
    qn_i32_1d offsets;
    QN_TRY(qn_view_mirror_copy(p->exec, &offsets, p->lists.offsets, QN_HOST));
    QN_TRY(qn_view_create(p->exec, weights, "cell weights", QN_HOST, p->domain->set.count));
    for (int64_t cell = 0; cell < weights->extent[0]; cell++) {
        const int64_t count = qn_at(offsets, (cell + 1) * groups) - qn_at(offsets, cell * groups);
        qn_at(*weights, cell) = 1 + PARTICLE_WEIGHT * count;
    }
    qn_view_free(p->exec, &offsets);
    return QN_OK;
}

qn_status sp_rebalance(sp_particle_store *p, bool by_particles, int64_t *moved) {
    *moved = 0;
    if (p->app->ranks == 1) return QN_OK;
    qn_i64_1d weights = {0};
    if (by_particles && qn_comm_any(p->comm, p->set.count > 0)) QN_TRY(weigh_cells(p, &weights));
    p->torn = true;
    QN_TRY(sp_domain_rebalance(p->domain, weights.data, moved));
    qn_view_free(p->exec, &weights);
    QN_TRY(sp_lists_set_groups(p, p->lists.groups));
    QN_TRY(sp_particles_redistribute(p));
    p->torn = false;
    return QN_OK;
}

qn_status sp_arg_balance_style(qn_app *app, qn_args *args, bool *by_particles) {
    enum { RCB, STRIDE, CLUMP, BLOCK, RANDOM, PROC, NONE };
    enum { BY_CELLS, BY_PARTICLES, BY_TIME };
    const int style =
        qn_arg_choice(args, "balance style", "rcb|stride|clump|block|random|proc|none");
    const int weight = style == RCB ? qn_arg_choice(args, "weight", "cell|part|time") : BY_CELLS;
    *by_particles = weight != BY_CELLS;
    qn_args_skip(args, style == BLOCK ? 3 : style == STRIDE || style == CLUMP);
    const bool shapes_cuts = qn_args_left(args) > 0;
    while (qn_args_left(args)) {
        (void)qn_arg_choice(args, "balance keyword", "axes|flip");
        qn_args_skip(args, 1);
    }
    QN_TRY(qn_args_end(args));
    if (style != RCB && style != NONE) {
        qn_mention_no_effect(app, "a balance style other than rcb", "it acts as 'rcb cell'");
    }
    if (weight == BY_TIME) qn_mention_no_effect(app, "weighing by time", "it acts as 'rcb part'");
    if (shapes_cuts) {
        qn_mention_no_effect(app, "balancing's axes or flip", "the cuts are chosen automatically");
    }
    return QN_OK;
}

#endif
