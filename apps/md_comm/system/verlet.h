/* Velocity Verlet (Swope, Andersen, Berens and Wilson, 1982). A step begins with half a kick and a
 * drift, and finishes, once the forces are known, with another half kick. Between two steps with no
 * output, both halves and the drift can be one pass, or a part of the force kernel. */
#ifndef MD_SYSTEM_VERLET_H
#define MD_SYSTEM_VERLET_H

#include "system/sphere_step.h"

typedef struct {
    qn_f64_1d kick; /* by type: half a step's change of velocity for unit force */
    double impulse; /* the same for unit mass */
    double dt;
    qn_const_i32_1d mask; /* of the atoms' groups; md_context_verlet has the present one */
    uint32_t moved;       /* a bit for each group that a fix integrates */
    md_sphere_step spheres;
} md_verlet;

/* Whether an atom is in any of a set of groups. */
QN_INLINE bool md_in_groups(qn_const_i32_1d mask, uint32_t groups, int64_t i) {
    return groups & 1 || (groups != 0 && ((uint32_t)qn_at(mask, i) & groups) != 0);
}

/* Zero for a hole, and for an atom that no fix moves. */
QN_INLINE double md_kick_of(const md_verlet *verlet, const md_atom_arrays *atoms, int64_t i) {
    const int type = qn_at(atoms->type, i);
    if (type == 0 || !md_in_groups(verlet->mask, verlet->moved, i)) return 0;
    return atoms->mass.data ? verlet->impulse / qn_at(atoms->mass, i) : qn_at(verlet->kick, type);
}

/* Two half kicks round as they would in separate kernels, so output does not change a run. */
QN_INLINE double md_kicked(double v, double kick, double f, int halves) {
    v += kick * f;
    return halves == 2 ? v + kick * f : v;
}

/* Finishes a step and begins the next for atom i, which is at x. Other threads are still reading
 * the positions, so the new one goes to `next_x`. */
QN_KERNEL_INLINE void md_verlet_fused(const md_verlet *verlet, const md_atom_arrays *atoms,
                                      int64_t i, const double x[3], const double f[3],
                                      const qn_f64_2d *next_x) {
    const double kick = qn_fetch(verlet->kick, qn_fetch(atoms->type, i));
    double v[3];
    for (int axis = 0; axis < 3; axis++)
        v[axis] = md_kicked(qn_at(atoms->v, i, axis), kick, f[axis], 2);
    for (int axis = 0; axis < 3; axis++) {
        qn_at(atoms->v, i, axis) = v[axis];
        qn_at(*next_x, i, axis) = x[axis] + verlet->dt * v[axis];
    }
}

/* All local. Preparing makes the kicks, which the caller frees; with a `dt` of 0, atoms stay as
 * they are. The last also sets the forces to zero while it has them in cache. */
qn_status md_verlet_prepare(const md_system *sys, double dt, md_verlet *verlet);
qn_status md_verlet_begin(const md_system *sys, const md_verlet *verlet);
qn_status md_verlet_finish(const md_system *sys, const md_verlet *verlet);
qn_status md_verlet_finish_and_begin(const md_system *sys, const md_verlet *verlet);

#endif
