/* The table that --profile prints. */
#include "harness.h"

qn_status qn_tabulate_profile(qn_harness *harness) {
    static const qn_column columns[] = {{"label", "%-24s"},    {"kind", "%-6s"},
                                        {"calls", "%8d"},      {"seconds", "%10.4g"},
                                        {"us/call", "%10.4g"}, {"percent", "%7.2f"}};
    const qn_kernel_time *rows = NULL;
    int count = 0;
    QN_TRY(qn_kernel_times(harness->timer, &rows, &count));
    double total = 0;
    for (int r = 0; r < count; r++) total += rows[r].seconds;

    qn_table *table = NULL;
    QN_TRY(qn_table_open(&harness->app, "profile", QN_TABLE_SWEEP, columns, QN_COUNT_OF(columns),
                         &table));
    for (int r = 0; r < count; r++) {
        const double calls = (double)rows[r].calls, seconds = rows[r].seconds;
        const double values[] = {
            0, 0, calls, seconds, 1e6 * seconds / calls, total > 0 ? 100 * seconds / total : 0};
        const char *const texts[] = {rows[r].label, qn_event_kind_name(rows[r].kind)};
        QN_TRY(qn_table_row(table, values, texts));
    }
    return QN_OK;
}
