/* For fixes that add forces. They count the work and the impulse, so that the run can still check
 * that energy and momentum balance. */
#ifndef MD_FIXES_GAINS_H
#define MD_FIXES_GAINS_H

#include "computes/context.h"

/* Sums of the added forces, and of their power. */
typedef struct {
    double force[3], power;
} md_added;

QN_INLINE void md_added_init(md_added *sum) {
    sum->force[0] = sum->force[1] = sum->force[2] = sum->power = 0;
}

QN_INLINE void md_added_join(md_added *sum, const md_added *other) {
    for (int axis = 0; axis < 3; axis++) sum->force[axis] += other->force[axis];
    sum->power += other->power;
}

/* At MD_POST_FORCE. The force works at the velocity that the atom has when the step ends. */
QN_KERNEL_INLINE void md_add_force(md_added *sum, const md_atom_arrays *atoms,
                                   const md_verlet *verlet, int64_t i, int axis, double force) {
    const double total = qn_at(atoms->f, i, axis) += force;
    const double kick = md_kick_of(verlet, atoms, i);
    sum->force[axis] += force;
    sum->power += force * md_kicked(qn_at(atoms->v, i, axis), kick, total, 1);
}

#if QN_PASS_HOST
/* Local. A force acts for half a step on each side of its own, so half as long at a run's ends. */
static inline void md_count_gains(qn_context *context, const md_added *added) {
    const qn_script *script = context->sys->script;
    const int halves = (script->clock.step != script->run.first) + !script->run.ending;
    const double time = 0.5 * halves * context->verlet.dt;
    context->gains.energy += time * added->power;
    for (int axis = 0; axis < 3; axis++)
        context->gains.momentum[axis] += time * added->force[axis] / context->sys->units.mvv2e;
}
#endif

#endif
