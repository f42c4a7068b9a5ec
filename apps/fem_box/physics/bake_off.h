/* The solution of the bake-off problems, u = sin(pi x) sin(pi y) sin(pi z) in every component. */
#ifndef FEM_PHYSICS_BAKE_OFF_H
#define FEM_PHYSICS_BAKE_OFF_H

#include "physics/problem.h"

#define FEM_PI 3.14159265358979323846

/* The source is u times this, which is also the operator's least eigenvalue. */
QN_INLINE double fem_bake_off_eigenvalue(fem_problem_kind kind) {
    return fem_is_projection(kind) ? 1 : 3 * FEM_PI * FEM_PI;
}

/* u's factor for one coordinate. Its slope is pi times the cosine. */
QN_INLINE qn_direction fem_bake_off_wave(double coordinate) {
    return qn_direction_of_turns(coordinate / 2);
}

#endif
