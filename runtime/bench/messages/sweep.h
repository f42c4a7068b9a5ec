/* Verifies and times messages of every size, from each kind of buffer and on each transport. */
#ifndef QUERN_BENCH_SWEEP_H
#define QUERN_BENCH_SWEEP_H

#include <quern/app.h>

enum { SMALLEST_MESSAGE = 8, LARGEST_MESSAGE = 1 << 30, MOST_SIZES = 28 };

/* Collective, and a whole run but for its report. The sizes are bytes, in powers of two. */
qn_status sweep_messages(qn_app *app, int64_t smallest, int64_t largest) QN_MUST_CHECK;

#endif
