/* Sums over the motion of all atoms. */
#ifndef MD_SYSTEM_MOTION_H
#define MD_SYSTEM_MOTION_H

#include "system/atoms.h"

/* Sums of m va vb (in the order of a virial), of m v, of m |v| along the axes, of m, and of 1. */
typedef struct {
    double kinetic[6], momentum[3], momentum_size, mass, atoms;
} md_motion;

/* After md_prepare_masses. */
qn_status md_sum_motion(const md_system *sys, md_motion *motion);

/* Fails with the lowest ID of an atom whose position, velocity or force is not finite, if any. */
qn_status md_require_finite_atoms(const md_system *sys);

#endif
