/* A measurement: its data, the ways of doing its work, and the check of their answer. */
#ifndef QUERN_BENCH_MEASUREMENT_H
#define QUERN_BENCH_MEASUREMENT_H

#include <quern/comm.h>
#include <quern/scatter.h>

#include "examples/gather.h"

QN_BEGIN_C

/* What one rank works on. A measurement creates the views that it needs; the rest stay empty. */
typedef struct {
    qn_exec *exec;
    qn_comm *comm;
    int64_t n;    /* this rank's share of the deck's size */
    double items; /* what one call gets through */

    qn_f64_1d a, b, c;        /* a is written, b and c are read */
    qn_f64_1d block_sums;     /* of the native dot on a GPU */
    qn_i32_1d given, offsets; /* counts, cells or targets; and where each one's items start */
    qn_i32_1d list;
    qn_i64_1d id, count;
    qn_u32_1d keys;
    qn_scatter_plan plan;
    gather_problem gather;
    row_gather_problem row_gather;

    double sum;
    example_result example;
} trial;

typedef qn_status trial_step(trial *t);

typedef enum { GIGABYTES, GIGAFLOPS, GIGAITEMS, SECONDS } figure_kind;

typedef enum {
    ANY_MACHINE,
    SEPARATE_MEMORY, /* cuda and check */
    GPU,
    SEVERAL_RANKS
} requirement;

typedef enum {
    MANY_CALLS, /* as many as make a sample long enough to time */
    ONE_CALL,   /* it uses up its input, which `reset` restores */
    OWN_CLOCK   /* an example, which leaves its time in the trial */
} sampling;

typedef struct {
    const char *name;
    figure_kind figure;
    double bytes, flops; /* for each item, at least */
    double footprint;    /* bytes of device memory for each of n, at most */
    requirement needs;
    sampling samples;
    bool any_variant; /* it measures the machine, in the same way whatever the variant */

    trial_step *prepare;  /* creates the views, fills the inputs and sets `items` */
    trial_step *reset;    /* optional: forgets the answer, so that a form must give it anew */
    trial_step *run;      /* the tuned form */
    trial_step *portable; /* optional: the single-source form, where that is another */
    qn_status (*verify)(trial *t, int64_t *errors); /* optional: after a reset and one call */
} measurement;

/* Each list ends with {0}. Neighbours with the same `prepare` share their data. */
extern const measurement stream_measurements[], arithmetic_measurements[], latency_measurements[],
    link_measurements[], list_measurements[], sort_measurements[], example_measurements[];

/* A measurement's work as another variant does it. */
typedef struct {
    const char *measurement;
    trial_step *run;
} form;

extern const form openmp_forms[], cuda_forms[], cub_forms[];

QN_END_C

#endif
