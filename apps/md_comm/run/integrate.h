/* Velocity Verlet, and sums over the atoms' motion. A step begins with half a kick and a drift, and
 * finishes, once forces are known, with another half kick. Without a fix, both leave atoms alone.
 */
#ifndef MD_INTEGRATE_H
#define MD_INTEGRATE_H

#include "common.h"

typedef struct {
    qn_f64_1d mass, kick; /* by type: `kick` is half a step's change of velocity for unit force */
    qn_f64_2d built_x;    /* positions at the last list build, if the deck checks them */
} md_integrator;

/* What a kernel needs to move atoms. */
typedef struct {
    qn_f64_2d x, v;
    qn_const_i32_1d type;
    qn_const_f64_1d kick;
    double dt;
} md_mover;

/* Two half kicks round as they would in separate kernels, so output does not change a run. */
QN_INLINE double md_kicked(double v, double kick, double f, int halves) {
    v += kick * f;
    return halves == 2 ? v + kick * f : v;
}

/* Finishes a step and begins the next for atom i, which is at x, and writes its new position. */
QN_KERNEL_INLINE void md_move_on(const md_mover *mover, int64_t i, const double x[3],
                                 const double f[3], const qn_f64_2d *next_x) {
    const double kick = qn_fetch(mover->kick, qn_fetch(mover->type, i));
    double v[3];
    for (int axis = 0; axis < 3; axis++)
        v[axis] = md_kicked(qn_at(mover->v, i, axis), kick, f[axis], 2);
    for (int axis = 0; axis < 3; axis++) {
        qn_at(mover->v, i, axis) = v[axis];
        qn_at(*next_x, i, axis) = x[axis] + mover->dt * v[axis];
    }
}

/* Sums of m va vb (in the order of a virial), of m v, of m |v| along the axes, of m, and of 1. */
typedef struct {
    double kinetic[6], momentum[3], momentum_size, mass, atoms;
} md_motion;

/* All local but md_sum_motion, md_any_moved and md_find_broken_atom. */
qn_status md_integrator_create(md_state *md);
qn_status md_prepare_integrator(md_state *md);
md_mover md_mover_of(const md_state *md);

/* Those that begin a step leave zero forces. */
qn_status md_begin_step(md_state *md);
qn_status md_finish_step(md_state *md);
qn_status md_finish_and_begin_step(md_state *md);

/* After md_move_on has written all atoms' positions to the spare array. */
void md_take_next_positions(md_state *md);

/* Whether any atom is further than `distance` from where it was remembered. */
qn_status md_remember_positions(md_state *md);
qn_status md_any_moved(md_state *md, double distance, bool *moved);

qn_status md_sum_motion(md_state *md, md_motion *motion);

/* The lowest ID of an atom with a position, velocity or force that is not finite, or else 0. */
qn_status md_find_broken_atom(md_state *md, int64_t *id);

#endif
