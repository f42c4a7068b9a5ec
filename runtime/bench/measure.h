/* Verifies and times measurements, and gives their figures and checks to the report. */
#ifndef QUERN_BENCH_MEASURE_H
#define QUERN_BENCH_MEASURE_H

#include <quern/app.h>

#include "variants.h"

typedef struct {
    int64_t n;               /* this rank's share */
    bool compared[VARIANTS]; /* timed in turn with the program's own variant */
} measure_options;

/* Collective. Those that this machine or the program's variant lacks are named and left out. */
qn_status measure_all(qn_app *app, const measurement *const *list, int count,
                      const measure_options *options) QN_MUST_CHECK;

#endif
