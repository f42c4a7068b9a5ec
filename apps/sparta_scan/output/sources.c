#include "output/sources.h"

#include "kernels/arrange.h"

#define STAGE(source, view, count)                                                                 \
    ((source)->view.data ? qn_view_reserve((source)->sim->exec, &(source)->view, count)            \
                         : qn_view_create((source)->sim->exec, &(source)->view, "staged output",   \
                                          QN_PINNED | QN_UNINITIALIZED, count))

static qn_status stage_list(item_source *source, const int32_t *slots, int64_t count) {
    QN_TRY(STAGE(source, listed, count));
    memcpy(source->listed.data, slots, (size_t)count * sizeof *slots);
    return QN_OK;
}

static qn_status read_particle_ids(void *context, qn_span slots, int64_t *ids) {
    item_source *source = context;
    const int64_t count = slots.end - slots.begin;
    QN_TRY(STAGE(source, ids, count));
    list_ids_args args = {source->sim->particles.arrays, .first = slots.begin, .ids = source->ids};
    memcpy(args.group_of, source->group_of, sizeof args.group_of);
    QN_TRY(qn_launch_with(source->sim->exec, list_ids, count, args));
    QN_TRY(qn_fence(source->sim->exec));
    memcpy(ids, source->ids.data, (size_t)count * sizeof *ids);
    return QN_OK;
}

static qn_status read_particles(void *context, const int32_t *slots, int64_t count, void *items) {
    item_source *source = context;
    const simulation *sim = source->sim;
    QN_TRY(stage_list(source, slots, count));
    QN_TRY(STAGE(source, records, count));
    QN_TRY(qn_launch(sim->exec, pack_records, count, sim->particles.arrays, sim->app->rank,
                     source->listed.ro, source->records));
    QN_TRY(qn_fence(sim->exec));
    memcpy(items, source->records.data, (size_t)count * sizeof(particle_record));
    return QN_OK;
}

qn_items particle_items(simulation *sim, int mixture_index, item_source *source) {
    *source = (item_source){.sim = sim};
    mixture_groups(&sim->gas.mixtures[mixture_index], source->group_of);
    return (qn_items){sim->particles.count, sizeof(particle_record), source, read_particle_ids,
                      read_particles};
}

static qn_status read_cell_numbers(void *context, qn_span slots, int64_t *ids) {
    const cell_grid *grid = &((item_source *)context)->sim->domain.grid;
    for (int64_t cell = slots.begin; cell < slots.end; cell++) {
        *ids++ = grid_global_cell(grid, (int32_t)cell);
    }
    return QN_OK;
}

static int64_t cell_record_bytes(int columns) {
    return (int64_t)(sizeof(cell_record) + (size_t)columns * sizeof(double));
}

static cell_record *cell_at(const item_source *source, void *items, int64_t n) {
    return (cell_record *)((char *)items + n * cell_record_bytes(source->column_count));
}

static qn_status read_cells(void *context, const int32_t *slots, int64_t count, void *items) {
    item_source *source = context;
    const simulation *sim = source->sim;
    for (int64_t n = 0; n < count; n++) {
        cell_at(source, items, n)->number = grid_global_cell(&sim->domain.grid, slots[n]);
        cell_at(source, items, n)->rank = sim->app->rank;
    }
    QN_TRY(stage_list(source, slots, count));
    QN_TRY(STAGE(source, values, count));
    for (int column = 0; column < source->column_count; column++) {
        if (!source->columns[column].data) continue;
        QN_TRY(qn_launch(sim->exec, gather_reals, count, source->values, source->columns[column],
                         source->listed.ro));
        QN_TRY(qn_fence(sim->exec));
        for (int64_t n = 0; n < count; n++) {
            cell_at(source, items, n)->values[column] = source->values.data[n];
        }
    }
    return QN_OK;
}

qn_items cell_items(simulation *sim, const qn_const_f64_1d *columns, int count,
                    item_source *source) {
    *source = (item_source){.sim = sim, .columns = columns, .column_count = count};
    return (qn_items){local_cells(sim), cell_record_bytes(count), source, read_cell_numbers,
                      read_cells};
}

void item_source_free(item_source *source) {
    qn_exec *exec = source->sim->exec;
    qn_view_free(exec, &source->listed);
    qn_view_free(exec, &source->ids);
    qn_view_free(exec, &source->values);
    qn_view_free(exec, &source->records);
}
