/* Filling the gas's volume with particles. Cells share an exact number by their volumes, and a
 * particle is drawn again until it is in its cell's gas, and in the region. */
#include <quern/script/regions.h>

#include "grid/grid.h"
#include "particles/source.h"

typedef struct {
    sp_cell_grid grid;
    qn_region region;
    qn_random_key key;
} filling;

/* Over local cells: the volume to be filled. Where that has no closed form, it comes from a
 * jittered lattice of points, with `samples` along each axis. */
typedef struct {
    filling space;
    int32_t samples;
    qn_f64_1d volumes;
} measure_volumes_args;
QN_DECLARE_KERNEL(measure_volumes);

/* Over the new particles, which go to `first` and on. */
typedef struct {
    filling space;
    sp_particle_arrays particles;
    sp_gas_model gas;
    int32_t members;
    uint8_t species[SP_SPECIES_LIMIT];
    double share[SP_SPECIES_LIMIT], stream[3], temp[3];
    qn_const_i64_1d offsets, first_ids; /* of the cells */
    int64_t first;
} draw_filling_args;
QN_DECLARE_KERNEL(draw_filling);

/* A cell's part within the region's bounds. Tells whether that is all of it. */
QN_INLINE bool bounds_to_fill(const filling *space, int32_t cell, sp_bounds *box) {
    bool whole = true;
    *box = sp_grid_cell_bounds(&space->grid, cell);
    for (int axis = 0; axis < space->grid.dimension; axis++) {
        whole &= space->region.lo[axis] <= box->lo[axis] && space->region.hi[axis] >= box->hi[axis];
        box->lo[axis] = fmax(box->lo[axis], space->region.lo[axis]);
        box->hi[axis] = fmin(box->hi[axis], space->region.hi[axis]);
    }
    return whole;
}

QN_INLINE bool is_in_gas_of(const sp_cell_grid *grid, const sp_cell_info *info, int32_t cell,
                            const double x[3]) {
    return info->kind != SP_CELL_CUT || (sp_whereabouts_of(&grid->mesh, x) == SP_IN_GAS &&
                                         (!info->piece || sp_grid_nearest_cell(grid, x) == cell));
}

QN_INLINE double sample_share(const measure_volumes_args *k, int32_t cell, const sp_bounds *box,
                              bool minds_bodies) {
    const sp_cell_grid *grid = &k->space.grid;
    const sp_cell_info info = sp_grid_cell_info(grid, cell);
    const int32_t n = k->samples, points = n * n * (grid->dimension == 3 ? n : 1);
    qn_random random = qn_random_start(k->space.key, (uint64_t)sp_grid_global_cell(grid, cell));
    int32_t hits = 0;
    for (int32_t point = 0; point < points; point++) {
        double fraction[3], x[3];
        for (int32_t axis = 0, rest = point; axis < 3; axis++, rest /= n)
            fraction[axis] = (rest % n + qn_random_uniform(&random)) / n;
        sp_bounds_point(box, fraction, grid->dimension, x);
        hits += qn_region_contains(&k->space.region, x) &&
                (!minds_bodies || is_in_gas_of(grid, &info, cell, x));
    }
    return (double)hits / points;
}

QN_KERNEL(measure_volumes, k, index) {
    const sp_cell_grid *grid = &k->space.grid;
    const int32_t cell = (int32_t)index;
    const double gas = sp_grid_gas_volume(grid, cell);
    sp_bounds box;
    const bool whole = bounds_to_fill(&k->space, cell, &box);
    const double bounded = gas > 0 ? sp_bounds_volume(&box, grid->dimension) : 0;
    double share = k->space.region.parts && bounded > 0 ? sample_share(k, cell, &box, false) : 1;
    const bool is_all = whole && share == 1;
    if (!is_all && bounded * share > 0 && sp_grid_cell_info(grid, cell).kind == SP_CELL_CUT)
        share = sample_share(k, cell, &box, true);
    qn_at(k->volumes, cell) = is_all ? gas : bounded * share;
}

/* A sliver that this many draws miss gets its rare particle at its anchor. */
enum { MOST_DRAWS = 1 << 18 };

