/* The attribute `crc32` of a group or dataset: zlib's CRC-32 of its other attributes' values in the
 * order of their names, and then of its data as stored. It outlasts repacking and compression. */
#include <stdlib.h>
#include <string.h>

#include <zlib.h>

#include "../deck/buffer.h"
#include "hdf5_file.h"

#define CHECKSUM "crc32"

typedef struct {
    int64_t crc, bytes;
} digest;

static void add_bytes(digest *sum, const void *bytes, size_t count) {
    sum->crc = (int64_t)crc32_z((uLong)sum->crc, bytes, count);
    sum->bytes += (int64_t)count;
}

static bool add_value(hid_t attribute, hid_t type, size_t count, digest *sum) {
    char *value = calloc(count + 1, H5Tget_size(type));
    const bool read = value && H5Aread(attribute, type, value) >= 0;
    if (read && H5Tis_variable_str(type) > 0) {
        for (char **text = (char **)value; text < (char **)value + count; text++) {
            if (*text) add_bytes(sum, *text, strlen(*text));
            H5free_memory(*text);
        }
    } else if (read) {
        add_bytes(sum, value, count * H5Tget_size(type));
    }
    free(value);
    return read;
}

static herr_t add_attribute(hid_t object, const char *name, QN_UNUSED const H5A_info_t *facts,
                            void *sum) {
    if (strcmp(name, CHECKSUM) == 0) return 0;
    const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT);
    const hid_t type = H5Aget_type(attribute), space = H5Aget_space(attribute);
    const hssize_t count = H5Sget_simple_extent_npoints(space);
    const bool added = count >= 0 && add_value(attribute, type, (size_t)count, sum);
    qn_hdf5_release(space);
    qn_hdf5_release(type);
    qn_hdf5_release(attribute);
    return added ? 0 : -1;
}

/* Adds one of `parts` consecutive parts of a dataset. */
static bool add_data(hid_t dataset, int part, int parts, digest *sum) {
    const hid_t type = H5Dget_type(dataset), space = H5Dget_space(dataset);
    const qn_pieces pieces = qn_pieces_of(qn_hdf5_dims(space), QN_PIECE_ELEMENTS);
    const qn_span mine = qn_even_share(pieces.count, part, parts);
    void *values = malloc((size_t)qn_dims_size(pieces.piece) * H5Tget_size(type) + 1);
    bool read = values && pieces.whole.rank >= 0;
    for (int64_t number = mine.begin; read && number < mine.end; number++) {
        qn_dims start = {.rank = pieces.whole.rank};
        const qn_dims count = qn_piece_at(&pieces, number, &start);
        const hid_t held = qn_hdf5_space(count), stored = qn_hdf5_block(dataset, start, count);
        read = H5Dread(dataset, type, held, stored, H5P_DEFAULT, values) >= 0;
        if (read) add_bytes(sum, values, (size_t)qn_dims_size(count) * H5Tget_size(type));
        qn_hdf5_release(stored);
        qn_hdf5_release(held);
    }
    free(values);
    qn_hdf5_release(space);
    qn_hdf5_release(type);
    return read;
}

/* A CRC is linear: the whole's is the exclusive or of its parts', each moved on by the bytes that
 * follow it. That is the parity of each bit's sum. */
static int64_t join_digests(qn_comm *comm, digest mine) {
    int64_t total, crc = 0;
    const int64_t through_mine = qn_comm_offset(comm, mine.bytes, &total) + mine.bytes;
    const uLong moved = crc32_combine((uLong)mine.crc, 0, total - through_mine);
    int32_t bits[32];
    for (int b = 0; b < QN_COUNT_OF(bits); b++) bits[b] = (int32_t)(moved >> b & 1);
    qn_comm_reduce(comm, QN_OP_SUM, QN_I32, bits, QN_COUNT_OF(bits));
    for (int b = 0; b < QN_COUNT_OF(bits); b++) crc |= (int64_t)(bits[b] & 1) << b;
    return crc;
}

/* Gives -1, on all ranks, for an object that cannot be read. */
static int64_t checksum_of(const qn_file *file, qn_comm *comm, const char *path) {
    const int rank = comm ? qn_comm_rank(comm) : 0, ranks = comm ? qn_comm_size(comm) : 1;
    digest mine = {0};
    const hid_t object = H5Oopen(file->id, path, H5P_DEFAULT);
    bool read = object >= 0;
    if (read && rank == 0)
        read = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, add_attribute, &mine) >= 0;
    if (read && H5Iget_type(object) == H5I_DATASET) read = add_data(object, rank, ranks, &mine);
    qn_hdf5_release(object);
    if (!comm) return read ? mine.crc : -1;
    return qn_comm_any(comm, !read) ? -1 : join_digests(comm, mine);
}

/* ---- Whole files ---- */

static herr_t list_path(QN_UNUSED hid_t group, const char *path, QN_UNUSED const H5L_info_t *facts,
                        void *paths) {
    qn_buffer_add(paths, "/", 1);
    qn_buffer_add(paths, path, strlen(path) + 1);
    return 0;
}

/* Each path has its zero byte. */
static qn_status list_objects(const qn_file *file, qn_buffer *paths) {
    if (H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, list_path, paths) < 0)
        return qn_fail(QN_BAD_INPUT, "%s is damaged (%s)", file->path, qn_hdf5_cause());
    return qn_buffer_status(paths);
}

qn_status qn_file_add_checksums(qn_file *file) {
    /* Only after two flushes with a barrier between does MPI let a rank read what another wrote. */
    QN_TRY(qn_file_flush(file));
    if (qn_comm_size(file->comm) > 1) QN_TRY(qn_file_flush(file));
    qn_buffer paths = {0};
    qn_status status = qn_file_agree(file, list_objects(file, &paths));
    for (size_t at = 0; status == QN_OK && at < paths.length;) {
        const char *path = paths.bytes + at;
        const int64_t crc = checksum_of(file, file->comm, path);
        status = crc >= 0
                     ? qn_file_set_i64(file, path, CHECKSUM, crc)
                     : qn_file_agree(file, qn_fail(QN_SYSTEM_FAILED, "cannot read back %s in %s",
                                                   path, file->path));
        at += strlen(path) + 1;
    }
    qn_buffer_free(&paths);
    return status;
}

qn_status qn_file_verify(const qn_file *file, qn_comm *comm) {
    qn_buffer paths = {0};
    qn_status status = list_objects(file, &paths);
    if (comm) status = qn_comm_agree(comm, status);
    for (size_t at = 0; status == QN_OK && at < paths.length;) {
        const char *path = paths.bytes + at;
        at += strlen(path) + 1;
        if (H5Aexists_by_name(file->id, path, CHECKSUM, H5P_DEFAULT) == 0) continue;
        const int64_t crc = checksum_of(file, comm, path);
        int64_t stored = 0;
        if (qn_file_get_i64(file, path, CHECKSUM, &stored) != QN_OK || crc != stored)
            status = qn_fail(QN_BAD_INPUT,
                             "%s is damaged: %s does not match its checksum (if you changed it on "
                             "purpose, delete its attribute " CHECKSUM ")",
                             file->path, path);
    }
    qn_buffer_free(&paths);
    return status;
}
