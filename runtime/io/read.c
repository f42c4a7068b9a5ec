/* Reading datasets and attributes of a file that anyone may have written. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hdf5_file.h"

/* An open dataset or attribute. */
typedef struct {
    const qn_file *file;
    char name[512];
    bool is_attribute;
    hid_t id, type;
    qn_dims dims;
} stored;

typedef struct {
    char text[QN_FILE_MAX_RANK * 22 + 4];
} dims_text;

static dims_text spell(qn_dims dims) {
    dims_text spelled = {"["};
    size_t used = 1;
    for (int axis = 0; axis < dims.rank; axis++)
        used += (size_t)snprintf(spelled.text + used, sizeof spelled.text - used, "%s%" PRId64,
                                 axis ? ", " : "", dims.of[axis]);
    spelled.text[used] = ']';
    return spelled;
}

bool qn_file_has(const qn_file *file, const char *path) {
    return H5Oexists_by_name(file->id, path, H5P_DEFAULT) > 0;
}

bool qn_file_has_attribute(const qn_file *file, const char *object, const char *name) {
    return H5Aexists_by_name(file->id, object, name, H5P_DEFAULT) > 0;
}

static qn_status refuse(const stored *item, const char *fault) {
    return qn_fail(QN_BAD_INPUT, "%s: %s %s", item->file->path, item->name, fault);
}

static qn_status check_read(const stored *item, herr_t result) {
    if (result >= 0) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s: %s cannot be read (%s)", item->file->path, item->name,
                   qn_hdf5_cause());
}

/* Opens the dataset at `path`, or its attribute unless that is NULL. Always call finish. */
static qn_status find(const qn_file *file, const char *path, const char *attribute, stored *item) {
    *item = (stored){.file = file, .is_attribute = attribute != NULL, .type = H5I_INVALID_HID};
    if (attribute) {
        (void)snprintf(item->name, sizeof item->name, "attribute %s of %s", attribute, path);
        item->id = H5Aopen_by_name(file->id, path, attribute, H5P_DEFAULT, H5P_DEFAULT);
    } else {
        (void)snprintf(item->name, sizeof item->name, "dataset %s", path);
        item->id = H5Dopen2(file->id, path, H5P_DEFAULT);
    }
    if (item->id < 0) {
        const bool listed = attribute ? qn_file_has_attribute(file, path, attribute)
                                      : H5Lexists(file->id, path, H5P_DEFAULT) > 0;
        return refuse(item, listed ? "is damaged, or is not an array" : "is missing");
    }
    item->type = attribute ? H5Aget_type(item->id) : H5Dget_type(item->id);
    const hid_t space = attribute ? H5Aget_space(item->id) : H5Dget_space(item->id);
    item->dims = qn_hdf5_dims(space);
    qn_hdf5_release(space);
    int64_t size = 8;
    for (int axis = 0; axis < item->dims.rank; axis++)
        if (item->dims.of[axis] < 0 || __builtin_mul_overflow(size, item->dims.of[axis], &size))
            return refuse(item, "is impossibly large");
    return item->dims.rank < 0 ? refuse(item, "has no shape, or too many axes") : QN_OK;
}

static qn_status finish(const stored *item, qn_status status) {
    qn_hdf5_release(item->type);
    qn_hdf5_release(item->id);
    return status;
}

static qn_status find_numbers(const qn_file *file, const char *path, const char *attribute,
                              stored *item) {
    QN_TRY(find(file, path, attribute, item));
    const H5T_class_t kind = H5Tget_class(item->type);
    if (kind == H5T_INTEGER || kind == H5T_FLOAT) return QN_OK;
    return refuse(item, "does not hold real or whole numbers");
}

static qn_status wrong_shape(const stored *item, qn_dims wanted) {
    return qn_fail(QN_BAD_INPUT, "%s: %s has the shape %s, where %s is needed", item->file->path,
                   item->name, spell(item->dims).text, spell(wanted).text);
}

/* ---- Numbers ---- */

/* HDF5 would clamp or truncate a number that the integer type cannot hold. */
static H5T_conv_ret_t note_misfit(H5T_conv_except_t exception QN_UNUSED, hid_t from QN_UNUSED,
                                  hid_t to QN_UNUSED, void *source QN_UNUSED,
                                  void *target QN_UNUSED, void *misfit) {
    *(bool *)misfit = true;
    return H5T_CONV_UNHANDLED;
}

static hid_t watchful_transfer(qn_type type, bool *misfit) {
    const hid_t transfer = H5Pcreate(H5P_DATASET_XFER);
    if (type != QN_F64 && type != QN_F32) H5Pset_type_conv_cb(transfer, note_misfit, misfit);
    return transfer;
}

static const char MISFIT[] = "holds a number that is not whole, or is out of range";

static qn_status read_block(const stored *item, qn_type type, qn_dims start, qn_dims count,
                            void *values) {
    if (!qn_dims_hold(item->dims, start, count))
        return qn_fail(QN_BAD_INPUT, "%s: %s has the shape %s, which holds no block %s from %s",
                       item->file->path, item->name, spell(item->dims).text, spell(count).text,
                       spell(start).text);
    if (qn_dims_size(count) == 0) return QN_OK;
    bool misfit = false;
    const hid_t transfer = watchful_transfer(type, &misfit);
    const hid_t held = qn_hdf5_space(count), block = qn_hdf5_block(item->id, start, count);
    const qn_status status =
        check_read(item, H5Dread(item->id, qn_hdf5_type(type), held, block, transfer, values));
    qn_hdf5_release(block);
    qn_hdf5_release(held);
    qn_hdf5_release(transfer);
    return misfit ? refuse(item, MISFIT) : status;
}

