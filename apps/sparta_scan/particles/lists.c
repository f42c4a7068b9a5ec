/* Which particles are in which cell, and the order of the particles in memory. Lists are sorted; or
 * where cells hold few particles they are chains, which need no sort; or where few cells
 * collide there are only the particles' bins and the cells' counts. */
#include "grid/grid.h"
#include "particles/arrays.h"

/* The first two run over particles, of a plain grid and of any. The third runs over the `holes`, of
 * which it skips those from `first` on, and then over the places from there. It puts the particles
 * on the chains or in the counts, if there are such. Places from `end` on have been emptied into
 * holes, so what they held comes off the counts. */
typedef struct {
    sp_particle_arrays particles;
    sp_gas_model gas;
    sp_cell_grid grid;
    int32_t groups;
    qn_i32_1d bins, counts;
    sp_cell_chains chains;
    qn_const_i32_1d holes;
    int64_t first, end;
} find_root_bins_args, find_bins_args, list_migrants_args;
QN_DECLARE_KERNEL(find_root_bins);
QN_DECLARE_KERNEL(find_bins);
QN_DECLARE_KERNEL(list_migrants);

QN_INLINE int32_t bin_in_cell(const find_bins_args *k, int64_t i, int32_t cell) {
    if (k->groups == 1) return cell;
    return cell * k->groups + qn_at(k->gas.species, qn_at(k->particles.species, i)).group;
}

/* Rounding may put a new particle a hair outside the rank's cells; its first flight mends that. */
QN_INLINE int32_t bin_of(const find_bins_args *k, int64_t i) {
    double x[3];
    sp_position_of(&k->particles, i, x);
    return bin_in_cell(k, i, sp_grid_nearest_cell(&k->grid, x));
}

QN_SIMD_KERNEL(find_root_bins, k, i) {
    const qn_f64_1d *at = k->particles.x;
    const double x[3] = {qn_at(at[0], i), qn_at(at[1], i), qn_at(at[2], i)};
    qn_at(k->bins, i) = bin_in_cell(k, i, sp_grid_nearest_root(&k->grid, x));
}

QN_KERNEL(find_bins, k, i) {
    qn_at(k->bins, i) = bin_of(k, i);
}

QN_KERNEL(list_migrants, k, n) {
    const int64_t holes = k->holes.extent[0];
    const int64_t i = n < holes ? qn_at(k->holes, n) : k->first + n - holes;
    if (n < holes && i >= k->first) return;
    if (i >= k->end) {
        if (qn_at(k->bins, i) >= 0) qn_atomic_add(&qn_at(k->counts, qn_at(k->bins, i)), -1);
        return;
    }
    const int32_t bin = bin_of(k, i);
    if (k->chains.heads.data)
        sp_chain_particle(&k->chains, i, bin);
    else
        qn_at(k->bins, i) = bin;
    if (k->counts.data) qn_atomic_add(&qn_at(k->counts, bin), 1);
}

/* Over particles, and over local cells. */
typedef struct {
    qn_i32_1d indices; /* the order, the offsets, and the counts */
} count_up_args, fullest_cell_args, largest_count_args;
QN_DECLARE_KERNEL(count_up);
QN_DECLARE_REDUCE(fullest_cell, qn_max_i32);
QN_DECLARE_REDUCE(largest_count, qn_max_i32);

QN_SIMD_KERNEL(count_up, k, i) {
    qn_at(k->indices, i) = (int32_t)i;
}

QN_REDUCE_KERNEL(fullest_cell, k, cell, most, qn_max_i32) {
    qn_max_i32_add(most, qn_at(k->indices, cell + 1) - qn_at(k->indices, cell));
}

