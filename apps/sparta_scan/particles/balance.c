/* Sharing the cells out anew, and bringing particles to their cells from any distance. */
#include <quern/random.h>

#include "grid/grid.h"
#include "particles/arrays.h"

/* Over particles: finds the next rank on the way to their cells, or to cells that are drawn by lot,
 * and counts those that have to move. */
typedef struct {
    sp_particle_arrays particles;
    sp_cell_grid grid;
    qn_const_cut_1d cuts;
    int32_t rank;
    bool by_lot;
    qn_random_key lot;
    qn_i32_1d owner;
} find_particle_owners_args;
QN_DECLARE_REDUCE(find_particle_owners, qn_sum_i64);

QN_KERNEL_INLINE int owner_by_lot(const find_particle_owners_args *k, int64_t i) {
    qn_random random = qn_random_start(k->lot, (uint64_t)qn_at(k->particles.id, i));
    int64_t plane[3];
    for (int axis = 0; axis < 3; axis++)
        plane[axis] = qn_random_below(&random, (uint32_t)k->grid.cells[axis]);
    return qn_owner_of(k->cuts, plane[0], plane[1], plane[2]);
}

QN_REDUCE_KERNEL(find_particle_owners, k, i, moving, qn_sum_i64) {
    const sp_particle_arrays *p = &k->particles;
    const double x[3] = {qn_at(p->x[0], i), qn_at(p->x[1], i), qn_at(p->x[2], i)};
    const int owner = k->by_lot ? owner_by_lot(k, i) : sp_grid_owner_at(&k->grid, k->cuts, x);
    qn_at(k->owner, i) = owner;
    *moving += owner != k->rank;
}

#if QN_PASS_HOST
#include "particles/particles.h"

/* Against a cell's 1, which only decides who gets empty space. */
enum { PARTICLE_WEIGHT = 4096 };

/* Forwarders pass particles on until none moves. */
static qn_status send_to_owners(sp_particle_store *p, bool by_lot) {
    const sp_grid_domain *domain = p->domain;
    qn_i32_1d owner;
    QN_TRY(qn_columns_borrow(&p->set, QN_FIELD(&owner), "owners", 1, 0));
    do {
        int64_t moving;
        QN_TRY(qn_reduce(p->exec, find_particle_owners, p->set.count, &moving,
                         .particles = p->arrays, .grid = domain->grid, .cuts = domain->cuts.ro,
                         .rank = p->app->rank, .by_lot = by_lot,
                         .lot = qn_random_key_for(0, SP_RANDOM_SCATTER, 0), .owner = owner));
        if (!qn_comm_any(p->comm, moving > 0)) break;
        QN_TRY(qn_columns_migrate(&p->set, owner.ro));
    } while (domain->forwards);
    qn_columns_return(&p->set, &owner);
    return QN_OK;
}

qn_status sp_particles_forward(sp_particle_store *p) {
    QN_TRY(send_to_owners(p, false));
    return sp_lists_start_again(p);
}

qn_status sp_particles_redistribute(sp_particle_store *p) {
    sp_particles_rearranged(p);
    QN_TRY(send_to_owners(p, false));
    p->lists.drift = INFINITY;
    return qn_columns_trim(&p->set);
}

qn_status sp_particles_scatter(sp_particle_store *p) {
    sp_particles_changed(p);
    return p->domain->forwards ? send_to_owners(p, true) : QN_OK;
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
