#include "output/snapshot.h"

#include <quern/vtkhdf.h>
#include <stdio.h>

#include "fixes/fix.h"
#include "measure/compute.h"
#include "step/domain.h"
#include "step/particles.h"

qn_status snapshot_take(simulation *sim, particle_arrays *host) {
    const particle_arrays *device = &sim->particles.arrays;
    *host = (particle_arrays){0};
#define COPY(array)                                                                                \
    if (device->array.data)                                                                        \
    QN_TRY(qn_view_mirror_copy(sim->exec, &host->array,                                            \
                               qn_view_range(device->array, 0, sim->particles.count), QN_HOST))
    for (int axis = 0; axis < 3; axis++) {
        COPY(x[axis]);
        COPY(v[axis]);
    }
    COPY(id);
    COPY(species);
    COPY(erot);
    COPY(evib);
#undef COPY
    return QN_OK;
}

qn_status snapshot_field(simulation *sim, cell_field field, qn_f64_2d *host) {
    QN_TRY(
        qn_view_create(sim->exec, host, "cell values", QN_HOST, field.extent[0], field.extent[1]));
    return qn_view_copy(sim->exec, *host, field);
}

static qn_status write_vectors(simulation *sim, qn_file *file, const char *path,
                               const qn_id_order *order, const qn_f64_1d components[3]) {
    const int64_t count = sim->particles.count;
    qn_f64_2d rows;
    QN_TRY(qn_view_create(sim->exec, &rows, path, QN_HOST | QN_UNINITIALIZED, count, 3));
    for (int64_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) qn_at(rows, i, axis) = qn_at(components[axis], i);
    }
    const qn_status status =
        qn_file_write_rows(file, path, QN_F64, QN_DIMS(count, 3), order, rows.data);
    qn_view_free(sim->exec, &rows);
    return status;
}

static qn_status write_ordered(simulation *sim, qn_file *file, const particle_arrays *host,
                               const qn_id_order *order) {
    const qn_dims rows = QN_DIMS(sim->particles.count);
    const particle_arrays *device = &sim->particles.arrays;
    QN_TRY(write_vectors(sim, file, "/particles/x", order, host->x));
    QN_TRY(write_vectors(sim, file, "/particles/v", order, host->v));
    qn_file_write_rows(file, "/particles/id", QN_I64, rows, order, host->id.data);
    qn_file_write_rows(file, "/particles/species", QN_U8, rows, order, host->species.data);
    if (device->erot.data) {
        qn_file_write_rows(file, "/particles/erot", QN_F64, rows, order, host->erot.data);
    }
    if (device->evib.data) {
        qn_file_write_rows(file, "/particles/evib", QN_F64, rows, order, host->evib.data);
    }
    const char *names[SPECIES_LIMIT];
    for (int n = 0; n < sim->gas.species_count; n++) names[n] = sim->gas.species_name[n];
    return qn_file_write_texts(file, "/particles/species_names", names, sim->gas.species_count);
}

qn_status snapshot_write_particles(simulation *sim, qn_file *file) {
    particle_arrays host;
    qn_id_order *order;
    QN_TRY(snapshot_take(sim, &host));
    QN_TRY(qn_id_order_create(sim->comm, host.id.data, sim->particles.count, &order));
    const qn_status status = write_ordered(sim, file, &host, order);
    qn_id_order_destroy(order);
    particle_arrays_free(sim->exec, &host);
    return status;
}

static qn_status write_field(simulation *sim, qn_file *file, const qn_vtk_image *image,
                             const char *prefix, const char *name, cell_field field) {
    char label[NAME_SIZE + 2];
    snprintf(label, sizeof label, "%s%s", prefix, name);
    qn_f64_2d host;
    QN_TRY(snapshot_field(sim, field, &host));
    const qn_status status = qn_vtkhdf_write_image_field(
        file, image, label, QN_F64, (int)field.extent[1], domain_mine(sim), host.data);
    qn_view_free(sim->exec, &host);
    return status;
}

static qn_status write_gas_fields(simulation *sim, qn_file *file, const qn_vtk_image *image) {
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
        QN_TRY(write_field(sim, file, image, "", fields[n].name, values));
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
    QN_TRY(qn_vtkhdf_write_image(file, &image));
    QN_TRY(write_gas_fields(sim, file, &image));
    EACH_NAMED(compute, item, sim->computes) {
        /* One that was never used may lack what it needs, which is no reason to lose the run. */
        if (!compute_is_per_cell(item) || (item->kind == COMPUTE_PATHS && !item->version)) continue;
        QN_TRY(compute_update(sim, item));
        if (item->averages != AVERAGES_FORMED) continue;
        QN_TRY(write_field(sim, file, &image, "c_", item->id.name, item->cells));
    }
    EACH_NAMED(fix, item, sim->fixes) {
        if (item->values.extent[1] == 0 || !fix_has_averages(sim, item)) continue;
        QN_TRY(write_field(sim, file, &image, "f_", item->id.name, item->values));
    }
    return snapshot_write_particles(sim, file);
}
