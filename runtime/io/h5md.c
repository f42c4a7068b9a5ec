/* H5MD 1.1. A failed write sticks to the file, so only the last of a series is checked. */
#include <inttypes.h>
#include <stdio.h>

#include <quern/h5md.h>

#include "hdf5_file.h"

#define TRAJECTORY "/particles/trajectory/"

/* One of H5MD's time-dependent elements, with three components for each atom. */
typedef struct {
    const char *name, *unit;
    qn_type type;
    const void *values;
} element;

typedef struct {
    char text[64];
} element_path;

static element_path path_of(const char *name, const char *part) {
    element_path path;
    (void)snprintf(path.text, sizeof path.text, TRAJECTORY "%s/%s", name, part);
    return path;
}

qn_status qn_h5md_begin(qn_file *file, const char *creator, const char *version) {
    const char *const author = "unknown";
    qn_file_set(file, "/h5md", "version", QN_I32, QN_DIMS(2), (int32_t[]){1, 1});
    qn_file_set_ascii(file, "/h5md/author", "name", &author, 0);
    qn_file_set_ascii(file, "/h5md/creator", "name", &creator, 0);
    return qn_file_set_ascii(file, "/h5md/creator", "version", &version, 0);
}

/* The standard asks for fixed-length units, but MDAnalysis reads only variable-length ones. */
static void set_unit(qn_file *file, const char *path, const char *unit) {
    if (unit) qn_file_set_text(file, path, "unit", unit);
}

static void share_clock(qn_file *file, const char *name) {
    qn_file_link(file, TRAJECTORY "position/step", path_of(name, "step").text);
    qn_file_link(file, TRAJECTORY "position/time", path_of(name, "time").text);
}

static void describe_box(qn_file *file, const qn_h5md_frame *frame) {
    const char *boundary[3];
    for (int axis = 0; axis < 3; axis++)
        boundary[axis] = frame->bounded[axis] ? "none" : "periodic";
    qn_file_set_i64(file, TRAJECTORY "box", "dimension", 3);
    qn_file_set_ascii(file, TRAJECTORY "box", "boundary", boundary, 3);
    set_unit(file, TRAJECTORY "box/edges/value", frame->units.length);
    share_clock(file, "box/edges");
}

static qn_status append_element(qn_file *file, const qn_h5md_frame *frame, const qn_id_order *order,
                                int64_t earlier, element part) {
    const element_path value = path_of(part.name, "value");
    const bool is_position = part.name[0] == 'p';
    const bool given = qn_comm_any(file->comm, part.values != NULL) || is_position;
    qn_status status = QN_OK;
    if (qn_file_frames(file, value.text) != (given ? earlier : 0) ||
        (given && frame->atoms > 0 && !part.values))
        status = qn_fail(QN_BAD_INPUT, "%s must be given for all atoms and frames of %s, or none",
                         part.name, file->path);
    QN_TRY(qn_file_agree(file, status));
    if (!given) return QN_OK;
    qn_file_append_rows(file, value.text, part.type, QN_DIMS(frame->atoms, 3), order, part.values);
    if (earlier == 0) set_unit(file, value.text, part.unit);
    if (earlier == 0 && !is_position) share_clock(file, part.name);
    return qn_file_status(file);
}

static qn_status append_frame(qn_file *file, const qn_h5md_frame *frame, const qn_id_order *order,
                              int64_t earlier) {
    qn_file_append(file, TRAJECTORY "position/step", QN_I64, QN_SCALAR, &frame->step);
    qn_file_append(file, TRAJECTORY "position/time", QN_F64, QN_SCALAR, &frame->time);
    qn_file_append(file, TRAJECTORY "box/edges/value", QN_F64, QN_DIMS(3), frame->edges);
    if (earlier == 0) {
        const qn_dims atoms = QN_DIMS(frame->atoms);
        set_unit(file, TRAJECTORY "position/time", frame->units.time);
        describe_box(file, frame);
        qn_file_write_rows(file, TRAJECTORY "id", QN_I64, atoms, order, frame->id);
        if (qn_comm_any(file->comm, frame->species != NULL))
            qn_file_write_rows(file, TRAJECTORY "species", QN_I32, atoms, order, frame->species);
    }
    const element elements[] = {{"position", frame->units.length, QN_F64, frame->position},
                                {"velocity", frame->units.velocity, QN_F64, frame->velocity},
                                {"force", frame->units.force, QN_F64, frame->force},
                                {"image", NULL, QN_I32, frame->image}};
    for (int e = 0; e < QN_COUNT_OF(elements); e++)
        QN_TRY(append_element(file, frame, order, earlier, elements[e]));
    return QN_OK;
}

qn_status qn_h5md_append(qn_file *file, const qn_h5md_frame *frame) {
    QN_TRY(qn_file_reserve(file, 0));
    const int64_t earlier = qn_file_frames(file, TRAJECTORY "position/step");
    qn_status status = QN_OK;
    if (earlier > 0 && frame->step <= file->last_step)
        status = qn_fail(QN_BAD_INPUT,
                         "a frame of step %" PRId64 " cannot follow step %" PRId64 " in %s",
                         frame->step, file->last_step, file->path);
    QN_TRY(qn_file_agree(file, status));
    file->last_step = frame->step;

    qn_id_order *order;
    status = qn_file_agree(file, qn_id_order_create(file->comm, frame->id, frame->atoms, &order));
    if (status == QN_OK) status = append_frame(file, frame, order, earlier);
    qn_id_order_destroy(order);
    return status == QN_OK ? qn_file_flush_now_and_then(file) : status;
}
