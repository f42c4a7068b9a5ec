/* Output of atoms, particles or cells in the order of their ids, a piece at a time. Beside the
 * pieces it takes four bytes of host memory for each slot, so that a job which fills its memory can
 * still save. id_order.h does the same for whole arrays. */
#ifndef QUERN_ITEMS_H
#define QUERN_ITEMS_H

#include <quern/file.h>

QN_BEGIN_C

#define QN_NO_ITEM INT64_MIN

/* This rank's items, which lie in under 2^31 slots. An item is a record that begins with its
 * int64_t id, and ids are distinct over all ranks. The readers are local, and fill host memory. */
typedef struct {
    int64_t slots, item_bytes;
    void *context;

    /* QN_NO_ITEM leaves a slot out. */
    qn_status (*read_ids)(void *context, qn_span slots, int64_t *ids);
    qn_status (*read_items)(void *context, const int32_t *slots, int64_t count, void *items);
} qn_items;

/* Local. The host memory that output takes, for about this many slots on each of `ranks`. It allows
 * for one more copy of a piece, or for its text. */
double qn_items_bytes(double slots, int64_t item_bytes, int ranks);

/* Collective. Counts the items of all ranks. */
qn_status qn_items_count(qn_comm *comm, const qn_items *items, int64_t *total) QN_MUST_CHECK;

/* `count` items that follow each other from place `first` of the whole order. All ranks get equally
 * many pieces, some of them empty, so a visitor may be collective. */
typedef qn_status qn_item_visitor(void *context, int64_t first, int64_t count, const void *items);

typedef enum {
    QN_PIECES_IN_TURN,  /* rank 0's first piece, then rank 1's, and so on: as text is written */
    QN_PIECES_IN_SHARES /* all of rank 0's, then all of rank 1's: the least traffic */
} qn_piece_order;

/* Collective, with the same status on all ranks. */
qn_status qn_items_visit(qn_comm *comm, const qn_items *items, qn_piece_order order,
                         qn_item_visitor *visit, void *context) QN_MUST_CHECK;

/* A member of the items' record, and its dataset. */
typedef struct {
    const char *path;
    qn_type type;
    int width; /* 1 for a dataset [items], and more for [items, width] */
    size_t offset;
    bool is_frame; /* the next of a dataset [frames, items, ...] */
} qn_item_column;

/* A write in the sense of file.h. */
qn_status qn_file_write_items(qn_file *file, const qn_items *items, const qn_item_column *columns,
                              int count);

QN_END_C

#endif
