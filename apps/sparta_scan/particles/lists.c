/* Which particles are in which cell, and the order of the particles in memory. Lists are sorted, or
 * on a GPU whose cells hold few particles they are chains, which need no sort. */
#include "grid/grid.h"
#include "particles/arrays.h"

/* The first runs over particles. The second runs over a list of places in the arrays, of which
 * those under `count` are still in use. */
typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_grid grid;
    int32_t groups;
    qn_i32_1d bins;
    qn_const_i32_1d places;
    int64_t count;
} find_bins_args, find_listed_bins_args;
QN_DECLARE_KERNEL(find_bins);
QN_DECLARE_KERNEL(find_listed_bins);

/* Rounding may put a new particle a hair outside the rank's cells; its first flight mends that. */
QN_INLINE void find_bin(const find_bins_args *k, int64_t i) {
    const sp_particle_arrays *p = &k->particles;
    int32_t bin =
        sp_grid_nearest_cell(&k->grid, qn_at(p->x[0], i), qn_at(p->x[1], i), qn_at(p->x[2], i));
    if (k->groups > 1) bin = bin * k->groups + qn_at(k->gas.species, qn_at(p->species, i)).group;
    qn_at(k->bins, i) = bin;
}

QN_SIMD_KERNEL(find_bins, k, i) {
    find_bin(k, i);
}

QN_KERNEL(find_listed_bins, k, n) {
    const int32_t i = qn_at(k->places, n);
    if (i < k->count) find_bin(k, i);
}

/* Over particles, and the last over local cells. */
typedef struct {
    sp_cell_chains chains;
    qn_i32_1d indices; /* the bins, the order, and the offsets */
} chain_particles_args, count_up_args, fullest_cell_args;
QN_DECLARE_KERNEL(chain_particles);
QN_DECLARE_KERNEL(count_up);
QN_DECLARE_REDUCE(fullest_cell, qn_max_i32);

QN_KERNEL(chain_particles, k, i) {
    sp_chain_particle(&k->chains, i, qn_at(k->indices, i));
}

QN_SIMD_KERNEL(count_up, k, i) {
    qn_at(k->indices, i) = (int32_t)i;
}

QN_REDUCE_KERNEL(fullest_cell, k, cell, most, qn_max_i32) {
    qn_max_i32_add(most, qn_at(k->indices, cell + 1) - qn_at(k->indices, cell));
}

/* Over a sample of every `stride`-th particle: the faces of cells that they cross in a second. */
typedef struct {
    sp_particle_arrays particles;
    sp_cell_grid grid;
    int64_t stride;
} crossing_rate_args;
QN_DECLARE_REDUCE(crossing_rate, qn_sum_f64);

QN_REDUCE_KERNEL(crossing_rate, k, n, rate, qn_sum_f64) {
    for (int axis = 0; axis < 3; axis++)
        *rate +=
            sp_grid_crossing_rate(&k->grid, axis, fabs(qn_at(k->particles.v[axis], n * k->stride)));
}

#if QN_PASS_HOST
#include <quern/sort.h>

#include "particles/particles.h"

enum {
    SPEED_SAMPLES = 1024,
    MOST_CHAIN_CAPACITY = 128,
    MOST_CHAINED_STEPS = 64 /* after which the cells' crowding is measured again */
};

/* Reorder when the average particle has crossed this many faces of cells. */
static const double drift_limit = 4;

static find_bins_args binning(const sp_particle_store *p, qn_i32_1d bins) {
    return (find_bins_args){.particles = p->arrays,
                            .gas = sp_gas_of(p->gas),
                            .grid = p->domain->grid,
                            .groups = p->lists.groups,
                            .bins = bins,
                            .count = p->set.count};
}

qn_status sp_lists_set_groups(sp_particle_store *p, int groups) {
    if (p->domain->set.count * groups >= INT32_MAX) {
        return qn_fail(QN_BAD_INPUT,
                       "a rank's cells times the %d collision groups must stay under "
                       "2^31; use more ranks",
                       groups);
    }
    if (groups > 1 || p->lists.groups > 1) sp_particles_changed(p);
    p->lists.groups = groups;
    p->lists.chain_capacity = 0;
    return QN_OK;
}

static qn_status fit_to_cells(sp_particle_store *p, qn_i32_1d *view, const char *label,
                              int64_t length) {
    if (view->data && view->extent[0] == length) return QN_OK;
    qn_view_free(p->exec, view);
    return qn_view_create(p->exec, view, label, QN_DEVICE, length);
}

static qn_status borrow(sp_particle_store *p, qn_i32_1d *indices, const char *name) {
    return qn_columns_borrow(&p->set, QN_FIELD(indices), name, 1, 0);
}

static qn_status sort_bins(const sp_particle_store *p, qn_i32_1d bins, qn_i32_1d offsets,
                           qn_i32_1d order) {
    return qn_sort_by_cell_and_id(p->exec, qn_view_range(bins, 0, p->set.count).ro,
                                  qn_view_range(p->arrays.id, 0, p->set.count).ro, offsets, order);
}

qn_status sp_lists_sort_into(const sp_particle_store *p, qn_i32_1d bins, qn_i32_1d offsets,
                             qn_i32_1d order) {
    QN_TRY(qn_launch_with(p->exec, find_bins, p->set.count, binning(p, bins)));
    return sort_bins(p, bins, offsets, order);
}

