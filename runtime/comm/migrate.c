/* Moving items to the ranks that now own them. A message holds a row of all columns for each. */
#include <quern/migrate.h>

#include <stdlib.h>

#include <quern/select.h>
#include <quern/sort.h>

#include "buffer.h"
#include "core/any_view.h"
#include "list_kernels.h"
#include "migration.h"
#include "rows.h"

struct qn_migration {
    qn_comm *comm;
    qn_exec *exec;
    qn_u8_1d leaves;
    qn_u32_1d holes;             /* the items that leave, in increasing order */
    qn_i32_1d destination;       /* of each hole's item */
    qn_i32_1d order;             /* the items sent, by rank; afterwards, where the last items go */
    qn_i32_1d tally, host_tally; /* see qn_list_departures */
    qn_i64_1d sent, received;    /* for each rank */
    qn_message_buffer outgoing, incoming;
    qn_migration_counts last;
    qn_status (*reserve)(void *owner, int64_t count);
    void *owner;
};

typedef struct {
    const qn_view_slot *slots;
    int count;
} column_set;

static qn_status create_buffers(qn_migration *m) {
    const int ranks = qn_comm_size(m->comm);
    QN_TRY(qn_view_create(m->exec, &m->leaves, "leaving flags", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(m->exec, &m->holes, "leaving items", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(m->exec, &m->destination, "destinations", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(m->exec, &m->order, "departures", QN_UNINITIALIZED, 0));
    QN_TRY(qn_view_create(m->exec, &m->tally, "departure tally", QN_DEVICE, ranks + 2));
    QN_TRY(qn_view_create(m->exec, &m->host_tally, "departure tally", QN_PINNED, ranks + 2));
    QN_TRY(qn_view_create(m->exec, &m->sent, "items sent", QN_HOST, ranks));
    return qn_view_create(m->exec, &m->received, "items received", QN_HOST, ranks);
}

qn_status qn_migration_create(qn_comm *comm, qn_exec *exec, qn_migration **migration) {
    qn_migration *m = calloc(1, sizeof *m);
    *migration = NULL;
    if (!m) return qn_fail(QN_SYSTEM_FAILED, "out of memory for a migration");
    *m = (qn_migration){.comm = comm, .exec = exec};
    const qn_status status = create_buffers(m);
    if (status == QN_OK)
        *migration = m;
    else
        qn_migration_destroy(m);
    return status;
}

void qn_migration_destroy(qn_migration *m) {
    if (!m) return;
    qn_view_free(m->exec, &m->leaves);
    qn_view_free(m->exec, &m->holes);
    qn_view_free(m->exec, &m->destination);
    qn_view_free(m->exec, &m->order);
    qn_view_free(m->exec, &m->tally);
    qn_view_free(m->exec, &m->host_tally);
    qn_view_free(m->exec, &m->sent);
    qn_view_free(m->exec, &m->received);
    qn_message_buffer_free(m->exec, &m->outgoing);
    qn_message_buffer_free(m->exec, &m->incoming);
    free(m);
}

void qn_migration_grow_by(qn_migration *migration, qn_status (*reserve)(void *owner, int64_t count),
                          void *owner) {
    migration->reserve = reserve;
    migration->owner = owner;
}

qn_migration_counts qn_migration_last(const qn_migration *migration) {
    return migration->last;
}

static qn_status check_columns(const qn_migration *m, column_set columns, int64_t items) {
    if (items < 0 || items > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "a rank can migrate among 0 to 2^31 - 1 items");
    for (int c = 0; c < columns.count; c++) {
        const qn_any_view column = qn_any_load(columns.slots[c]);
        if (column.rank > 2 || column.extent[0] < items ||
            (qn_space_of(&column) == QN_HOST && !qn_exec_is_host(m->exec)))
            return qn_fail(QN_BAD_INPUT, "'%s' is no device view of rank 1 or 2 with all the items",
                           qn_label_of(&column.origin));
    }
    return QN_OK;
}

/* Where a column's part of a row starts, if the earlier columns end at `end`. */
static int64_t aligned_for(const qn_any_view *column, int64_t end) {
    return qn_round_up(end, column->element_bytes % 8 == 0 ? 8 : 4);
}

static int64_t row_bytes(column_set columns) {
    int64_t end = 0;
    for (int c = 0; c < columns.count; c++) {
        const qn_any_view column = qn_any_load(columns.slots[c]);
        end = aligned_for(&column, end) + qn_components_of(&column) * column.element_bytes;
    }
    return qn_round_up(end, 8);
}

/* Where rows lie: in a buffer if there is one, else in the columns, at `index` or one by one. */
typedef struct {
    const qn_message_buffer *buffer;
    const int32_t *index;
    int64_t first;
} place;

static qn_rows rows_at(place where, const qn_any_view *column, int64_t offset, int64_t bytes) {
    if (!where.buffer) return qn_rows_of(column, where.index, where.first);
    return (qn_rows){where.buffer->device + where.first * bytes + offset, bytes,
                     column->element_bytes, NULL};
}

static qn_status move_items(const qn_migration *m, column_set columns, int64_t count, place to,
                            place from) {
    const int64_t bytes = row_bytes(columns);
    int64_t offset = 0;
    for (int c = 0; c < columns.count && count > 0; c++) {
        const qn_any_view column = qn_any_load(columns.slots[c]);
        offset = aligned_for(&column, offset);
        QN_TRY(qn_move_rows(m->exec, count,
                            (qn_row_move){.to = rows_at(to, &column, offset, bytes),
                                          .from = rows_at(from, &column, offset, bytes),
                                          .components = qn_components_of(&column),
                                          .element_bytes = column.element_bytes}));
        offset += qn_components_of(&column) * column.element_bytes;
    }
    return QN_OK;
}

static qn_status reserve_lists(qn_migration *m, int64_t leaving) {
    QN_TRY(qn_view_reserve(m->exec, &m->holes, leaving));
    QN_TRY(qn_view_reserve(m->exec, &m->destination, leaving));
    return qn_view_reserve(m->exec, &m->order, leaving);
}

/* From the holes and their destinations, finds `order` and how many items go to each rank. */
static qn_status order_departures(qn_migration *m, int64_t items, int64_t leaving) {
    const int ranks = qn_comm_size(m->comm);
    const qn_const_i32_1d destination = qn_view_range(m->destination.ro, 0, leaving);
    m->last = (qn_migration_counts){0};
    for (int rank = 0; rank < ranks; rank++) m->sent.data[rank] = 0;
    if (leaving == 0) return QN_OK;
    QN_TRY(qn_sort_by_cell(m->exec, destination, qn_view_range(m->tally, 0, ranks + 1), m->order));
    QN_TRY(qn_launch(m->exec, qn_list_departures, leaving, .order = m->order, .tally = m->tally,
                     .holes = m->holes.ro, .destination = destination, .items = items,
                     .ranks = ranks));
    QN_TRY(qn_view_copy(m->exec, m->host_tally, m->tally));
    const int32_t *tally = m->host_tally.data;
    if (tally[ranks + 1]) {
        QN_TRY(qn_view_fill(m->exec, m->tally, 0));
        return qn_fail(QN_BAD_INPUT, "a migration names an item twice, or an item or a rank that "
                                     "does not exist");
    }
    for (int rank = 0; rank < ranks; rank++) m->sent.data[rank] = tally[rank + 1] - tally[rank];
    m->last.sent = tally[ranks];
    m->last.dropped = leaving - m->last.sent;
    return QN_OK;
}

static qn_status exchange_rows(qn_migration *m, column_set columns) {
    const int64_t bytes = row_bytes(columns);
    qn_comm_exchange_counts(m->comm, m->sent.data, m->received.data);
    for (int rank = 0; rank < qn_comm_size(m->comm); rank++)
        m->last.received += m->received.data[rank];
    if (m->last.sent == 0 && m->last.received == 0) return QN_OK;
    QN_TRY(qn_message_buffer_reserve(m->comm, m->exec, &m->outgoing, m->last.sent * bytes));
    QN_TRY(qn_message_buffer_reserve(m->comm, m->exec, &m->incoming, m->last.received * bytes));
    QN_TRY(move_items(m, columns, m->last.sent, (place){.buffer = &m->outgoing},
                      (place){.index = m->order.data}));
    QN_TRY(qn_message_buffer_to_mpi(m->exec, &m->outgoing, 0, m->last.sent * bytes));
    QN_TRY(qn_fence(m->exec));
    qn_comm_exchange(m->comm, bytes, m->outgoing.for_mpi, m->sent.data, m->incoming.for_mpi,
                     m->received.data);
    return qn_message_buffer_from_mpi(m->exec, &m->incoming, 0, m->last.received * bytes);
}

/* Puts the arrivals into the first `holes` holes and then at the end, and closes what is left. */
static qn_status settle(qn_migration *m, column_set columns, int64_t *count, int64_t holes) {
    const int64_t arrivals = m->last.received, filled = QN_MIN(arrivals, holes);
    const int64_t kept = *count - holes + arrivals;
    if (kept > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "a rank would hold 2^31 items or more; use more ranks");
    if (m->reserve) QN_TRY(m->reserve(m->owner, kept));
    for (int c = 0; c < columns.count; c++) QN_TRY(qn_any_reserve(m->exec, columns.slots[c], kept));
    QN_TRY(move_items(m, columns, filled, (place){.index = (const int32_t *)m->holes.data},
                      (place){.buffer = &m->incoming}));
    QN_TRY(move_items(m, columns, arrivals - filled, (place){.first = *count},
                      (place){.buffer = &m->incoming, .first = filled}));
    if (kept < *count) {
        QN_TRY(qn_launch(m->exec, qn_list_refills, *count - kept, .places = m->order,
                         .holes = qn_view_range(m->holes.ro, 0, holes), .kept = kept,
                         .filled = filled));
        QN_TRY(move_items(m, columns, *count - kept, (place){.index = m->order.data},
                          (place){.first = kept}));
    }
    *count = kept;
    return QN_OK;
}

static qn_status send_and_settle(qn_migration *m, column_set columns, int64_t *count,
                                 int64_t leaving, qn_holes holes) {
    QN_TRY(order_departures(m, *count, leaving));
    QN_TRY(exchange_rows(m, columns));
    return settle(m, columns, count, holes == QN_FILL_HOLES ? leaving : 0);
}

qn_status qn_migrate(qn_migration *m, const qn_view_slot *columns, int column_count, int64_t *count,
                     qn_const_i32_1d destination) {
    const column_set set = {columns, column_count};
    QN_TRY(check_columns(m, set, *count));
    if (destination.extent[0] < *count)
        return qn_fail(QN_BAD_INPUT, "a migration needs a destination for each item");
    QN_TRY(qn_view_reserve(m->exec, &m->leaves, *count));
    QN_TRY(qn_launch(m->exec, qn_flag_leavers, *count, .leaves = m->leaves,
                     .destination = destination, .rank = qn_comm_rank(m->comm)));
    int64_t leaving = 0, room;
    do {
        QN_TRY(reserve_lists(m, leaving));
        room = m->order.extent[0];
        QN_TRY(qn_select_flagged(m->exec, qn_view_range(m->leaves.ro, 0, *count), m->order,
                                 &leaving, QN_HOST));
    } while (leaving > room);
    QN_TRY(reserve_lists(m, leaving));
    QN_TRY(qn_launch(m->exec, qn_list_leavers, leaving, .holes = m->holes,
                     .destination = m->destination, .leaving = m->order.ro, .all = destination));
    return send_and_settle(m, set, count, leaving, QN_FILL_HOLES);
}

qn_status qn_migrate_listed(qn_migration *m, const qn_view_slot *columns, int column_count,
                            int64_t *count, qn_const_i32_1d leaving, qn_const_i32_1d destination,
                            qn_holes holes) {
    const column_set set = {columns, column_count};
    const int64_t listed = leaving.extent[0];
    QN_TRY(check_columns(m, set, *count));
    if (destination.extent[0] != listed || listed > *count)
        return qn_fail(QN_BAD_INPUT, "a migration needs one destination for each item that leaves");
    if (listed > 0) {
        QN_TRY(reserve_lists(m, listed));
        const qn_u32_1d items = qn_view_range(m->holes, 0, listed);
        const qn_i32_1d ranks = qn_view_range(m->destination, 0, listed);
        QN_TRY(qn_launch(m->exec, qn_list_keys, listed, .keys = items, .values = ranks,
                         .items = leaving, .tags = destination));
        QN_TRY(qn_sort_by_key_u32(m->exec, items, ranks, qn_index_bits(*count)));
    }
    return send_and_settle(m, set, count, listed, holes);
}
