#include "io/restart.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <quern/file.h>

#include "md.h"

enum { FORMAT_VERSION = 1 };
static const char kind[] = "md_comm";

static const qn_item_column atom_columns[] = {
    {"/atoms/id", QN_I64, 1, offsetof(md_atom, id), false},
    {"/atoms/type", QN_I32, 1, offsetof(md_atom, type), false},
    {"/atoms/x", QN_F64, 3, offsetof(md_atom, x), false},
    {"/atoms/v", QN_F64, 3, offsetof(md_atom, v), false},
    {"/atoms/image", QN_I32, 3, offsetof(md_atom, image), false}};

typedef struct {
    char text[32];
} label_name;

static label_name label_attribute(int type) {
    label_name name;
    snprintf(name.text, sizeof name.text, "label_%d", type);
    return name;
}

/* ---- Writing ---- */

static void write_system(const md_state *md, qn_file *file) {
    qn_file_set_text(file, "/system", "units", md->units.name);
    qn_file_set_i64(file, "/system", "step", md->clock.step);
    qn_file_set_f64(file, "/system", "time", md_time(&md->clock));
    qn_file_set_f64(file, "/system", "timestep", md->clock.dt);
    qn_file_set(file, "/system", "lo", QN_F64, QN_DIMS(3), md->box.lo);
    qn_file_set(file, "/system", "hi", QN_F64, QN_DIMS(3), md->box.hi);
    qn_file_write(file, "/system/mass", QN_F64, QN_DIMS(md->types), md->mass + 1);
    for (int type = 1; type <= md->types; type++)
        if (md->labels.of[type][0] != '\0')
            qn_file_set_text(file, "/system", label_attribute(type).text, md->labels.of[type]);
}

/* As in LAMMPS, potentials that come from files are not kept. */
static void write_lj(const md_state *md, qn_file *file) {
    const md_potential *potential = &md->potential;
    if (potential->style != MD_STYLE_LJ) return;
    qn_file_set_f64(file, "/lj", "cutoff", potential->cutoff);
    qn_file_set_i64(file, "/lj", "mixing", potential->mixing);
    qn_file_set_i64(file, "/lj", "shift", potential->shift);
    qn_file_set_i64(file, "/lj", "tail", potential->tail);
    if (potential->lj != NULL)
        qn_file_write(file, "/lj/coefficients", QN_F64, QN_DIMS(md->types, md->types, 3),
                      potential->lj);
}

static qn_status write_restart(void *state, const char *path) {
    md_state *md = state;
    const qn_items atoms = md_atom_items(md);
    qn_file *file;
    QN_TRY(qn_restart_create(md->comm, path, kind, FORMAT_VERSION, &file));
    write_system(md, file);
    write_lj(md, file);
    qn_file_write_items(file, &atoms, atom_columns, QN_COUNT_OF(atom_columns));
    return qn_file_commit(file);
}

qn_status md_write_checkpoint(md_state *md) {
    return qn_checkpoint_write(&md->checkpoints, md->clock.step, write_restart, md);
}

qn_status md_save_and_stop(md_state *md) {
    char path[QN_PATH_LIMIT];
    QN_TRY(
        qn_checkpoint_at_stop(md->app, &md->checkpoints, md->clock.step, write_restart, md, path));
    return qn_fail(QN_STOPPED,
                   "stopped by a signal at step %" PRId64 "; continue with `read_restart %s`",
                   md->clock.step, path);
}

qn_status md_restart_command(void *state, qn_args *args) {
    md_state *md = state;
    return qn_checkpoints_read(md->app, &md->checkpoints, args);
}

qn_status md_write_restart_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_box(md, args));
    const char *name = qn_arg_word(args, "restart file");
    QN_TRY(qn_args_end(args));
    char path[QN_PATH_LIMIT];
    QN_TRY(qn_path_at_step(name, md->clock.step, 0, path, sizeof path));
    return write_restart(md, path);
}

/* ---- Reading ---- */

