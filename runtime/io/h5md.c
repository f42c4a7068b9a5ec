/* H5MD 1.1. A failed write sticks to the file, so only the last of a series is checked. */
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include <quern/h5md.h>

#include "hdf5_file.h"

/* One of H5MD's time-dependent elements, with three components for each atom. */
typedef struct {
    const char *name, *unit;
    qn_type type;
    size_t offset;
} element;

enum { ELEMENTS = 4 };

typedef struct {
    char text[96];
} element_path;

static element_path path_of(const qn_h5md_frame *frame, const char *name, const char *part) {
    element_path path;
    (void)snprintf(path.text, sizeof path.text, "/particles/%s/%s%s",
                   frame->group ? frame->group : "trajectory", name, part);
    return path;
}

qn_status qn_h5md_begin(qn_file *file, const char *creator, const char *version) {
    const char *const author = "unknown";
    qn_file_set(file, "/h5md", "version", QN_I32, QN_DIMS(2), (int32_t[]){1, 1});
    qn_file_set_ascii(file, "/h5md/author", "name", &author, 0);
    qn_file_set_ascii(file, "/h5md/creator", "name", &creator, 0);
    return qn_file_set_ascii(file, "/h5md/creator", "version", &version, 0);
}

/* ---- What the first frame settles ---- */

/* The standard asks for fixed-length units, but MDAnalysis reads only variable-length ones. */
static void set_unit(qn_file *file, element_path path, const char *unit) {
    if (unit) qn_file_set_text(file, path.text, "unit", unit);
}

/* A file with units must name the module that defines them. The module's one system, SI, has no
 * Angstrom, so a file that uses it does not claim to be in plain SI. */
static void declare_units(qn_file *file, const qn_h5md_units *units) {
    const char *const given[] = {units->time, units->length, units->velocity, units->force};
    const char *system = NULL;
    for (int n = 0; n < QN_COUNT_OF(given); n++) {
        if (given[n] && !system) system = "SI";
        if (given[n] && strstr(given[n], "Angstrom")) system = "SI with Angstrom";
    }
    if (!system) return;
    qn_file_set(file, "/h5md/modules/units", "version", QN_I32, QN_DIMS(2), (int32_t[]){1, 0});
    qn_file_set_ascii(file, "/h5md/modules/units", "system", &system, 0);
}

static void share_clock(qn_file *file, const qn_h5md_frame *frame, const char *name) {
    qn_file_link(file, path_of(frame, "position", "/step").text,
                 path_of(frame, name, "/step").text);
    qn_file_link(file, path_of(frame, "position", "/time").text,
                 path_of(frame, name, "/time").text);
}

static void describe(qn_file *file, const qn_h5md_frame *frame, const element *elements) {
    const char *boundary[3];
    for (int axis = 0; axis < 3; axis++)
        boundary[axis] = frame->bounded[axis] ? "none" : "periodic";
    const element_path box = path_of(frame, "box", "");
    qn_file_set_i64(file, box.text, "dimension", 3);
    qn_file_set_ascii(file, box.text, "boundary", boundary, 3);
    declare_units(file, &frame->units);
    set_unit(file, path_of(frame, "box/edges", "/value"), frame->units.length);
    set_unit(file, path_of(frame, "position", "/time"), frame->units.time);
    share_clock(file, frame, "box/edges");
    for (int e = 0; e < ELEMENTS; e++) {
        if (elements[e].offset == 0) continue;
        set_unit(file, path_of(frame, elements[e].name, "/value"), elements[e].unit);
        if (e > 0) share_clock(file, frame, elements[e].name);
    }
}

/* ---- Frames ---- */

static qn_status fail_uneven(const qn_file *file, const char *name) {
    return qn_fail(QN_BAD_INPUT, "%s must be given for all atoms and frames of %s, or none", name,
                   file->path);
}

