/* time_scan: the three primitives under a step, timed alone and checked. */
#include <inttypes.h>
#include <quern/scan.h>
#include <quern/select.h>
#include <quern/sort.h>
#include <quern/table.h>

#include "run/run.h"
#include "run/scan_trial.h"

enum { SCAN, COMPACTION, SORT, PRIMITIVES };
static const char *const phases[PRIMITIVES] = {"scan", "compaction", "sort"};
static const char *const figures[PRIMITIVES] = {"scan_time", "compaction_time", "sort_time"};

/* The trial's arrays, and the sort's workspace. */
enum { BYTES_PER_ITEM = 34 + 32 };

static qn_status create_trial(qn_exec *exec, sp_scan_trial *data) {
    const int flags = QN_DEVICE | QN_UNINITIALIZED;
    QN_TRY(qn_view_create(exec, &data->counts, "counts", flags, data->items));
    QN_TRY(qn_view_create(exec, &data->offsets, "offsets", flags, data->items + 1));
    QN_TRY(qn_view_create(exec, &data->flags, "flags", flags, data->items));
    QN_TRY(qn_view_create(exec, &data->kept, "kept", flags, data->items));
    QN_TRY(qn_view_create(exec, &data->cell, "cells", flags, data->items));
    QN_TRY(qn_view_create(exec, &data->id, "ids", flags, data->items));
    QN_TRY(qn_view_create(exec, &data->cell_offsets, "cell offsets", flags, data->cells + 1));
    QN_TRY(qn_view_create(exec, &data->order, "order", flags, data->items));
    return qn_launch_with(exec, sp_make_trial, data->items, *data);
}

static void free_trial(qn_exec *exec, sp_scan_trial *data) {
    qn_view_free(exec, &data->counts);
    qn_view_free(exec, &data->offsets);
    qn_view_free(exec, &data->flags);
    qn_view_free(exec, &data->kept);
    qn_view_free(exec, &data->cell);
    qn_view_free(exec, &data->id);
    qn_view_free(exec, &data->cell_offsets);
    qn_view_free(exec, &data->order);
}

static qn_status apply(qn_exec *exec, int primitive, sp_scan_trial *data, int64_t *total) {
    if (primitive == SCAN)
        return qn_offset_scan_i32_i64(exec, data->counts.ro, data->offsets, total);
    if (primitive == COMPACTION) {
        return qn_select_flagged(exec, data->flags.ro, data->kept, &data->kept_count, QN_HOST);
    }
    return qn_sort_by_cell_and_id(exec, data->cell.ro, data->id.ro, data->cell_offsets,
                                  data->order);
}

qn_status sp_check_trial(qn_app *app, const sp_scan_trial *data) {
    int64_t scan, compaction, sort;
    QN_TRY(qn_reduce_with(app->exec, sp_scan_faults, data->items, &scan, QN_HOST, *data));
    QN_TRY(
        qn_reduce_with(app->exec, sp_compaction_faults, data->items, &compaction, QN_HOST, *data));
    QN_TRY(qn_reduce_with(app->exec, sp_sort_faults, data->items, &sort, QN_HOST, *data));
    qn_check(app, "scan_faults", (double)scan, 0);
    qn_check(app, "compaction_faults", (double)compaction, 0);
    qn_check(app, "sort_faults", (double)sort, 0);
    return qn_require_checks(app);
}

static qn_status report(qn_app *app, const char *kind, double items, double total, double kept) {
    static const qn_column columns[] = {{"Counts", "%-7s"},
                                        {"Items", "%11d"},
                                        {"Total", "%13d"},
                                        {"Scan_GB/s", "%10.2f"},
                                        {"Compact_Gitem/s", "%16.3f"},
                                        {"Sort_Gitem/s", "%13.3f"}};
    const double bytes[PRIMITIVES] = {12 * items, items + 4 * kept, 16.4 * items};
    double seconds[PRIMITIVES];
    for (int primitive = 0; primitive < PRIMITIVES; primitive++) {
        qn_phase_model(app, phases[primitive], bytes[primitive], 0);
        QN_TRY(qn_phase_median(app, phases[primitive], &seconds[primitive]));
        qn_fom(app, figures[primitive], seconds[primitive], "s");
    }
    qn_note(app, "case", "%s %.0f", kind, items);
    qn_table *table;
    QN_TRY(qn_table_open(app, "scan", QN_TABLE_SWEEP, columns, QN_COUNT_OF(columns), &table));
    const double row[] = {0,
                          items,
                          total,
                          bytes[SCAN] / seconds[SCAN] / 1e9,
                          items / seconds[COMPACTION] / 1e9,
                          items / seconds[SORT] / 1e9};
    QN_TRY(qn_table_row(table, row, &kind));
    return qn_report(app);
}

qn_status sp_time_scan_command(void *state, qn_args *args) {
    static const char *const kinds[] = {"even", "random", "sparse", "single"};
    qn_app *app = ((qn_script *)state)->app;
    const int64_t items = qn_arg_int(args, "item count", 1, INT64_MAX);
    sp_scan_trial data = {
        .kind = (sp_count_spread)qn_arg_choice_of(args, "spread", kinds, QN_COUNT_OF(kinds)),
        .key = qn_random_key_for(1, 0, (uint64_t)app->rank)};
    QN_TRY(qn_args_end(args));
    const qn_span share = qn_even_share(items, app->rank, app->ranks);
    data.items = share.end - share.begin;
    data.cells = data.items / SP_ITEMS_PER_CELL + 1;
    QN_TRY(qn_require_memory(app, "the scan", (double)data.items * BYTES_PER_ITEM, 0));
    if (qn_ceil_div(items, app->ranks) >= INT32_MAX) {
        return qn_args_fail(args, "a rank can have at most %d items; use more ranks",
                            INT32_MAX - 1);
    }
    QN_TRY(create_trial(app->exec, &data));
    int64_t total = 0;
    for (int primitive = 0; primitive < PRIMITIVES; primitive++) {
        QN_TRY(apply(app->exec, primitive, &data, &total)); /* touches the memory */
        for (int repeat = 0; repeat < app->repeat; repeat++) {
            bool stopping;
            QN_TRY(qn_stop_requested(app, &stopping));
            if (stopping) return sp_stop_for_signal(state);
            QN_TRY(qn_phase_begin(app, phases[primitive]));
            QN_TRY(apply(app->exec, primitive, &data, &total));
            QN_TRY(qn_phase_end(app, phases[primitive]));
        }
    }
    QN_TRY(sp_check_trial(app, &data));
    free_trial(app->exec, &data);
    int64_t sums[] = {total, data.kept_count};
    qn_comm_reduce(app->comm, QN_OP_SUM, QN_I64, sums, 2);
    return report(app, kinds[data.kind], (double)items, (double)sums[0], (double)sums[1]);
}
