/* Inputs for timing the scan, the compaction and the cell sort, and checks of their results. */
#ifndef SPARTA_SCAN_RUN_SCAN_TRIAL_H
#define SPARTA_SCAN_RUN_SCAN_TRIAL_H

#include <quern/app.h>
#include <quern/kernel.h>
#include <quern/random.h>
#include <quern/view.h>

/* How items are spread over cells, with ten to a cell on average. */
typedef enum { SPREAD_EVEN, SPREAD_RANDOM, SPREAD_SPARSE, SPREAD_SINGLE } spread;

enum { ITEMS_PER_CELL = 10 };

typedef struct {
    spread kind;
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
} trial;

/* All run over the items, and the last three count faults. */
typedef trial make_trial_args, scan_faults_args, compaction_faults_args, sort_faults_args;
QN_DECLARE_KERNEL(make_trial);
QN_DECLARE_REDUCE(scan_faults, qn_sum_i64);
QN_DECLARE_REDUCE(compaction_faults, qn_sum_i64);
QN_DECLARE_REDUCE(sort_faults, qn_sum_i64);

/* Collective. Gives the harness the checks of a trial's three results. */
qn_status check_trial(qn_app *app, const trial *data) QN_MUST_CHECK;

#endif
