/* The H5MD trajectory in the --output file. */
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <quern/h5md.h>

#include "io/hash.h"
#include "io/io.h"

static const qn_h5md_units units[] = {[MD_UNITS_LJ] = {NULL, NULL, NULL, NULL},
                                      [MD_UNITS_METAL] = {"ps", "Angstrom", "Angstrom ps-1", NULL},
                                      [MD_UNITS_REAL] = {"fs", "Angstrom", "Angstrom fs-1", NULL},
                                      [MD_UNITS_SI] = {"s", "m", "m s-1", NULL},
                                      [MD_UNITS_CGS] = {"s", "cm", "cm s-1", NULL}};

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

/* What only a group's first frame stores, beside the IDs. */
static const char *const constants[] = {"type", "molecule", "radius", "mass"};

static qn_status hash_constants(md_system *sys, uint64_t *sum) {
    const qn_field *fields[QN_COUNT_OF(constants)];
    for (int c = 0; c < QN_COUNT_OF(constants); c++)
        fields[c] = qn_columns_find(&sys->set, constants[c]);
    uint64_t own = 0;
    for (int64_t first = 0; first < sys->set.count; first += MD_PIECE) {
        qn_records atoms;
        QN_TRY(qn_columns_mirror(
            &sys->set, (qn_span){first, QN_MIN(first + MD_PIECE, sys->set.count)}, &atoms));
        for (int64_t n = 0; n < atoms.extent[0]; n++) {
            const md_atom *atom = md_atom_at(atoms, n);
            uint64_t hash = md_hash(0, atom->id);
            for (int c = 0; c < QN_COUNT_OF(constants); c++) {
                int64_t bits = 0;
                if (fields[c])
                    memcpy(&bits, (const char *)atom + fields[c]->offset,
                           (size_t)fields[c]->item_bytes);
                hash = md_hash(hash, bits);
            }
            if (atom->id != 0) own += hash;
        }
        qn_view_free(sys->exec, &atoms);
    }
    *sum = md_sum_hashes(sys, own);
    return QN_OK;
}

typedef struct {
    char text[64];
} member_path;

static member_path path_of(const group_name *group, const char *member) {
    member_path path;
    snprintf(path.text, sizeof path.text, "/particles/%s/%s", group->text, member);
    return path;
}

/* The types are H5MD's species, which come with the frame. */
static qn_status write_style_constants(md_system *sys, const group_name *group) {
    const qn_items atoms = qn_columns_items(&sys->set);
    for (int c = 1; c < QN_COUNT_OF(constants); c++) {
        const qn_field *field = qn_columns_find(&sys->set, constants[c]);
        if (field == NULL) continue;
        const member_path path = path_of(group, field->name);
        const qn_item_column column = {path.text, field->view.type, 1, (size_t)field->offset,
                                       false};
        QN_TRY(qn_file_write_items(sys->app->fields, &atoms, &column, 1));
    }
    return QN_OK;
}

static qn_status begin_group(md_state *md, uint64_t identity) {
    md_trajectory *trajectory = &md->trajectory;
    *trajectory = (md_trajectory){.every = trajectory->every,
                                  .groups = trajectory->groups + 1,
                                  .open = true,
                                  .identity = identity,
                                  .last_step = -1};
    const group_name group = name_of_group(trajectory->groups);
    QN_TRY(write_style_constants(&md->sys, &group));
    if (trajectory->groups == 1) return qn_h5md_begin(md->sys.app->fields, "md_comm", QN_VERSION);
    qn_warn(md->sys.app, "the atoms have changed, so the trajectory goes on in /particles/%s",
            group.text);
    return QN_OK;
}

qn_status md_write_frame(md_state *md) {
    md_trajectory *trajectory = &md->trajectory;
    qn_file *file = md->sys.app->fields;
    if (file == NULL || md->sys.natoms == 0) return QN_OK;

    uint64_t identity;
    QN_TRY(hash_constants(&md->sys, &identity));
    if (!trajectory->open || trajectory->identity != identity) QN_TRY(begin_group(md, identity));
    const int64_t step = md->script.clock.step + trajectory->step_shift;
    if (step == trajectory->last_step) return QN_OK;
    trajectory->last_step = step;

    const group_name group = name_of_group(trajectory->groups);
    const md_box *box = &md->sys.box;
    qn_file_append(file, path_of(&group, "deck_step").text, QN_I64, QN_SCALAR,
                   &md->script.clock.step);
    qn_file_append(file, path_of(&group, "box_lo").text, QN_F64, QN_DIMS(3), box->lo);
    const qn_items atoms = qn_columns_items(&md->sys.set);
    const qn_h5md_frame frame = {
        .step = step,
        .time = qn_clock_time(&md->script.clock) + trajectory->time_shift,
        .edges = {box->length[0], box->length[1], box->length[2]},
        .bounded = {!box->periodic[0], !box->periodic[1], !box->periodic[2]},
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
