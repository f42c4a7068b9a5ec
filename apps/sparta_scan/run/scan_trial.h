/* Inputs for timing the scan, the compaction and the cell sort, and checks of their results. */
#ifndef SPARTA_SCAN_RUN_SCAN_TRIAL_H
#define SPARTA_SCAN_RUN_SCAN_TRIAL_H

#include <quern/app.h>
#include <quern/kernel.h>
#include <quern/random.h>
#include <quern/view.h>

/* How items are spread over cells, with ten to a cell on average. */
typedef enum {
    SP_SPREAD_EVEN,
    SP_SPREAD_RANDOM,
    SP_SPREAD_SPARSE,
    SP_SPREAD_SINGLE
} sp_count_spread;

enum { SP_ITEMS_PER_CELL = 10 };

typedef struct {
    sp_count_spread kind;
    int64_t items, cells;
    qn_random_key key;
    qn_i32_1d counts; /* the scan's input and result */
    qn_i64_1d offsets;
    qn_u8_1d flags; /* the compaction's */
    qn_i32_1d kept;
    int64_t kept_count;
    qn_i32_1d cell; /* the sort's */
    qn_i64_1d id;
    qn_i32_1d cell_offsets, order;
} sp_scan_trial;

/* All run over the items, and the last three count faults. */
typedef sp_scan_trial sp_make_trial_args, sp_scan_faults_args, sp_compaction_faults_args,
    sp_sort_faults_args;
QN_DECLARE_KERNEL(sp_make_trial);
QN_DECLARE_REDUCE(sp_scan_faults, qn_sum_i64);
QN_DECLARE_REDUCE(sp_compaction_faults, qn_sum_i64);
QN_DECLARE_REDUCE(sp_sort_faults, qn_sum_i64);

/* Collective. Gives the harness the checks of a trial's three results. */
qn_status sp_check_trial(qn_app *app, const sp_scan_trial *data) QN_MUST_CHECK;

#endif
