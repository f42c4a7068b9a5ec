/* Sums over the motion of all atoms. */
#ifndef MD_SYSTEM_MOTION_H
#define MD_SYSTEM_MOTION_H

#include "system/atoms.h"
#include "system/box.h"

/* Sums of m va vb (in the order of a virial), of m v, of m |v| along the axes, of m, and of 1. */
typedef struct {
    double kinetic[6], momentum[3], momentum_size, mass, atoms;
} md_motion;

/* With r from some centre: sums of m, of m r, of m ra rb, and of the angular momentum. */
typedef struct {
    double mass, moment[3], spread[6], spin[3];
} md_body;

/* Sums of the forces, of their squares and of 1; and the size of their largest component. */
typedef struct {
    double force[3], squares, atoms, largest;
} md_force_sums;

QN_INLINE double md_trace(const double diagonal[3]) {
    return diagonal[0] + diagonal[1] + diagonal[2];
}

QN_INLINE double md_unwrapped(const md_atom_arrays *atoms, const md_box *box, int64_t i, int axis) {
    return qn_at(atoms->x, i, axis) + qn_at(atoms->image, i, axis) * box->length[axis];
}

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

/* body.c. Of a group, with unwrapped positions; all but the last after md_prepare_masses. An empty
 * group has zeros. */
qn_status md_sum_body(const md_system *sys, int group, const double centre[3], md_body *body);
qn_status md_find_centre(const md_system *sys, int group, double centre[3]);
qn_status md_find_gyration(const md_system *sys, int group, double tensor[6]);
qn_status md_sum_forces(const md_system *sys, int group, md_force_sums *forces);

/* Fails with the lowest ID of an atom whose position, velocity or force is not finite, if any. */
qn_status md_require_finite_atoms(const md_system *sys);

#endif