static qn_status fail_damaged(const qn_file *file, const char *what) {
    return qn_fail(QN_BAD_INPUT, "%s is damaged: it has %s", qn_file_path(file), what);
}

static qn_status read_clock(md_state *md, const qn_file *file) {
    char *units;
    QN_TRY(qn_file_get_text(file, "/system", "units", &units));
    const int style = qn_find_choice(units, MD_UNIT_NAMES);
    free(units);
    if (style < 0) return fail_damaged(file, "unknown units");
    if ((md_unit_style)style != md->units.style) md_set_units(md, style);

    md_clock *clock = &md->clock;
    QN_TRY(qn_file_get_i64(file, "/system", "step", &clock->step));
    QN_TRY(qn_file_get_f64(file, "/system", "time", &clock->marked_time));
    QN_TRY(qn_file_get_f64(file, "/system", "timestep", &clock->dt));
    clock->marked_step = clock->step;
    if (clock->step < 0 || clock->step > MD_COUNT_LIMIT || clock->dt < 0 ||
        !isfinite(clock->dt + clock->marked_time))
        return fail_damaged(file, "an impossible step, time or timestep");
    return QN_OK;
}

static qn_status read_box(md_state *md, const qn_file *file) {
    double lo[3], hi[3];
    qn_dims types;
    QN_TRY(qn_file_get(file, "/system", "lo", QN_F64, QN_DIMS(3), lo));
    QN_TRY(qn_file_get(file, "/system", "hi", QN_F64, QN_DIMS(3), hi));
    QN_TRY(qn_file_dims(file, "/system/mass", &types));
    if (types.rank != 1 || types.of[0] < 1 || types.of[0] > MD_TYPE_LIMIT)
        return fail_damaged(file, "an impossible number of atom types");
    QN_TRY(qn_file_read(file, "/system/mass", QN_F64, types, md->mass + 1));
    for (int type = 1; type <= types.of[0]; type++)
        if (md->mass[type] < 0 || !isfinite(md->mass[type]))
            return fail_damaged(file, "an impossible mass");
    return md_set_box(md, (int)types.of[0], lo, hi);
}

static qn_status read_labels(md_state *md, const qn_file *file) {
    for (int type = 1; type <= md->types; type++) {
        char *label;
        if (!qn_file_has_attribute(file, "/system", label_attribute(type).text)) continue;
        QN_TRY(qn_file_get_text(file, "/system", label_attribute(type).text, &label));
        const qn_status status = md_set_label(&md->labels, md->types, type, label);
        free(label);
        if (status != QN_OK) return fail_damaged(file, "an impossible type label");
    }
    return QN_OK;
}

static qn_status read_lj(md_state *md, const qn_file *file) {
    md_potential *potential = &md->potential;
    int64_t mixing, shift, tail;
    md_potential_free(potential);
    QN_TRY(qn_file_get_f64(file, "/lj", "cutoff", &potential->cutoff));
    QN_TRY(qn_file_get_i64(file, "/lj", "mixing", &mixing));
    QN_TRY(qn_file_get_i64(file, "/lj", "shift", &shift));
    QN_TRY(qn_file_get_i64(file, "/lj", "tail", &tail));
    if (!(potential->cutoff >= 0) || mixing < MD_MIX_GEOMETRIC || mixing > MD_MIX_SIXTHPOWER)
        return fail_damaged(file, "an impossible cutoff or mixing rule");
    potential->style = MD_STYLE_LJ;
    potential->mixing = (md_mixing)mixing;
    potential->shift = shift != 0;
    potential->tail = tail != 0;
    if (!qn_file_has(file, "/lj/coefficients")) return QN_OK;

    QN_TRY(md_set_lj(md, 1, 1, (md_lj){0}));
    QN_TRY(qn_file_read(file, "/lj/coefficients", QN_F64, QN_DIMS(md->types, md->types, 3),
                        potential->lj));
    for (int n = 0; n < md->types * md->types; n++) {
        const md_lj lj = potential->lj[n];
        if (lj.sigma < 0 || (lj.cutoff < 0 && lj.cutoff != MD_SWITCHED_OFF) ||
            !isfinite(lj.epsilon + lj.sigma + lj.cutoff))
            return fail_damaged(file, "impossible pair coefficients");
    }
    return QN_OK;
}

