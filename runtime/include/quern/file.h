/* HDF5 files, written by all ranks together and read by each alone.
 *
 * Objects are named by paths such as "/particles/x", and groups appear as needed. Data is in host
 * memory, contiguous, with the last index fastest. Transfers of any size are split as MPI needs.
 *
 * Writing is collective: every rank makes every call with the same names and types, even one with
 * nothing to write, and all get the same status. After a failure, later calls do nothing and repeat
 * it, so a series of writes may be checked once, by qn_file_status or qn_file_commit.
 * QUERN_INDEPENDENT_IO=1 turns off MPI's collective transfers, for file systems where they hang. */
#ifndef QUERN_FILE_H
#define QUERN_FILE_H

#include <quern/id_order.h>

QN_BEGIN_C

typedef struct qn_file qn_file;

enum { QN_FILE_MAX_RANK = 5 };

/* An array's extents, or a position in one. */
typedef struct {
    int rank;
    int64_t of[QN_FILE_MAX_RANK];
} qn_dims;

#define QN_DIMS(...) ((qn_dims){QN_COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})
#define QN_SCALAR ((qn_dims){0, {0}})

/* The number of elements. */
int64_t qn_dims_size(qn_dims shape);

/* ---- Beginning and ending ---- */

/* Collective. Tells, without touching a file already there, whether `path` could be written. */
qn_status qn_file_check_writable(qn_comm *comm, const char *path) QN_MUST_CHECK;

/* Collective. Begins a file under a temporary name beside `path`. The caller owns *file. */
qn_status qn_file_create(qn_comm *comm, const char *path, qn_file **file) QN_MUST_CHECK;

/* Collective. If every write succeeded, puts the file on the disk and renames it to its path;
 * if not, removes it and leaves any earlier file whole. Either way it frees `file`. */
qn_status qn_file_commit(qn_file *file) QN_MUST_CHECK;

/* Collective. Makes the temporary file readable as it stands, should the job be killed later. */
qn_status qn_file_flush(qn_file *file) QN_MUST_CHECK;

/* Local. Opens a file for reading, or names it as missing, truncated or not HDF5. */
qn_status qn_file_open(const char *path, qn_file **file) QN_MUST_CHECK;

/* Local, so safe on the way up from an error. Frees a file that was opened, or removes and frees
 * one that was created and will not be committed. Accepts NULL, and keeps the error message. */
void qn_file_close(qn_file *file);

/* Local. The first failure of a write, with its message, or QN_OK. */
qn_status qn_file_status(const qn_file *file) QN_MUST_CHECK;

/* Local. The file's path, which the file owns. */
const char *qn_file_path(const qn_file *file);

/* ---- Writing rank 0's values; the other ranks' values and shapes are ignored ---- */

qn_status qn_file_add_group(qn_file *file, const char *path);

/* Gives the object at `target` a second path. */
qn_status qn_file_link(qn_file *file, const char *target, const char *path);

/* Attributes of up to 64 kB. An `object` that does not exist becomes a group, and an attribute that
 * exists is replaced. `text` is variable-length UTF-8 (h5py's str); `ascii` is of fixed length,
 * and is one string if `count` is 0. */
qn_status qn_file_set(qn_file *file, const char *object, const char *name, qn_type type,
                      qn_dims shape, const void *values);
qn_status qn_file_set_i64(qn_file *file, const char *object, const char *name, int64_t value);
qn_status qn_file_set_f64(qn_file *file, const char *object, const char *name, double value);
qn_status qn_file_set_text(qn_file *file, const char *object, const char *name, const char *text);
qn_status qn_file_set_ascii(qn_file *file, const char *object, const char *name,
                            const char *const *texts, int64_t count);

/* Datasets. Strings are UTF-8 of fixed length (h5py's asstr() reads them), and may be long. */
qn_status qn_file_write(qn_file *file, const char *path, qn_type type, qn_dims shape,
                        const void *values);
qn_status qn_file_write_text(qn_file *file, const char *path, const char *text);
qn_status qn_file_write_texts(qn_file *file, const char *path, const char *const *texts,
                              int64_t count);

/* Adds a frame of this shape to a dataset [frames, shape...], which the first call creates. */
qn_status qn_file_append(qn_file *file, const char *path, qn_type type, qn_dims frame,
                         const void *values);

/* ---- Writing distributed arrays ---- */

/* Each rank gives the block of the whole that begins at `start` and has the extents `count`. */
qn_status qn_file_write_block(qn_file *file, const char *path, qn_type type, qn_dims whole,
                              qn_dims start, qn_dims count, const void *values);

