/* The loads on the surface that --output holds without the deck's asking: means over the last run.
 */
#include "output/output.h"

static const struct {
    const char *path;
    int first_value, components;
} loads[] = {{SP_SURFACE_FIELDS "press", SP_TALLY_PRESSURE, 1},
             {SP_SURFACE_FIELDS "shear", SP_TALLY_SHEAR, 3},
             {SP_SURFACE_FIELDS "heat", SP_TALLY_ENERGY, 1}};

qn_status sp_loads_begin_run(sp_state *sim) {
    sp_particle_store *p = &sim->particles;
    const qn_run *run = &sim->script.run;
    if (!p->app->fields || sp_surface_count(&sim->surface) == 0 || run->last == run->first)
        return QN_OK;
    sp_tally_destroy(p, &sim->loads.listed);
    sim->loads.listed = (sp_listed_tally){.tally.groups = 1, .accumulates = true};
    sim->loads.first_age = p->clock->age;
    sp_wall_tally *tally = &sim->loads.listed.tally;
    for (int n = 0; n < QN_COUNT_OF(loads); n++)
        for (int c = 0; c < loads[n].components; c++)
            tally->value[tally->value_count++] = (uint8_t)(loads[n].first_value + c);
    return sp_tally_fit(p, &sim->loads.listed, sp_surface_count(&sim->surface));
}

qn_status sp_write_loads(sp_state *sim, qn_file *file) {
    const sp_particle_store *p = &sim->particles;
    const sp_wall_tally *tally = &sim->loads.listed.tally;
    const int64_t steps = p->clock->age - sim->loads.first_age;
    if (!sim->loads.listed.has_step || tally->sums.extent[0] != sp_surface_count(&sim->surface))
        return QN_OK;
    qn_f64_2d values, part;
    QN_TRY(qn_view_create(p->exec, &values, "loads", QN_HOST, sim->surface.set.count,
                          tally->value_count));
    QN_TRY(sp_tally_gather(p, tally, true, steps, values));
    for (int n = 0, column = 0; n < QN_COUNT_OF(loads); column += loads[n++].components) {
        QN_TRY(qn_subview(&part, values, QN_ALL, QN_RANGE(column, column + loads[n].components)));
        QN_TRY(sp_surface_write_field(&sim->surface, file, loads[n].path, part, true));
    }
    qn_view_free(p->exec, &values);
    return QN_OK;
}
