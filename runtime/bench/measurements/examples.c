/* The kernels of runtime/examples. */
#include "bench/measurement.h"

static qn_status prepare_gather(trial *t) {
    QN_TRY(gather_create(t->exec, t->n, &t->gather));
    t->items = (double)qn_view_size(t->gather.index);
    return QN_OK;
}

static qn_status reset_gather(trial *t) {
    return qn_view_fill(t->exec, t->gather.dest, 0);
}

static qn_status run_gather(trial *t) {
    return gather_run(t->exec, &t->gather, false);
}

static qn_status run_gather_read_only(trial *t) {
    return gather_run(t->exec, &t->gather, true);
}

static qn_status verify_gather(trial *t, int64_t *errors) {
    return gather_errors(t->exec, &t->gather, 1, errors);
}

static qn_status prepare_rows(trial *t) {
    QN_TRY(row_gather_create(t->exec, t->n, &t->row_gather));
    t->items = (double)qn_view_size(t->row_gather.out);
    return QN_OK;
}

static qn_status reset_rows(trial *t) {
    return qn_view_fill(t->exec, t->row_gather.out, 0);
}

static qn_status run_rows(trial *t) {
    return row_gather_run(t->exec, &t->row_gather);
}

static qn_status verify_rows(trial *t, int64_t *errors) {
    return row_gather_errors(t->exec, &t->row_gather, errors);
}

/* ---- These set themselves up and check themselves in every call ---- */

static qn_status run_example(trial *t, example *run) {
    QN_TRY(run(t->exec, t->n, &t->example));
    t->items = (double)t->example.items;
    return QN_OK;
}

static qn_status verify_example(trial *t, int64_t *errors) {
    *errors = t->example.errors;
    return QN_OK;
}

static qn_status run_pool(trial *t) {
    return run_example(t, pool_example);
}

static qn_status run_bitset(trial *t) {
    return run_example(t, bitset_example);
}

static qn_status run_scratch_atomics(trial *t) {
    return run_example(t, scratch_atomics_example);
}

static qn_status run_three_levels(trial *t) {
    return run_example(t, three_levels_example);
}

static qn_status run_views(trial *t) {
    return run_example(t, views_example);
}

#define GATHER                                                                                     \
    .figure = GIGAITEMS, .bytes = 4, .flops = 4, .footprint = 4.25, .prepare = prepare_gather,     \
    .reset = reset_gather, .verify = verify_gather
#define EXAMPLE .samples = OWN_CLOCK, .verify = verify_example

const measurement example_measurements[] = {
    {"gather", GATHER, .run = run_gather},
    {"gather_read_only", GATHER, .run = run_gather_read_only},
    {"row_gather", GIGABYTES, .bytes = 16, .footprint = 16.25, .prepare = prepare_rows,
     .reset = reset_rows, .run = run_rows, .verify = verify_rows},
    {"pool", GIGAITEMS, EXAMPLE, .run = run_pool},
    {"bitset", GIGAITEMS, EXAMPLE, .run = run_bitset},
    {"scratch_atomics", SECONDS, EXAMPLE, .run = run_scratch_atomics},
    {"three_levels", GIGABYTES, EXAMPLE, .bytes = 4, .footprint = 4, .run = run_three_levels},
    {"views", GIGABYTES, EXAMPLE, .bytes = 16, .footprint = 8, .run = run_views},
    {0}};
