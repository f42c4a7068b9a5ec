/* A set's stored fields in HDF5 files. The group's attribute `optional_fields`, if there are such
 * fields, lists each as "NAME TYPE WIDTH", so that a reader can keep them for their owners. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "field.h"

enum { DATASET_LIMIT = 64, PATH_LIMIT = 2 * QN_FIELD_NAME_LIMIT, PIECE = 1 << 18 };

static const char list_attribute[] = "optional_fields";
static const char *const type_names[] = {
    [QN_F64] = "f64", [QN_I64] = "i64", [QN_I32] = "i32", [QN_U8] = "u8"};

typedef struct {
    int count;
    qn_item_column column[DATASET_LIMIT];
    char path[DATASET_LIMIT][PATH_LIMIT];
} datasets;

qn_status qn_fail_damaged(const qn_file *file, const char *what) {
    return qn_fail(QN_BAD_INPUT, "%s is damaged: impossible %s", qn_file_path(file), what);
}

static qn_status list_datasets(const qn_columns *set, const char *group, datasets *list) {
    const char *previous = "";
    list->count = 0;
    QN_EACH_FIELD(field, set->fields) {
        if (!(field->flags & QN_STORED)) continue;
        if (list->count > 0 && strcmp(field->name, previous) == 0) {
            list->column[list->count - 1].width += field->width;
            continue;
        }
        if (list->count == DATASET_LIMIT)
            return qn_fail(QN_BAD_INPUT, "at most %d fields can be stored", DATASET_LIMIT);
        char *path = list->path[list->count];
        snprintf(path, PATH_LIMIT, "%s/%s", group, previous = field->name);
        list->column[list->count++] = (qn_item_column){.path = path,
                                                       .type = field->view.type,
                                                       .width = field->width,
                                                       .offset = (size_t)field->offset};
    }
    return QN_OK;
}

qn_status qn_columns_write(qn_columns *set, qn_file *file, const char *group) {
    datasets list;
    QN_TRY(list_datasets(set, group, &list));
    char optional[DATASET_LIMIT * PATH_LIMIT];
    int used = 0;
    QN_EACH_FIELD(field, set->fields) {
        if (field->flags & QN_STORED && field->flags & QN_OPTIONAL)
            used += snprintf(optional + used, PATH_LIMIT, "%s %s %d\n", field->name,
                             type_names[field->view.type], field->width);
    }
    if (used > 0) qn_file_set_text(file, group, list_attribute, optional);
    const qn_items items = qn_columns_items(set);
    return qn_file_write_items(file, &items, list.column, list.count);
}

qn_status qn_columns_count_stored(const qn_file *file, const char *group, int64_t *total) {
    char path[PATH_LIMIT];
    qn_dims dims;
    snprintf(path, sizeof path, "%s/id", group);
    QN_TRY(qn_file_dims(file, path, &dims));
    *total = dims.of[0];
    return dims.rank == 1 ? QN_OK : qn_fail_damaged(file, path);
}

static qn_status add_listed(qn_columns *set, const qn_file *file, char *list) {
    char *rest;
    for (const char *name = strtok_r(list, " \n", &rest); name;
         name = strtok_r(NULL, " \n", &rest)) {
        const char *type_name = strtok_r(NULL, " ", &rest), *digits = strtok_r(NULL, "\n", &rest);
        int type = 0;
        while (digits && type < QN_COUNT_OF(type_names) &&
               !(type_names[type] && strcmp(type_names[type], type_name) == 0))
            type++;
        int64_t width = 0;
        if (!digits || type == QN_COUNT_OF(type_names) || qn_parse_int(digits, &width) != QN_OK ||
            width < 1 || width > 1024)
            return qn_fail_damaged(file, list_attribute);
        if (qn_columns_find(set, name)) continue;
        QN_TRY(qn_columns_add(set, (qn_field_view){.type = (qn_type)type}, name, (int)width,
                              QN_MIGRATES | QN_STORED | QN_OPTIONAL));
    }
    return QN_OK;
}

static qn_status add_optional_fields(qn_columns *set, const qn_file *file, const char *group) {
    if (!qn_file_has_attribute(file, group, list_attribute)) return QN_OK;
    char *list;
    QN_TRY(qn_file_get_text(file, group, list_attribute, &list));
    const qn_status status = add_listed(set, file, list);
    free(list);
    return status;
}

static qn_status read_dataset(qn_exec *exec, const qn_file *file, const qn_item_column *column,
                              qn_span rows, qn_records records) {
    const int64_t count = rows.end - rows.begin;
    const int64_t bytes = column->width * qn_type_bytes(column->type);
    qn_u8_1d values;
    QN_TRY(qn_view_create(exec, &values, column->path, QN_HOST, count * bytes));
    QN_TRY(qn_file_read_rows(file, column->path, column->type, rows.begin,
                             column->width > 1 ? QN_DIMS(count, column->width) : QN_DIMS(count),
                             values.data));
    for (int64_t n = 0; n < count; n++)
        memcpy((char *)qn_record(records, n) + column->offset, values.data + n * bytes,
               (size_t)bytes);
    qn_view_free(exec, &values);
    return QN_OK;
}

static qn_status read_share(qn_columns *set, const qn_file *file, const char *group,
                            qn_record_check *check, void *context) {
    qn_exec *exec = set->app->exec;
    datasets list;
    int64_t total, last_id = 0;
    QN_TRY(qn_columns_count_stored(file, group, &total));
    QN_TRY(add_optional_fields(set, file, group));
    QN_TRY(list_datasets(set, group, &list));
    const qn_span share = qn_even_share(total, set->app->rank, set->app->ranks);
    if (share.begin > 0)
        QN_TRY(
            qn_file_read_rows(file, list.path[0], QN_I64, share.begin - 1, QN_DIMS(1), &last_id));
    QN_TRY(qn_columns_reserve(set, set->count + share.end - share.begin, 0));

    qn_records records;
    QN_TRY(qn_view_create(exec, &records, "records", QN_HOST,
                          QN_MIN(share.end - share.begin, PIECE), set->record_bytes));
    for (int64_t first = share.begin; first < share.end; first += PIECE) {
        const qn_span rows = {first, QN_MIN(first + PIECE, share.end)};
        for (int n = 0; n < list.count; n++)
            QN_TRY(read_dataset(exec, file, &list.column[n], rows, records));
        for (int64_t n = 0; n < rows.end - first; n++) {
            const int64_t id = *(const int64_t *)qn_record(records, n);
            const char *fault = id > last_id ? check(context, qn_record(records, n)) : list.path[0];
            if (fault) return qn_fail_damaged(file, fault);
            last_id = id;
        }
        QN_TRY(qn_columns_append(set, records.data, rows.end - first, set->record_bytes));
    }
    qn_view_free(exec, &records);
    return QN_OK;
}

qn_status qn_columns_read(qn_columns *set, const qn_file *file, const char *group,
                          qn_record_check *check, void *context) {
    return qn_comm_agree(set->app->comm, read_share(set, file, group, check, context));
}