qn_status sp_lists_sort(sp_particle_store *p) {
    sp_list_store *lists = &p->lists;
    if (lists->state == SP_LISTS_SORTED) return QN_OK;
    qn_columns_return(&p->set, &lists->links);
    QN_TRY(borrow(p, &lists->bins, "bins"));
    QN_TRY(borrow(p, &lists->order, "cell lists"));
    QN_TRY(
        fit_to_cells(p, &lists->offsets, "cell offsets", p->domain->set.count * lists->groups + 1));
    QN_TRY((lists->state == SP_LISTS_BINNED ? sort_bins : sp_lists_sort_into)(
        p, lists->bins, lists->offsets, lists->order));
    qn_columns_return(&p->set, &lists->bins);
    lists->state = SP_LISTS_SORTED;
    return QN_OK;
}

static bool reordering_is_due(const sp_particle_store *p) {
    const sp_list_store *lists = &p->lists;
    if (lists->reorder_every) return lists->steps_since_reordering >= lists->reorder_every;
    return lists->drift >= drift_limit;
}

static bool may_chain(const sp_particle_store *p) {
    return p->tuned && !qn_exec_is_host(p->exec) && p->lists.groups == 1;
}

/* Ids under 2^32 leave room in a word for any index, whatever a migration brings. */
static bool should_chain(const sp_particle_store *p, bool migrates) {
    const sp_list_store *lists = &p->lists;
    const int id_bits = 63 - (migrates ? 31 : sp_lists_index_bits(p));
    return may_chain(p) && lists->chain_capacity > 0 && !reordering_is_due(p) &&
           lists->chained_steps < MOST_CHAINED_STEPS && lists->measured_age + 1 < p->clock->age &&
           p->next_id >> id_bits == 0;
}

qn_status sp_lists_plan_step(sp_particle_store *p, bool migrates) {
    sp_list_store *lists = &p->lists;
    sp_particles_changed(p);
    if (!p->gas->collides) return QN_OK;
    lists->drift += lists->drift_per_second * p->clock->dt;
    lists->steps_since_reordering++;
    lists->chained_steps = should_chain(p, migrates) ? lists->chained_steps + 1 : 0;
    if (lists->groups > 1) return QN_OK;
    if (lists->chained_steps > 0)
        QN_TRY(fit_to_cells(p, &lists->heads, "cell chains", p->domain->set.count));
    const bool chains = lists->chained_steps > 0 && !migrates;
    lists->state = chains ? SP_LISTS_CHAINED : SP_LISTS_BINNED;
    return chains ? borrow(p, &lists->links, "chain links") : borrow(p, &lists->bins, "bins");
}

/* Other particles now fill the holes, and follow the old end. */
qn_status sp_lists_follow_migration(sp_particle_store *p, qn_const_i32_1d holes, int64_t before) {
    if (p->lists.state == SP_LISTS_STALE) return QN_OK;
    find_bins_args args = binning(p, p->lists.bins);
    args.places = holes;
    QN_TRY(qn_launch_with(p->exec, find_listed_bins, holes.extent[0], args));
    return qn_launch_with(p->exec, find_bins, qn_range(before, QN_MAX(before, args.count)), args);
}

static qn_status measure_drift(sp_particle_store *p) {
    const int64_t samples = QN_MIN(p->set.count, (int64_t)SPEED_SAMPLES);
    double rate = 0;
    if (samples == 0) return QN_OK;
    QN_TRY(qn_reduce(p->exec, crossing_rate, samples, &rate, .particles = p->arrays,
                     .grid = p->domain->grid, .stride = p->set.count / samples));
    p->lists.drift_per_second = rate / (double)samples;
    return QN_OK;
}

static qn_status measure_crowding(sp_particle_store *p) {
    int32_t most;
    QN_TRY(
        qn_reduce(p->exec, fullest_cell, p->domain->set.count, &most, .indices = p->lists.offsets));
    const int64_t fitting =
        qn_scratch_bytes_max(p->exec) / SP_CHAIN_TEAM / (int64_t)sizeof(int64_t);
    const bool fits = most <= QN_MIN(fitting, (int64_t)MOST_CHAIN_CAPACITY);
    p->lists.chain_capacity = fits ? QN_MAX(most, 2) : 0;
    return QN_OK;
}

static qn_status reorder(sp_particle_store *p) {
    qn_columns *set = &p->set;
    qn_columns_set_flag(set, &p->arrays.x[2], QN_UNIFORM, p->domain->grid.dimension == 2);
    qn_columns_set_flag(set, &p->arrays.species, QN_UNIFORM, p->gas->species_count == 1);
    QN_TRY(qn_columns_permute(set, qn_view_range(p->lists.order, 0, set->count).ro));
    p->lists.drift = 0;
    p->lists.steps_since_reordering = 0;
    return qn_launch(p->exec, count_up, set->count, .indices = p->lists.order);
}

qn_status sp_lists_finish_step(sp_particle_store *p) {
    sp_list_store *lists = &p->lists;
    if (lists->state == SP_LISTS_CHAINED) return QN_OK;
    if (lists->chained_steps > 0) {
        lists->state = SP_LISTS_CHAINED;
        QN_TRY(borrow(p, &lists->links, "chain links"));
        return qn_launch(p->exec, chain_particles, p->set.count, .chains = sp_lists_chains(p),
                         .indices = lists->bins);
    }
    QN_TRY(sp_lists_sort(p));
    if (may_chain(p) && lists->measured_age + 1 < p->clock->age) QN_TRY(measure_crowding(p));
    const bool due = reordering_is_due(p);
    if (due || !(lists->drift_per_second > 0)) QN_TRY(measure_drift(p));
    return due ? reorder(p) : QN_OK;
}
#endif
