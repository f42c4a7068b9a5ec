/* Datasets. Every rank makes every HDF5 call, with an empty selection if it has nothing to give. */
#include <stdlib.h>
#include <string.h>

#include "../comm/group.h"
#include "id_buckets.h"
#include "root_value.h"

/* Small frames share a chunk, and large ones are cut up, since a chunk must be under 4 GiB. */
enum { SMALLEST_CHUNK = 4096 };

/* What one rank gives to a dataset, or to its next frame. */
typedef struct {
    const char *path;
    hid_t type;
    qn_dims whole, start, count;
    const void *values;
    bool is_frame, from_root;
} contribution;

static int64_t element_bytes(const contribution *part) {
    return (int64_t)H5Tget_size(part->type);
}

/* ---- Transfers ---- */

static qn_status write_piece(const qn_file *file, hid_t dataset, const contribution *part,
                             qn_dims start, qn_dims count, const void *values) {
    const bool empty = qn_dims_size(count) == 0;
    const hid_t stored = qn_hdf5_block(dataset, start, count);
    const hid_t held = empty ? H5Scopy(stored) : qn_hdf5_space(count);
    const herr_t written =
        H5Dwrite(dataset, part->type, held, stored, part->from_root ? H5P_DEFAULT : file->together,
                 empty ? "" : values);
    const qn_status status = qn_hdf5_wrote(file, part->path, written);
    qn_hdf5_release(held);
    qn_hdf5_release(stored);
    return status;
}

static qn_status transfer(const qn_file *file, hid_t dataset, const contribution *part) {
    const int64_t each = element_bytes(part);
    const qn_pieces cut = qn_pieces_of(part->count, file->comm->piece_bytes / each);
    const int64_t pieces = part->from_root && file->comm->rank != 0 ? 0 : cut.count;
    const int64_t rounds =
        part->from_root ? pieces : qn_comm_reduce_i64(file->comm, QN_OP_MAX, pieces);

    qn_status status = QN_OK;
    int64_t done = 0;
    for (int64_t round = 0; round < rounds; round++) {
        qn_dims start = part->start;
        const qn_dims count = qn_piece_at(&cut, round, &start);
        const char *values = round < pieces ? (const char *)part->values + done * each : NULL;
        const qn_status wrote = write_piece(file, dataset, part, start, count, values);
        if (wrote != QN_OK) status = wrote;
        done += qn_dims_size(count);
    }
    return status;
}

/* ---- Creating and growing ---- */

static hid_t growing_space(const contribution *part, hid_t creation) {
    const int64_t each = element_bytes(part);
    const qn_dims piece = qn_pieces_of(part->whole, QN_LARGEST_CHUNK / each).piece;
    hsize_t sizes[QN_FILE_MAX_RANK] = {0}, limits[QN_FILE_MAX_RANK] = {H5S_UNLIMITED};
    hsize_t chunk[QN_FILE_MAX_RANK] = {
        (hsize_t)QN_MAX(SMALLEST_CHUNK / (qn_dims_size(piece) * each), 1)};
    for (int axis = 0; axis < piece.rank; axis++) {
        sizes[axis + 1] = (hsize_t)part->whole.of[axis];
        limits[axis + 1] = QN_MAX(sizes[axis + 1], 1);
        chunk[axis + 1] = (hsize_t)piece.of[axis];
    }
    H5Pset_chunk(creation, piece.rank + 1, chunk);
    return H5Screate_simple(piece.rank + 1, sizes, limits);
}

static qn_status create_dataset(const qn_file *file, const contribution *part, hid_t *dataset) {
    if (qn_file_has(file, part->path))
        return qn_fail(QN_BAD_INPUT, "%s is written twice in %s", part->path, file->path);
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
    H5Pset_obj_track_times(creation, false);
    const hid_t space = part->is_frame ? growing_space(part, creation) : qn_hdf5_space(part->whole);
    *dataset = H5Dcreate2(file->id, part->path, part->type, space, file->with_parents, creation,
                          H5P_DEFAULT);
    const qn_status status = qn_hdf5_wrote(file, part->path, *dataset);
    qn_hdf5_release(space);
    qn_hdf5_release(creation);
    return status;
}

static qn_dims dims_of(hid_t dataset) {
    const hid_t space = H5Dget_space(dataset);
    const qn_dims dims = qn_hdf5_dims(space);
    qn_hdf5_release(space);
    return dims;
}

/* Makes room for one more frame, and turns `part` into a block of the whole dataset. */
static qn_status add_frame(const qn_file *file, hid_t dataset, contribution *part) {
    const qn_dims stored = dims_of(dataset);
    if (!qn_dims_equal(stored, qn_dims_after(stored.of[0], part->whole)))
        return qn_fail(QN_BAD_INPUT, "a frame of %s in %s differs in shape from the earlier ones",
                       part->path, file->path);
    part->start = qn_dims_after(stored.of[0], part->start);
    part->count = qn_dims_after(1, part->count);
    hsize_t sizes[QN_FILE_MAX_RANK];
    for (int axis = 0; axis < stored.rank; axis++)
        sizes[axis] = (hsize_t)stored.of[axis] + (axis == 0);
    return qn_hdf5_wrote(file, part->path, H5Dset_extent(dataset, sizes));
}

