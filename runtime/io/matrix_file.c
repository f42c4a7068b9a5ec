/* Reading users' matrices: who saved an array, what its numbers stand for, and why it is refused.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <quern/matrix_file.h>

#include "hdf5_file.h"

enum { PIECE_ENTRIES = 1 << 20 };

/* ---- Files ---- */

static bool holds_at(const char *path, long offset, const char *text) {
    char bytes[32];
    const size_t length = strlen(text);
    FILE *stream = fopen(path, "rb");
    if (!stream) return false;
    const bool holds = fseek(stream, offset, SEEK_SET) == 0 &&
                       fread(bytes, 1, length, stream) == length &&
                       memcmp(bytes, text, length) == 0;
    (void)fclose(stream);
    return holds;
}

static qn_status open_or_name_format(const char *path, qn_file **file) {
    static const struct {
        const char *start, *format, *remedy;
    } others[] = {{"MATLAB 5.0 MAT-file", "a MAT-file of version 7 or older", "save it with -v7.3"},
                  {"# Created by Octave", "Octave's text format", "save it with -hdf5"},
                  {"CDF\1", "classic netCDF", "convert it with nccopy -k netCDF-4"},
                  {"CDF\2", "classic netCDF", "convert it with nccopy -k netCDF-4"},
                  {"CDF\5", "classic netCDF", "convert it with nccopy -k netCDF-4"},
                  {"\x93NUMPY", "NumPy's .npy format", "save the array with h5py"},
                  {"PK\3\4", "a zip archive, such as NumPy's .npz", "save the arrays with h5py"}};
    const qn_status status = qn_file_open(path, file);
    if (status != QN_BAD_INPUT || H5Fis_hdf5(path) != 0) return status;
    for (int i = 0; i < QN_COUNT_OF(others); i++)
        if (holds_at(path, 0, others[i].start))
            return qn_fail(QN_BAD_INPUT, "%s is not an HDF5 file, but %s; %s", path,
                           others[i].format, others[i].remedy);
    /* Version 4 has no signature. */
    const char *suffix = strrchr(path, '.');
    if (!suffix || strcmp(suffix, ".mat") != 0) return status;
    return qn_fail(QN_BAD_INPUT, "%s is not an HDF5 file; in MATLAB, save it with -v7.3", path);
}

qn_status qn_matrix_file_open(qn_app *app, const char *name, qn_file **file) {
    char path[QN_PATH_LIMIT];
    *file = NULL;
    QN_TRY(qn_deck_find(app->deck, name, path));
    const qn_status status = qn_comm_agree(app->comm, open_or_name_format(path, file));
    if (status == QN_OK) return QN_OK;
    qn_file_close(*file);
    *file = NULL;
    return status;
}

/* ---- Who saved an array ---- */

static qn_status refuse(const qn_stored_matrices *of, const char *fault) {
    return qn_fail(QN_BAD_INPUT, "%s: %s %s", of->file->path, of->path, fault);
}

static bool has(const qn_stored_matrices *of, const char *attribute) {
    return qn_file_has_attribute(of->file, of->path, attribute);
}

static qn_status check_matlab_class(const qn_stored_matrices *of) {
    static const char *const numeric[] = {"double", "single", "logical", "int8",  "uint8", "int16",
                                          "uint16", "int32",  "uint32",  "int64", "uint64"};
    if (has(of, "MATLAB_sparse")) return refuse(of, "is sparse; save full() of it");
    if (has(of, "MATLAB_empty")) return refuse(of, "is an empty MATLAB array");
    char *name = NULL;
    QN_TRY(qn_file_get_text(of->file, of->path, "MATLAB_class", &name));
    bool is_numeric = false;
    for (int i = 0; i < QN_COUNT_OF(numeric); i++) is_numeric |= strcmp(name, numeric[i]) == 0;
    const qn_status status =
        is_numeric ? QN_OK
                   : qn_fail(QN_BAD_INPUT, "%s: %s is of MATLAB's class %s; save a numeric array",
                             of->file->path, of->path, name);
    free(name);
    return status;
}