QN_KERNEL(draw_filling, k, n) {
    const sp_cell_grid *grid = &k->space.grid;
    const int32_t cell = (int32_t)sp_place_of_particle(k->offsets, n);
    const int64_t id = qn_at(k->first_ids, cell) + (n - qn_at(k->offsets, cell));
    qn_random random = qn_random_start(k->space.key, (uint64_t)id);
    const int member = sp_draw_member(k->share, k->members, &random);
    const sp_molecule molecule =
        sp_draw_molecule(&k->gas, k->species[member], k->stream, k->temp, &random);

    const sp_cell_info info = sp_grid_cell_info(grid, cell);
    sp_bounds box;
    bounds_to_fill(&k->space, cell, &box);
    double x[3];
    bool placed = false;
    for (int32_t draws = 0; draws < MOST_DRAWS && !placed; draws++) {
        double fraction[3];
        for (int axis = 0; axis < 3; axis++) fraction[axis] = qn_random_uniform(&random);
        sp_bounds_point(&box, fraction, grid->dimension, x);
        placed = qn_region_contains(&k->space.region, x) && is_in_gas_of(grid, &info, cell, x);
    }
    for (int axis = 0; axis < 3 && !placed && info.kind == SP_CELL_CUT; axis++)
        x[axis] = qn_at(grid->tables.anchors, info.anchor, axis);
    sp_store_particle(&k->particles, k->first + n, id, x, &molecule);
}

#if QN_PASS_HOST
#include <inttypes.h>

#include <quern/scan.h>

#include "particles/particles.h"

/* The lattice has about this many points in all, and at least 64 in a cell. */
static const double all_samples = 1 << 18;

typedef struct {
    sp_particle_store *p;
    filling space;
    qn_f64_1d volumes; /* in host memory */
    double unit;       /* of a weight */
    qn_i64_1d rows;    /* the weight before each row of roots */
    double volume, local_volume;
    sp_quota quota;
} fill_job;

static int64_t weight_of(const fill_job *job, int32_t cell) {
    return llround(qn_at(job->volumes, cell) / job->unit);
}

static qn_status measure(fill_job *job, qn_f64_1d on_device) {
    sp_particle_store *p = job->p;
    const sp_cell_grid *grid = &p->domain->host;
    const qn_region *region = &job->space.region;
    sp_bounds box = sp_grid_box(grid);
    for (int axis = 0; axis < grid->dimension; axis++) {
        box.lo[axis] = fmax(box.lo[axis], region->lo[axis]);
        box.hi[axis] = fmin(box.hi[axis], region->hi[axis]);
    }
    const double bounded = sp_bounds_volume(&box, grid->dimension);
    if (bounded == 0 || (grid->dimension == 2 && (region->lo[2] > 0 || region->hi[2] < 0)))
        return QN_OK;
    const double cells = fmax(bounded / grid->cell_volume, 1);
    const double each =
        all_samples / cells * (double)sp_grid_total_roots(grid) / (double)p->domain->total_cells;
    measure_volumes_args args = {.space = job->space,
                                 .samples =
                                     (int32_t)lround(pow(fmax(each, 64), 1.0 / grid->dimension)),
                                 .volumes = on_device};
    args.space.key = sp_random_key_now(p, SP_RANDOM_VOLUMES);
    QN_TRY(
        qn_launch_with(p->exec, measure_volumes, qn_uneven(qn_range(0, grid->local_cells)), args));
    QN_TRY(qn_view_mirror_copy(p->exec, &job->volumes, on_device, QN_HOST));

    job->unit = 0x1p-61 * bounded;
    qn_exact_sum sum = {0};
    for (int32_t cell = 0; cell < grid->local_cells; cell++) {
        const int32_t root = sp_grid_is_plain(grid) ? cell : qn_at(grid->tables.info, cell).root;
        qn_at(job->rows, root / grid->span[0]) += weight_of(job, cell);
        qn_exact_sum_add(&sum, qn_at(job->volumes, cell));
    }
    job->local_volume = qn_exact_sum_value(&sum);
    qn_comm_sum_exact(p->comm, &sum, 1);
    job->volume = qn_exact_sum_value(&sum);
    return sp_offsets_by_row(p->domain, job->rows, &job->quota.weight);
}

/* Ids go by the order of the cells, whichever ranks have them. */
static void share_out(const fill_job *job, qn_i64_1d first_ids, qn_i64_1d counts) {
    const sp_cell_grid *grid = &job->p->domain->host;
    for (int32_t row = 0; row < job->rows.extent[0]; row++) {
        int64_t weight = qn_at(job->rows, row), before = sp_quota_before(&job->quota, weight);
        for (int32_t root = row * grid->span[0]; root < (row + 1) * grid->span[0]; root++) {
            for (int32_t index = 0; index < sp_grid_cells_in_root(grid, root); index++) {
                const int32_t cell = sp_grid_cell_of_root(grid, root, index);
                weight += weight_of(job, cell);
                qn_at(first_ids, cell) = job->quota.first_id + before;
                qn_at(counts, cell) = sp_quota_before(&job->quota, weight) - before;
                before += qn_at(counts, cell);
            }
        }
    }
}

