/* The gathers' data and steps, which runtime_bench also gives to hand-written kernels. */
#ifndef QUERN_EXAMPLES_GATHER_H
#define QUERN_EXAMPLES_GATHER_H

#include "examples.h"

QN_BEGIN_C

/* dest[i] += the sum over j of v * v + (rows - columns) * v / 2, where v = source[index[i][j]]. */
typedef struct {
    qn_f64_1d dest, source;
    qn_i32_2d index; /* in the back end's native layout */
} gather_problem;

/* About n indices, which stay within a few hundred of their row. */
qn_status gather_create(qn_exec *exec, int64_t n, gather_problem *problem);
qn_status gather_run(qn_exec *exec, const gather_problem *problem, bool read_only);
/* After `runs` runs onto a `dest` of zeros. */
qn_status gather_errors(qn_exec *exec, const gather_problem *problem, int runs, int64_t *errors);
void gather_free(qn_exec *exec, gather_problem *problem);

/* out[c][i] = table[ids[c]][i]. */
typedef struct {
    qn_f64_2d out, table;
    qn_i32_1d ids;
} row_gather_problem;

/* About n elements, in rows that are taken at random. */
qn_status row_gather_create(qn_exec *exec, int64_t n, row_gather_problem *problem);
qn_status row_gather_run(qn_exec *exec, const row_gather_problem *problem);
qn_status row_gather_errors(qn_exec *exec, const row_gather_problem *problem, int64_t *errors);
void row_gather_free(qn_exec *exec, row_gather_problem *problem);

QN_END_C

#endif