int64_t qn_file_frames(const qn_file *file, const char *path) {
    qn_dims dims;
    return qn_file_has(file, path) && qn_file_dims(file, path, &dims) == QN_OK ? dims.of[0] : 0;
}

static qn_status check_fit(const qn_file *file, const contribution *part) {
    if (part->whole.rank + part->is_frame > QN_FILE_MAX_RANK)
        return qn_fail(QN_BAD_INPUT, "%s in %s would have over %d axes", part->path, file->path,
                       QN_FILE_MAX_RANK);
    if (!qn_dims_hold(part->whole, part->start, part->count))
        return qn_fail(QN_BAD_INPUT, "the part of %s in %s that rank %d gives does not fit",
                       part->path, file->path, file->comm->rank);
    return QN_OK;
}

static qn_status write_dataset(qn_file *file, contribution part) {
    QN_TRY(qn_file_agree(file, check_fit(file, &part)));
    const bool grows = part.is_frame && qn_file_has(file, part.path);
    const int64_t bytes = qn_file_bytes_for(file, qn_dims_size(part.whole) * element_bytes(&part));
    QN_TRY(qn_file_reserve(file, bytes + (grows ? QN_FRAME_OVERHEAD : QN_OBJECT_OVERHEAD)));

    hid_t dataset = grows ? H5Dopen2(file->id, part.path, H5P_DEFAULT) : H5I_INVALID_HID;
    qn_status status =
        grows ? qn_hdf5_wrote(file, part.path, dataset) : create_dataset(file, &part, &dataset);
    if (status == QN_OK && part.is_frame) status = add_frame(file, dataset, &part);
    status = qn_file_agree(file, status);
    if (status == QN_OK) status = transfer(file, dataset, &part);
    qn_hdf5_release(dataset);
    return qn_file_agree(file, status);
}

/* ---- Rank 0's values ---- */

static qn_status write_from_root(qn_file *file, const char *path, hid_t type, qn_dims dims,
                                 const void *values, bool is_frame) {
    QN_TRY(qn_root_dims(file, path, &dims));
    return write_dataset(
        file, (contribution){path, type, dims, {.rank = dims.rank}, dims, values, is_frame, true});
}

qn_status qn_file_write(qn_file *file, const char *path, qn_type type, qn_dims shape,
                        const void *values) {
    return write_from_root(file, path, qn_hdf5_type(type), shape, values, false);
}

qn_status qn_file_append(qn_file *file, const char *path, qn_type type, qn_dims frame,
                         const void *values) {
    return write_from_root(file, path, qn_hdf5_type(type), frame, values, true);
}

static qn_status write_strings(qn_file *file, const char *path, const char *const *texts,
                               int64_t count, bool is_list) {
    int64_t width;
    char *table;
    qn_status status = qn_root_strings(file, texts, &count, &width, &table);
    if (status == QN_OK) {
        const hid_t type = qn_hdf5_string((size_t)width, H5T_CSET_UTF8);
        status =
            write_from_root(file, path, type, is_list ? QN_DIMS(count) : QN_SCALAR, table, false);
        qn_hdf5_release(type);
    }
    free(table);
    return status;
}

qn_status qn_file_write_text(qn_file *file, const char *path, const char *text) {
    return write_strings(file, path, &text, 1, false);
}

qn_status qn_file_write_texts(qn_file *file, const char *path, const char *const *texts,
                              int64_t count) {
    return write_strings(file, path, texts, count, true);
}

/* ---- Distributed arrays ---- */

qn_status qn_file_write_block(qn_file *file, const char *path, qn_type type, qn_dims whole,
                              qn_dims start, qn_dims count, const void *values) {
    QN_TRY(qn_root_dims(file, path, &whole));
    return write_dataset(file, (contribution){path, qn_hdf5_type(type), whole, start, count, values,
                                              false, whole.rank == 0});
}

