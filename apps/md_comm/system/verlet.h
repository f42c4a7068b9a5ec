/* Velocity Verlet (Swope, Andersen, Berens and Wilson, 1982). A step begins with half a kick and a
 * drift, and finishes, once the forces are known, with another half kick. Between two steps with no
 * output, both halves and the drift can be one pass, or a part of the force kernel. */
#ifndef MD_SYSTEM_VERLET_H
#define MD_SYSTEM_VERLET_H

#include "system/langevin.h"
#include "system/sphere_step.h"
#include "system/watch.h"

typedef struct {
    qn_f64_1d kick; /* by type: half a step's change of velocity for unit force */
    double impulse; /* the same for unit mass */
    double dt;
    qn_const_i32_1d mask; /* of the atoms' groups; md_context_verlet has the present one */
    uint32_t moved;       /* a bit for each group that a fix integrates */

    /* For fused steps alone. */
    md_watch watch;
    md_langevin langevin;
    md_sphere_step spheres;
} md_verlet;

/* Zero for a hole, and for an atom that no fix moves. */
QN_INLINE double md_kick_of(const md_verlet *verlet, const md_atom_arrays *atoms, int64_t i) {
    const int type = qn_at(atoms->type, i);
    if (type == 0 || !md_in_groups(verlet->mask, verlet->moved, i)) return 0;
    return atoms->mass.data ? verlet->impulse / qn_at(atoms->mass, i) : qn_at(verlet->kick, type);
}

QN_INLINE double md_kicked(double v, double kick, double f, int halves) {
    v += kick * f;
    return halves == 2 ? v + kick * f : v;
}

/* The kicks and the timesteps of a pack of slots, which are zero where no fix moves the atom. */
typedef struct {
    qn_pack kick, dt;
} md_paces;

QN_KERNEL_INLINE md_paces md_paces_of(const md_verlet *verlet, const md_atom_arrays *atoms,
                                      md_slots slots) {
    const qn_mask moved = md_members(verlet->mask, verlet->moved, slots);
    qn_pack kick;
    if (atoms->mass.data) {
        const qn_pack mass = md_load(&qn_at(atoms->mass, slots.first), slots);
        kick = qn_pack_reciprocal(qn_pack_less(qn_pack_of(0), mass), mass) * verlet->impulse;
    } else {
        kick = qn_pack_gather_row(verlet->kick.data, verlet->kick.extent[0],
                                  md_load_indices(&qn_at(atoms->type, slots.first), slots));
    }
    const md_paces paces = {qn_pack_keep(moved, kick), qn_pack_keep(moved, qn_pack_of(verlet->dt))};
    return paces;
}

/* Finishes a step and begins the next for atoms that are at x. Other threads may still be reading
 * the positions, so the new ones go to `next_x`. All rounds as it would in separate kernels, so
 * that output does not change a run. */
QN_KERNEL_INLINE void md_verlet_fused(const md_verlet *verlet, const md_atom_arrays *atoms,
                                      md_slots slots, md_vectors x, md_vectors f,
                                      const qn_f64_2d *next_x) {
    md_vectors v = md_load_vectors(&atoms->v, slots);
    const md_paces paces = md_paces_of(verlet, atoms, slots);
    const md_langevin *langevin = &verlet->langevin;
    if (langevin->groups) {
        double *work = &qn_at(langevin->work, slots.first);
        const qn_pack before = md_load(work, slots);
        const md_vectors added = md_langevin_force(langevin, atoms, verlet->mask, slots, v);
        f = md_add_scaled(f, qn_pack_of(1), added);
        v = md_add_scaled(v, paces.kick, f);
        md_store(work, slots, qn_pack_fma(paces.dt, md_inner(added, v), before));
    } else {
        v = md_add_scaled(v, paces.kick, f);
    }
    v = md_add_scaled(v, paces.kick, f);
    x = md_add_scaled(x, paces.dt, v);
    md_watch_moves(&verlet->watch, slots, x);
    md_store_vectors(&atoms->v, slots, v);
    md_store_vectors(next_x, slots, x);
}

#if QN_PASS_HOST
/* All local. Preparing starts an md_verlet that moves nothing, and makes the kicks, which the
 * caller frees. The last also sets the forces to zero while it has them in cache. */
qn_status md_verlet_prepare(const md_system *sys, double dt, md_verlet *verlet);
qn_status md_verlet_begin(const md_system *sys, const md_verlet *verlet);
qn_status md_verlet_finish(const md_system *sys, const md_verlet *verlet);
qn_status md_verlet_finish_and_begin(const md_system *sys, const md_verlet *verlet);
#endif

#endif
