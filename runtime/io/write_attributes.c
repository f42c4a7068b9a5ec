/* Groups, links and attributes. HDF5 needs the same values from every rank. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "root_value.h"

enum { LARGEST_ATTRIBUTE = 64000 };

qn_status qn_file_add_group(qn_file *file, const char *path) {
    QN_TRY(qn_file_status(file));
    if (qn_file_has(file, path)) return QN_OK;
    QN_TRY(qn_file_reserve(file, QN_OBJECT_OVERHEAD));
    const hid_t group = H5Gcreate2(file->id, path, file->with_parents, H5P_DEFAULT, H5P_DEFAULT);
    const qn_status status = qn_hdf5_wrote(file, path, group);
    qn_hdf5_release(group);
    return qn_file_agree(file, status);
}

qn_status qn_file_link(qn_file *file, const char *target, const char *path) {
    QN_TRY(qn_file_reserve(file, QN_OBJECT_OVERHEAD));
    const herr_t linked =
        H5Lcreate_hard(file->id, target, file->id, path, file->with_parents, H5P_DEFAULT);
    return qn_file_agree(file, qn_hdf5_wrote(file, path, linked));
}

/* `values` are the same on all ranks. */
static qn_status write_attribute(qn_file *file, const char *object, const char *name, hid_t type,
                                 qn_dims dims, const void *values, int64_t bytes) {
    QN_TRY(qn_file_add_group(file, object));
    QN_TRY(qn_file_reserve(file, bytes + QN_ATTRIBUTE_OVERHEAD));
    const hid_t owner = H5Oopen(file->id, object, H5P_DEFAULT), space = qn_hdf5_space(dims);
    if (H5Aexists(owner, name) > 0) H5Adelete(owner, name);
    const hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    qn_status status = qn_hdf5_wrote(file, name, attribute);
    if (status == QN_OK) status = qn_hdf5_wrote(file, name, H5Awrite(attribute, type, values));
    qn_hdf5_release(attribute);
    qn_hdf5_release(space);
    qn_hdf5_release(owner);
    return qn_file_agree(file, status);
}

/* Gives every rank a copy of rank 0's bytes. */
static qn_status share(qn_file *file, const char *name, const void *values, int64_t bytes,
                       char copy[LARGEST_ATTRIBUTE]) {
    if (bytes > LARGEST_ATTRIBUTE)
        return qn_file_agree(file, qn_fail(QN_BAD_INPUT,
                                           "attribute %s in %s has %" PRId64
                                           " bytes, and the limit is %d",
                                           name, file->path, bytes, LARGEST_ATTRIBUTE));
    if (qn_comm_rank(file->comm) == 0 && values) memcpy(copy, values, (size_t)bytes);
    qn_comm_broadcast(file->comm, 0, copy, bytes);
    return QN_OK;
}

qn_status qn_file_set(qn_file *file, const char *object, const char *name, qn_type type,
                      qn_dims shape, const void *values) {
    _Alignas(double) char copy[LARGEST_ATTRIBUTE];
    QN_TRY(qn_root_dims(file, name, &shape));
    const int64_t bytes = qn_dims_size(shape) * qn_type_bytes(type);
    QN_TRY(share(file, name, values, bytes, copy));
    return write_attribute(file, object, name, qn_hdf5_type(type), shape, copy, bytes);
}

qn_status qn_file_set_i64(qn_file *file, const char *object, const char *name, int64_t value) {
    return qn_file_set(file, object, name, QN_I64, QN_SCALAR, &value);
}

qn_status qn_file_set_f64(qn_file *file, const char *object, const char *name, double value) {
    return qn_file_set(file, object, name, QN_F64, QN_SCALAR, &value);
}

qn_status qn_file_set_text(qn_file *file, const char *object, const char *name, const char *text) {
    char copy[LARGEST_ATTRIBUTE];
    QN_TRY(qn_file_reserve(file, 0));
    int64_t bytes = qn_comm_rank(file->comm) == 0 ? (int64_t)strlen(text) + 1 : 0;
    qn_comm_broadcast(file->comm, 0, &bytes, sizeof bytes);
    QN_TRY(share(file, name, text, bytes, copy));
    const char *const shared = copy;
    const hid_t type = qn_hdf5_string(H5T_VARIABLE, H5T_CSET_UTF8);
    const qn_status status = write_attribute(file, object, name, type, QN_SCALAR, &shared, bytes);
    qn_hdf5_release(type);
    return status;
}

qn_status qn_file_set_ascii(qn_file *file, const char *object, const char *name,
                            const char *const *texts, int64_t count) {
    char copy[LARGEST_ATTRIBUTE], *table;
    qn_dims dims = count == 0 ? QN_SCALAR : QN_DIMS(count);
    QN_TRY(qn_root_dims(file, name, &dims));
    int64_t strings = qn_dims_size(dims), width;
    qn_status status = qn_root_strings(file, texts, &strings, &width, &table);
    if (status == QN_OK) status = share(file, name, table, strings * width, copy);
    free(table);
    QN_TRY(status);
    const hid_t type = qn_hdf5_string((size_t)width, H5T_CSET_ASCII);
    status = write_attribute(file, object, name, type, dims, copy, strings * width);
    qn_hdf5_release(type);
    return status;
}