/* Octave makes a group of each variable, with the numbers in its dataset `value`. */
static bool find_octaves_value(qn_stored_matrices *of) {
    static const char mark[] = "OCTAVE_NEW_FORMAT", value[] = "/value";
    char group[sizeof of->path];
    const size_t length = strlen(of->path);
    if (has(of, mark) && length + sizeof value <= sizeof of->path) {
        memcpy(of->path + length, value, sizeof value);
        return true;
    }
    memcpy(group, of->path, sizeof group);
    char *slash = strrchr(group, '/');
    if (slash) *slash = '\0';
    return slash && qn_file_has_attribute(of->file, group, mark);
}

static qn_status find_order(qn_stored_matrices *of) {
    const char *file = of->file->path;
    of->by_columns = true;
    if (has(of, "MATLAB_class")) return check_matlab_class(of);
    if (holds_at(file, 0, "MATLAB 7.3") && qn_file_has(of->file, of->path))
        return refuse(of,
                      "lies in a MAT-file but has no attribute MATLAB_class, so its rows cannot "
                      "be told from its columns; save it from MATLAB, or in a file of its own");
    of->by_columns = find_octaves_value(of) || holds_at(file, 0, "HDF5-based Julia Data Format") ||
                     holds_at(file, 0, "Julia data file (HDF5)");
    return QN_OK;
}

/* ---- What its numbers stand for, by the CF conventions and netCDF's ---- */

typedef struct {
    int count;
    bool are_real;
    double of[QN_MOST_MISSING_MARKS];
} numbers;

/* An absent attribute has no numbers. */
static qn_status get_numbers(const qn_stored_matrices *of, const char *name, int least, int most,
                             numbers *found) {
    *found = (numbers){0};
    if (!has(of, name)) return QN_OK;
    const hid_t attribute = H5Aopen_by_name(of->file->id, of->path, name, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t space = H5Aget_space(attribute), type = H5Aget_type(attribute);
    const int64_t count = H5Sget_simple_extent_npoints(space);
    found->are_real = H5Tget_class(type) == H5T_FLOAT;
    qn_hdf5_release(type);
    qn_hdf5_release(space);
    qn_hdf5_release(attribute);
    if (count < least || count > most)
        return qn_fail(QN_BAD_INPUT,
                       "%s: attribute %s of %s has %" PRId64 " values, where %s%d can be used",
                       of->file->path, name, of->path, count, least < most ? "up to " : "", most);
    found->count = (int)count;
    return qn_file_get(of->file, of->path, name, QN_F64, QN_DIMS(count), found->of);
}

static qn_status get_number(const qn_stored_matrices *of, const char *name, double *value) {
    return has(of, name) ? qn_file_get_f64(of->file, of->path, name, value) : QN_OK;
}

static qn_status find_wrap(qn_stored_matrices *of, hid_t type) {
    if (H5Tget_class(type) != H5T_INTEGER || !has(of, "_Unsigned")) return QN_OK;
    char *text = NULL;
    QN_TRY(qn_file_get_text(of->file, of->path, "_Unsigned", &text));
    if (text[0] == 't' || text[0] == 'T') of->packing.wrap = ldexp(1, 8 * (int)H5Tget_size(type));
    free(text);
    return QN_OK;
}

/* An attribute may be wider than the data: 1e20 must match the float nearest to it. */
static double as_stored(const qn_packing *packing, hid_t type, double value) {
    if (H5Tget_class(type) != H5T_FLOAT) return value < 0 ? value + packing->wrap : value;
    return H5Tget_size(type) == sizeof(float) ? (double)(float)value : value;
}

/* Without a _FillValue, netCDF marks what was never written with a default, except in bytes. */
static void find_default_fill(const qn_stored_matrices *of, hid_t type, hid_t creation,
                              numbers *fill) {
    H5D_fill_value_t origin = H5D_FILL_VALUE_DEFAULT;
    H5Pfill_value_defined(creation, &origin);
    if (origin != H5D_FILL_VALUE_USER_DEFINED || H5Tget_size(type) == 1) return;
    if (qn_file_has_attribute(of->file, "/", "_NCProperties") || has(of, "_Netcdf4Coordinates"))
        fill->count = H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, fill->of) >= 0;
}

