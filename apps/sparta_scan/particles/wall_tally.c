/* Keeping the tallies of walls from step to step, and bringing them together from all ranks. */
#include "particles/wall_tally.h"

/* Over `workers`, who share the rows that were hit. */
typedef struct {
    sp_wall_tally tally;
    int32_t workers;
} clear_hit_rows_args;
QN_DECLARE_KERNEL(clear_hit_rows);

/* Over those rows. Each becomes its number, in a sum's first word, and then its sums. */
typedef struct {
    sp_wall_tally tally;
    sp_sum_2d packed;
} pack_hit_rows_args;
QN_DECLARE_KERNEL(pack_hit_rows);

QN_KERNEL(clear_hit_rows, k, worker) {
    const sp_wall_tally *tally = &k->tally;
    for (int64_t n = worker; n < qn_at(tally->hit_count, 0); n += k->workers) {
        const int32_t row = qn_at(tally->hit_rows, n);
        qn_at(tally->was_hit, row) = 0;
        for (int64_t column = 0; column < tally->sums.extent[1]; column++)
            qn_fixed_sum_init(&qn_at(tally->sums, row, column));
    }
}

QN_KERNEL(pack_hit_rows, k, n) {
    const int32_t row = qn_at(k->tally.hit_rows, n);
    qn_fixed_sum_init(&qn_at(k->packed, n, 0));
    qn_at(k->packed, n, 0).high = row;
    for (int64_t column = 0; column < k->tally.sums.extent[1]; column++)
        qn_at(k->packed, n, 1 + column) = qn_at(k->tally.sums, row, column);
}

#if QN_PASS_HOST
#include <stdlib.h>

#include <quern/route.h>

#include "particles/particles.h"

enum { MOST_WORKERS = 4096 };

/* The scales rest on this speed and not on the run's, so that a restart cannot change them. A
 * faster molecule, at a twentieth of the speed of light, makes its sums NaN. */
static const double fastest = 0x1p24;

static double scale_of(const sp_particle_store *p, const sp_wall_tally *tally, int value) {
    const sp_cell_grid *grid = &p->domain->grid;
    const double mass = sp_gas_heaviest_mass(p->gas);
    double arm = 0;
    for (int axis = 0; axis < 3; axis++)
        arm += axis < grid->dimension ? fmax(fabs(grid->lo[axis] - tally->centre[axis]),
                                             fabs(grid->hi[axis] - tally->centre[axis]))
                                      : fabs(tally->centre[axis]);
    const bool is_torque = value >= SP_TALLY_TORQUE && value < SP_TALLY_PRESSURE;
    return qn_fixed_sum_scale(value < SP_TALLY_MASS      ? 1
                              : value < SP_TALLY_FORCE   ? mass
                              : value < SP_TALLY_KINETIC ? mass * fastest * (is_torque ? arm : 1)
                                                         : mass * fastest * fastest);
}

static void free_rows(qn_exec *exec, sp_wall_tally *tally) {
    qn_view_free(exec, &tally->sums);
    qn_view_free(exec, &tally->was_hit);
    qn_view_free(exec, &tally->hit_rows);
    qn_view_free(exec, &tally->hit_count);
}

qn_status sp_tally_fit(sp_particle_store *p, sp_listed_tally *listed, int64_t rows) {
    sp_wall_tally *tally = &listed->tally;
    const int64_t columns = (int64_t)tally->groups * tally->value_count;
    bool same = tally->sums.data && tally->sums.extent[0] == rows;
    for (int n = 0; n < tally->value_count; n++) {
        const double scale = scale_of(p, tally, tally->value[n]);
        same &= scale == tally->scale[n];
        tally->scale[n] = scale;
    }
    p->tallies.is_stale = true;
    if (same) return QN_OK;
    if (!tally->sums.data) {
        listed->next = p->tallies.first;
        p->tallies.first = listed;
    }
    free_rows(p->exec, tally);
    listed->has_step = false;
    QN_TRY(qn_require_memory(p->app, "tallying the walls' hits",
                             (double)rows * (double)(8 + columns * (int64_t)sizeof(qn_fixed_sum)),
                             0));
    QN_TRY(qn_view_create(p->exec, &tally->sums, "wall tallies", QN_DEVICE, rows, columns));
    QN_TRY(qn_view_create(p->exec, &tally->was_hit, "walls hit", QN_DEVICE, rows));
    QN_TRY(qn_view_create(p->exec, &tally->hit_rows, "walls hit", QN_DEVICE, rows));
    return qn_view_create(p->exec, &tally->hit_count, "walls hit", QN_DEVICE, 1);
}