/* The same in pieces, for an array that has no copy in host memory: the first makes the dataset,
 * and each call of the second writes a block from each rank, which may be empty. */
qn_status qn_file_declare(qn_file *file, const char *path, qn_type type, qn_dims whole);
qn_status qn_file_fill(qn_file *file, const char *path, qn_type type, qn_dims start, qn_dims count,
                       const void *values);

/* qn_file_write_block, with values that `read` gives a piece at a time: a span of the block's
 * elements in C's order, of whole rows along its last axis unless one is longer than a piece. */
enum { QN_PIECE_ELEMENTS = 1 << 18 };
typedef qn_status qn_piece_reader(void *context, qn_span elements, void *values);
qn_status qn_file_write_pieces(qn_file *file, const char *path, qn_type type, qn_dims whole,
                               qn_dims start, qn_dims count, qn_piece_reader *read, void *context);

/* Each rank gives rows, as an array of shape `mine`, whose first extent alone differs between
 * ranks. They are stored in id order, or in rank order if `order` is NULL. */
qn_status qn_file_write_rows(qn_file *file, const char *path, qn_type type, qn_dims mine,
                             const qn_id_order *order, const void *values);

/* The same, as the next frame of a dataset [frames, rows, ...]. */
qn_status qn_file_append_rows(qn_file *file, const char *path, qn_type type, qn_dims mine,
                              const qn_id_order *order, const void *values);

/* One text from each rank, in rank order and stored as by qn_file_write_texts. */
qn_status qn_file_write_text_rows(qn_file *file, const char *path, const char *mine);

/* ---- Reading an opened file: all local ----
 * Numbers of any stored type are converted to `type`, and chunked or compressed data is read too.
 * What is missing, of another shape, not numeric or damaged is QN_BAD_INPUT, named with the file.
 */

bool qn_file_has(const qn_file *file, const char *path);
bool qn_file_has_attribute(const qn_file *file, const char *object, const char *name);

qn_status qn_file_dims(const qn_file *file, const char *path, qn_dims *shape) QN_MUST_CHECK;

/* A whole dataset, which must have this shape. */
qn_status qn_file_read(const qn_file *file, const char *path, qn_type type, qn_dims shape,
                       void *values) QN_MUST_CHECK;

qn_status qn_file_read_block(const qn_file *file, const char *path, qn_type type, qn_dims start,
                             qn_dims count, void *values) QN_MUST_CHECK;

/* mine.of[0] rows from row `first`. The dataset's other extents must be those of `mine`. */
qn_status qn_file_read_rows(const qn_file *file, const char *path, qn_type type, int64_t first,
                            qn_dims mine, void *values) QN_MUST_CHECK;

/* A dataset of one string. The caller frees *text. */
qn_status qn_file_read_text(const qn_file *file, const char *path, char **text) QN_MUST_CHECK;

/* Attributes. The first must have as many elements as `shape`. The caller frees *text. */
qn_status qn_file_get(const qn_file *file, const char *object, const char *name, qn_type type,
                      qn_dims shape, void *values) QN_MUST_CHECK;
qn_status qn_file_get_i64(const qn_file *file, const char *object, const char *name,
                          int64_t *value) QN_MUST_CHECK;
qn_status qn_file_get_f64(const qn_file *file, const char *object, const char *name,
                          double *value) QN_MUST_CHECK;
qn_status qn_file_get_text(const qn_file *file, const char *object, const char *name,
                           char **text) QN_MUST_CHECK;

/* ---- Restart files: group /restart has the attributes `kind` and `format_version` ---- */

/* qn_file_create, for the program named `kind`. Versions count from 1. Committing gives every
 * group and dataset a checksum. */
qn_status qn_restart_create(qn_comm *comm, const char *path, const char *kind, int version,
                            qn_file **file) QN_MUST_CHECK;

/* qn_file_open, refusing a file that is damaged, no restart file, another program's, or of a
 * version above `newest`. `version`, unless NULL, gets the file's. */
qn_status qn_restart_open(const char *path, const char *kind, int newest, int *version,
                          qn_file **file) QN_MUST_CHECK;

/* Collective. The same, but the file's structure is read once for all ranks, and they share the
 * reading of the checksums. Later reads are local, as from any opened file. */
qn_status qn_restart_open_together(qn_comm *comm, const char *path, const char *kind, int newest,
                                   int *version, qn_file **file) QN_MUST_CHECK;

/* Collective. Frees such a file. qn_file_close does too, but leaves its handle open until MPI ends.
 * Accepts NULL. */
void qn_file_close_together(qn_file *file);

QN_END_C

#endif
