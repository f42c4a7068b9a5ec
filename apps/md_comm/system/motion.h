/* Sums over the motion of all atoms. */
#ifndef MD_SYSTEM_MOTION_H
#define MD_SYSTEM_MOTION_H

#include "system/atoms.h"

/* Sums of m va vb (in the order of a virial), of m v, of m |v| along the axes, of m, and of 1. */
typedef struct {
    double kinetic[6], momentum[3], momentum_size, mass, atoms;
} md_motion;

/* The part of a velocity that is not thermal. All zeros is none. */
typedef struct {
    bool ignores[3];
    double drift[3];
} md_bias;

QN_INLINE double md_thermal(const md_bias *bias, int axis, double v) {
    return bias->ignores[axis] ? 0 : v - bias->drift[axis];
}

/* The velocity whose thermal part is `factor` times that of v. */
QN_INLINE double md_scale_thermal(const md_bias *bias, int axis, double v, double factor) {
    return bias->ignores[axis] ? v : factor * (v - bias->drift[axis]) + bias->drift[axis];
}

/* After md_prepare_masses. The second is of a group's thermal velocities. */
qn_status md_sum_motion(const md_system *sys, md_motion *motion);
qn_status md_sum_group_motion(const md_system *sys, int group, md_bias bias, md_motion *motion);

/* Fails with the lowest ID of an atom whose position, velocity or force is not finite, if any. */
qn_status md_require_finite_atoms(const md_system *sys);

#endif