void sp_tally_destroy(sp_particle_store *p, sp_listed_tally *listed) {
    sp_listed_tally **link = &p->tallies.first;
    while (*link && *link != listed) link = &(*link)->next;
    if (*link) *link = listed->next;
    p->tallies.is_stale = true;
    free_rows(p->exec, &listed->tally);
}

static qn_status upload(sp_particle_store *p) {
    int64_t count = 0;
    for (const sp_listed_tally *listed = p->tallies.first; listed; listed = listed->next) count++;
    qn_view_free(p->exec, &p->tallies.device);
    QN_TRY(qn_view_create(p->exec, &p->tallies.device, "wall tallies", QN_DEVICE, count));
    for (const sp_listed_tally *listed = p->tallies.first; listed; listed = listed->next)
        QN_TRY(qn_copy_bytes(p->exec, p->tallies.device.data + --count, QN_DEVICE, &listed->tally,
                             QN_HOST, sizeof listed->tally));
    p->tallies.is_stale = false;
    return QN_OK;
}

qn_status sp_tallies_begin_step(sp_particle_store *p) {
    if (p->tallies.is_stale) QN_TRY(upload(p));
    p->tallies.rate = p->gas->fnum / p->clock->dt;
    for (sp_listed_tally *listed = p->tallies.first; listed; listed = listed->next) {
        const sp_wall_tally *tally = &listed->tally;
        listed->has_step = true;
        if (listed->accumulates) continue;
        const int32_t workers = (int32_t)QN_MIN(tally->sums.extent[0] / 16 + 1, MOST_WORKERS);
        QN_TRY(qn_launch(p->exec, clear_hit_rows, workers, .tally = *tally, .workers = workers));
        QN_TRY(qn_zero_bytes(p->exec, tally->hit_count.data, QN_DEVICE, sizeof(int32_t)));
    }
    return QN_OK;
}

static qn_status fetch_hit_rows(const sp_particle_store *p, const sp_wall_tally *tally,
                                qn_parcels *rows) {
    int32_t count;
    sp_sum_2d packed = {0};
    const int64_t width = 1 + tally->sums.extent[1];
    QN_TRY(qn_copy_bytes(p->exec, &count, QN_HOST, tally->hit_count.data, QN_DEVICE, sizeof count));
    *rows = (qn_parcels){.count = count, .item_bytes = width * (int64_t)sizeof(qn_fixed_sum)};
    void *memory;
    QN_TRY(qn_workspace(p->exec, count * rows->item_bytes, &memory));
    QN_TRY(qn_view_wrap(p->exec, &packed, "rows that were hit", QN_DEVICE, (qn_fixed_sum *)memory,
                        count, width));
    QN_TRY(qn_launch(p->exec, pack_hit_rows, count, .tally = *tally, .packed = packed));
    QN_TRY(qn_calloc("the walls' tallies", count, (size_t)rows->item_bytes, &rows->items));
    return qn_copy_bytes(p->exec, rows->items, QN_HOST, memory, QN_DEVICE,
                         count * rows->item_bytes);
}

/* The inverse of qn_even_share. */
static qn_span owner_of_row(const void *context, const void *item) {
    const sp_surface *surface = context;
    const int64_t row = ((const qn_fixed_sum *)item)->high, ranks = surface->app->ranks;
    const int64_t length = sp_surface_count(surface) / ranks,
                  longer = sp_surface_count(surface) % ranks;
    const int64_t rank = row < longer * (length + 1) ? row / (length + 1) : (row - longer) / length;
    return (qn_span){rank, rank + 1};
}

