/* Moving items to the ranks that now own them, along a halo plan that is set anew each time: it
 * sends the items that leave, and receives into their places and then past the end. */
#include <quern/migrate.h>

#include <stdlib.h>
#include <string.h>

#include "core/any_view.h"
#include "migrate_departures.h"
#include "migration.h"
#include "sparse.h"

struct qn_migration {
    qn_comm *comm;
    qn_exec *exec;
    qn_halo *halo;
    qn_departures departures;
    qn_rank_blocks arrivals;
    qn_i32_1d parking; /* places of arrivals that cannot go straight to the holes */
    const int64_t *word;
    qn_migration_counts last;
    qn_status (*reserve)(void *owner, int64_t count);
    void *owner;
};

typedef struct {
    const qn_view_slot *slots;
    int count;
} column_set;

static qn_status fail_memory(void) {
    return qn_fail(QN_SYSTEM_FAILED, "out of memory for a migration");
}

static qn_status renew_plan(qn_migration *m) {
    qn_halo_destroy(m->halo);
    qn_view_free(m->exec, &m->parking);
    QN_TRY(qn_halo_create(m->comm, m->exec, &m->halo));
    return qn_view_create(m->exec, &m->parking, "parked arrivals", QN_UNINITIALIZED, 0);
}

qn_status qn_migration_create(qn_comm *comm, qn_exec *exec, qn_migration **migration) {
    qn_migration *m = calloc(1, sizeof *m);
    *migration = NULL;
    if (!m) return fail_memory();
    *m = (qn_migration){.comm = comm, .exec = exec};
    qn_status status = qn_departures_create(comm, exec, &m->departures);
    if (status == QN_OK) status = renew_plan(m);
    if (status == QN_OK)
        *migration = m;
    else
        qn_migration_destroy(m);
    return status;
}

void qn_migration_destroy(qn_migration *m) {
    if (!m) return;
    qn_halo_destroy(m->halo);
    qn_departures_free(&m->departures);
    qn_view_free(m->exec, &m->parking);
    free(m->arrivals.blocks);
    free(m);
}

qn_status qn_migration_trim(qn_migration *migration) {
    QN_TRY(renew_plan(migration));
    return qn_departures_trim(&migration->departures);
}

qn_status qn_migration_set_neighbours(qn_migration *migration, const int *ranks, int count) {
    return qn_departures_set_neighbours(&migration->departures, ranks, count);
}

void qn_migration_carry(qn_migration *migration, const int64_t *word) {
    migration->word = word;
}

void qn_migration_grow_by(qn_migration *migration, qn_status (*reserve)(void *owner, int64_t count),
                          void *owner) {
    migration->reserve = reserve;
    migration->owner = owner;
}

qn_migration_counts qn_migration_last(const qn_migration *migration) {
    return migration->last;
}

/* ---- Who sends how many ---- */

static qn_status count_from_neighbours(qn_migration *m) {
    const qn_rank_blocks near = m->departures.near;
    const size_t bytes = (size_t)near.count * sizeof *near.blocks;
    qn_halo_block *blocks = realloc(m->arrivals.blocks, bytes);
    if (!blocks) return fail_memory();
    m->arrivals = (qn_rank_blocks){memcpy(blocks, near.blocks, bytes), near.count};
    return qn_halo_learn_counts(m->halo, near.blocks, near.count, blocks, near.count);
}

static qn_status count_from_anyone(qn_migration *m, qn_rank_blocks sent) {
    qn_halo_block *filled = malloc(((size_t)sent.count + 1) * sizeof *filled);
    if (!filled) return fail_memory();
    int count = 0;
    for (int b = 0; b < sent.count; b++)
        if (sent.blocks[b].count > 0) filled[count++] = sent.blocks[b];
    free(m->arrivals.blocks);
    m->arrivals = (qn_rank_blocks){0};
    const qn_status status =
        qn_comm_find_senders(m->comm, filled, count, &m->arrivals.blocks, &m->arrivals.count);
    free(filled);
    return status;
}

static qn_rank_blocks blocks_sent(const qn_departures *d) {
    return d->far.count > 0 ? d->far : d->near;
}

