/* For fixes that change forces or velocities. They count the work and the impulse, so that the run
 * can still check that energy and momentum balance. viscous.c is the plainest example. */
#ifndef MD_FIXES_GAINS_H
#define MD_FIXES_GAINS_H

#include "fixes/fix.h"

/* The atoms of a fix's group. */
typedef struct {
    md_atom_arrays atoms;
    md_verlet verlet;
    int group;

    /* For md_add_force. */
    double share;                /* of a step, for which this step's forces act */
    qn_const_f64_2d potential_f; /* without data if no fix has changed the forces yet */
} md_subjects;

QN_INLINE bool md_is_subject(const md_subjects *of, int64_t i) {
    return qn_at(of->atoms.type, i) != 0 && qn_in_group(of->verlet.mask, of->group, i);
}

/* At MD_POST_FORCE, once for each atom and axis. Added forces work at the velocity that the atom
 * has halfway through its kick. This force alters that velocity, and so the work of those that
 * earlier fixes added. */
QN_KERNEL_INLINE void md_set_force(md_entry *sum, const md_subjects *of, int64_t i, int axis,
                                   double total) {
    const double before = qn_at(of->atoms.f, i, axis), force = total - before;
    const double kick = of->share * md_kick_of(&of->verlet, &of->atoms, i);
    qn_at(of->atoms.f, i, axis) = total;
    if (kick == 0) return;
    const double earlier = of->potential_f.data ? before - qn_at(of->potential_f, i, axis) : 0;
    sum->size += fabs(force);
    sum->added.force[axis] += force;
    sum->added.power += force * (qn_at(of->atoms.v, i, axis) + kick * (total + earlier));
}

QN_KERNEL_INLINE void md_add_force(md_entry *sum, const md_subjects *of, int64_t i, int axis,
                                   double force) {
    md_set_force(sum, of, i, axis, qn_at(of->atoms.f, i, axis) + force);
}

QN_KERNEL_INLINE void md_set_velocity(md_entry *sum, const md_subjects *of, int64_t i, int axis,
                                      double v) {
    const double before = qn_at(of->atoms.v, i, axis);
    const double impulse = md_mass_of(&of->atoms, i) * (v - before);
    qn_at(of->atoms.v, i, axis) = v;
    sum->size += fabs(impulse);
    sum->added.force[axis] += impulse;
    sum->added.power += impulse * 0.5 * (v + before);
}

#if QN_PASS_HOST
/* Both local. They give the subjects, and the address for qn_reduce_device, of one kernel that
 * calls md_add_force, or one that calls md_set_velocity. */
qn_status md_begin_forcing(qn_context *context, md_fix *fix, md_subjects *of, md_entry **entry);
qn_status md_begin_setting(qn_context *context, md_fix *fix, md_subjects *of, md_entry **entry);

/* Local. For a kernel that only looks. */
md_subjects md_subjects_of(const qn_context *context, const qn_source *source);

/* Local. Waits for the entries, and brings the gains and the fixes' `latest` up to date. */
qn_status md_settle_ledger(qn_context *context);

/* Local. A run's checks find the potential's forces anew. The first keeps those of its last step if
 * a fix has changed them, and the second puts them back and frees what the run has borrowed. */
qn_status md_keep_last_forces(qn_context *context);
qn_status md_close_ledger(qn_context *context);

/* Whether the fixes move some atoms, but not all. */
qn_status md_moves_only_some(const qn_context *context, bool *some);

/* For spheres. Whether any has a velocity or a spin that no fix integrates. Like a conveyor belt,
 * it does work by friction, which only fix freeze counts. */
qn_status md_has_belts(const qn_context *context, bool *any);

/* A fix's `update`: its scalar and vector are those of its latest entries on all ranks. */
qn_status md_update_from_ledger(qn_context *context, void *self);
#endif

#endif