static qn_status draw(const fill_job *job, draw_filling_args *args, int64_t *made) {
    sp_particle_store *p = job->p;
    const int64_t cells = p->domain->set.count;
    qn_i64_1d first_ids, counts, device_ids, offsets;
    QN_TRY(qn_view_create(p->exec, &first_ids, "first ids", QN_HOST, cells));
    QN_TRY(qn_view_create(p->exec, &counts, "new particles", QN_HOST, cells + 1));
    share_out(job, first_ids, counts);
    QN_TRY(qn_view_mirror_copy(p->exec, &device_ids, first_ids, QN_DEVICE));
    QN_TRY(qn_view_mirror_copy(p->exec, &offsets, counts, QN_DEVICE));
    QN_TRY(qn_offset_scan_i64(p->exec, qn_view_range(offsets, 0, cells).ro, offsets, made));
    sp_particles_rearranged(p);
    args->first = p->set.count;
    QN_TRY(qn_columns_extend(&p->set, *made));
    args->particles = p->arrays;
    args->offsets = offsets.ro;
    args->first_ids = device_ids.ro;
    QN_TRY(qn_launch_with(p->exec, draw_filling, *made, *args));
    qn_view_free(p->exec, &device_ids);
    qn_view_free(p->exec, &offsets);
    qn_view_free(p->exec, &first_ids);
    qn_view_free(p->exec, &counts);
    return QN_OK;
}

static qn_status fill(fill_job *job, const sp_mixture *mix, int64_t wanted, int64_t *created) {
    sp_particle_store *p = job->p;
    const sp_gas_state state = sp_mixture_state(p->gas, mix);
    draw_filling_args args = {.space = job->space,
                              .gas = sp_gas_of(p->gas),
                              .members = mix->members,
                              .temp = {state.temp, state.trot, state.tvib}};
    sp_copy(state.stream, args.stream);
    for (int member = 0; member < mix->members; member++)
        args.species[member] = (uint8_t)mix->species[member];
    QN_TRY(sp_mixture_fractions(mix, args.share));
    if (job->quota.weight == 0)
        return qn_fail(QN_BAD_INPUT, "the region has no volume within the box's gas");

    const double natural = state.nrho * job->volume / p->gas->fnum;
    const double total = wanted ? (double)wanted : floor(natural * (1 + 1e-14));
    QN_TRY(sp_particles_require_room(p, total * (job->local_volume / job->volume)));
    QN_TRY(sp_claim_ids(p, total, &job->quota.first_id));
    job->quota.particles = (int64_t)total;
    int64_t made;
    QN_TRY(draw(job, &args, &made));
    *created = qn_comm_reduce_i64(p->comm, QN_OP_SUM, made);
    if (*created == job->quota.particles) return QN_OK;
    return qn_fail(QN_CHECK_FAILED, "%" PRId64 " particles were created in place of %" PRId64,
                   *created, job->quota.particles);
}

qn_status sp_fill_region(sp_particle_store *p, int mixture_index, const qn_region *within,
                         int64_t wanted, int64_t *created) {
    static const qn_region everywhere = {.lo = {-INFINITY, -INFINITY, -INFINITY},
                                         .hi = {INFINITY, INFINITY, INFINITY}};
    fill_job job = {.p = p,
                    .space = {p->domain->grid, within ? *within : everywhere,
                              sp_random_key_now(p, SP_RANDOM_NEW_PARTICLES)},
                    .quota.key = sp_random_key_now(p, SP_RANDOM_NEW_COUNTS)};
    const int64_t cells = p->domain->set.count;
    qn_f64_1d volumes;
    QN_TRY(qn_require_memory(p->app, "filling the cells", 24.0 * (double)cells, 0));
    QN_TRY(qn_view_create(p->exec, &volumes, "volumes to fill", QN_DEVICE, cells));
    QN_TRY(qn_view_create(p->exec, &job.rows, "rows", QN_HOST, sp_domain_rows(p->domain)));
    qn_status status = measure(&job, volumes);
    if (status == QN_OK) status = fill(&job, &p->gas->mixtures[mixture_index], wanted, created);
    qn_view_free(p->exec, &job.volumes);
    qn_view_free(p->exec, &job.rows);
    qn_view_free(p->exec, &volumes);
    return status;
}
#endif