static qn_status count_arrivals(qn_migration *m, const int64_t *word) {
    const qn_departures *d = &m->departures;
    enum { FAR_SENDERS, CARRIED, SUMS };
    int64_t sums[SUMS] = {[FAR_SENDERS] = d->far.count > 0, [CARRIED] = word ? *word : 0};
    qn_comm_reduce(m->comm, QN_OP_SUM, QN_I64, sums, SUMS);
    QN_TRY(sums[FAR_SENDERS] ? count_from_anyone(m, blocks_sent(d)) : count_from_neighbours(m));
    m->last =
        (qn_migration_counts){.sent = d->leaving - d->dropped,
                              .received = qn_items_in_blocks(m->arrivals.blocks, m->arrivals.count),
                              .dropped = d->dropped,
                              .carried = sums[CARRIED],
                              .beyond_neighbours = sums[FAR_SENDERS] > 0};
    return QN_OK;
}

/* ---- Moving the items ---- */

static qn_status reserve_columns(const qn_migration *m, column_set columns, int64_t items) {
    if (items > INT32_MAX)
        return qn_fail(QN_BAD_INPUT, "a rank would hold 2^31 items or more; use more ranks");
    if (m->reserve) QN_TRY(m->reserve(m->owner, items));
    for (int c = 0; c < columns.count; c++)
        QN_TRY(qn_any_reserve(m->exec, columns.slots[c], items));
    return QN_OK;
}

/* Arrivals go to `places`, or if that is empty follow `end`. */
static qn_status exchange(qn_migration *m, column_set columns, qn_const_i32_1d places,
                          int64_t end) {
    const qn_rank_blocks sent = blocks_sent(&m->departures);
    if (columns.count <= 0 || (qn_comm_size(m->comm) == 1 && m->last.sent == 0)) return QN_OK;
    QN_TRY(qn_halo_set(m->halo, &(qn_halo_lists){.send = sent.blocks,
                                                 .send_blocks = sent.count,
                                                 .receive = m->arrivals.blocks,
                                                 .receive_blocks = m->arrivals.count,
                                                 .send_index = m->departures.order.ro,
                                                 .first_received = end,
                                                 .receive_index = places}));
    qn_any_view *fields = malloc((size_t)columns.count * sizeof *fields);
    if (!fields) return fail_memory();
    for (int c = 0; c < columns.count; c++) fields[c] = qn_any_load(columns.slots[c]);
    const qn_status status = qn_halo_forward_fields(m->halo, fields, columns.count);
    free(fields);
    return status;
}

static qn_moving_column moving_column(qn_view_slot slot) {
    const qn_any_view view = qn_any_load(slot);
    const uint64_t bits = (uintptr_t)view.data | (uint64_t)view.element_bytes;
    return (qn_moving_column){.data = view.data,
                              .item_stride = view.stride[0] * view.element_bytes,
                              .component_stride =
                                  view.rank > 1 ? view.stride[1] * view.element_bytes : 0,
                              .components = view.rank > 1 ? view.extent[1] : 1,
                              .element_bytes = view.element_bytes,
                              .word_bytes = bits % 8 == 0   ? 8
                                            : bits % 4 == 0 ? 4
                                                            : 1};
}

/* Moves `count` items, as `args` says, to the holes. */
static qn_status fill_holes(const qn_migration *m, column_set columns, int64_t count,
                            qn_fill_holes_args args) {
    args.holes = qn_view_range(m->departures.places.ro, 0, m->departures.leaving);
    args.entries = m->departures.entries.ro;
    for (int first = 0; first < columns.count && count > 0; first += QN_COLUMNS_AT_ONCE) {
        const int together = QN_MIN(columns.count - first, (int)QN_COLUMNS_AT_ONCE);
        for (int c = 0; c < together; c++)
            args.columns[c] = moving_column(columns.slots[first + c]);
        QN_TRY(qn_launch_with(m->exec, qn_fill_holes, qn_range_2d(together, count), args));
    }
    return QN_OK;
}

static bool sends_to_itself(const qn_departures *d) {
    for (int b = 0; b < d->near.count; b++)
        if (d->near.blocks[b].rank == d->rank) return d->near.blocks[b].count > 0;
    return false;
}

/* A halo plan copies a rank's own items while it still reads those that leave. So then the arrivals
 * that are due for holes are first parked past the end. */
static qn_status exchange_by_parking(qn_migration *m, column_set columns, int64_t items) {
    const int64_t arrivals = m->last.received, filled = QN_MIN(arrivals, m->departures.leaving);
    const int64_t parked = items + arrivals - filled;
    QN_TRY(reserve_columns(m, columns, items + arrivals));
    QN_TRY(qn_view_reserve(m->exec, &m->parking, arrivals));
    QN_TRY(qn_launch(m->exec, qn_place_arrivals, arrivals, .places = m->parking, .filled = filled,
                     .parked = parked, .end = items));
    QN_TRY(exchange(m, columns, m->parking.ro, 0));
    return fill_holes(m, columns, filled,
                      (qn_fill_holes_args){.filling = QN_FILL_PARKED, .first = parked});
}

