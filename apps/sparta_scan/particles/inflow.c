/* Drawing the particles of inlets. A task is an inlet, or one member of the gas at one. */
#include "particles/inflow.h"

#include "particles/source.h"
#include "particles/wall_tally.h"

typedef struct {
    sp_const_inlet_1d inlets;
    qn_const_f64_2d shares;
    int32_t tasks_an_inlet;
    sp_quota quota; /* without particles, each task rounds its expected count at random */
    int64_t id_stride;
    qn_random_key particle_key;
    qn_i64_1d offsets; /* one more than there are tasks; at first their counts */
} inflow_plan, count_inflow_args;
QN_DECLARE_KERNEL(count_inflow);

/* Over those that are counted: flags those that this rank is to make. Gives how many of its own
 * fall in a body or outside the region. */
typedef struct {
    inflow_plan plan;
    sp_cell_grid grid;
    bool has_region;
    qn_region region;
    qn_u8_1d kept;
} sift_inflow_args;
QN_DECLARE_REDUCE(sift_inflow, qn_sum_i64);

/* Over the new particles, which go to `first` and on. They are those `kept`, if that has data. */
typedef struct {
    inflow_plan plan;
    sp_cell_grid grid;
    sp_particle_arrays particles;
    sp_gas_model gas;
    uint8_t species[SP_SPECIES_LIMIT];
    sp_const_wall_tally_1d tallies;
    qn_const_i32_1d kept;
    int64_t first;
} draw_inflow_args;
QN_DECLARE_KERNEL(draw_inflow);

QN_INLINE int64_t first_id_of(const inflow_plan *plan, int64_t task) {
    const sp_inlet *inlet = &qn_at(plan->inlets, task / plan->tasks_an_inlet);
    if (plan->quota.particles)
        return plan->quota.first_id + sp_quota_before(&plan->quota, inlet->before);
    const int64_t earlier = task % plan->tasks_an_inlet * (inlet->weight / plan->tasks_an_inlet);
    return plan->quota.first_id + (inlet->before + earlier) * plan->id_stride;
}

QN_KERNEL(count_inflow, k, task) {
    const int64_t index = task / k->tasks_an_inlet, first_id = first_id_of(k, task);
    const sp_inlet *inlet = &qn_at(k->inlets, index);
    if (k->quota.particles) {
        qn_at(k->offsets, task) = k->quota.first_id +
                                  sp_quota_before(&k->quota, inlet->before + inlet->weight) -
                                  first_id;
        return;
    }
    double expected = inlet->expected;
    if (k->tasks_an_inlet > 1) expected *= qn_at(k->shares, index, task % k->tasks_an_inlet);
    qn_random random = qn_random_start(k->quota.key, (uint64_t)first_id);
    const int64_t count = (int64_t)(expected + qn_random_uniform(&random));
    qn_at(k->offsets, task) = QN_MIN(count, inlet->weight / k->tasks_an_inlet * k->id_stride);
}

/* A particle that is due, and its random numbers once its place has been drawn. */
typedef struct {
    int64_t task, id;
    const sp_inlet *inlet;
    double x[3];
    qn_random random;
} candidate;

/* One from an element starts a skin's thickness in front of it. */
QN_INLINE candidate candidate_at(const inflow_plan *plan, const sp_cell_grid *grid, int64_t n) {
    candidate c;
    c.task = sp_place_of_particle(plan->offsets.ro, n);
    c.inlet = &qn_at(plan->inlets, c.task / plan->tasks_an_inlet);
    c.id = first_id_of(plan, c.task) + (n - qn_at(plan->offsets, c.task));
    c.random = qn_random_start(plan->particle_key, (uint64_t)c.id);
    const bool is_element = c.inlet->element != SP_NO_ELEMENT;
    double first = qn_random_uniform(&c.random), second = qn_random_uniform(&c.random);
    if (is_element && grid->dimension == 3 && first + second > 1) {
        first = 1 - first;
        second = 1 - second;
    }
    for (int axis = 0; axis < 3; axis++) {
        const double x = c.inlet->origin[axis] + first * c.inlet->edge[0][axis] +
                         second * c.inlet->edge[1][axis] +
                         (is_element ? grid->mesh.skin * c.inlet->normal[axis] : 0);
        c.x[axis] = sp_clamp(x, grid->lo[axis], grid->hi[axis]);
    }
    return c;
}

