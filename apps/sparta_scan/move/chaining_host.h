/* Putting particles on their cells' chains as CPU threads fly them, nearly without atomics.
 * Particles are roughly in the order of their cells, so each thread has a range of cells to itself.
 * It puts off the particles of other cells until it has a turn at its neighbours' ranges. */
#ifndef SPARTA_SCAN_MOVE_CHAINING_HOST_H
#define SPARTA_SCAN_MOVE_CHAINING_HOST_H

#include "move/flight.h"

typedef struct {
    const sp_flight_plan *plan;
    int32_t bounds[4]; /* of the ranges: the lower neighbour's, its own, the upper neighbour's */
    int32_t *put_off, put_off_count;
} sp_chainer;

/* All do nothing for a plan without chains, and the whole team calls the first and the last. The
 * threads share `count` particles about evenly, and this one's begin at `first`. */
sp_chainer sp_begin_chaining(const sp_flight_plan *plan, int64_t count, int64_t first,
                             qn_team *team);

/* Of particles whose links hold their cells, or SP_GRID_ELSEWHERE. */
void sp_chain_flown(sp_chainer *chainer, int64_t begin, int64_t end);

void sp_finish_chaining(sp_chainer *chainer, const qn_team *team);

#endif