static qn_status read_column(md_state *md, const qn_file *file, const qn_item_column *column,
                             int64_t first, md_atom_1d atoms) {
    const int64_t count = atoms.extent[0], bytes = column->width * qn_type_bytes(column->type);
    const qn_dims rows = column->width > 1 ? QN_DIMS(count, column->width) : QN_DIMS(count);
    qn_u8_1d values;
    QN_TRY(qn_view_create(md->exec, &values, column->path, QN_HOST, count * bytes));
    QN_TRY(qn_file_read_rows(file, column->path, column->type, first, rows, values.data));
    for (int64_t n = 0; n < count; n++)
        memcpy((char *)&atoms.data[n] + column->offset, values.data + n * bytes, (size_t)bytes);
    qn_view_free(md->exec, &values);
    return QN_OK;
}

/* Reads this rank's share of the atoms, into a new view. */
static qn_status read_share(md_state *md, const qn_file *file, qn_span share, md_atom_1d *atoms) {
    const int64_t count = share.end - share.begin, first = share.begin;
    int64_t last_id = 0;
    if (first > 0)
        QN_TRY(qn_file_read_rows(file, "/atoms/id", QN_I64, first - 1, QN_DIMS(1), &last_id));
    QN_TRY(qn_view_create(md->exec, atoms, "restarted atoms", QN_HOST, count));
    for (int n = 0; n < QN_COUNT_OF(atom_columns); n++)
        QN_TRY(read_column(md, file, &atom_columns[n], first, *atoms));
    for (int64_t n = 0; n < count; n++) {
        md_atom *atom = &atoms->data[n];
        if (atom->id <= last_id || atom->id > MD_COUNT_LIMIT)
            return fail_damaged(file, "atom IDs out of order");
        if (atom->type < 1 || atom->type > md->types)
            return fail_damaged(file, "an unknown atom type");
        if (!md_remap(&md->box, atom->x, atom->image) ||
            !isfinite(atom->v[0] + atom->v[1] + atom->v[2]))
            return fail_damaged(file, "an impossible position or velocity");
        last_id = atom->id;
    }
    return QN_OK;
}

static qn_status read_atoms(md_state *md, const qn_file *file) {
    qn_dims total;
    md_atom_1d atoms = {0};
    QN_TRY(qn_file_dims(file, "/atoms/id", &total));
    if (total.rank != 1) return fail_damaged(file, "atom IDs that are not a list");
    QN_TRY(md_require_room(md, (double)total.of[0]));
    const qn_span share = qn_even_share(total.of[0], md->app->rank, md->app->ranks);
    QN_TRY(qn_comm_agree(md->comm, read_share(md, file, share, &atoms)));
    QN_TRY(md_atoms_replace(md, atoms.data, atoms.extent[0]));
    qn_view_free(md->exec, &atoms);
    qn_print(md->app, "  %" PRId64 " atoms\n", md->atoms.total);
    return QN_OK;
}

static qn_status read_system(md_state *md, const qn_file *file) {
    QN_TRY(read_clock(md, file));
    QN_TRY(read_box(md, file));
    QN_TRY(read_labels(md, file));
    if (qn_file_has(file, "/lj")) QN_TRY(read_lj(md, file));
    return read_atoms(md, file);
}

qn_status md_read_restart_command(void *state, qn_args *args) {
    md_state *md = state;
    QN_TRY(md_require_no_box(md, args));
    const char *name = qn_arg_word(args, "restart file");
    if (qn_args_left(args)) qn_arg_choice(args, "keyword", "remap|noremap");
    QN_TRY(qn_args_end(args));
    qn_file *file;
    QN_TRY(qn_checkpoint_open(md->app, name, FORMAT_VERSION, &file));
    md->restarted = true;
    const qn_status status = read_system(md, file);
    qn_file_close(file);
    return status;
}