static int compare_rows(const void *a, const void *b) {
    return (int)(((const qn_fixed_sum *)a)->high - ((const qn_fixed_sum *)b)->high);
}

/* Adds up the ranks' sums for each of this rank's elements. */
static void join_rows(const sp_wall_tally *tally, const qn_parcels *rows, int64_t first_row,
                      qn_f64_2d values) {
    const int64_t columns = tally->sums.extent[1], width = 1 + columns;
    qn_fixed_sum *row = rows->items;
    if (rows->count) qsort(row, (size_t)rows->count, (size_t)rows->item_bytes, compare_rows);
    for (int64_t n = 0; n < rows->count; n++, row += width) {
        const bool goes_on = n + 1 < rows->count && row[width].high == row->high;
        for (int64_t c = 0; c < columns; c++) {
            if (goes_on)
                qn_fixed_sum_join(&row[width + 1 + c], &row[1 + c]);
            else
                qn_at(values, row->high - first_row, c) =
                    qn_fixed_sum_value(&row[1 + c], tally->scale[c % tally->value_count]);
        }
    }
}

static qn_status gather_faces(const sp_particle_store *p, const sp_wall_tally *tally,
                              qn_f64_2d values) {
    sp_sum_2d sums;
    const int64_t columns = tally->sums.extent[1];
    QN_TRY(qn_view_create(p->exec, &sums, "wall tallies", QN_HOST, tally->sums.extent[0], columns));
    QN_TRY(qn_view_copy(p->exec, sums, tally->sums));
    qn_comm_sum_fixed(p->comm, sums.data, qn_view_size(sums));
    for (int64_t n = 0; n < qn_view_size(sums); n++)
        qn_at(values, n / columns, n % columns) =
            qn_fixed_sum_value(&sums.data[n], tally->scale[n % tally->value_count]);
    qn_view_free(p->exec, &sums);
    return QN_OK;
}

static qn_status gather_elements(const sp_particle_store *p, const sp_wall_tally *tally,
                                 qn_f64_2d values) {
    const sp_surface *surface = p->domain->surface;
    qn_parcels rows = {0};
    qn_status status = fetch_hit_rows(p, tally, &rows);
    if (status == QN_OK) status = qn_comm_route(p->comm, &rows, owner_of_row, surface);
    if (status == QN_OK) join_rows(tally, &rows, surface->share.begin, values);
    free(rows.items);
    return status;
}

static double area_of(const sp_particle_store *p, const sp_wall_tally *tally, int64_t row) {
    const sp_surface *surface = p->domain->surface;
    if (!tally->of_faces) return qn_at(surface->host.elements, surface->share.begin + row).area;
    const sp_bounds box = sp_grid_box(&p->domain->host);
    return sp_bounds_volume(&box, p->domain->host.dimension) / (box.hi[row / 2] - box.lo[row / 2]);
}

qn_status sp_tally_gather(const sp_particle_store *p, const sp_wall_tally *tally, bool per_area,
                          int64_t steps, qn_f64_2d values) {
    QN_TRY((tally->of_faces ? gather_faces : gather_elements)(p, tally, values));
    const double rate = p->tallies.rate;
    for (int64_t row = 0; row < values.extent[0]; row++) {
        const double flux = per_area ? rate / area_of(p, tally, row) : rate;
        for (int64_t column = 0; column < values.extent[1]; column++) {
            const int value = tally->value[column % tally->value_count];
            const bool is_load = value >= SP_TALLY_FORCE && value < SP_TALLY_PRESSURE;
            qn_at(values, row, column) *= (value < SP_TALLY_NUMBER ? 1
                                           : is_load               ? rate
                                                                   : flux) /
                                          (double)steps;
        }
    }
    return QN_OK;
}
#endif