static qn_status exchange_into_holes(qn_migration *m, column_set columns, int64_t items) {
    qn_departures *d = &m->departures;
    const int64_t arrivals = m->last.received, ahead = qn_places_ahead(d->leaving);
    if (sends_to_itself(d)) return exchange_by_parking(m, columns, items);
    QN_TRY(reserve_columns(m, columns, items - d->leaving + arrivals));
    if (arrivals > ahead) {
        QN_TRY(qn_view_reserve(m->exec, &d->places, arrivals));
        QN_TRY(qn_launch(m->exec, qn_place_arrivals, qn_range(ahead, arrivals), .places = d->places,
                         .filled = d->leaving, .end = items));
    }
    return exchange(m, columns, d->places.ro, 0);
}

static qn_status send_and_settle(qn_migration *m, column_set columns, int64_t *count,
                                 qn_holes holes, qn_hole_filling filling) {
    const int64_t items = *count, arrivals = m->last.received;
    const int64_t kept = items + arrivals - (holes == QN_FILL_HOLES ? m->departures.leaving : 0);
    if (kept == items + arrivals) {
        QN_TRY(reserve_columns(m, columns, kept));
        QN_TRY(exchange(m, columns, (qn_const_i32_1d){0}, items));
    } else {
        QN_TRY(exchange_into_holes(m, columns, items));
        QN_TRY(
            fill_holes(m, columns, items - kept,
                       (qn_fill_holes_args){
                           .filling = filling, .first = kept, .filled = arrivals, .items = items}));
    }
    *count = kept;
    return QN_OK;
}

/* ---- The three forms ---- */

/* Takes the word first, so that a migration that fails does not leave it to the next. */
static qn_status begin(qn_migration *m, column_set columns, int64_t items, const int64_t **word) {
    *word = m->word;
    m->word = NULL;
    m->last = (qn_migration_counts){0};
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

static qn_status fail_lengths(void) {
    return qn_fail(QN_BAD_INPUT, "a migration needs one destination for each item that leaves");
}

qn_status qn_migrate(qn_migration *m, const qn_view_slot *columns, int column_count, int64_t *count,
                     qn_const_i32_1d destination) {
    const column_set set = {columns, column_count};
    const int64_t *word;
    QN_TRY(begin(m, set, *count, &word));
    if (destination.extent[0] < *count)
        return qn_fail(QN_BAD_INPUT, "a migration needs a destination for each item");
    if (word && *count == 0) QN_TRY(qn_fence(m->exec));
    QN_TRY(qn_departures_find(&m->departures, qn_view_range(destination, 0, *count)));
    QN_TRY(count_arrivals(m, word));
    return send_and_settle(m, set, count, QN_FILL_HOLES, QN_FILL_IN_ORDER);
}

qn_status qn_migrate_listed(qn_migration *m, const qn_view_slot *columns, int column_count,
                            int64_t *count, qn_const_i32_1d leaving, qn_const_i32_1d destination,
                            qn_holes holes) {
    const column_set set = {columns, column_count};
    const int64_t listed = leaving.extent[0], *word;
    QN_TRY(begin(m, set, *count, &word));
    if (destination.extent[0] != listed || listed > *count) return fail_lengths();
    if (word && listed == 0) QN_TRY(qn_fence(m->exec));
    const qn_departure_list list = {
        .leaving = leaving, .destination = destination, .items = *count, .ordered = true};
    QN_TRY(qn_departures_group(&m->departures, list));
    QN_TRY(count_arrivals(m, word));
    return send_and_settle(m, set, count, holes, QN_FILL_IN_ORDER);
}

qn_status qn_migrate_unordered(qn_migration *m, const qn_view_slot *columns, int column_count,
                               int64_t *count, qn_const_i32_1d leaving, qn_const_i32_1d destination,
                               const int32_t *listed) {
    const column_set set = {columns, column_count};
    const int64_t *word;
    QN_TRY(begin(m, set, *count, &word));
    if (destination.extent[0] != leaving.extent[0]) return fail_lengths();
    const qn_departure_list list = {
        .leaving = leaving, .destination = destination, .listed = listed, .items = *count};
    QN_TRY(qn_departures_group(&m->departures, list));
    QN_TRY(count_arrivals(m, word));
    return send_and_settle(m, set, count, QN_FILL_HOLES, QN_FILL_ANY_ORDER);
}
