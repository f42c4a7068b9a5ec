/* The inside of a qn_file, and what its readers and writers share. */
#ifndef QUERN_IO_HDF5_FILE_H
#define QUERN_IO_HDF5_FILE_H

#include <hdf5.h>

#include <quern/file.h>

#include "replacement.h"

enum { QN_FILE_MESSAGE_BYTES = PATH_MAX + 512 };

/* No less than HDF5 adds to a file for each of these, beside the data. */
enum { QN_OBJECT_OVERHEAD = 16384, QN_ATTRIBUTE_OVERHEAD = 2048, QN_FRAME_OVERHEAD = 128 };

enum { QN_LARGEST_CHUNK = 1 << 26 };

struct qn_file {
    hid_t id;
    char path[PATH_MAX];
    bool opened_together; /* for reading, through MPI */

    /* The rest is for a file being written. */
    qn_comm *comm;
    bool checked;
    hid_t with_parents;                /* link creation that adds missing groups */
    hid_t together;                    /* the transfer in which all ranks take part */
    qn_replacement replacement;        /* rank 0's, as are */
    int64_t needed, reserved, on_disk; /* these bytes of disk: the last, at the latest flush */
    qn_status status;
    char message[QN_FILE_MESSAGE_BYTES];
    int64_t writes, beginning,
        flushed;       /* calls that add to it: all, and those before two moments */
    double next_flush; /* no sooner than this is a frame worth one */
    int64_t last_step; /* of a trajectory */
};

/* Local. A file that is neither open nor created yet, which the caller closes. */
qn_status qn_file_new(const char *path, qn_file **file) QN_MUST_CHECK;

/* Collective. qn_file_open, with the file's structure read once for all ranks. */
qn_status qn_file_open_together(qn_comm *comm, const char *path, qn_file **file) QN_MUST_CHECK;

/* ---- Access, all local. The caller releases the property lists. ---- */

hid_t qn_hdf5_access_alone(void);
hid_t qn_hdf5_access_to_read(const qn_comm *comm);
hid_t qn_hdf5_access_to_write(const qn_comm *comm);

/* Whether the ranks use MPI's collective transfers. */
bool qn_io_is_collective(const qn_comm *comm);

/* No less than the disk that the data of a dataset or frame takes, with the gaps that align it. */
int64_t qn_file_bytes_for(const qn_file *file, int64_t bytes);

/* ---- Writing. The first two are collective, and their failure sticks to the file. ---- */

/* Starts a write of about `bytes`: repeats an earlier failure, or claims room on the disk. */
qn_status qn_file_reserve(qn_file *file, int64_t bytes) QN_MUST_CHECK;

qn_status qn_file_agree(qn_file *file, qn_status status) QN_MUST_CHECK;

/* Collective. Claims the disk for several writes before the first of them. */
qn_status qn_file_make_room(qn_file *file, int64_t bytes) QN_MUST_CHECK;

/* Collective. After a flush, in which HDF5 cuts the file to its true length and so gives back the
 * disk that was claimed ahead. */
qn_status qn_file_claim_again(qn_file *file) QN_MUST_CHECK;

/* Collective. qn_file_create, for a file whose every part qn_file_commit gives a checksum. */
qn_status qn_file_create_checked(qn_comm *comm, const char *path, qn_file **file) QN_MUST_CHECK;

/* Collective. checksum.c: gives each object its attribute `crc32`. A failure sticks. */
qn_status qn_file_add_checksums(qn_file *file);

/* Holds each object of an opened file to that attribute, if it has one. The ranks of `comm` share
 * the work; with NULL this process does it alone. */
qn_status qn_file_verify(const qn_file *file, qn_comm *comm) QN_MUST_CHECK;

/* Collective. qn_file_flush, unless flushes would then take a noticeable share of the time. */
qn_status qn_file_flush_now_and_then(qn_file *file) QN_MUST_CHECK;

/* Collective. qn_file_declare, or the same for the next frame of a dataset [frames, whole...]. */
qn_status qn_file_declare_part(qn_file *file, const char *path, qn_type type, qn_dims whole,
                               bool is_frame);

/* Collective. qn_file_fill, for the rows from `first` on of a dataset or of its last frame. */
qn_status qn_file_fill_rows(qn_file *file, const char *path, qn_type type, int64_t first,
                            qn_dims mine, bool is_frame, const void *values);

/* Collective. Closes HDF5's file, even after a failure, and leaves it under its temporary name. */
qn_status qn_file_seal(qn_file *file);

/* Local. QN_OK for a `result` of HDF5's that is not negative; otherwise its account of the fault.
 */
qn_status qn_hdf5_wrote(const qn_file *file, const char *path, int64_t result) QN_MUST_CHECK;

/* Local. The frames that a dataset of a file being written has; 0 if it does not exist. */
int64_t qn_file_frames(const qn_file *file, const char *path);

/* ---- HDF5's terms ---- */

/* The innermost cause of HDF5's latest failure. It lasts until the next call. */
const char *qn_hdf5_cause(void);

/* HDF5 owns the result. */
hid_t qn_hdf5_type(qn_type type);

/* The caller releases these. `bytes` may be H5T_VARIABLE. */
hid_t qn_hdf5_string(size_t bytes, H5T_cset_t characters);
hid_t qn_hdf5_space(qn_dims dims);

/* The caller releases the result: the space of a dataset, with one block selected. */
hid_t qn_hdf5_block(hid_t dataset, qn_dims start, qn_dims count);

/* Rank -1 for a space with no elements at all, or with too many axes. */
qn_dims qn_hdf5_dims(hid_t space);

/* Closes a handle of any kind. Accepts the negative one of a failed call. */
void qn_hdf5_release(hid_t id);

bool qn_dims_equal(qn_dims a, qn_dims b);

/* Whether the block lies within the whole. */
bool qn_dims_hold(qn_dims whole, qn_dims start, qn_dims count);

/* The same extents after one more axis. */
qn_dims qn_dims_after(int64_t first, qn_dims rest);

/* An array cut into nearly equal blocks that follow each other in C's order. */
typedef struct {
    qn_dims whole, piece;
    int64_t count;
} qn_pieces;

/* None has more than `most` elements. */
qn_pieces qn_pieces_of(qn_dims whole, int64_t most);

/* Gives a piece's extents, which are zero after the last, and adds its place to *start. */
qn_dims qn_piece_at(const qn_pieces *pieces, int64_t number, qn_dims *start);

#endif
