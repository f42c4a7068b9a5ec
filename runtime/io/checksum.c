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

/* Gives -1, on all ranks, for an object that cannot be read. `all` has room for each rank's part.
 */
static int64_t checksum_of(const qn_file *file, qn_comm *comm, const char *path, digest *all) {
    const int rank = comm ? qn_comm_rank(comm) : 0, ranks = comm ? qn_comm_size(comm) : 1;
    digest mine = {0};
    const hid_t object = H5Oopen(file->id, path, H5P_DEFAULT);
    bool read = object >= 0;
    if (read && rank == 0)
        read = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, add_attribute, &mine) >= 0;
    if (read && H5Iget_type(object) == H5I_DATASET) read = add_data(object, rank, ranks, &mine);
    qn_hdf5_release(object);
    if (!comm) return read ? mine.crc : -1;
    if (qn_comm_any(comm, !read)) return -1;
    qn_comm_gather(comm, &mine, sizeof mine, all);
    uLong crc = 0;
    for (int r = 0; r < ranks; r++) crc = crc32_combine(crc, (uLong)all[r].crc, all[r].bytes);
    return (int64_t)crc;
}

/* ---- Whole files ---- */

typedef struct {
    qn_buffer paths; /* each with its zero byte */
    digest *parts;
} listing;

static herr_t list_path(QN_UNUSED hid_t group, const char *path, QN_UNUSED const H5L_info_t *facts,
                        void *paths) {
    qn_buffer_add(paths, "/", 1);
    qn_buffer_add(paths, path, strlen(path) + 1);
    return 0;
}

static qn_status list_objects(const qn_file *file, const qn_comm *comm, listing *list) {
    *list = (listing){.parts = calloc(comm ? (size_t)qn_comm_size(comm) : 1, sizeof(digest))};
    if (!list->parts) return qn_fail_no_memory();
    if (H5Lvisit(file->id, H5_INDEX_NAME, H5_ITER_INC, list_path, &list->paths) < 0)
        return qn_fail(QN_BAD_INPUT, "%s is damaged (%s)", file->path, qn_hdf5_cause());
    return qn_buffer_status(&list->paths);
}

static qn_status finish(listing *list, qn_status status) {
    qn_buffer_free(&list->paths);
    free(list->parts);
    return status;
}

qn_status qn_file_add_checksums(qn_file *file) {
    /* Only after two flushes with a barrier between does MPI let a rank read what another wrote. */
    QN_TRY(qn_file_flush(file));
    if (qn_comm_size(file->comm) > 1) QN_TRY(qn_file_flush(file));
    listing list;
    qn_status status = qn_file_agree(file, list_objects(file, file->comm, &list));
    for (size_t at = 0; status == QN_OK && at < list.paths.length;) {
        const char *path = list.paths.bytes + at;
        const int64_t crc = checksum_of(file, file->comm, path, list.parts);
        status = crc >= 0
                     ? qn_file_set_i64(file, path, CHECKSUM, crc)
                     : qn_file_agree(file, qn_fail(QN_SYSTEM_FAILED, "cannot read back %s in %s",
                                                   path, file->path));
        at += strlen(path) + 1;
    }
    return finish(&list, status);
}

qn_status qn_file_verify(const qn_file *file, qn_comm *comm) {
    listing list;
    qn_status status = list_objects(file, comm, &list);
    if (comm) status = qn_comm_agree(comm, status);
    for (size_t at = 0; status == QN_OK && at < list.paths.length;) {
        const char *path = list.paths.bytes + at;
        at += strlen(path) + 1;
        if (H5Aexists_by_name(file->id, path, CHECKSUM, H5P_DEFAULT) == 0) continue;
        const int64_t crc = checksum_of(file, comm, path, list.parts);
        int64_t stored = 0;
        if (qn_file_get_i64(file, path, CHECKSUM, &stored) != QN_OK || crc != stored)
            status = qn_fail(QN_BAD_INPUT,
                             "%s is damaged: %s does not match its checksum (if you changed it on "
                             "purpose, delete its attribute " CHECKSUM ")",
                             file->path, path);
    }
    return finish(&list, status);
}