qn_status qn_file_dims(const qn_file *file, const char *path, qn_dims *shape) {
    stored item;
    const qn_status status = find(file, path, NULL, &item);
    *shape = item.dims;
    return finish(&item, status);
}

qn_status qn_file_read(const qn_file *file, const char *path, qn_type type, qn_dims shape,
                       void *values) {
    stored item;
    qn_status status = find_numbers(file, path, NULL, &item);
    if (status == QN_OK && !qn_dims_equal(item.dims, shape)) status = wrong_shape(&item, shape);
    if (status == QN_OK)
        status = read_block(&item, type, (qn_dims){.rank = shape.rank}, shape, values);
    return finish(&item, status);
}

qn_status qn_file_read_block(const qn_file *file, const char *path, qn_type type, qn_dims start,
                             qn_dims count, void *values) {
    stored item;
    qn_status status = find_numbers(file, path, NULL, &item);
    if (status == QN_OK) status = read_block(&item, type, start, count, values);
    return finish(&item, status);
}

qn_status qn_file_read_rows(const qn_file *file, const char *path, qn_type type, int64_t first,
                            qn_dims mine, void *values) {
    stored item;
    qn_status status = find_numbers(file, path, NULL, &item);
    qn_dims wanted = mine;
    wanted.of[0] = item.dims.of[0];
    if (status == QN_OK && !qn_dims_equal(item.dims, wanted)) status = wrong_shape(&item, wanted);
    if (status == QN_OK)
        status = read_block(&item, type, (qn_dims){mine.rank, {first}}, mine, values);
    return finish(&item, status);
}

/* H5Aread takes no transfer properties, so the conversion is a step of its own. */
static qn_status read_attribute(const stored *item, qn_type type, void *values) {
    const size_t count = (size_t)qn_dims_size(item->dims), each = (size_t)qn_type_bytes(type);
    if (count == 0) return QN_OK;
    void *raw = calloc(count, QN_MAX(H5Tget_size(item->type), each));
    if (!raw) return qn_fail(QN_SYSTEM_FAILED, "out of memory reading %s", item->file->path);
    bool misfit = false;
    const hid_t transfer = watchful_transfer(type, &misfit);
    qn_status status = check_read(item, H5Aread(item->id, item->type, raw));
    if (status == QN_OK)
        status = check_read(item,
                            H5Tconvert(item->type, qn_hdf5_type(type), count, raw, NULL, transfer));
    if (status == QN_OK) memcpy(values, raw, count * each);
    qn_hdf5_release(transfer);
    free(raw);
    return misfit ? refuse(item, MISFIT) : status;
}

qn_status qn_file_get(const qn_file *file, const char *object, const char *name, qn_type type,
                      qn_dims shape, void *values) {
    stored item;
    qn_status status = find_numbers(file, object, name, &item);
    if (status == QN_OK && qn_dims_size(item.dims) != qn_dims_size(shape))
        status = wrong_shape(&item, shape);
    if (status == QN_OK) status = read_attribute(&item, type, values);
    return finish(&item, status);
}

qn_status qn_file_get_i64(const qn_file *file, const char *object, const char *name,
                          int64_t *value) {
    return qn_file_get(file, object, name, QN_I64, QN_SCALAR, value);
}

qn_status qn_file_get_f64(const qn_file *file, const char *object, const char *name,
                          double *value) {
    return qn_file_get(file, object, name, QN_F64, QN_SCALAR, value);
}

/* ---- Text ---- */

static qn_status read_as_stored(const stored *item, void *into) {
    return check_read(item, item->is_attribute ? H5Aread(item->id, item->type, into)
                                               : H5Dread(item->id, item->type, H5S_ALL, H5S_ALL,
                                                         H5P_DEFAULT, into));
}

static qn_status read_string(const stored *item, char **text) {
    if (H5Tget_class(item->type) != H5T_STRING || qn_dims_size(item->dims) != 1)
        return refuse(item, "is not one string");
    qn_status status = QN_OK;
    if (H5Tis_variable_str(item->type) > 0) {
        char *held = NULL;
        QN_TRY(read_as_stored(item, &held));
        *text = strdup(held ? held : "");
        H5free_memory(held);
    } else if ((*text = calloc(H5Tget_size(item->type) + 1, 1))) {
        status = read_as_stored(item, *text);
    }
    return *text ? status : qn_fail(QN_SYSTEM_FAILED, "out of memory reading %s", item->file->path);
}

static qn_status find_string(const qn_file *file, const char *path, const char *attribute,
                             char **text) {
    stored item;
    *text = NULL;
    qn_status status = find(file, path, attribute, &item);
    if (status == QN_OK) status = read_string(&item, text);
    if (status != QN_OK) {
        free(*text);
        *text = NULL;
    }
    return finish(&item, status);
}

qn_status qn_file_read_text(const qn_file *file, const char *path, char **text) {
    return find_string(file, path, NULL, text);
}

qn_status qn_file_get_text(const qn_file *file, const char *object, const char *name, char **text) {
    return find_string(file, object, name, text);
}
