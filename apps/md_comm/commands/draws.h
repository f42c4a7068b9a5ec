/* The random numbers of the commands that set atoms up: those that LAMMPS draws on one rank. */
#ifndef MD_COMMANDS_DRAWS_H
#define MD_COMMANDS_DRAWS_H

#include "system/system.h"

typedef enum { MD_LOOP_ALL, MD_LOOP_LOCAL, MD_LOOP_GEOM } md_loop_style;

typedef struct {
    int64_t seed;
    md_loop_style loop;
    bool gaussian; /* or else uniform around zero */
} md_drawing;

/* Puts three numbers in each atom's velocity. Each rank gives its share of the atoms, whose IDs
 * must count from 1 without gaps, unless the loop is by geometry. */
qn_status md_draw_for_atoms(const md_system *sys, md_drawing drawing, qn_records atoms);

/* Park and Miller's generator, with the state in [1, 2^31 - 2]. Gives a number in (0, 1). */
static inline double md_park_miller(int64_t *state) {
    *state = *state * 16807 % INT32_MAX;
    return (1.0 / INT32_MAX) * (double)*state;
}

/* Local. The state after so many more numbers. */
int64_t md_park_miller_ahead(int64_t state, int64_t numbers);

/* Local. The state of the stream that belongs to the bits of a position. */
int64_t md_stream_at_position(int64_t seed, const double x[3]);

static inline int64_t md_arg_seed(qn_args *args) {
    return qn_arg_int(args, "seed", 1, INT32_MAX - 1);
}

#endif
