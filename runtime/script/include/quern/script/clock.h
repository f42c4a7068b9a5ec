/* Where a simulation stands in time, and the run that is moving it on. */
#ifndef QUERN_SCRIPT_CLOCK_H
#define QUERN_SCRIPT_CLOCK_H

#include <quern/report.h>

typedef struct {
    int64_t step;
    int64_t age; /* steps ever taken, which reset_timestep does not change */
    double dt;
    double time_base; /* the time when `age` was `age_base` */
    int64_t age_base;
    int64_t version; /* grows with every change that a compute could see */
} qn_clock;

static inline double qn_clock_time(const qn_clock *clock) {
    return clock->time_base + (double)(clock->age - clock->age_base) * clock->dt;
}

static inline void qn_clock_set_time(qn_clock *clock, double time) {
    clock->time_base = time;
    clock->age_base = clock->age;
}

static inline void qn_clock_tick(qn_clock *clock) {
    clock->step++;
    clock->age++;
    clock->version++;
}

/* The present run, or else the last. */
typedef struct {
    bool active, halted;
    bool ending;                    /* the present step is the last, as planned or not */
    bool pre, post;                 /* the keywords of `run` */
    int64_t first, last, first_age; /* steps */
    int64_t ramp_first, ramp_last;  /* the stretch over which fixes' targets change */
    qn_stopwatch watch;
} qn_run;

#endif
