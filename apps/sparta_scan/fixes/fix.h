/* Fixes: what a deck adds to every step. Each style is a file beside this one. Everything here is
 * collective. */
#ifndef SPARTA_SCAN_FIXES_FIX_H
#define SPARTA_SCAN_FIXES_FIX_H

#include "simulation.h"

typedef struct fix fix;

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
};

extern const fix_style EMIT_FACE, AVE_GRID, TEMP_RESCALE, BALANCE, HALT;

qn_status fix_command(void *state, qn_args *args);
qn_status unfix_command(void *state, qn_args *args);
void fixes_destroy(simulation *sim);

qn_status fixes_begin_run(simulation *sim) QN_MUST_CHECK;
qn_status fixes_emit(simulation *sim) QN_MUST_CHECK;
qn_status fixes_end_step(simulation *sim) QN_MUST_CHECK;

#endif