qn_status qn_file_write_text_rows(qn_file *file, const char *path, const char *mine) {
    QN_TRY(qn_file_reserve(file, 0));
    const int64_t length = (int64_t)strlen(mine);
    const size_t width = (size_t)qn_comm_reduce_i64(file->comm, QN_OP_MAX, QN_MAX(length, 1));
    char *padded = calloc(width + 1, 1);
    qn_status status = qn_file_agree(
        file, padded ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", file->path));
    if (padded && status == QN_OK) {
        memcpy(padded, mine, (size_t)length + 1);
        const hid_t type = qn_hdf5_string(width, H5T_CSET_UTF8);
        status = write_dataset(file, (contribution){path, type, QN_DIMS(file->comm->size),
                                                    QN_DIMS(file->comm->rank), QN_DIMS(1), padded});
        qn_hdf5_release(type);
    }
    free(padded);
    return status;
}

qn_status qn_file_declare(qn_file *file, const char *path, qn_type type, qn_dims whole) {
    return qn_file_declare_part(file, path, type, whole, false);
}

qn_status qn_file_declare_part(qn_file *file, const char *path, qn_type type, qn_dims whole,
                               bool is_frame) {
    QN_TRY(qn_root_dims(file, path, &whole));
    if (whole.rank == 0)
        return qn_file_agree(
            file, qn_fail(QN_BAD_INPUT, "%s in %s needs at least one axis", path, file->path));
    const qn_dims nothing = {.rank = whole.rank};
    return write_dataset(file, (contribution){path, qn_hdf5_type(type), whole, nothing, nothing,
                                              NULL, is_frame, false});
}

qn_status qn_file_fill(qn_file *file, const char *path, qn_type type, qn_dims start, qn_dims count,
                       const void *values) {
    QN_TRY(qn_file_reserve(file, 0));
    contribution part = {path, qn_hdf5_type(type), QN_SCALAR, start, count, values, false, false};
    const hid_t dataset = H5Dopen2(file->id, path, H5P_DEFAULT);
    qn_status status = qn_hdf5_wrote(file, path, dataset);
    if (status == QN_OK) {
        part.whole = dims_of(dataset);
        status = check_fit(file, &part);
    }
    status = qn_file_agree(file, status);
    if (status == QN_OK) status = transfer(file, dataset, &part);
    qn_hdf5_release(dataset);
    return qn_file_agree(file, status);
}

qn_status qn_file_write_pieces(qn_file *file, const char *path, qn_type type, qn_dims whole,
                               qn_dims start, qn_dims count, qn_piece_reader *read, void *context) {
    QN_TRY(qn_file_declare(file, path, type, whole));
    const qn_pieces cut = qn_pieces_of(count, QN_PIECE_ELEMENTS);
    const int64_t rounds = qn_comm_reduce_i64(file->comm, QN_OP_MAX, cut.count);
    void *values = malloc((size_t)(qn_dims_size(cut.piece) * qn_type_bytes(type)));
    qn_status status = qn_file_agree(
        file, values ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", file->path));
    for (int64_t round = 0, done = 0; status == QN_OK && round < rounds; round++) {
        qn_dims corner = start;
        const qn_dims piece = qn_piece_at(&cut, round, &corner);
        const qn_span elements = {done, done + qn_dims_size(piece)};
        status = qn_file_agree(file, round < cut.count ? read(context, elements, values) : QN_OK);
        if (status == QN_OK) status = qn_file_fill(file, path, type, corner, piece, values);
        done = elements.end;
    }
    free(values);
    return status;
}

qn_status qn_file_fill_rows(qn_file *file, const char *path, qn_type type, int64_t first,
                            qn_dims mine, bool is_frame, const void *values) {
    const qn_dims start = {mine.rank, {first}};
    if (!is_frame) return qn_file_fill(file, path, type, start, mine, values);
    return qn_file_fill(file, path, type, qn_dims_after(qn_file_frames(file, path) - 1, start),
                        qn_dims_after(1, mine), values);
}

typedef struct {
    qn_file *file;
    const char *path;
    qn_type type;
    qn_dims shape;
    bool is_frame;
} rows;

static qn_status fill_rows(void *context, int64_t first, int64_t count, const void *values) {
    rows *to = context;
    to->shape.of[0] = count;
    return qn_file_fill_rows(to->file, to->path, to->type, first, to->shape, to->is_frame, values);
}

static qn_status write_rows(qn_file *file, const char *path, qn_type type, qn_dims mine,
                            const qn_id_order *order, const void *values, bool is_frame) {
    qn_dims row = mine;
    row.of[0] = 1;
    contribution part = {path,   qn_hdf5_type(type), row,  {.rank = mine.rank}, mine,
                         values, is_frame,           false};
    QN_TRY(qn_root_dims(file, path, &part.whole));
    qn_status status = QN_OK;
    if (mine.rank == 0 || !qn_dims_equal(row, part.whole))
        status = qn_fail(QN_BAD_INPUT, "the rows of %s in %s need one shape on all ranks", path,
                         file->path);
    else if (order && mine.of[0] != qn_id_order_given(order))
        status = qn_fail(QN_BAD_INPUT, "%s in %s needs one row for each id", path, file->path);
    QN_TRY(qn_file_agree(file, status));

    part.start.of[0] = qn_comm_offset(file->comm, mine.of[0], &part.whole.of[0]);
    if (!order) return write_dataset(file, part);
    QN_TRY(qn_file_declare_part(file, path, type, part.whole, is_frame));
    return qn_file_agree(file,
                         qn_id_order_visit(order, values, qn_dims_size(row) * qn_type_bytes(type),
                                           fill_rows, &(rows){file, path, type, row, is_frame}));
}

qn_status qn_file_write_rows(qn_file *file, const char *path, qn_type type, qn_dims mine,
                             const qn_id_order *order, const void *values) {
    return write_rows(file, path, type, mine, order, values, false);
}

qn_status qn_file_append_rows(qn_file *file, const char *path, qn_type type, qn_dims mine,
                              const qn_id_order *order, const void *values) {
    return write_rows(file, path, type, mine, order, values, true);
}
