/* What the fixes of a granular flow do in a step, for an engine that moves the spheres itself. */
#ifndef MD_SYSTEM_SPHERE_STEP_H
#define MD_SYSTEM_SPHERE_STEP_H

#include "system/added.h"
#include "system/slots.h"

/* Moments of inertia, in units of m R^2. */
#define MD_BALL_INERTIA 0.4
#define MD_DISC_INERTIA 0.5

/* The sum over a run's fused steps of what the fixes have added to the contacts' forces. */
typedef struct {
    md_added added;
    double peak_power; /* the most that the sum of the power has been */
} md_fused_gains;

QN_INLINE void md_add_fused_gains(md_fused_gains *gains, const md_added *added) {
    md_added_join(&gains->added, added);
    gains->peak_power = fmax(gains->peak_power, gains->added.power);
}

/* All zeros before a run's fixes are set up. Groups are sets of bits. */
typedef struct {
    uint32_t frozen, turned, discs;
    uint32_t heavy, weightless; /* gravity acts on the first, unless a later fix freezes them */
    double gravity[3];
    md_fused_gains *gains; /* pinned */
} md_sphere_step;

/* Half a step's change of angular velocity for unit torque, from that of velocity for unit force.
 */
QN_KERNEL_INLINE qn_pack md_spin_kick(const md_sphere_step *step, qn_const_i32_1d mask,
                                      md_slots slots, qn_pack radius, qn_pack kick) {
    const qn_pack arm2 = radius * radius *
                         qn_pack_select(md_members(mask, step->discs, slots),
                                        qn_pack_of(MD_DISC_INERTIA), qn_pack_of(MD_BALL_INERTIA));
    return kick * qn_pack_reciprocal(qn_pack_less(qn_pack_of(0), arm2), arm2);
}

#if QN_PASS_HOST
#include "system/system.h"

/* Local. `what` is as "fix freeze". */
static inline qn_status md_require_spheres(const md_system *sys, const char *what) {
    if (sys->style == MD_SPHERES) return QN_OK;
    return qn_fail(QN_BAD_INPUT, "%s needs atom_style sphere", what);
}
#endif

#endif