static qn_status find_marks(qn_stored_matrices *of, hid_t type, hid_t creation) {
    qn_packing *packing = &of->packing;
    numbers marks, fill;
    QN_TRY(get_numbers(of, "missing_value", 0, QN_MOST_MISSING_MARKS - 1, &marks));
    QN_TRY(get_numbers(of, "_FillValue", 0, 1, &fill));
    if (fill.count == 0) find_default_fill(of, type, creation, &fill);
    marks.of[marks.count] = fill.of[0];
    packing->marks = marks.count + fill.count;
    for (int i = 0; i < packing->marks; i++)
        packing->mark[i] = as_stored(packing, type, marks.of[i]);
    return QN_OK;
}

static qn_status find_range(qn_stored_matrices *of, hid_t type) {
    qn_packing *packing = &of->packing;
    numbers range, least, most;
    QN_TRY(get_numbers(of, "valid_range", 2, 2, &range));
    QN_TRY(get_numbers(of, "valid_min", 1, 1, &least));
    QN_TRY(get_numbers(of, "valid_max", 1, 1, &most));
    if (range.count || least.count)
        packing->least = as_stored(packing, type, range.count ? range.of[0] : least.of[0]);
    if (range.count || most.count)
        packing->most = as_stored(packing, type, range.count ? range.of[1] : most.of[0]);
    /* Older files give the range of packed integers in real units. */
    packing->range_is_unpacked =
        H5Tget_class(type) == H5T_INTEGER && (range.are_real || least.are_real || most.are_real);
    return QN_OK;
}

static qn_status find_packing(qn_stored_matrices *of, hid_t type, hid_t creation) {
    of->packing = (qn_packing){.scale = 1, .least = -INFINITY, .most = INFINITY};
    QN_TRY(get_number(of, "scale_factor", &of->packing.scale));
    QN_TRY(get_number(of, "add_offset", &of->packing.offset));
    QN_TRY(find_wrap(of, type));
    QN_TRY(find_marks(of, type, creation));
    return find_range(of, type);
}

/* Gives false for a missing value. */
static bool unpack(const qn_packing *packing, double *value) {
    const double stored = *value < 0 ? *value + packing->wrap : *value;
    *value = stored * packing->scale + packing->offset;
    for (int i = 0; i < packing->marks; i++)
        if (stored == packing->mark[i]) return false;
    const double ranged = packing->range_is_unpacked ? *value : stored;
    return !(ranged < packing->least || ranged > packing->most);
}

/* ---- Its type and shape ---- */

static bool has_members(hid_t type, const char *first, const char *second) {
    return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) >= 0 &&
           H5Tget_member_index(type, second) >= 0;
}

static qn_status check_type(const qn_stored_matrices *of, hid_t type) {
    const H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_INTEGER || kind == H5T_FLOAT) return QN_OK;
    if (kind == H5T_ENUM && has_members(type, "FALSE", "TRUE")) return QN_OK; /* h5py's bool */
    if (has_members(type, "r", "i") || has_members(type, "real", "imag") ||
        has_members(type, "re", "im"))
        return refuse(of, "is complex, and only real matrices are supported");
    return refuse(of, "does not hold real or whole numbers");
}

