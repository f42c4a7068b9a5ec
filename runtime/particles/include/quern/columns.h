/* Columns: the arrays of a rank's atoms, particles or cells, with one array for each field.
 *
 *     QN_TRY(qn_columns_add(&set, QN_FIELD(&atoms.v), "v", 3, QN_MIGRATES | QN_STORED));
 *
 * From then on the field grows with the others, is permuted, migrates, is saved in restart files,
 * can be dumped and counts in the memory budget. The set owns the memory. The caller's view is in
 * device memory with its items contiguous; it must stay where it is, and the set points it at the
 * new memory whenever that moves, so copies of it may dangle after any call.
 *
 * Items [0, count) are this rank's own, and ghosts follow them. Calls are local unless they say
 * otherwise. */
#ifndef QUERN_COLUMNS_H
#define QUERN_COLUMNS_H

#include <quern/app.h>
#include <quern/halo.h>
#include <quern/items.h>
#include <quern/migrate.h>
#include <quern/report.h>

QN_BEGIN_C

/* What a field does. One with none of these only grows, and holds what was last written to it. */
enum {
    QN_MIGRATES = 1,   /* it follows its item to another place or rank, and is in its record */
    QN_MIRRORED = 2,   /* it is in the record without migrating */
    QN_STORED = 4,     /* in files */
    QN_GHOST_ROOM = 8, /* it has room for ghosts */
    QN_TO_GHOSTS = 16, /* and qn_columns_forward fills that */
    QN_UNIFORM = 32,   /* all items have the same value, so permuting skips it */
    QN_OPTIONAL = 64   /* a fix or compute added it: see qn_columns_extend and qn_columns_read */
};

enum { QN_FIELD_NAME_LIMIT = 96 };

/* A typed view of rank 1, or of rank 2 as (item, component). */
typedef struct {
    qn_view_slot slot;
    qn_type type;
} qn_field_view;

/* For host code. */
#define QN_FIELD(view)                                                                             \
    ((qn_field_view){QN_VIEW_SLOT(view), _Generic(*(view)->data, double                            \
                                                  : QN_F64, int64_t                                \
                                                  : QN_I64, int32_t                                \
                                                  : QN_I32, uint8_t                                \
                                                  : QN_U8)})

/* A field, or a piece of scratch. Only the set writes it. */
typedef struct qn_field {
    struct qn_field *next;
    char name[QN_FIELD_NAME_LIMIT];
    qn_field_view view; /* the owner's or borrower's; without a slot if there is none */
    int width, flags;
    int64_t item_bytes, offset; /* in a record */
    double initial;
    void *block;
    qn_const_u8_2d untyped;
} qn_field;

typedef struct {
    /* Room to spare when the set grows, as a share of the count. With 0, views have exactly as many
     * items as were last reserved. */
    double headroom;

    /* Whether each migrating field has scratch of its own shape, which lets one kernel permute them
     * all. Otherwise they pass one by one through scratch of 8 bytes an item. */
    bool double_buffered;
} qn_columns_options;

typedef struct {
    qn_app *app;
    qn_columns_options options;
    int64_t count, ghosts; /* the caller may change them within the room */
    int64_t room, room_with_ghosts;
    int64_t record_bytes;
    qn_field *fields, *scratch;
    qn_migration *migration;
    qn_u8_1d staged;
    qn_i32_1d staged_slots;
} qn_columns;

/* The caller destroys the set, which may also be all zeros by then. */
qn_status qn_columns_create(qn_app *app, qn_columns_options options, qn_columns *set) QN_MUST_CHECK;
void qn_columns_destroy(qn_columns *set);

/* ---- Fields ---- */

/* Adds a field of zeros, or takes over one of this name that has no owner. Several
 * views that are added in a row under one name are the components of one dataset. */
qn_status qn_columns_add(qn_columns *set, qn_field_view view, const char *name, int width,
                         int flags) QN_MUST_CHECK;

/* These take the address of the field's view, and accept one that is no field's. The first two
 * leave it empty; a field that is released stays, for qn_columns_add to take over. */
void qn_columns_remove(qn_columns *set, void *view);
void qn_columns_release(qn_columns *set, void *view);
void qn_columns_set_flag(qn_columns *set, const void *view, int flag, bool on);

/* For a field of doubles: what it holds in items that are appended without it, in place of zero. */
void qn_columns_set_initial(qn_columns *set, const void *view, double value);

/* Adds components of zeros to a field of rank 2, or drops its last ones. It keeps its place among
 * the fields. */
qn_status qn_columns_set_width(qn_columns *set, const void *view, int width) QN_MUST_CHECK;

/* NULL if there is none. */
const qn_field *qn_columns_find(const qn_columns *set, const char *name);

/* Borrow the owned items of one component of a field, and of several. */
qn_f64_1d qn_field_column(const qn_columns *set, qn_f64_2d field, int64_t column);
qn_f64_2d qn_field_columns(const qn_columns *set, qn_f64_2d field, int64_t first, int64_t count);

/* ---- Scratch ---- */

/* Keeps an array of so many bytes an item for lending. It grows with the fields, so that a time
 * step allocates nothing. */
qn_status qn_columns_keep_scratch(qn_columns *set, int64_t item_bytes) QN_MUST_CHECK;

/* Lends scratch of exactly the view's bytes an item, with `flags` 0 or QN_GHOST_ROOM. If all such
 * scratch is out, the error names the borrowers. A view that has some already keeps it. */
qn_status qn_columns_borrow(qn_columns *set, qn_field_view view, const char *name, int width,
                            int flags) QN_MUST_CHECK;

