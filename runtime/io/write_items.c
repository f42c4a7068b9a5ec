/* Items as one dataset for each member of their record. */
#include <stdlib.h>
#include <string.h>

#include <quern/items.h>

#include "hdf5_file.h"

typedef struct {
    qn_file *file;
    int64_t item_bytes;
    const qn_item_column *columns;
    int count;
} writing;

static int64_t row_bytes(const qn_item_column *column) {
    return column->width * qn_type_bytes(column->type);
}

static qn_dims rows_of(const qn_item_column *column, int64_t rows) {
    return column->width > 1 ? QN_DIMS(rows, column->width) : QN_DIMS(rows);
}

static qn_status write_column(const writing *w, const qn_item_column *column, int64_t first,
                              int64_t count, const char *items) {
    const int64_t each = row_bytes(column);
    char *rows = malloc((size_t)(count * each) + 1);
    for (int64_t i = 0; rows && i < count; i++)
        memcpy(rows + i * each, items + i * w->item_bytes + column->offset, (size_t)each);
    qn_status status = qn_file_agree(
        w->file,
        rows ? QN_OK : qn_fail(QN_SYSTEM_FAILED, "out of memory writing %s", w->file->path));
    if (status == QN_OK)
        status = qn_file_fill_rows(w->file, column->path, column->type, first,
                                   rows_of(column, count), column->is_frame, rows);
    free(rows);
    return status;
}

static qn_status write_piece(void *context, int64_t first, int64_t count, const void *items) {
    const writing *w = context;
    for (int n = 0; n < w->count; n++) QN_TRY(write_column(w, &w->columns[n], first, count, items));
    return QN_OK;
}

qn_status qn_file_write_items(qn_file *file, const qn_items *items, const qn_item_column *columns,
                              int count) {
    int64_t total = 0, bytes = 0;
    QN_TRY(qn_file_reserve(file, 0));
    QN_TRY(qn_file_agree(file, qn_items_count(file->comm, items, &total)));

    /* A disk that fills must not leave some datasets with a frame that is never written. */
    for (int n = 0; n < count; n++)
        bytes += qn_file_bytes_for(file, total * row_bytes(&columns[n])) + QN_OBJECT_OVERHEAD;
    QN_TRY(qn_file_make_room(file, bytes));
    for (const qn_item_column *column = columns; column < columns + count; column++)
        QN_TRY(qn_file_declare_part(file, column->path, column->type, rows_of(column, total),
                                    column->is_frame));
    writing w = {file, items->item_bytes, columns, count};
    return qn_file_agree(file,
                         qn_items_visit(file->comm, items, QN_PIECES_IN_SHARES, write_piece, &w));
}