/* Pieces are made of whole chunks, so that none is decompressed twice. */
static void plan_pieces(qn_stored_matrices *of, qn_dims dims, hid_t creation) {
    hsize_t chunk[] = {1, 1, 1};
    const int first_axis = 3 - dims.rank;
    const bool chunked = H5Pget_layout(creation) == H5D_CHUNKED &&
                         H5Pget_chunk(creation, dims.rank, chunk + first_axis) >= 0;
    const int64_t chunk_entries = QN_MAX((int64_t)(chunk[0] * chunk[1] * chunk[2]), 1);

    /* HDF5 takes several kB for each chunk that a transfer touches. */
    enum { MOST_CHUNKS = 1024 };
    int64_t chunks = QN_MAX(PIECE_ENTRIES / chunk_entries, 1), entries = 1;
    if (chunked) chunks = QN_MIN(chunks, MOST_CHUNKS);
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t extent = axis < first_axis ? 1 : QN_MAX(dims.of[axis - first_axis], 1);
        const int64_t width = QN_MAX((int64_t)chunk[axis], 1);
        const int64_t taken = QN_MIN(chunks, qn_ceil_div(extent, width));
        of->piece[axis] = QN_MIN(taken * width, extent);
        entries *= of->piece[axis];
        chunks /= taken;
    }
    /* HDF5 holds a chunk twice while it decompresses it. */
    of->buffer_bytes = (entries + 2 * chunk_entries) * (int64_t)sizeof(double);
}

static qn_status find_shape(qn_stored_matrices *of, hid_t creation) {
    qn_dims dims;
    QN_TRY(qn_file_dims(of->file, of->path, &dims));
    if (dims.rank != 2 && dims.rank != 3)
        return qn_fail(QN_BAD_INPUT, "%s: %s has %d dimension%s; save a matrix as [rows, cols]",
                       of->file->path, of->path, dims.rank, dims.rank == 1 ? "" : "s");
    of->is_batch = dims.rank == 3;
    of->count = of->is_batch ? dims.of[0] : 1;
    of->rows = dims.of[dims.rank - (of->by_columns ? 1 : 2)];
    of->columns = dims.of[dims.rank - (of->by_columns ? 2 : 1)];
    plan_pieces(of, dims, creation);
    return QN_OK;
}

static herr_t note_newer_format(QN_UNUSED unsigned depth, const H5E_error2_t *error, void *newer) {
    if (error->desc && strstr(error->desc, "bad version number")) *(bool *)newer = true;
    return 0;
}

/* Call it straight after the failure. */
static qn_status explain_unopened(const qn_stored_matrices *of) {
    bool newer = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_newer_format, &newer);
    if (newer)
        return qn_fail(QN_BAD_INPUT,
                       "%s: %s is in a newer format than this build's HDF5 %d.%d reads; save it "
                       "without libver='latest'",
                       of->file->path, of->path, H5_VERS_MAJOR, H5_VERS_MINOR);
    const hid_t group = H5Gopen2(of->file->id, of->path, H5P_DEFAULT);
    qn_hdf5_release(group);
    if (group >= 0)
        return refuse(of, "is a group, as sparse matrices and tables are; save a dense array");
    if (H5Lexists(of->file->id, of->path, H5P_DEFAULT) <= 0) return refuse(of, "is missing");
    return refuse(of, "is damaged, or is a link to something missing");
}

qn_status qn_matrices_find(const qn_file *file, const char *path, qn_stored_matrices *matrices) {
    *matrices = (qn_stored_matrices){.file = file};
    if (strlen(path) >= sizeof matrices->path)
        return qn_fail(QN_BAD_INPUT, "%s: a dataset's name may have up to %zu characters",
                       file->path, sizeof matrices->path - 1);
    memcpy(matrices->path, path, strlen(path));
    QN_TRY(find_order(matrices));
    const hid_t dataset = H5Dopen2(file->id, matrices->path, H5P_DEFAULT);
    if (dataset < 0) return explain_unopened(matrices);
    const hid_t type = H5Dget_type(dataset), creation = H5Dget_create_plist(dataset);
    qn_status status = check_type(matrices, type);
    if (status == QN_OK) status = find_shape(matrices, creation);
    if (status == QN_OK) status = find_packing(matrices, type, creation);
    qn_hdf5_release(creation);
    qn_hdf5_release(type);
    qn_hdf5_release(dataset);
    return status;
}

