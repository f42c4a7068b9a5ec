#include "step/lists.h"

#include <quern/sort.h>

#include "kernels/arrange.h"
#include "kernels/chains.h"
#include "step/particles.h"

enum {
    SPEED_SAMPLES = 1024,
    MOST_CHAIN_CAPACITY = 128,
    MOST_CHAINED_STEPS = 64 /* after which the cells' crowding is measured again */
};

/* Reorder when the average particle has crossed this many planes of cells. */
static const double DRIFT_LIMIT = 4;

static find_bins_args binning(const simulation *sim) {
    return (find_bins_args){sim->particles.arrays, gas_of(sim), sim->domain.grid, sim->lists.groups,
                            sim->particles.bin};
}

qn_status lists_set_groups(simulation *sim, int groups) {
    if (local_cells(sim) * groups >= INT32_MAX) {
        return qn_fail(QN_BAD_INPUT,
                       "a rank's cells times the %d collision groups must stay under "
                       "2^31; use more ranks",
                       groups);
    }
    if (groups > 1 || sim->lists.groups > 1) particles_changed(sim);
    sim->lists.groups = groups;
    sim->lists.chain_capacity = 0;
    return QN_OK;
}

static qn_status fit_to_cells(simulation *sim, qn_i32_1d *view, const char *label, int64_t length) {
    if (view->data && view->extent[0] == length) return QN_OK;
    qn_view_free(sim->exec, view);
    return qn_view_create(sim->exec, view, label, QN_DEVICE, length);
}

qn_status lists_sort(simulation *sim) {
    const particle_store *store = &sim->particles;
    list_store *lists = &sim->lists;
    if (lists->state == LISTS_SORTED) return QN_OK;
    if (lists->state != LISTS_BINNED) {
        QN_TRY(qn_launch_with(sim->exec, find_bins, store->count, binning(sim)));
    }
    QN_TRY(
        fit_to_cells(sim, &lists->offsets, "cell offsets", local_cells(sim) * lists->groups + 1));
    QN_TRY(qn_sort_by_cell_and_id(sim->exec, qn_view_range(store->bin, 0, store->count).ro,
                                  qn_view_range(store->arrays.id, 0, store->count).ro,
                                  lists->offsets, store->order));
    lists->state = LISTS_SORTED;
    return QN_OK;
}

cell_lists lists_sorted(const simulation *sim) {
    return (cell_lists){sim->lists.offsets.ro, sim->particles.order.ro, sim->lists.groups};
}

cell_chains lists_chains(const simulation *sim) {
    return (cell_chains){sim->lists.heads, sim->particles.bin};
}

int lists_index_bits(const simulation *sim) {
    return 64 - __builtin_clzll((uint64_t)sim->particles.count | 1);
}

static bool reordering_is_due(const simulation *sim) {
    const list_store *lists = &sim->lists;
    if (lists->reorder_every) return lists->steps_since_reordering >= lists->reorder_every;
    return lists->drift >= DRIFT_LIMIT;
}

static bool may_chain(const simulation *sim) {
    return sim->tuned && !qn_exec_is_host(sim->exec) && sim->lists.groups == 1;
}

/* Ids under 2^32 leave room in a word for any index, whatever a migration brings. */
static bool should_chain(const simulation *sim, bool migrates) {
    const list_store *lists = &sim->lists;
    const int id_bits = 63 - (migrates ? 31 : lists_index_bits(sim));
    return may_chain(sim) && lists->chain_capacity > 0 && !reordering_is_due(sim) &&
           lists->chained_steps < MOST_CHAINED_STEPS && lists->measured_age + 1 < sim->age &&
           sim->particles.next_id >> id_bits == 0;
}

qn_status lists_plan_step(simulation *sim, bool migrates) {
    list_store *lists = &sim->lists;
    particles_changed(sim);
    if (!sim->collider.on) return QN_OK;
    lists->drift += lists->drift_per_second * sim->dt;
    lists->steps_since_reordering++;
    lists->chained_steps = should_chain(sim, migrates) ? lists->chained_steps + 1 : 0;
    if (lists->groups == 1) lists->state = LISTS_BINNED;
    if (lists->chained_steps == 0) return QN_OK;
    if (!migrates) lists->state = LISTS_CHAINED;
    return fit_to_cells(sim, &lists->heads, "cell chains", local_cells(sim));
}

/* Other particles now fill the holes, and follow the old end. */
qn_status lists_follow_migration(simulation *sim, qn_const_i32_1d holes, int64_t before) {
    const int64_t count = sim->particles.count;
    if (sim->lists.state == LISTS_STALE) return QN_OK;
    QN_TRY(qn_launch(sim->exec, find_listed_bins, holes.extent[0], binning(sim), holes, count));
    return qn_launch_with(sim->exec, find_bins, qn_range(before, QN_MAX(before, count)),
                          binning(sim));
}

static qn_status measure_drift(simulation *sim) {
    const particle_store *store = &sim->particles;
    const int64_t samples = QN_MIN(store->count, (int64_t)SPEED_SAMPLES);
    double rate = 0;
    if (samples == 0) return QN_OK;
    QN_TRY(qn_reduce(sim->exec, crossing_rate, samples, &rate, store->arrays, sim->domain.grid,
                     store->count / samples));
    sim->lists.drift_per_second = rate / (double)samples;
    return QN_OK;
}

static qn_status measure_crowding(simulation *sim) {
    int32_t most;
    QN_TRY(qn_reduce(sim->exec, fullest_cell, local_cells(sim), &most, sim->lists.offsets.ro));
    const int64_t fitting = qn_scratch_bytes_max(sim->exec) / CHAIN_TEAM / (int64_t)sizeof(int64_t);
    const bool fits = most <= QN_MIN(fitting, (int64_t)MOST_CHAIN_CAPACITY);
    sim->lists.chain_capacity = fits ? QN_MAX(most, 2) : 0;
    return QN_OK;
}

qn_status lists_finish_step(simulation *sim) {
    list_store *lists = &sim->lists;
    if (lists->state == LISTS_CHAINED) return QN_OK;
    if (lists->chained_steps > 0) {
        lists->state = LISTS_CHAINED;
        return qn_launch(sim->exec, chain_particles, sim->particles.count, lists_chains(sim));
    }
    QN_TRY(lists_sort(sim));
    if (may_chain(sim) && lists->measured_age + 1 < sim->age) QN_TRY(measure_crowding(sim));
    const bool due = reordering_is_due(sim);
    if (due || !(lists->drift_per_second > 0)) QN_TRY(measure_drift(sim));
    if (!due) return QN_OK;
    lists->drift = 0;
    lists->steps_since_reordering = 0;
    return particles_reorder(sim);
}