/* Every rank near an element draws all its particles, and keeps those in its own cells. */
QN_REDUCE_KERNEL(sift_inflow, k, n, refused, qn_sum_i64) {
    const candidate c = candidate_at(&k->plan, &k->grid, n);
    int32_t plane[3];
    sp_grid_planes_at(&k->grid, c.x, plane);
    const bool mine = c.inlet->element == SP_NO_ELEMENT || sp_grid_owns(&k->grid, plane);
    const bool kept =
        mine && (!k->has_region || qn_region_contains(&k->region, c.x)) &&
        (!c.inlet->is_obstructed || sp_whereabouts_of(&k->grid.mesh, c.x) == SP_IN_GAS);
    qn_at(k->kept, n) = kept;
    *refused += mine && !kept;
}

QN_KERNEL(draw_inflow, k, n) {
    const inflow_plan *plan = &k->plan;
    candidate c = candidate_at(plan, &k->grid, k->kept.data ? qn_at(k->kept, n) : n);
    const sp_inlet *inlet = c.inlet;
    const int member = plan->tasks_an_inlet > 1
                           ? (int)(c.task % plan->tasks_an_inlet)
                           : sp_draw_member(&qn_at(plan->shares, c.task, 0),
                                            (int)plan->shares.extent[1], &c.random);
    sp_molecule molecule =
        sp_draw_molecule(&k->gas, k->species[member], inlet->stream, inlet->temp, &c.random);
    const double likeliest =
        sqrt(2.0) * sp_thermal_speed(qn_at(k->gas.species, molecule.species).mass, inlet->temp[0]);
    if (likeliest > 0) {
        const double drawn = sp_dot(molecule.v, inlet->normal);
        const double inward =
            likeliest *
            sp_draw_crossing_speed(&c.random, sp_dot(inlet->stream, inlet->normal) / likeliest);
        for (int axis = 0; axis < 3; axis++)
            molecule.v[axis] =
                (molecule.v[axis] - drawn * inlet->normal[axis]) + inward * inlet->normal[axis];
    }
    sp_store_particle(&k->particles, k->first + n, c.id, c.x, &molecule);
    if (inlet->element == SP_NO_ELEMENT || k->tallies.extent[0] == 0) return;
    sp_wall_event event = sp_element_event(&k->grid.mesh, inlet->element, c.x, &molecule);
    event.arrives = false;
    sp_tally_wall_event(k->tallies, &k->gas, &event);
}

#if QN_PASS_HOST
#include <quern/scan.h>
#include <quern/select.h>

static const sp_mixture *mixture_of(const sp_inflow *inflow) {
    return &inflow->particles->gas->mixtures[inflow->mixture];
}

static int tasks_an_inlet(const sp_inflow *inflow) {
    return inflow->per_species && !inflow->quota ? mixture_of(inflow)->members : 1;
}

void sp_inflow_destroy(sp_inflow *inflow) {
    if (!inflow->particles) return;
    qn_exec *exec = inflow->particles->exec;
    qn_view_free(exec, &inflow->device_inlets);
    qn_view_free(exec, &inflow->device_shares);
    qn_view_free(exec, &inflow->inlets);
    qn_view_free(exec, &inflow->fractions);
    qn_view_free(exec, &inflow->shares);
    qn_view_free(exec, &inflow->keys);
    qn_view_free(exec, &inflow->offsets);
    qn_view_free(exec, &inflow->cell_sums);
}

qn_status sp_inflow_clear(sp_inflow *inflow) {
    qn_exec *exec = inflow->particles->exec;
    const int members = mixture_of(inflow)->members;
    sp_inflow_destroy(inflow);
    inflow->count = inflow->total_weight = 0;
    inflow->id_stride = 1;
    inflow->sifts = inflow->region && inflow->region->parts;
    QN_TRY(qn_view_create(exec, &inflow->inlets, "inlets", QN_HOST, 0));
    QN_TRY(qn_view_create(exec, &inflow->fractions, "inlets' fractions", QN_HOST, 0, members));
    QN_TRY(qn_view_create(exec, &inflow->shares, "inlets' shares", QN_HOST, 0, members));
    return qn_view_create(exec, &inflow->keys, "inlets' order", QN_HOST, 0);
}

/* Molecules that cross a unit of area in a second, at unit density. */
static double flux_of(double mass, double temp, double stream) {
    if (temp == 0) return fmax(stream, 0);
    const double speed = sqrt(2 * SP_BOLTZMANN * temp / mass), s = stream / speed;
    if (s <= -2.99) return 0;
    return speed * (exp(-s * s) + sqrt(SP_PI) * s * erfc(-s)) / (2 * sqrt(SP_PI));
}

