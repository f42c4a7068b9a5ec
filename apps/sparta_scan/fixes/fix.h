/* Fixes: what a deck adds to every step. Each style is a file beside this one. Everything here is
 * collective. */
#ifndef SPARTA_SCAN_FIXES_FIX_H
#define SPARTA_SCAN_FIXES_FIX_H

#include "simulation.h"

typedef struct fix fix;

/* Whether per-cell values that are time averages, or are derived from some, mean anything yet. */
typedef enum {
    AVERAGES_FORMED,
    AVERAGES_ZERO,   /* the zeros that SPARTA shows on the step on which the fix was defined */
    AVERAGES_MISSING /* they are NaN */
} averages_state;

/* What a run has given the gas, and how far rounding in the fixes leaves that in doubt. */
typedef struct {
    double of[CONSERVED_COUNT], momentum_doubt, energy_doubt;
} gas_gains;

/* Raises a state to at least this temperature and, unless that is NULL, these speeds. */
static inline void outdo(gas_state *state, double temp, const double *stream) {
    state->temp = fmax(state->temp, temp);
    for (int axis = 0; stream && axis < 3; axis++) {
        state->stream[axis] = fmax(state->stream[axis], fabs(stream[axis]));
    }
}

/* All hooks but `define` are optional. */
typedef struct {
    size_t bytes; /* of a struct that starts with a `fix` */
    bool has_scalar;
    int vector_length;
    qn_status (*define)(simulation *sim, fix *item, qn_args *args);
    qn_status (*begin_run)(simulation *sim, fix *item);
    qn_status (*emit)(simulation *sim, fix *item); /* appends particles, before the flight */
    qn_status (*end_step)(simulation *sim, fix *item);
    qn_status (*value)(simulation *sim, fix *item, int index, double *value); /* 0: the scalar */

    /* Local. Makes `fiercest` outdo the gas that the fix brings in or brings about. */
    void (*bound_state)(const simulation *sim, const fix *item, gas_state *fiercest);

    /* After a run: adds what the fix gave the gas, and makes its own checks. */
    qn_status (*account)(simulation *sim, fix *item, gas_gains *gains);
    void (*destroy)(fix *item);
} fix_style;

struct fix {
    named id;
    const fix_style *style;
    cell_field values, sums; /* optional; they follow their cells to other ranks */
    int64_t frequency;       /* the values are formed on multiples of it */
    averages_state averages;
};

#define FIX_STYLES "emit/face|ave/grid|temp/rescale|balance|halt"
extern const fix_style EMIT_FACE, AVE_GRID, TEMP_RESCALE, BALANCE, HALT;

qn_status fix_command(void *state, qn_args *args);
qn_status unfix_command(void *state, qn_args *args);
void fixes_destroy(simulation *sim);

/* For --output: whether a fix's per-cell values are worth writing. Warns if they are not. */
bool fix_has_averages(simulation *sim, const fix *item);

qn_status fixes_begin_run(simulation *sim) QN_MUST_CHECK;
qn_status fixes_emit(simulation *sim) QN_MUST_CHECK;
qn_status fixes_end_step(simulation *sim) QN_MUST_CHECK;

#endif