/* Leaves the view empty, and on `check` poisons the memory. Accepts a view that has none. */
void qn_columns_return(qn_columns *set, void *view);

/* Exchanges the memory of a field and of borrowed scratch of its shape, if the views are those. */
void qn_columns_swap(qn_columns *set, const void *field_view, const void *scratch_view);

/* ---- Memory ---- */

/* The bytes that the set takes for each item, scratch included; and those that it now holds. */
double qn_columns_item_bytes(const qn_columns *set);
double qn_columns_bytes(const qn_columns *set);

/* Collective. Refuses so many more items on this rank if they, with so many other bytes for each,
 * would exceed the memory or QN_ITEM_LIMIT. `what` is as "atoms". */
enum { QN_ITEM_LIMIT = 2000000000 };
qn_status qn_columns_require_room(qn_columns *set, const char *what, double more,
                                  double other_device_bytes, double host_bytes) QN_MUST_CHECK;

/* Makes room for so many items and ghosts, and keeps the contents. */
qn_status qn_columns_reserve(qn_columns *set, int64_t count, int64_t ghosts) QN_MUST_CHECK;

/* Adds items at the end, in place of the ghosts. Their optional fields are zero, and the others are
 * for the caller to write. */
qn_status qn_columns_extend(qn_columns *set, int64_t more) QN_MUST_CHECK;

/* ---- Moving items; all but the last drop the ghosts ---- */

/* The set gets as many items as the device view `from` has entries: item i is the one that was at
 * from(i), or all zeros where that is negative. There must be room for them. */
qn_status qn_columns_permute(qn_columns *set, qn_const_i32_1d from) QN_MUST_CHECK;

/* As qn_migration_set_neighbours. */
qn_status qn_columns_set_neighbours(qn_columns *set, const int *ranks, int count) QN_MUST_CHECK;

/* Collective. As qn_migrate, qn_migrate_listed with holes filled, and qn_migrate_unordered. The
 * lists may be scratch, which keeps its contents if the set grows. */
qn_status qn_columns_migrate(qn_columns *set, qn_const_i32_1d destination) QN_MUST_CHECK;
qn_status qn_columns_migrate_listed(qn_columns *set, qn_const_i32_1d leaving,
                                    qn_const_i32_1d destination) QN_MUST_CHECK;
qn_status qn_columns_migrate_unordered(qn_columns *set, qn_const_i32_1d leaving,
                                       qn_const_i32_1d destination,
                                       const int32_t *listed) QN_MUST_CHECK;

/* Collective. Frees the messages' buffers, after a migration that was far larger than a step's. The
 * neighbours are kept. */
qn_status qn_columns_trim(qn_columns *set) QN_MUST_CHECK;

/* Collective among neighbours. Copies the QN_TO_GHOSTS fields to the plan's ghosts. */
qn_status qn_columns_forward(qn_columns *set, qn_halo *halo) QN_MUST_CHECK;

/* ---- Records: items on the host ----
 *
 * A record has the migrating and mirrored fields in the order in which they were added, laid out as
 * a C struct would be. So an app's struct of its first fields is the start of every record. */

typedef qn_u8_2d qn_records; /* in host memory: (item, byte) */

static inline void *qn_record(qn_records records, int64_t item) {
    return records.data + item * records.extent[1];
}

/* A component of a field in a record. */
double qn_field_value(const qn_field *field, const void *record, int component);

/* Copies items to a new view, which the caller frees: those in a span of slots, or the `count` that
 * `listed` names, in host memory. */
qn_status qn_columns_mirror(qn_columns *set, qn_span slots, qn_records *records) QN_MUST_CHECK;
qn_status qn_columns_mirror_listed(qn_columns *set, const int32_t *listed, int64_t count,
                                   qn_records *records) QN_MUST_CHECK;

/* Copy records of `bytes` bytes to the items from `first` on, or to new ones. Fields that lie
 * beyond those bytes stay as they are, or in new items get their initial values. */
qn_status qn_columns_put(qn_columns *set, int64_t first, const void *records, int64_t count,
                         int64_t bytes) QN_MUST_CHECK;
qn_status qn_columns_append(qn_columns *set, const void *records, int64_t count,
                            int64_t bytes) QN_MUST_CHECK;

/* ---- Files: for a set whose first field is its int64_t ids ---- */

/* The records as items.h wants them, without those whose id is not positive. */
qn_items qn_columns_items(qn_columns *set);

/* A write in the sense of file.h: a dataset under `group` for each stored field, in id order. */
qn_status qn_columns_write(qn_columns *set, qn_file *file, const char *group);

/* The number of items under `group`. */
qn_status qn_columns_count_stored(const qn_file *file, const char *group,
                                  int64_t *total) QN_MUST_CHECK;

/* Names what is impossible in a record, or gives NULL. It may also change the record. */
typedef const char *qn_record_check(void *context, void *record);

/* Collective. Appends an even share of the stored items on each rank. The file's optional fields
 * join the set without an owner, and move with their items until qn_columns_add takes them over or
 * qn_columns_drop_unowned is called. */
qn_status qn_columns_read(qn_columns *set, const qn_file *file, const char *group,
                          qn_record_check *check, void *context) QN_MUST_CHECK;
void qn_columns_drop_unowned(qn_columns *set);

/* QN_BAD_INPUT, saying that the file is damaged and has an impossible `what`. */
qn_status qn_fail_damaged(const qn_file *file, const char *what);

QN_END_C

#endif
