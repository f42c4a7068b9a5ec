#include <inttypes.h>

#include <quern/h5md.h>

#include "io/arrays.h"
#include "md.h"

static const qn_h5md_units units[] = {[MD_UNITS_LJ] = {NULL, NULL, NULL, NULL},
                                      [MD_UNITS_METAL] = {"ps", "Angstrom", "Angstrom ps-1", NULL},
                                      [MD_UNITS_REAL] = {"fs", "Angstrom", "Angstrom fs-1", NULL}};

bool md_trajectory_due(const md_state *md) {
    const int64_t every = md->trajectory.every;
    return md->app->fields != NULL && every > 0 && md->clock.step % every == 0;
}

/* H5MD's steps increase, and its readers expect the same atoms in every frame. */
static bool can_continue(md_state *md) {
    md_trajectory *trajectory = &md->trajectory;
    if (trajectory->frames == 0) return md->atoms.total > 0;
    if (trajectory->ended) return false;
    trajectory->ended = md->clock.step < trajectory->last_step ||
                        md->atoms.total != trajectory->atoms ||
                        md->units.style != trajectory->units;
    if (trajectory->ended)
        qn_warn(md->app,
                "the trajectory ends at step %" PRId64 ", because the step has gone back, "
                "or the number of atoms or the units have changed",
                trajectory->last_step);
    return !trajectory->ended && md->clock.step > trajectory->last_step;
}

qn_status md_write_frame(md_state *md) {
    md_trajectory *trajectory = &md->trajectory;
    qn_file *file = md->app->fields;
    if (file == NULL || !can_continue(md)) return QN_OK;
    if (trajectory->frames == 0) QN_TRY(qn_h5md_begin(file, "md_comm", QN_VERSION));

    md_arrays atoms;
    QN_TRY(md_arrays_of_atoms(md, &atoms));
    const double *length = md->box.length;
    const qn_h5md_frame frame = {.step = md->clock.step,
                                 .time = md_time(&md->clock),
                                 .edges = {length[0], length[1], length[2]},
                                 .units = units[md->units.style],
                                 .atoms = atoms.count,
                                 .id = atoms.id,
                                 .position = atoms.x,
                                 .velocity = atoms.v,
                                 .image = atoms.image,
                                 .species = atoms.type};
    QN_TRY(qn_h5md_append(file, &frame));
    md_arrays_free(md, &atoms);
    trajectory->frames++;
    trajectory->last_step = md->clock.step;
    trajectory->atoms = md->atoms.total;
    trajectory->units = md->units.style;
    return QN_OK;
}

qn_status md_trajectory_command(void *state, qn_args *args) {
    ((md_state *)state)->trajectory.every = qn_arg_int(args, "frame interval", 0, MD_COUNT_LIMIT);
    return qn_args_end(args);
}
