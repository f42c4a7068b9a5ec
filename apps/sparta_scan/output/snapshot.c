#include "output/snapshot.h"

#include <quern/vtkhdf.h>
#include <stddef.h>
#include <stdio.h>

#include "fixes/fix.h"
#include "measure/compute.h"
#include "output/sources.h"

/* Of the fields that the results need and that have not been made yet. */
static double result_columns(const simulation *sim) {
    double columns = 3 + (sim->moments[MIXTURE_ALL].field.data ? 0 : MOMENTS);
    EACH_NAMED(compute, item, sim->computes) {
        if (item->kind != COMPUTE_MOMENTS || item->cells.data) continue;
        columns += item->columns + (item->mixture == MIXTURE_ALL ? 0 : item->groups * MOMENTS);
    }
    return columns;
}

void snapshot_keep_memory(simulation *sim, double more) {
    const double sort_a_particle = 12, audit_a_cell = 9 + 8 * sim->lists.groups;
    const double particles = (double)sim->particles.count + more, cells = (double)local_cells(sim);
    const double unsorted = sim->lists.offsets.data ? more : particles;
    const double fields = sim->app->fields ? 8 * result_columns(sim) : 0;
    qn_keep_memory_for_saving(
        sim->app, unsorted * sort_a_particle + cells * (audit_a_cell + fields),
        qn_items_bytes(fmax(particles, cells), sizeof(particle_record), sim->app->ranks));
}

field_block snapshot_field_block(const simulation *sim, int64_t columns) {
    const cell_grid *grid = &sim->domain.grid;
    return (field_block){QN_DIMS(grid->cells[2], grid->cells[1], grid->cells[0], columns),
                         QN_DIMS(grid->first[2], grid->first[1], grid->first[0], 0),
                         QN_DIMS(grid->span[2], grid->span[1], grid->span[0], columns)};
}

typedef struct {
    qn_exec *exec;
    cell_field field;
} field_source;

static qn_status read_cells(void *context, qn_span elements, void *values) {
    const field_source *source = context;
    const int64_t columns = source->field.extent[1];
    const qn_span cells = {elements.begin / columns, elements.end / columns};
    qn_f64_2d part, host;
    QN_TRY(qn_subview(&part, source->field, QN_RANGE(cells.begin, cells.end), QN_ALL));
    QN_TRY(qn_view_wrap(source->exec, &host, "cell values", QN_HOST, (double *)values,
                        cells.end - cells.begin, columns));
    return qn_view_copy(source->exec, host, part);
}

static qn_status write_block(simulation *sim, qn_file *file, const char *path, field_block block,
                             cell_field field) {
    return qn_file_write_pieces(file, path, QN_F64, block.whole, block.start, block.count,
                                read_cells, &(field_source){sim->exec, field});
}

qn_status snapshot_write_field(simulation *sim, qn_file *file, const char *path, cell_field field) {
    if (field.extent[1] == 0) return QN_OK;
    return write_block(sim, file, path, snapshot_field_block(sim, field.extent[1]), field);
}

qn_status snapshot_write_particles(simulation *sim, qn_file *file) {
#define COLUMN(name, type, width)                                                                  \
    ((qn_item_column){"/particles/" #name, type, width, offsetof(particle_record, name), false})
    qn_item_column columns[6] = {COLUMN(x, QN_F64, 3), COLUMN(v, QN_F64, 3), COLUMN(id, QN_I64, 1),
                                 COLUMN(species, QN_U8, 1)};
    int count = 4;
    if (sim->particles.arrays.erot.data) columns[count++] = COLUMN(erot, QN_F64, 1);
    if (sim->particles.arrays.evib.data) columns[count++] = COLUMN(evib, QN_F64, 1);
#undef COLUMN
    item_source source;
    const qn_items particles = particle_items(sim, MIXTURE_ALL, &source);
    qn_file_write_items(file, &particles, columns, count);
    item_source_free(&source);
    const char *names[SPECIES_LIMIT];
    for (int n = 0; n < sim->gas.species_count; n++) names[n] = sim->gas.species_name[n];
    return qn_file_write_texts(file, "/particles/species_names", names, sim->gas.species_count);
}

/* VTK wants no axis for a single component. */
static qn_status write_field(simulation *sim, qn_file *file, const char *prefix, const char *name,
                             cell_field field) {
    char path[sizeof QN_VTK_CELL_DATA + NAME_SIZE + 2];
    snprintf(path, sizeof path, QN_VTK_CELL_DATA "%s%s", prefix, name);
    field_block block = snapshot_field_block(sim, field.extent[1]);
    if (field.extent[1] == 1) block.whole.rank = block.start.rank = block.count.rank = 3;
    return write_block(sim, file, path, block, field);
}

static qn_status write_gas_fields(simulation *sim, qn_file *file) {
    static const struct {
        const char *name;
        cell_quantity first;
        int components;
    } fields[] = {{"n", QUANTITY_N, 1},
                  {"nrho", QUANTITY_NRHO, 1},
                  {"massrho", QUANTITY_MASSRHO, 1},
                  {"velocity", QUANTITY_U, 3},
                  {"temp", QUANTITY_THERMAL_TEMP, 1},
                  {"press", QUANTITY_PRESS, 1},
                  {"trot", QUANTITY_TROT, 1},
                  {"tvib", QUANTITY_TVIB, 1}};
    cell_field moments, values = {0};
    QN_TRY(mixture_moments(sim, MIXTURE_ALL, &moments));
    for (int n = 0; n < QN_COUNT_OF(fields); n++) {
        if (fields[n].first == QUANTITY_TROT && !sim->particles.arrays.erot.data) continue;
        if (fields[n].first == QUANTITY_TVIB && !sim->particles.arrays.evib.data) continue;
        QN_TRY(field_fit(sim, &values, "cell values", fields[n].components));
        for (int component = 0; component < fields[n].components; component++) {
            QN_TRY(form_cell_quantity(sim, moments, 0, fields[n].first + component, 1,
                                      field_column(values, component)));
        }
        QN_TRY(write_field(sim, file, "", fields[n].name, values));
    }
    qn_view_free(sim->exec, &values);
    return QN_OK;
}

qn_status snapshot_write_results(simulation *sim, qn_file *file) {
    const cell_grid *grid = &sim->domain.grid;
    qn_vtk_image image;
    for (int axis = 0; axis < 3; axis++) {
        image.cells[axis] = grid->cells[axis];
        image.origin[axis] = grid->lo[axis];
        image.spacing[axis] = grid->width[axis];
    }
    QN_TRY(snapshot_write_particles(sim, file));
    QN_TRY(qn_vtkhdf_write_image(file, &image));
    QN_TRY(write_gas_fields(sim, file));
    EACH_NAMED(compute, item, sim->computes) {
        /* One that was never used may lack what it needs, which is no reason to lose the run. */
        if (!compute_is_per_cell(item) || (item->kind == COMPUTE_PATHS && !item->version)) continue;
        if (!item->globals) continue; /* its command failed */
        QN_TRY(compute_update(sim, item));
        if (item->averages != AVERAGES_FORMED) continue;
        QN_TRY(write_field(sim, file, "c_", item->id.name, item->cells));
    }
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->values.extent[1] == 0 || !fix_has_averages(sim, item)) continue;
        QN_TRY(write_field(sim, file, "f_", item->id.name, item->values));
    }
    return QN_OK;
}
