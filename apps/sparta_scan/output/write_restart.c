/* Writing the contents of a restart file. */
#include <stdio.h>

#include "fixes/saved_averages.h"
#include "output/output.h"

static void write_settings(const sp_state *sim, qn_file *file) {
    const qn_script_box *box = &sim->script.box;
    const qn_run *run = &sim->script.run;
    const bool unfinished =
        sim->context.resumes || (run->active && !run->halted && sim->script.clock.step < run->last);
    char boundary[7];
    snprintf(boundary, sizeof boundary, "%.6s", sim->script.box.boundary);
    qn_file_set_i64(file, "/restart", "dimension", box->dimension);
    qn_file_set_text(file, "/restart", "boundary", boundary);
    qn_file_set(file, "/restart", "box_lo", QN_F64, QN_DIMS(3), box->lo);
    qn_file_set(file, "/restart", "box_hi", QN_F64, QN_DIMS(3), box->hi);
    qn_file_set_i64(file, "/restart", "seed", (int64_t)sim->particles.seed);
    qn_file_set_i64(file, "/restart", "step", sim->script.clock.step);
    qn_file_set_i64(file, "/restart", "age", sim->script.clock.age);
    qn_file_set_i64(file, "/restart", "age_base", sim->script.clock.age_base);
    qn_file_set_f64(file, "/restart", "time_base", sim->script.clock.time_base);
    qn_file_set_f64(file, "/restart", "dt", sim->script.clock.dt);
    qn_file_set_f64(file, "/restart", "fnum", sim->gas.fnum);
    qn_file_set(file, "/restart", "global", QN_F64, QN_DIMS(SP_STORED_STATE_COLUMNS),
                &sim->gas.global);
    qn_file_set_i64(file, "/restart", "next_id", sim->particles.next_id);
    qn_file_set_i64(file, "/restart", "unfinished", unfinished);
    const int64_t steps[] = {run->last, run->ramp_first, run->ramp_last};
    qn_file_set(file, "/restart", "run", QN_I64, QN_DIMS(3), steps);
}

static void write_gas(const sp_gas_description *gas, qn_file *file) {
    char path[64], group[32];
    qn_file_set_i64(file, "/restart", "species", gas->species_count);
    for (int n = 0; n < gas->species_count; n++) {
        const sp_species_data *kind = &gas->species[n];
        const double row[SP_STORED_SPECIES_COLUMNS] = {kind->mass,       kind->rot_dof,
                                                       kind->rot_chance, kind->vib_dof,
                                                       kind->vib_chance, kind->vib_temp};
        snprintf(path, sizeof path, "/restart/species/%d", n);
        qn_file_set_text(file, path, "name", gas->species_name[n]);
        qn_file_set(file, path, "values", QN_F64, QN_DIMS(SP_STORED_SPECIES_COLUMNS), row);
    }
    qn_file_set_i64(file, "/restart", "mixtures", gas->mixture_count);
    for (int n = 0; n < gas->mixture_count; n++) {
        const sp_mixture *mix = &gas->mixtures[n];
        snprintf(path, sizeof path, "/restart/mixtures/%d", n);
        qn_file_set_text(file, path, "name", mix->name);
        qn_file_set(file, path, "state", QN_F64, QN_DIMS(SP_STORED_STATE_COLUMNS), &mix->state);
        qn_file_set_i64(file, path, "members", mix->members);
        qn_file_set_i64(file, path, "groups", mix->groups);
        if (mix->members == 0) continue;
        qn_file_set(file, path, "species", QN_I32, QN_DIMS(mix->members), mix->species);
        qn_file_set(file, path, "group", QN_I32, QN_DIMS(mix->members), mix->group);
        qn_file_set(file, path, "fraction", QN_F64, QN_DIMS(mix->members), mix->fraction);
        for (int index = 0; index < mix->groups; index++) {
            snprintf(group, sizeof group, "group_name_%d", index);
            qn_file_set_text(file, path, group, mix->group_name[index]);
        }
    }
}

qn_status sp_write_restart(void *state, qn_file *file) {
    sp_state *sim = state;
    QN_TRY(sp_domain_write_restart(&sim->domain, file));
    write_settings(sim, file);
    write_gas(&sim->gas, file);
    QN_TRY(sp_surface_write_restart(&sim->surface, file));
    QN_TRY(sp_field_write(&sim->domain, file, "/cells/vremax", sim->collider.vremax, false));
    QN_TRY(sp_field_write(&sim->domain, file, "/cells/remain", sim->collider.remain, false));
    QN_TRY(sp_restart_write_averages(&sim->context, file));
    return sp_write_particles(sim, file);
}
