/* Quern's types, extents and errors in HDF5's terms. */
#include <stdio.h>
#include <string.h>

#include "hdf5_file.h"

enum { CAUSE_BYTES = 256 };

static herr_t keep_innermost(unsigned depth, const H5E_error2_t *error, void *cause) {
    if (depth == 0 && error->desc) (void)snprintf(cause, CAUSE_BYTES, "%s", error->desc);
    return 0;
}

const char *qn_hdf5_cause(void) {
    static _Thread_local char cause[CAUSE_BYTES];
    (void)snprintf(cause, sizeof cause, "HDF5 gave no cause");
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, cause);
    cause[strcspn(cause, "\n")] = '\0';
    return cause;
}

qn_status qn_hdf5_wrote(const qn_file *file, const char *path, int64_t result) {
    if (result >= 0) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED, "cannot write %s in %s: %s", path, file->path,
                   qn_hdf5_cause());
}

hid_t qn_hdf5_type(qn_type type) {
    const hid_t types[] = {
        [QN_F64] = H5T_NATIVE_DOUBLE, [QN_F32] = H5T_NATIVE_FLOAT,  [QN_I64] = H5T_NATIVE_INT64,
        [QN_I32] = H5T_NATIVE_INT32,  [QN_I16] = H5T_NATIVE_INT16,  [QN_I8] = H5T_NATIVE_INT8,
        [QN_U64] = H5T_NATIVE_UINT64, [QN_U32] = H5T_NATIVE_UINT32, [QN_U16] = H5T_NATIVE_UINT16,
        [QN_U8] = H5T_NATIVE_UINT8};
    return types[type];
}

hid_t qn_hdf5_string(size_t bytes, H5T_cset_t characters) {
    const hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, bytes);
    H5Tset_cset(type, characters);
    if (bytes != H5T_VARIABLE) H5Tset_strpad(type, H5T_STR_NULLPAD);
    return type;
}

static void to_sizes(qn_dims dims, hsize_t *sizes) {
    for (int axis = 0; axis < dims.rank; axis++) sizes[axis] = (hsize_t)dims.of[axis];
}

hid_t qn_hdf5_space(qn_dims dims) {
    hsize_t sizes[QN_FILE_MAX_RANK];
    to_sizes(dims, sizes);
    return dims.rank == 0 ? H5Screate(H5S_SCALAR) : H5Screate_simple(dims.rank, sizes, NULL);
}

hid_t qn_hdf5_block(hid_t dataset, qn_dims start, qn_dims count) {
    hsize_t starts[QN_FILE_MAX_RANK], counts[QN_FILE_MAX_RANK];
    to_sizes(start, starts);
    to_sizes(count, counts);
    const hid_t space = H5Dget_space(dataset);
    if (qn_dims_size(count) == 0)
        H5Sselect_none(space);
    else if (count.rank > 0)
        H5Sselect_hyperslab(space, H5S_SELECT_SET, starts, NULL, counts, NULL);
    return space;
}

qn_dims qn_hdf5_dims(hid_t space) {
    hsize_t sizes[H5S_MAX_RANK];
    qn_dims dims = {.rank = H5Sget_simple_extent_dims(space, sizes, NULL)};
    if (dims.rank > QN_FILE_MAX_RANK || H5Sget_simple_extent_type(space) == H5S_NULL)
        dims.rank = -1;
    for (int axis = 0; axis < dims.rank; axis++) dims.of[axis] = (int64_t)sizes[axis];
    return dims;
}

void qn_hdf5_release(hid_t id) {
    if (id >= 0) H5Idec_ref(id);
}

int64_t qn_dims_size(qn_dims shape) {
    uint64_t size = 1;
    for (int axis = 0; axis < shape.rank; axis++) size *= (uint64_t)shape.of[axis];
    return (int64_t)size;
}

bool qn_dims_equal(qn_dims a, qn_dims b) {
    return a.rank == b.rank && memcmp(a.of, b.of, (size_t)QN_MAX(a.rank, 0) * sizeof *a.of) == 0;
}

bool qn_dims_hold(qn_dims whole, qn_dims start, qn_dims count) {
    if (start.rank != whole.rank || count.rank != whole.rank) return false;
    bool empty = false, inside = true;
    for (int axis = 0; axis < whole.rank; axis++) {
        if (count.of[axis] < 0 || whole.of[axis] < 0) return false;
        empty |= count.of[axis] == 0;
        inside &= start.of[axis] >= 0 && start.of[axis] <= whole.of[axis] - count.of[axis];
    }
    return empty || inside;
}

qn_dims qn_dims_after(int64_t first, qn_dims rest) {
    qn_dims dims = {rest.rank + 1, {first}};
    for (int axis = 0; axis < rest.rank; axis++) dims.of[axis + 1] = rest.of[axis];
    return dims;
}

qn_pieces qn_pieces_of(qn_dims whole, int64_t most) {
    qn_pieces pieces = {whole, whole, 1};
    for (int axis = whole.rank - 1; axis >= 0; axis--) {
        const int64_t length = QN_MAX(whole.of[axis], 1);
        const int64_t piece = qn_ceil_div(length, qn_ceil_div(length, QN_MAX(most, 1)));
        most = piece < length ? 1 : most / length;
        pieces.piece.of[axis] = piece;
        pieces.count *= qn_ceil_div(whole.of[axis], piece);
    }
    return pieces;
}

qn_dims qn_piece_at(const qn_pieces *pieces, int64_t number, qn_dims *start) {
    qn_dims count = {.rank = pieces->whole.rank};
    if (number >= pieces->count) return count;
    for (int axis = count.rank - 1; axis >= 0; axis--) {
        const int64_t length = pieces->piece.of[axis];
        const int64_t along = qn_ceil_div(pieces->whole.of[axis], length);
        const int64_t offset = number % along * length;
        start->of[axis] += offset;
        count.of[axis] = QN_MIN(length, pieces->whole.of[axis] - offset);
        number /= along;
    }
    return count;
}
