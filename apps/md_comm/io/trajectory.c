/* The H5MD trajectory in the --output file. */
#include <stddef.h>
#include <stdio.h>

#include <quern/h5md.h>

#include "io/io.h"

static const qn_h5md_units units[] = {[MD_UNITS_LJ] = {NULL, NULL, NULL, NULL},
                                      [MD_UNITS_METAL] = {"ps", "Angstrom", "Angstrom ps-1", NULL},
                                      [MD_UNITS_REAL] = {"fs", "Angstrom", "Angstrom fs-1", NULL}};

bool md_trajectory_due(const md_state *md) {
    const int64_t every = md->trajectory.every;
    return md->sys.app->fields != NULL && every > 0 && md->script.clock.step % every == 0;
}

typedef struct {
    char text[32];
} group_name;

static group_name name_of_group(int number) {
    group_name name = {"trajectory"};
    if (number > 1) snprintf(name.text, sizeof name.text, "trajectory_%d", number);
    return name;
}

static qn_status begin_group(md_state *md) {
    md_trajectory *trajectory = &md->trajectory;
    *trajectory = (md_trajectory){.every = trajectory->every,
                                  .groups = trajectory->groups + 1,
                                  .open = true,
                                  .atoms = md->sys.natoms,
                                  .last_step = -1};
    if (trajectory->groups == 1) return qn_h5md_begin(md->sys.app->fields, "md_comm", QN_VERSION);
    qn_warn(md->sys.app, "the atoms have changed, so the trajectory goes on in /particles/%s",
            name_of_group(trajectory->groups).text);
    return QN_OK;
}

qn_status md_write_frame(md_state *md) {
    md_trajectory *trajectory = &md->trajectory;
    qn_file *file = md->sys.app->fields;
    if (file == NULL || md->sys.natoms == 0) return QN_OK;
    if (!trajectory->open || trajectory->atoms != md->sys.natoms) QN_TRY(begin_group(md));
    const int64_t step = md->script.clock.step + trajectory->step_shift;
    if (step == trajectory->last_step) return QN_OK;
    trajectory->last_step = step;

    const group_name group = name_of_group(trajectory->groups);
    char deck_steps[64];
    snprintf(deck_steps, sizeof deck_steps, "/particles/%s/deck_step", group.text);
    qn_file_append(file, deck_steps, QN_I64, QN_SCALAR, &md->script.clock.step);
    const qn_items atoms = qn_columns_items(&md->sys.set);
    const double *length = md->sys.box.length;
    const qn_h5md_frame frame = {.step = step,
                                 .time = qn_clock_time(&md->script.clock) + trajectory->time_shift,
                                 .edges = {length[0], length[1], length[2]},
                                 .units = units[md->sys.units.style],
                                 .items = &atoms,
                                 .offset = {.position = offsetof(md_atom, x),
                                            .velocity = offsetof(md_atom, v),
                                            .image = offsetof(md_atom, image),
                                            .species = offsetof(md_atom, type)},
                                 .group = group.text};
    return qn_h5md_append(file, &frame);
}

qn_status md_trajectory_command(void *state, qn_args *args) {
    md_state *md = state;
    md->trajectory.every = qn_arg_int(args, "frame interval", 0, MD_COUNT_LIMIT);
    QN_TRY(qn_args_end(args));
    if (md->trajectory.every > 0 && md->sys.app->fields == NULL)
        qn_warn(md->sys.app,
                "no trajectory will be written; that takes --output, without --no-fields");
    return QN_OK;
}
