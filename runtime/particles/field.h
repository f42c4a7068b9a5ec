/* What the files of the column container share. */
#ifndef QUERN_PARTICLES_FIELD_H
#define QUERN_PARTICLES_FIELD_H

#include <quern/columns.h>

#include "core/any_view.h"

#define QN_EACH_FIELD(field, list) for (qn_field *field = (list); field; field = field->next)

/* The field as a view of rank 2 with its elements' size. */
static inline qn_view_slot qn_field_slot(qn_field *field) {
    return qn_make_slot(&field->untyped, 2, (size_t)(field->item_bytes / field->width), false);
}

static inline qn_any_view qn_field_any(qn_field *field) {
    return qn_any_load(qn_field_slot(field));
}

static inline bool qn_field_in_record(const qn_field *field) {
    return field->flags & (QN_MIGRATES | QN_MIRRORED);
}

/* Points the field's views at its block. */
void qn_field_point(const qn_columns *set, qn_field *field);

/* Gives these items the field's initial value. */
qn_status qn_field_initialise(const qn_columns *set, qn_field *field, qn_span items);

/* Exchanges the memory of two fields of one shape. */
void qn_field_swap(const qn_columns *set, qn_field *a, qn_field *b);

/* Scratch of this shape that nobody has, or NULL. */
qn_field *qn_idle_scratch(const qn_columns *set, int64_t item_bytes, int flags);

#endif
