/* Users' matrices in HDF5 files, read as the program that saved them means them.
 *
 *     qn_file *file;
 *     qn_stored_matrices a;
 *     QN_TRY(qn_matrix_file_open(app, "matrices.mat", &file));
 *     QN_TRY(qn_matrices_find(file, "/A", &a));
 *     QN_TRY(qn_matrices_read(app, &a, first_matrix, 0, mine, DBL_MAX));
 *     qn_file_close(file);
 *
 * NumPy's and netCDF's arrays are [count, rows, columns] or [rows, columns]. Those of MATLAB,
 * Octave and Julia's JLD files are rows x columns x count, which HDF5 lists backwards. Values that
 * are packed by the CF conventions are unpacked, and one that they mark as missing is refused. */
#ifndef QUERN_MATRIX_FILE_H
#define QUERN_MATRIX_FILE_H

#include <quern/app.h>
#include <quern/file.h>
#include <quern/view.h>

QN_BEGIN_C

enum { QN_MOST_MISSING_MARKS = 16 };

/* What a stored number stands for. */
typedef struct {
    double scale, offset;
    double wrap; /* added to a negative number, where unsigned ones are stored as signed */
    double least, most;
    bool range_is_unpacked;
    int marks;
    double mark[QN_MOST_MISSING_MARKS];
} qn_packing;

/* A dataset of matrices of one shape. It borrows its file. */
typedef struct {
    int64_t count, rows, columns;
    bool is_batch;        /* it has an axis for the count */
    bool by_columns;      /* it was saved by a column-major language */
    int64_t buffer_bytes; /* the host memory that reading takes, and as much again on a GPU */

    /* The rest is private. */
    const qn_file *file;
    char path[256];
    int64_t piece[3]; /* what is read at a time, along the stored axes */
    qn_packing packing;
} qn_stored_matrices;

/* Collective. Finds a file as qn_deck_find does, and opens it. One in another of the usual formats
 * is refused with the way to save it. The caller closes *file. */
qn_status qn_matrix_file_open(qn_app *app, const char *name, qn_file **file) QN_MUST_CHECK;

/* Local. Describes a dataset, or says why it holds no real, dense matrices. */
qn_status qn_matrices_find(const qn_file *file, const char *path,
                           qn_stored_matrices *matrices) QN_MUST_CHECK;

/* Collective, and obeys a stop. Fills to(p, i, j), in any space and layout, with entry
 * (first_row + i, j) of matrix first_matrix + p. An entry that is missing, NaN or larger than
 * `limit` is refused with its place. */
qn_status qn_matrices_read(qn_app *app, const qn_stored_matrices *matrices, int64_t first_matrix,
                           int64_t first_row, qn_f64_3d to, double limit) QN_MUST_CHECK;

QN_END_C

#endif