/* Members that do not come by their own flux come by their fractions, if they can cross at all. */
qn_status sp_inflow_flux(const sp_inflow *inflow, const sp_inlet *inlet, double nrho,
                         const sp_mixture *mix, double *expected, double *shares) {
    const sp_particle_store *p = inflow->particles;
    const double stream = sp_dot(inlet->stream, inlet->normal);
    double flux = 0, all_shares = 0;
    QN_TRY(sp_mixture_fractions(mix, shares));
    for (int member = 0; member < mix->members; member++) {
        const double given = mix->fraction[member]; /* a shortfall from 1 adds nothing to a flux */
        const double own =
            (isnan(given) ? shares[member] : given) *
            flux_of(p->gas->species[mix->species[member]].mass, inlet->temp[0], stream);
        if (tasks_an_inlet(inflow) > 1 || own == 0) shares[member] = own;
        flux += own;
        all_shares += shares[member];
    }
    for (int member = 0; member < mix->members && flux > 0; member++) shares[member] /= all_shares;
    *expected = flux * nrho * inlet->area * p->clock->dt / p->gas->fnum;
    return QN_OK;
}

/* A subsonic inlet's count changes, so it gets as many ids in each step as the fullest needs. More
 * than 2^34 in a step could not be stored, and sp_particles_require_room refuses them. */
int64_t sp_inflow_weight(const sp_inflow *inflow, const sp_inlet *inlet, double size) {
    if (inflow->is_subsonic) return tasks_an_inlet(inflow);
    if (!(inlet->expected > 0)) return 0;
    if (inflow->quota) return llround(size * 0x1p61);
    return ((int64_t)fmin(inlet->expected, 0x1p34) + 1) * tasks_an_inlet(inflow);
}

qn_status sp_inflow_add(sp_inflow *inflow, const sp_inlet *inlet, const sp_mixture *mix,
                        const double *shares, int64_t key) {
    qn_exec *exec = inflow->particles->exec;
    if (inlet->weight == 0) return QN_OK;
    const int64_t n = inflow->count++;
    QN_TRY(qn_view_reserve(exec, &inflow->inlets, n + 1));
    QN_TRY(qn_view_reserve(exec, &inflow->fractions, n + 1));
    QN_TRY(qn_view_reserve(exec, &inflow->shares, n + 1));
    QN_TRY(qn_view_reserve(exec, &inflow->keys, n + 1));
    qn_at(inflow->inlets, n) = *inlet;
    qn_at(inflow->keys, n) = key;
    for (int member = 0; member < mix->members; member++) {
        qn_at(inflow->fractions, n, member) = mix->fraction[member];
        qn_at(inflow->shares, n, member) = shares[member];
    }
    inflow->sifts |= inlet->is_obstructed;
    return QN_OK;
}

static qn_status place_inlets(sp_inflow *inflow, int64_t key_limit) {
    const sp_particle_store *p = inflow->particles;
    qn_i64_1d weights;
    QN_TRY(qn_view_create(p->exec, &weights, "inlets' weights", QN_HOST, inflow->count));
    for (int64_t n = 0; n < inflow->count; n++) qn_at(weights, n) = qn_at(inflow->inlets, n).weight;
    QN_TRY(sp_offsets_by_key(p->comm, qn_view_range(inflow->keys, 0, inflow->count).ro, key_limit,
                             weights, &inflow->total_weight));
    for (int64_t n = 0; n < inflow->count; n++) qn_at(inflow->inlets, n).before = qn_at(weights, n);
    qn_view_free(p->exec, &weights);
    return QN_OK;
}

/* Of the ranks near an element, the one with its first vertex answers for it. */
qn_status sp_inflow_upload(sp_inflow *inflow) {
    const sp_particle_store *p = inflow->particles;
    inflow->expected = inflow->variance = 0;
    for (const sp_inlet *inlet = inflow->inlets.data; inlet < inflow->inlets.data + inflow->count;
         inlet++) {
        int32_t plane[3];
        sp_grid_planes_at(&p->domain->host, inlet->origin, plane);
        if (inlet->element != SP_NO_ELEMENT && !sp_grid_owns(&p->domain->host, plane)) continue;
        inflow->expected += inflow->quota ? (double)inflow->quota * (double)inlet->weight /
                                                (double)inflow->total_weight
                                          : inlet->expected;
        if (!inflow->quota) inflow->variance += fmin(tasks_an_inlet(inflow) / 4.0, inlet->expected);
    }
    QN_TRY(qn_view_copy(p->exec, inflow->device_inlets, inflow->inlets));
    return qn_view_copy(p->exec, inflow->device_shares, inflow->shares);
}