static qn_status write_atoms(qn_file *file, const qn_h5md_frame *frame, const element *elements,
                             int64_t earlier) {
    const element_path id = path_of(frame, "id", ""), species = path_of(frame, "species", "");
    element_path values[ELEMENTS];
    qn_item_column columns[ELEMENTS + 2];
    int count = 0;
    for (int e = 0; e < ELEMENTS; e++) {
        const element *part = &elements[e];
        values[e] = path_of(frame, part->name, "/value");
        if (qn_file_frames(file, values[e].text) != (part->offset ? earlier : 0))
            return qn_file_agree(file, fail_uneven(file, part->name));
        if (part->offset)
            columns[count++] = (qn_item_column){values[e].text, part->type, 3, part->offset, true};
    }
    if (earlier == 0) columns[count++] = (qn_item_column){id.text, QN_I64, 1, 0, false};
    if (earlier == 0 && frame->offset.species)
        columns[count++] = (qn_item_column){species.text, QN_I32, 1, frame->offset.species, false};
    return qn_file_write_items(file, frame->items, columns, count);
}

static qn_status append_items(qn_file *file, const qn_h5md_frame *frame) {
    const element_path step = path_of(frame, "position", "/step");
    const int64_t earlier = qn_file_frames(file, step.text);
    qn_status status = QN_OK;
    if (earlier > 0 && frame->step <= file->last_step)
        status = qn_fail(QN_BAD_INPUT,
                         "a frame of step %" PRId64 " cannot follow step %" PRId64 " in %s",
                         frame->step, file->last_step, file->path);
    QN_TRY(qn_file_agree(file, status));
    file->last_step = frame->step;

    const element elements[ELEMENTS] = {
        {"position", frame->units.length, QN_F64, frame->offset.position},
        {"velocity", frame->units.velocity, QN_F64, frame->offset.velocity},
        {"force", frame->units.force, QN_F64, frame->offset.force},
        {"image", NULL, QN_I32, frame->offset.image}};
    QN_TRY(write_atoms(file, frame, elements, earlier));
    qn_file_append(file, step.text, QN_I64, QN_SCALAR, &frame->step);
    qn_file_append(file, path_of(frame, "position", "/time").text, QN_F64, QN_SCALAR, &frame->time);
    qn_file_append(file, path_of(frame, "box/edges", "/value").text, QN_F64, QN_DIMS(3),
                   frame->edges);
    if (earlier == 0) describe(file, frame, elements);
    return qn_file_flush_now_and_then(file);
}

/* ---- Atoms that are given as arrays ---- */

typedef struct {
    int64_t id;
    double position[3], velocity[3], force[3];
    int32_t image[3], species;
} atom;

static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    const qn_h5md_frame *frame = context;
    memcpy(ids, frame->id + slots.begin, (size_t)(slots.end - slots.begin) * sizeof *ids);
    return QN_OK;
}

static qn_status read_atoms(void *context, const int32_t *slots, int64_t count, void *items) {
    const qn_h5md_frame *frame = context;
    for (int64_t n = 0; n < count; n++) {
        const int64_t i = slots[n];
        atom *to = (atom *)items + n;
        *to = (atom){.id = frame->id[i], .species = frame->species ? frame->species[i] : 0};
        memcpy(to->position, frame->position + 3 * i, sizeof to->position);
        if (frame->velocity) memcpy(to->velocity, frame->velocity + 3 * i, sizeof to->velocity);
        if (frame->force) memcpy(to->force, frame->force + 3 * i, sizeof to->force);
        if (frame->image) memcpy(to->image, frame->image + 3 * i, sizeof to->image);
    }
    return QN_OK;
}

/* `offset`, or zero if no rank has the array. A failure sticks. */
static size_t offset_if_given(qn_file *file, const qn_h5md_frame *frame, const char *name,
                              const void *array, size_t offset) {
    const bool given = qn_comm_any(file->comm, array != NULL) || offset == offsetof(atom, position);
    const bool lacking = given && frame->atoms > 0 && !array;
    return qn_file_agree(file, lacking ? fail_uneven(file, name) : QN_OK) == QN_OK && given ? offset
                                                                                            : 0;
}

qn_status qn_h5md_append(qn_file *file, const qn_h5md_frame *frame) {
    QN_TRY(qn_file_reserve(file, 0));
    if (frame->items) return append_items(file, frame);
    qn_h5md_frame packed = *frame;
    const qn_items items = {frame->atoms, sizeof(atom), &packed, read_ids, read_atoms};
    packed.items = &items;
#define FIND(member)                                                                               \
    packed.offset.member =                                                                         \
        offset_if_given(file, frame, #member, frame->member, offsetof(atom, member))
    FIND(position);
    FIND(velocity);
    FIND(force);
    FIND(image);
    FIND(species);
#undef FIND
    return append_items(file, &packed);
}
