/* Kernels that pack the items of several fields into the messages of an exchange, and unpack them.
 *
 * A piece is a block of a plan's list. In its message the fields follow each other, each from a
 * multiple of 8 bytes, and within a field the components do, so that a GPU's accesses coalesce. */
#ifndef QUERN_COMM_PACK_KERNELS_H
#define QUERN_COMM_PACK_KERNELS_H

#include <quern/view.h>

#include "link.h"
#include "rows.h"

/* In one launch, whose arguments hold them. A brick has 26 neighbours, and its own images. */
enum { QN_MOST_PIECES = 28, QN_MOST_FIELDS = 12 };

typedef struct {
    char *data;
    int64_t item_stride, component_stride; /* in bytes */
    int32_t components, element_bytes;
} qn_packed_field;

/* Entry e is item index(e), or without an index item first + e. */
typedef struct {
    const int32_t *index;
    int64_t first;
} qn_item_list;

typedef struct {
    qn_port port;         /* without data, the items stay on this rank */
    int32_t first, count; /* entries of the list */
    union {
        int32_t pitch;       /* items from one component to the next in the message */
        int32_t other_first; /* of items that stay: their entries of the other list */
    };
} qn_piece_of_list;

typedef struct {
    int32_t piece_count, field_count;
    int32_t team_items;  /* the most that a team takes */
    bool waits, signals; /* at its ports */
    qn_item_list list, other_list;
    qn_const_f64_2d shift;             /* if not empty, packing adds it to the first field */
    int32_t teams_end[QN_MOST_PIECES]; /* a piece has at least one team */
    qn_packed_field fields[QN_MOST_FIELDS];
    qn_watch watch;
    qn_piece_of_list pieces[QN_MOST_PIECES];
} qn_packing;

typedef qn_packing qn_pack_messages_args, qn_unpack_messages_args, qn_await_messages_args,
    qn_add_messages_in_turn_args;

/* Items that stay go from `list` to `other_list`. */
QN_DECLARE_KERNEL(qn_pack_messages);
QN_DECLARE_KERNEL(qn_unpack_messages);

/* One team, for when those that unpack are too many to wait. */
QN_DECLARE_KERNEL(qn_await_messages);

/* One iteration, which adds doubles onto the items of `list`, piece after piece. */
QN_DECLARE_KERNEL(qn_add_messages_in_turn);

/* A field's items, from entry `first` of a list on. */
QN_INLINE qn_rows qn_listed_rows(const qn_packed_field *field, qn_item_list list, int64_t first) {
    const qn_rows rows = {
        field->data + (list.index ? 0 : (list.first + first) * field->item_stride),
        field->item_stride, field->component_stride, list.index ? list.index + first : NULL};
    return rows;
}

QN_INLINE int64_t qn_packed_bytes(const qn_packed_field *field, int64_t items) {
    return qn_round_up(items * field->components * field->element_bytes, 8);
}

#endif
