/* The results of --output: the particles, and the gas's and the deck's fields on the grid and the
 * surface. */
#include "computes/styles.h"
#include "fixes/saved_averages.h"
#include "output/output.h"

double sp_result_bytes(const sp_state *sim) {
    double columns = 3 + (sim->context.moments[SP_MIXTURE_ALL].field.data ? 0 : SP_MOMENTS);
    QN_EACH(qn_source, source, sim->script.computes) {
        const sp_cell_compute *compute = sp_as_moment_compute(source);
        if (!compute || source->values.data) continue;
        columns += source->columns +
                   (compute->moments == SP_MIXTURE_ALL ? 0 : compute->groups * SP_MOMENTS);
    }
    return sim->script.app->fields ? 8 * columns : 0;
}

qn_status sp_write_particles(sp_state *sim, qn_file *file) {
    const char *names[SP_SPECIES_LIMIT];
    for (int n = 0; n < sim->gas.species_count; n++) names[n] = sim->gas.species_name[n];
    QN_TRY(qn_columns_write(&sim->particles.set, file, "/particles"));
    return qn_file_write_texts(file, "/particles/species_names", names, sim->gas.species_count);
}

/* `cell_fields` is the path under which those of the cells go. */
static qn_status write_field(const sp_state *sim, const char *cell_fields, const qn_scope *scope,
                             const char *prefix, const char *name, qn_f64_2d values) {
    qn_file *file = sim->script.app->fields;
    const bool of_cells = scope == &sim->cell_scope;
    char path[2 * QN_NAME_LIMIT];
    snprintf(path, sizeof path, "%s%s%s", of_cells ? cell_fields : SP_SURFACE_FIELDS, prefix, name);
    return of_cells ? sp_field_write(&sim->domain, file, path, values, true)
                    : sp_surface_write_field(&sim->surface, file, path, values, true);
}

static qn_status write_volumes(const sp_state *sim, const char *cell_fields) {
    const qn_f64_1d volume = sim->domain.grid.tables.volume;
    qn_f64_2d column;
    if (sp_grid_is_plain(&sim->domain.grid)) return QN_OK;
    QN_TRY(qn_view_wrap(sim->particles.exec, &column, "gas volumes", QN_DEVICE, volume.data,
                        volume.extent[0], 1));
    return write_field(sim, cell_fields, &sim->cell_scope, "", "volume", column);
}

static qn_status write_gas_fields(sp_state *sim, const char *cell_fields) {
    static const struct {
        const char *name;
        sp_cell_quantity first;
        int components;
    } fields[] = {{"n", SP_QUANTITY_N, 1},
                  {"nrho", SP_QUANTITY_NRHO, 1},
                  {"massrho", SP_QUANTITY_MASSRHO, 1},
                  {"velocity", SP_QUANTITY_U, 3},
                  {"temp", SP_QUANTITY_THERMAL_TEMP, 1},
                  {"press", SP_QUANTITY_PRESS, 1},
                  {"trot", SP_QUANTITY_TROT, 1},
                  {"tvib", SP_QUANTITY_TVIB, 1}};

    sp_cell_field moments, values;
    QN_TRY(sp_mixture_moments(&sim->context, SP_MIXTURE_ALL, &moments));
    for (int n = 0; n < QN_COUNT_OF(fields); n++) {
        if (fields[n].first == SP_QUANTITY_TROT && !sim->particles.arrays.erot.data) continue;
        if (fields[n].first == SP_QUANTITY_TVIB && !sim->particles.arrays.evib.data) continue;
        QN_TRY(sp_field_create(&sim->domain, &values, "cell values", fields[n].components));
        for (int c = 0; c < fields[n].components; c++)
            QN_TRY(sp_form_cell_quantity(&sim->context, moments, 0, fields[n].first + c, 1,
                                         sp_field_column(&sim->domain, values, c)));
        QN_TRY(write_field(sim, cell_fields, &sim->cell_scope, "", fields[n].name, values));
        qn_view_free(sim->particles.exec, &values);
    }
    return QN_OK;
}

static bool has_items(const sp_state *sim, const qn_source *source) {
    return source->scope == &sim->cell_scope ||
           (source->scope && sp_surface_count(&sim->surface) > 0);
}

qn_status sp_write_results(void *state) {
    sp_state *sim = state;
    qn_app *app = sim->script.app;
    if (!app->fields || qn_comm_any(app->comm, sim->particles.torn || !sim->domain.exists))
        return QN_OK;
    sim->script.run.active = false;
    QN_TRY(sp_void_outdated_averages(&sim->context, &sim->cell_scope));
    QN_TRY(sp_write_particles(sim, app->fields));
    const char *cell_fields;
    QN_TRY(sp_domain_write_vtk(&sim->domain, app->fields, &cell_fields));
    QN_TRY(write_volumes(sim, cell_fields));
    QN_TRY(write_gas_fields(sim, cell_fields));
    if (sp_surface_count(&sim->surface) > 0)
        QN_TRY(sp_surface_write_vtk(&sim->surface, app->fields));
    QN_TRY(sp_write_loads(sim, app->fields));
    QN_EACH(qn_source, compute, sim->script.computes) {
        /* One that was never used may lack its inputs, which is no reason to lose the run. */
        if (!has_items(sim, compute) || (compute->inputs.count && !compute->version)) continue;
        QN_TRY(qn_compute_update(compute));
        if (compute->averages != QN_AVERAGES_FORMED) continue;
        QN_TRY(
            write_field(sim, cell_fields, compute->scope, "c_", compute->id.name, compute->values));
    }
    QN_EACH(qn_source, fix, sim->script.fixes) {
        if (!has_items(sim, fix)) continue;
        if (fix->averages == QN_AVERAGES_FORMED)
            QN_TRY(write_field(sim, cell_fields, fix->scope, "f_", fix->id.name, fix->values));
        else
            qn_warn(app,
                    "f_%s is left out of the results: the fix has no complete window of samples",
                    fix->id.name);
    }
    return QN_OK;
}
