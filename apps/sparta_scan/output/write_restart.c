#include <inttypes.h>
#include <stdio.h>

#include <quern/text_output.h>

#include "output/restart.h"
#include "output/restart_averages.h"
#include "output/snapshot.h"

static void write_settings(const simulation *sim, qn_file *file) {
    const cell_grid *grid = &sim->domain.grid;
    const run_state *run = &sim->run;
    const bool unfinished = sim->resumes || (run->active && !run->halted && sim->step < run->last);
    char boundary[7];
    snprintf(boundary, sizeof boundary, "%.6s", sim->domain.boundary);
    qn_file_set_i64(file, "/restart", "dimension", grid->dimension);
    qn_file_set_text(file, "/restart", "boundary", boundary);
    qn_file_set(file, "/restart", "box_lo", QN_F64, QN_DIMS(3), grid->lo);
    qn_file_set(file, "/restart", "box_hi", QN_F64, QN_DIMS(3), grid->hi);
    qn_file_set(file, "/restart", "cells", QN_I32, QN_DIMS(3), grid->cells);
    qn_file_set_i64(file, "/restart", "seed", (int64_t)sim->seed);
    qn_file_set_i64(file, "/restart", "step", sim->step);
    qn_file_set_i64(file, "/restart", "age", sim->age);
    qn_file_set_i64(file, "/restart", "age_base", sim->age_base);
    qn_file_set_f64(file, "/restart", "time_base", sim->time_base);
    qn_file_set_f64(file, "/restart", "dt", sim->dt);
    qn_file_set_f64(file, "/restart", "fnum", sim->gas.fnum);
    qn_file_set(file, "/restart", "global", QN_F64, QN_DIMS(STORED_STATE_COLUMNS),
                &sim->gas.global);
    qn_file_set_i64(file, "/restart", "next_id", sim->particles.next_id);
    qn_file_set_i64(file, "/restart", "unfinished", unfinished);
    const int64_t steps[] = {run->last, run->ramp_first, run->ramp_last};
    qn_file_set(file, "/restart", "run", QN_I64, QN_DIMS(3), steps);
}

static void write_gas(const gas_description *gas, qn_file *file) {
    char path[64], group[32];
    qn_file_set_i64(file, "/restart", "species", gas->species_count);
    for (int n = 0; n < gas->species_count; n++) {
        const species_data *kind = &gas->species[n];
        const double row[STORED_SPECIES_COLUMNS] = {kind->mass,       kind->rot_dof,
                                                    kind->rot_chance, kind->vib_dof,
                                                    kind->vib_chance, kind->vib_temp};
        snprintf(path, sizeof path, "/restart/species/%d", n);
        qn_file_set_text(file, path, "name", gas->species_name[n]);
        qn_file_set(file, path, "values", QN_F64, QN_DIMS(STORED_SPECIES_COLUMNS), row);
    }
    qn_file_set_i64(file, "/restart", "mixtures", gas->mixture_count);
    for (int n = 0; n < gas->mixture_count; n++) {
        const mixture *mix = &gas->mixtures[n];
        snprintf(path, sizeof path, "/restart/mixtures/%d", n);
        qn_file_set_text(file, path, "name", mix->name);
        qn_file_set(file, path, "state", QN_F64, QN_DIMS(STORED_STATE_COLUMNS), &mix->state);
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

static qn_status write_contents(simulation *sim, qn_file *file) {
    write_settings(sim, file);
    write_gas(&sim->gas, file);
    QN_TRY(snapshot_write_field(sim, file, "/cells/vremax", sim->collider.vremax));
    QN_TRY(snapshot_write_field(sim, file, "/cells/remain", sim->collider.remain));
    QN_TRY(restart_write_averages(sim, file));
    return snapshot_write_particles(sim, file);
}

/* A failed write sticks to the file, so committing it then removes it. */
static qn_status write_restart(void *state, const char *path) {
    simulation *sim = state;
    qn_file *file;
    QN_TRY(qn_restart_create(sim->comm, path, RESTART_KIND, RESTART_VERSION, &file));
    const qn_status status = write_contents(sim, file);
    if (status == QN_OK || qn_file_status(file) != QN_OK) return qn_file_commit(file);
    qn_file_close(file);
    return status;
}

qn_status write_restart_command(void *state, qn_args *args) {
    simulation *sim = state;
    QN_TRY(require_grid(sim, args));
    const char *pattern = qn_arg_word(args, "restart file");
    QN_TRY(qn_args_end(args));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(pattern, sim->step, 0, path, QN_PATH_LIMIT));
    return write_restart(sim, path);
}

qn_status restart_command(void *state, qn_args *args) {
    simulation *sim = state;
    return qn_checkpoints_read(sim->app, &sim->checkpoints, args);
}

qn_status restart_end_step(simulation *sim) {
    if (!qn_checkpoint_due(&sim->checkpoints, sim->step)) return QN_OK;
    return qn_checkpoint_write(&sim->checkpoints, sim->step, write_restart, sim);
}

qn_status restart_and_stop(simulation *sim) {
    char path[QN_PATH_LIMIT], rest[64] = "";
    if (!sim->domain.has_grid) return qn_fail(QN_STOPPED, "stopped by a signal");
    QN_TRY(qn_checkpoint_at_stop(sim->app, &sim->checkpoints, sim->step, write_restart, sim, path));
    if (sim->run.active) snprintf(rest, sizeof rest, " and 'run %" PRId64 " upto'", sim->run.last);
    return qn_fail(QN_STOPPED,
                   "stopped by a signal after step %" PRId64 "; continue with 'read_restart %s'%s",
                   sim->step, path, rest);
}
