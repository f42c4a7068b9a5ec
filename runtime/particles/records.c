/* A set's items as records on the host. They pass through pinned memory a batch at a time. */
#include <string.h>

#include "comm/rows.h"
#include "field.h"

enum { BATCH = 1 << 15 };

double qn_field_value(const qn_field *field, const void *record, int component) {
    const void *values = (const char *)record + field->offset;
    switch (field->view.type) {
    case QN_I64: return (double)((const int64_t *)values)[component];
    case QN_I32: return ((const int32_t *)values)[component];
    case QN_U8: return ((const uint8_t *)values)[component];
    default: return ((const double *)values)[component];
    }
}

/* Copies between the staged records and the items from `first` on, or those that `index` lists. */
static qn_status move_batch(qn_columns *set, bool to_host, const int32_t *index, int64_t first,
                            int64_t count, int64_t bytes) {
    QN_EACH_FIELD(field, set->fields) {
        if (!qn_field_in_record(field) || field->offset + field->item_bytes > bytes) continue;
        const qn_any_view view = qn_field_any(field);
        const qn_rows items = qn_rows_of(&view, index, first);
        const qn_rows staged = {(char *)set->staged.data + field->offset, bytes, view.element_bytes,
                                NULL};
        QN_TRY(qn_move_rows(set->app->exec, count,
                            (qn_row_move){.to = to_host ? staged : items,
                                          .from = to_host ? items : staged,
                                          .components = field->width,
                                          .element_bytes = view.element_bytes}));
    }
    return qn_fence(set->app->exec);
}

static qn_status get(qn_columns *set, const int32_t *listed, int64_t first, int64_t count,
                     void *records) {
    const int64_t bytes = set->record_bytes;
    QN_TRY(qn_view_reserve(set->app->exec, &set->staged, QN_MIN(count, BATCH) * bytes));
    QN_TRY(qn_view_reserve(set->app->exec, &set->staged_slots, QN_MIN(count, BATCH)));
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = QN_MIN(count - done, BATCH);
        if (listed) memcpy(set->staged_slots.data, listed + done, (size_t)batch * sizeof *listed);
        QN_TRY(move_batch(set, true, listed ? set->staged_slots.data : NULL,
                          listed ? 0 : first + done, batch, bytes));
        memcpy((char *)records + done * bytes, set->staged.data, (size_t)(batch * bytes));
    }
    return QN_OK;
}

static qn_status mirror(qn_columns *set, const int32_t *listed, int64_t first, int64_t count,
                        qn_records *records) {
    QN_TRY(qn_view_create(set->app->exec, records, "records", QN_HOST | QN_UNINITIALIZED, count,
                          set->record_bytes));
    return get(set, listed, first, count, records->data);
}

qn_status qn_columns_mirror(qn_columns *set, qn_span slots, qn_records *records) {
    return mirror(set, NULL, slots.begin, slots.end - slots.begin, records);
}

qn_status qn_columns_mirror_listed(qn_columns *set, const int32_t *listed, int64_t count,
                                   qn_records *records) {
    return mirror(set, listed, 0, count, records);
}

qn_status qn_columns_put(qn_columns *set, int64_t first, const void *records, int64_t count,
                         int64_t bytes) {
    QN_TRY(qn_view_reserve(set->app->exec, &set->staged, QN_MIN(count, BATCH) * bytes));
    for (int64_t done = 0; done < count; done += BATCH) {
        const int64_t batch = QN_MIN(count - done, BATCH);
        memcpy(set->staged.data, (const char *)records + done * bytes, (size_t)(batch * bytes));
        QN_TRY(move_batch(set, false, NULL, first + done, batch, bytes));
    }
    return QN_OK;
}

qn_status qn_columns_append(qn_columns *set, const void *records, int64_t count, int64_t bytes) {
    QN_TRY(qn_columns_extend(set, count));
    QN_EACH_FIELD(field, set->fields) {
        if (qn_field_in_record(field) && !(field->flags & QN_OPTIONAL) &&
            field->offset + field->item_bytes > bytes)
            QN_TRY(qn_field_initialise(set, field, (qn_span){set->count - count, set->count}));
    }
    return qn_columns_put(set, set->count - count, records, count, bytes);
}

static qn_status read_ids(void *context, qn_span slots, int64_t *ids) {
    const qn_columns *set = context;
    const int64_t count = slots.end - slots.begin;
    QN_TRY(qn_copy_bytes(set->app->exec, ids, QN_HOST, (int64_t *)set->fields->block + slots.begin,
                         QN_DEVICE, count * (int64_t)sizeof *ids));
    for (int64_t n = 0; n < count; n++) ids[n] = ids[n] > 0 ? ids[n] : QN_NO_ITEM;
    return QN_OK;
}

static qn_status read_items(void *set, const int32_t *slots, int64_t count, void *items) {
    return get(set, slots, 0, count, items);
}

qn_items qn_columns_items(qn_columns *set) {
    return (qn_items){.slots = set->count,
                      .item_bytes = set->record_bytes,
                      .context = set,
                      .read_ids = read_ids,
                      .read_items = read_items};
}