/* ---- Reading ---- */

/* Places and extents are along the stored axes, the first being the matrix. */
typedef struct {
    const qn_stored_matrices *of;
    hid_t dataset;
    int64_t first[3];
    qn_f64_3d to;
    double *buffer;
    double limit;
} reading;

/* A filter may be absent and yet not needed, so this waits for a read to fail. */
static qn_status explain_unread(const reading *now) {
    const qn_stored_matrices *of = now->of;
    const qn_status status = qn_fail(QN_BAD_INPUT, "%s: %s cannot be read (%s)", of->file->path,
                                     of->path, qn_hdf5_cause());
    const hid_t creation = H5Dget_create_plist(now->dataset);
    char name[64] = "";
    H5Z_filter_t absent = H5Z_FILTER_NONE;
    for (int i = 0; absent == H5Z_FILTER_NONE && i < H5Pget_nfilters(creation); i++) {
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, (unsigned)i, NULL, NULL, NULL, sizeof name, name, NULL);
        if (filter > 0 && H5Zfilter_avail(filter) <= 0) absent = filter;
    }
    qn_hdf5_release(creation);
    if (absent == H5Z_FILTER_NONE) return status;
    return qn_fail(QN_BAD_INPUT,
                   "%s: %s is compressed with %s (filter %d), which this HDF5 lacks; save it with "
                   "gzip, or name the filter's folder in HDF5_PLUGIN_PATH",
                   of->file->path, of->path, name[0] ? name : "a plugin", (int)absent);
}

static qn_status read_stored(const reading *now, const int64_t *start, const int64_t *count) {
    const bool is_batch = now->of->is_batch;
    const qn_dims from =
        is_batch ? QN_DIMS(start[0], start[1], start[2]) : QN_DIMS(start[1], start[2]);
    const qn_dims shape =
        is_batch ? QN_DIMS(count[0], count[1], count[2]) : QN_DIMS(count[1], count[2]);
    const hid_t held = qn_hdf5_space(shape), block = qn_hdf5_block(now->dataset, from, shape);
    const herr_t read =
        H5Dread(now->dataset, H5T_NATIVE_DOUBLE, held, block, H5P_DEFAULT, now->buffer);
    const qn_status status = read < 0 ? explain_unread(now) : QN_OK;
    qn_hdf5_release(block);
    qn_hdf5_release(held);
    return status;
}

/* The place is given as the file's own language would index it. */
static qn_status refuse_entry(const reading *now, const int64_t *at, bool missing, double value) {
    const qn_stored_matrices *of = now->of;
    char matrix[32] = "", place[96], fault[96];
    if (of->by_columns) {
        if (of->is_batch) (void)snprintf(matrix, sizeof matrix, ", %" PRId64, at[0] + 1);
        (void)snprintf(place, sizeof place, "(%" PRId64 ", %" PRId64 "%s)", at[2] + 1, at[1] + 1,
                       matrix);
    } else {
        if (of->is_batch) (void)snprintf(matrix, sizeof matrix, "%" PRId64 ", ", at[0]);
        (void)snprintf(place, sizeof place, "[%s%" PRId64 ", %" PRId64 "]", matrix, at[1], at[2]);
    }
    if (isfinite(value))
        (void)snprintf(fault, sizeof fault, "%g; this precision holds up to %g", value, now->limit);
    else
        (void)snprintf(fault, sizeof fault, "%g; every entry must be finite", value);
    return qn_fail(QN_BAD_INPUT, "%s: %s%s is %s", of->file->path, of->path, place,
                   missing ? "missing, by netCDF's _FillValue, missing_value or valid range; fill "
                             "the gaps first"
                           : fault);
}