QN_SIMD_REDUCE_KERNEL(largest_count, k, cell, most, qn_max_i32) {
    qn_max_i32_add(most, qn_at(k->indices, cell));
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
    STEPS_BETWEEN_LOOKS = 16, /* at a gas that was at rest, and at the share that collides */
    FIRST_LOOK = 6,           /* by when cells that start without remainders have had attempts */
    MOST_COUNTED = 512,       /* in a cell, as a due cell is sorted in quadratic time */
    LEAST_UNCHAINED = 32,
    CHAIN_MARGIN = 4 /* by which the fullest cell may soon be fuller */
};

/* Reorder when the average particle has crossed this many faces of cells. */
static const double drift_limit = 4;

/* Listing only the due cells pays while they hold under this share of the particles. */
static const double most_due_share = 0.4;

static find_bins_args binning(const sp_particle_store *p, qn_i32_1d bins) {
    return (find_bins_args){.particles = p->arrays,
                            .gas = sp_gas_of(p->gas),
                            .grid = p->domain->grid,
                            .groups = p->lists.groups,
                            .bins = bins};
}

qn_status sp_lists_set_groups(sp_particle_store *p, int groups) {
    if (p->domain->set.count * groups >= INT32_MAX) {
        return qn_fail(QN_BAD_INPUT,
                       "a rank's cells times the %d collision groups must stay under "
                       "2^31; use more ranks",
                       groups);
    }
    if (groups > 1 || p->lists.groups > 1) sp_particles_rearranged(p);
    p->lists.groups = groups;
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
    QN_TRY(sp_grid_is_plain(&p->domain->grid)
               ? qn_launch_with(p->exec, find_root_bins, p->set.count, binning(p, bins))
               : qn_launch_with(p->exec, find_bins, p->set.count, binning(p, bins)));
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

qn_status sp_lists_sort_to_measure(sp_particle_store *p) {
    sp_list_store *lists = &p->lists;
    if (p->clock->age > lists->measured_age)
        lists->measured_every = p->clock->age - lists->measured_age;
    lists->measured_age = p->clock->age;
    return sp_lists_sort(p);
}

/* Then any other form of the lists would be wasted. A subsonic inlet measures before the flight. */
static bool expects_measuring(const sp_particle_store *p) {
    const int64_t since = p->clock->age - p->lists.measured_age;
    return since == 0 || since == p->lists.measured_every;
}

static bool reordering_is_due(const sp_particle_store *p) {
    const sp_list_store *lists = &p->lists;
    if (lists->reorder_every) return lists->steps_since_reordering >= lists->reorder_every;
    return lists->drift >= drift_limit;
}

static bool may_chain(const sp_particle_store *p) {
    return p->tuned && p->lists.groups == 1 && p->lists.allows_chains;
}

static bool should_chain(const sp_particle_store *p) {
    const sp_list_store *lists = &p->lists;

    return may_chain(p) && lists->chain_capacity > 0 && !expects_measuring(p) &&
           p->next_id <= SP_LAST_CHAINED_ID;
}

/* Lists the particles that are in the holes, and those in the places from `first` up to `last`. */
static qn_status list_places(sp_particle_store *p, qn_const_i32_1d holes, int64_t first,
                             int64_t last) {
    if (p->lists.state == SP_LISTS_STALE) return QN_OK;
    list_migrants_args args = binning(p, p->lists.bins);
    args.holes = holes;
    args.first = first;
    args.end = p->set.count;
    if (p->lists.state == SP_LISTS_CHAINED) args.chains = sp_lists_chains(p);
    if (p->lists.is_counting) args.counts = p->lists.counts;
    return qn_launch_with(p->exec, list_migrants, holes.extent[0] + last - first, args);
}

static qn_status count_anew(sp_particle_store *p, int64_t particles) {
    QN_TRY(fit_to_cells(p, &p->lists.counts, "cell counts", p->domain->set.count));
    QN_TRY(qn_view_fill(p->exec, p->lists.counts, 0));
    return list_places(p, (qn_const_i32_1d){0}, 0, particles);
}

qn_status sp_lists_plan_step(sp_particle_store *p, bool migrates) {
    sp_list_store *lists = &p->lists;
    sp_particles_changed(p);
    lists->is_counting =
        p->gas->collides && p->tuned && lists->groups == 1 && lists->prefers_counts;
    if (!p->gas->collides) return QN_OK;
    lists->drift += lists->drift_per_second * p->clock->dt;
    lists->steps_since_reordering++;
    const bool chains = !lists->is_counting && should_chain(p);
    if (lists->groups > 1) return QN_OK;
    lists->flight_end = p->set.count;
    if (!chains) {
        lists->state = SP_LISTS_BINNED;
        QN_TRY(borrow(p, &lists->bins, "bins"));
        if (!lists->is_counting) return QN_OK;
        const bool are_right = lists->counted_age == p->clock->age - 1;
        lists->counted_age = p->clock->age;
        return are_right ? QN_OK : count_anew(p, p->first_new);
    }

    /* A migration may move the last particles to close its holes, and a chain cannot follow them.
     * So they wait, in a number well above that of the holes to be expected. */
    const int64_t waiting = migrates ? 2 * lists->last_leavers + LEAST_UNCHAINED : 0;
    lists->flight_end -= QN_MIN(waiting, p->set.count);
    lists->state = SP_LISTS_CHAINED;
    QN_TRY(fit_to_cells(p, &lists->heads, "cell chains",
                        p->domain->set.count << sp_lists_chains(p).counted));
    QN_TRY(fit_to_cells(p, &lists->offsets, "cell offsets", p->domain->set.count + 1));
    return borrow(p, &lists->links, "chain links");
}

qn_status sp_lists_start_again(sp_particle_store *p) {
    if (p->lists.is_counting) return count_anew(p, p->set.count);
    if (p->lists.state == SP_LISTS_CHAINED)
        QN_TRY(qn_view_fill(p->exec, p->lists.heads, SP_CHAIN_END));
    return list_places(p, (qn_const_i32_1d){0}, 0, p->set.count);
}

qn_status sp_lists_follow_migration(sp_particle_store *p, int64_t flown, qn_const_i32_1d holes) {
    sp_list_store *lists = &p->lists;
    const int64_t count = p->set.count;
    lists->last_leavers = holes.extent[0];

    /* So many may have left that chained particles have moved. */
    if (lists->state == SP_LISTS_CHAINED && count < lists->flight_end)
        return sp_lists_start_again(p);
    return list_places(p, holes, QN_MIN(lists->flight_end, count),
                       lists->is_counting ? QN_MAX(flown, count) : count);
}

/* Collective. The slowest rank sets the pace, so the rate is that of the rank with the most
 * crossings, for each particle of the fullest. A few fast particles alone on a rank do not count.
 */
static qn_status measure_drift(sp_particle_store *p) {
    enum { CROSSINGS, PARTICLES, FIGURES };
    const int64_t samples = QN_MIN(p->set.count, (int64_t)SPEED_SAMPLES);
    double most[FIGURES] = {[PARTICLES] = (double)p->set.count};
    if (samples > 0) {
        QN_TRY(qn_reduce(p->exec, crossing_rate, samples, &most[CROSSINGS], .particles = p->arrays,
                         .grid = p->domain->grid, .stride = p->set.count / samples));
        most[CROSSINGS] *= most[PARTICLES] / (double)samples;
    }
    qn_comm_reduce(p->comm, QN_OP_MAX, QN_F64, most, FIGURES);
    if (most[PARTICLES] > 0) p->lists.drift_per_second = most[CROSSINGS] / most[PARTICLES];
    return QN_OK;
}

static void fit_chains(sp_particle_store *p, int64_t fullest) {
    const int64_t in_scratch =
        qn_scratch_bytes_max(p->exec) / SP_CHAIN_TEAM / (int64_t)sizeof(int32_t) - 2;
    const int64_t most =
        qn_exec_is_host(p->exec) ? SP_LONGEST_CHAIN : QN_MIN(in_scratch, SP_LONGEST_CHAIN);
    p->lists.chain_capacity = fullest <= most ? (int32_t)QN_MIN(fullest + CHAIN_MARGIN, most) : 0;
}

static qn_status measure_crowding(sp_particle_store *p) {
    int32_t most;
    QN_TRY(
        qn_reduce(p->exec, fullest_cell, p->domain->set.count, &most, .indices = p->lists.offsets));
    fit_chains(p, QN_MAX(most, 0));
    return QN_OK;
}

bool sp_lists_await_order(const sp_particle_store *p) {
    return p->lists.state == SP_LISTS_CHAINED && reordering_is_due(p);
}

qn_status sp_lists_reorder(sp_particle_store *p, qn_const_i32_1d order) {
    qn_columns *set = &p->set;
    qn_columns_set_flag(set, &p->arrays.x[2], QN_UNIFORM, p->domain->grid.dimension == 2);
    qn_columns_set_flag(set, &p->arrays.species, QN_UNIFORM, p->gas->species_count == 1);
    p->lists.drift = 0;
    p->lists.steps_since_reordering = 0;
    return qn_columns_permute(set, qn_view_range(order, 0, set->count));
}

static qn_status reorder_as_sorted(sp_particle_store *p) {
    QN_TRY(sp_lists_reorder(p, p->lists.order.ro));
    return qn_launch(p->exec, count_up, p->set.count, .indices = p->lists.order);
}

/* More often at first, so that a short run also gets the better form. */
static bool should_look(const sp_particle_store *p) {
    const int64_t last = p->lists.looked.age;
    return p->tuned && p->lists.groups == 1 &&
           p->clock->age >= last + QN_MIN(last + FIRST_LOOK, (int64_t)STEPS_BETWEEN_LOOKS);
}

/* By the steps since the last look. No result depends on the choice, so each rank makes its own. */
static qn_status choose_form(sp_particle_store *p) {
    sp_list_store *lists = &p->lists;
    const int64_t *run = p->events.local.run;
    QN_TRY(sp_events_collect(p));
    lists->prefers_counts = (double)(run[SP_COUNT_CANDIDATES] - lists->looked.candidates) <
                            most_due_share * (double)(run[SP_COUNT_MOVES] - lists->looked.moves);
    lists->looked.age = p->clock->age;
    lists->looked.moves = run[SP_COUNT_MOVES];
    lists->looked.candidates = run[SP_COUNT_CANDIDATES];
    if (lists->longest_chain) fit_chains(p, lists->longest_chain);
    lists->longest_chain = 0;
    if (!lists->prefers_counts || lists->state == SP_LISTS_CHAINED) return QN_OK;
    int32_t most;
    const int64_t cells = p->domain->set.count;
    QN_TRY(lists->is_counting
               ? qn_reduce(p->exec, largest_count, cells, &most, .indices = lists->counts)
               : qn_reduce(p->exec, fullest_cell, cells, &most, .indices = lists->offsets));
    lists->prefers_counts = most <= MOST_COUNTED;
    return QN_OK;
}

qn_status sp_lists_finish_step(sp_particle_store *p) {
    sp_list_store *lists = &p->lists;
    const bool due = reordering_is_due(p), is_measured = expects_measuring(p);
    const bool looks =
        !(lists->drift_per_second > 0) && lists->steps_since_reordering % STEPS_BETWEEN_LOOKS == 1;
    if (due || looks) QN_TRY(measure_drift(p));
    if (lists->state != SP_LISTS_CHAINED && (!lists->is_counting || due || is_measured)) {
        QN_TRY(sp_lists_sort(p));
        if (may_chain(p) && !is_measured && !lists->is_counting) QN_TRY(measure_crowding(p));
        if (due) QN_TRY(reorder_as_sorted(p));
    }
    return should_look(p) ? choose_form(p) : QN_OK;
}
#endif
