/* A set's items on their way to other ranks, as migrants or as ghosts. */
#include <stdlib.h>

#include "field.h"

/* Migrates the listed items, or without a list each item by its destination. */
static qn_status migrate(qn_columns *set, const qn_const_i32_1d *leaving,
                         qn_const_i32_1d destination) {
    int count = 0;
    QN_EACH_FIELD(field, set->fields) count++;
    qn_view_slot *slots = malloc((size_t)(count + 1) * sizeof *slots);
    if (!slots) return qn_fail(QN_SYSTEM_FAILED, "out of host memory for a migration");
    count = 0;
    QN_EACH_FIELD(field, set->fields) {
        if (field->flags & QN_MIGRATES) slots[count++] = qn_field_slot(field);
    }
    set->ghosts = 0;
    const qn_status status =
        leaving ? qn_migrate_listed(set->migration, slots, count, &set->count, *leaving,
                                    destination, QN_FILL_HOLES)
                : qn_migrate(set->migration, slots, count, &set->count, destination);
    free(slots);
    return status;
}

qn_status qn_columns_migrate(qn_columns *set, qn_const_i32_1d destination) {
    return migrate(set, NULL, destination);
}

qn_status qn_columns_migrate_listed(qn_columns *set, qn_const_i32_1d leaving,
                                    qn_const_i32_1d destination) {
    return migrate(set, &leaving, destination);
}

qn_status qn_columns_forward(qn_columns *set, qn_halo *halo) {
    QN_EACH_FIELD(field, set->fields) {
        if (field->flags & QN_TO_GHOSTS) QN_TRY(qn_halo_forward_any(halo, qn_field_any(field)));
    }
    return QN_OK;
}
