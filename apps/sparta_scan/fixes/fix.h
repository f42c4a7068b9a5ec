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

/* All hooks but `define` are optional. */
typedef struct {
    size_t bytes; /* of a struct that starts with a `fix` */
    bool heats;   /* it changes the gas's energy, though not its momentum */
    bool has_scalar;
    int vector_length;
    qn_status (*define)(simulation *sim, fix *item, qn_args *args);
    qn_status (*begin_run)(simulation *sim, fix *item);
    qn_status (*emit)(simulation *sim, fix *item); /* appends particles, before the flight */
    qn_status (*end_step)(simulation *sim, fix *item);
    qn_status (*value)(simulation *sim, fix *item, int index, double *value); /* 0: the scalar */
    void (*destroy)(fix *item);
} fix_style;

struct fix {
    named id;
    const fix_style *style;
    cell_field values, sums; /* optional; they follow their cells to other ranks */
    int64_t frequency;       /* the values are formed on multiples of it */
    averages_state averages;
};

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
