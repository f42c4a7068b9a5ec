/* A set's items on their way to other ranks, as migrants or as ghosts. */
#include <stdlib.h>

#include "field.h"

qn_status qn_columns_set_neighbours(qn_columns *set, const int *ranks, int count) {
    return qn_migration_set_neighbours(set->migration, ranks, count);
}

/* Drops the ghosts, and lists the fields that migrate. The caller frees *slots. */
static qn_status prepare_migration(qn_columns *set, qn_view_slot **slots, int *count) {
    *count = 0;
    QN_EACH_FIELD(field, set->fields) ++*count;
    *slots = malloc((size_t)(*count + 1) * sizeof **slots);
    if (!*slots) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a migration");
    *count = 0;
    QN_EACH_FIELD(field, set->fields) {
        if (field->flags & QN_MIGRATES) (*slots)[(*count)++] = qn_field_slot(field);
    }
    set->ghosts = 0;
    return QN_OK;
}

qn_status qn_columns_migrate(qn_columns *set, qn_const_i32_1d destination) {
    qn_view_slot *slots;
    int count;
    QN_TRY(prepare_migration(set, &slots, &count));
    const qn_status status = qn_migrate(set->migration, slots, count, &set->count, destination);
    free(slots);
    return status;
}

qn_status qn_columns_migrate_listed(qn_columns *set, qn_const_i32_1d leaving,
                                    qn_const_i32_1d destination) {
    qn_view_slot *slots;
    int count;
    QN_TRY(prepare_migration(set, &slots, &count));
    const qn_status status = qn_migrate_listed(set->migration, slots, count, &set->count, leaving,
                                               destination, QN_FILL_HOLES);
    free(slots);
    return status;
}

qn_status qn_columns_migrate_unordered(qn_columns *set, qn_const_i32_1d leaving,
                                       qn_const_i32_1d destination, const int32_t *listed) {
    qn_view_slot *slots;
    int count;
    QN_TRY(prepare_migration(set, &slots, &count));
    const qn_status status = qn_migrate_unordered(set->migration, slots, count, &set->count,
                                                  leaving, destination, listed);
    free(slots);
    return status;
}

qn_status qn_columns_forward(qn_columns *set, qn_halo *halo) {
    int count = 0;
    QN_EACH_FIELD(field, set->fields) count++;
    qn_any_view *views = malloc((size_t)(count + 1) * sizeof *views);
    if (!views) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for the ghosts' fields");
    count = 0;
    QN_EACH_FIELD(field, set->fields) {
        if (field->flags & QN_TO_GHOSTS) views[count++] = qn_field_any(field);
    }
    const qn_status status = qn_halo_forward_fields(halo, views, count);
    free(views);
    return status;
}