static qn_status unpack_piece(reading *now, const int64_t *start, const int64_t *count) {
    const qn_packing packing = now->of->packing;
    for (int64_t i = 0; i < count[0] * count[1] * count[2]; i++) {
        const bool missing = !unpack(&packing, &now->buffer[i]);
        const double size = fabs(now->buffer[i]);
        if (missing || !(size <= now->limit)) {
            const int64_t at[] = {start[0] + i / count[2] / count[1],
                                  start[1] + i / count[2] % count[1], start[2] + i % count[2]};
            return refuse_entry(now, at, missing, now->buffer[i]);
        }
    }
    return QN_OK;
}

/* The pieces lie on a grid over the whole dataset, of which a rank's block meets some. */
static int64_t pieces_along(const reading *now, int axis) {
    const int64_t first = now->first[axis], extent = now->to.extent[axis];
    const int64_t width = now->of->piece[axis];
    return extent == 0 ? 0 : (first + extent - 1) / width - first / width + 1;
}

static qn_status read_piece(qn_exec *exec, reading *now, int64_t number) {
    int64_t start[3], count[3];
    qn_f64_3d piece, part = now->to;
    for (int axis = 2; axis >= 0; axis--) {
        const int64_t first = now->first[axis], width = now->of->piece[axis];
        const int64_t pieces = QN_MAX(pieces_along(now, axis), 1);
        const int64_t corner = (first / width + number % pieces) * width;
        start[axis] = QN_MAX(corner, first);
        count[axis] = QN_MIN(corner + width, first + now->to.extent[axis]) - start[axis];
        part.data += (start[axis] - first) * part.stride[axis];
        part.extent[axis] = count[axis];
        number /= pieces;
    }
    QN_TRY(read_stored(now, start, count));
    QN_TRY(unpack_piece(now, start, count));
    QN_TRY(qn_view_wrap(exec, &piece, "file_piece", QN_HOST, now->buffer, count[0], count[1],
                        count[2]));
    return qn_view_copy(exec, part, piece);
}

static qn_status read_pieces(qn_app *app, reading *now) {
    const int64_t pieces = pieces_along(now, 0) * pieces_along(now, 1) * pieces_along(now, 2);
    const int64_t rounds = qn_comm_reduce_i64(app->comm, QN_OP_MAX, pieces);
    for (int64_t round = 0; round < rounds; round++) {
        QN_TRY(qn_obey_stop(app));
        QN_TRY(
            qn_comm_agree(app->comm, round < pieces ? read_piece(app->exec, now, round) : QN_OK));
    }
    return QN_OK;
}

static qn_f64_3d transposed(qn_f64_3d view) {
    qn_f64_3d turned = view;
    for (int axis = 1; axis <= 2; axis++) {
        turned.extent[axis] = view.extent[3 - axis];
        turned.stride[axis] = view.stride[3 - axis];
    }
    return turned;
}

qn_status qn_matrices_read(qn_app *app, const qn_stored_matrices *matrices, int64_t first_matrix,
                           int64_t first_row, qn_f64_3d to, double limit) {
    const int64_t *piece = matrices->piece;
    qn_f64_1d buffer = {0};
    qn_status status = qn_view_create(app->exec, &buffer, "file_piece", QN_HOST | QN_UNINITIALIZED,
                                      piece[0] * piece[1] * piece[2]);
    reading now = {.of = matrices,
                   .dataset = H5Dopen2(matrices->file->id, matrices->path, H5P_DEFAULT),
                   .first = {first_matrix},
                   .to = matrices->by_columns ? transposed(to) : to,
                   .buffer = buffer.data,
                   .limit = limit};
    now.first[matrices->by_columns ? 2 : 1] = first_row;
    status = qn_comm_agree(app->comm, status);
    if (status == QN_OK) status = read_pieces(app, &now);
    qn_hdf5_release(now.dataset);
    qn_view_free(app->exec, &buffer);
    return status;
}