qn_status sp_inflow_finish(sp_inflow *inflow, int64_t key_limit) {
    qn_exec *exec = inflow->particles->exec;
    if (key_limit) QN_TRY(place_inlets(inflow, key_limit));
    qn_view_free(exec, &inflow->keys);
    QN_TRY(qn_view_resize(exec, &inflow->inlets, inflow->count));
    QN_TRY(qn_view_resize(exec, &inflow->shares, inflow->count, inflow->shares.extent[1]));
    QN_TRY(qn_view_mirror(exec, &inflow->device_inlets, inflow->inlets, QN_DEVICE));
    QN_TRY(qn_view_mirror(exec, &inflow->device_shares, inflow->shares, QN_DEVICE));
    QN_TRY(qn_view_create(exec, &inflow->offsets, "new particle offsets", QN_UNINITIALIZED,
                          inflow->count * tasks_an_inlet(inflow) + 1));
    return sp_inflow_upload(inflow);
}

/* Lists the candidates that this rank makes, in a new view, and leaves their number in *count. */
static qn_status sift(const sp_inflow *inflow, const inflow_plan *plan, qn_i32_1d *kept,
                      int64_t *count, int64_t *refused) {
    sp_particle_store *p = inflow->particles;
    sift_inflow_args args = {.plan = *plan, .grid = p->domain->grid, .has_region = inflow->region};
    if (inflow->region) args.region = *inflow->region;
    if (*count > QN_ITEM_LIMIT)
        return qn_fail(QN_BAD_INPUT, "a rank can let in at most %d particles in a step",
                       QN_ITEM_LIMIT);
    QN_TRY(qn_view_reserve(p->exec, &p->kept_flags, *count));
    QN_TRY(qn_view_reserve(p->exec, &p->kept, *count));
    args.kept = qn_view_range(p->kept_flags, 0, *count);
    *kept = p->kept;
    QN_TRY(qn_reduce_with(p->exec, sift_inflow, *count, refused, QN_HOST, args));
    return qn_select_flagged(p->exec, args.kept.ro, p->kept, count, QN_HOST);
}

qn_status sp_inflow_emit(sp_inflow *inflow, int64_t *refused) {
    sp_particle_store *p = inflow->particles;
    *refused = 0;
    if (inflow->total_weight == 0) return QN_OK;
    if (inflow->is_subsonic) QN_TRY(sp_inflow_follow_cells(inflow));
    inflow_plan plan = {.inlets = inflow->device_inlets.ro,
                        .shares = inflow->device_shares.ro,
                        .tasks_an_inlet = tasks_an_inlet(inflow),
                        .quota = {.key = sp_random_key_now(p, SP_RANDOM_NEW_COUNTS),
                                  .particles = inflow->quota,
                                  .weight = inflow->total_weight},
                        .id_stride = inflow->id_stride,
                        .particle_key = sp_random_key_now(p, SP_RANDOM_NEW_PARTICLES),
                        .offsets = inflow->offsets};
    QN_TRY(sp_claim_ids(p,
                        inflow->quota ? (double)inflow->quota
                                      : (double)inflow->total_weight * (double)inflow->id_stride,
                        &plan.quota.first_id));
    const int64_t tasks = inflow->offsets.extent[0] - 1;
    if (tasks == 0) return QN_OK;
    int64_t count;
    qn_i32_1d kept = {0};
    QN_TRY(qn_launch_with(p->exec, count_inflow, tasks, plan));
    QN_TRY(qn_offset_scan_i64(p->exec, qn_view_range(plan.offsets, 0, tasks).ro, plan.offsets,
                              &count));
    if (inflow->sifts && count > 0) QN_TRY(sift(inflow, &plan, &kept, &count, refused));
    sp_particles_changed(p);
    QN_TRY(qn_columns_extend(&p->set, count));
    draw_inflow_args args = {.plan = plan,
                             .grid = p->domain->grid,
                             .particles = p->arrays,
                             .gas = sp_gas_of(p->gas),
                             .tallies = p->tallies.device.ro,
                             .kept = kept.ro,
                             .first = p->set.count - count};
    for (int member = 0; member < mixture_of(inflow)->members; member++)
        args.species[member] = (uint8_t)mixture_of(inflow)->species[member];
    return qn_launch_with(p->exec, draw_inflow, count, args);
}
#endif
