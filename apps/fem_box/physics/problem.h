/* The equations, all of the form  -div(k grad u) + [u^2] = f  on the unit cube.
 *
 *   minife        k = 1, f = 1; u = 1 on the face x = 1 and 0 on the others
 *   fenl          constant k, the term u^2, f = 0; u = 1 at z = 0, 2 at z = 1, no flux elsewhere
 *   manufactured  k varies along every axis, and f and all faces' values follow from a chosen u */
#ifndef FEM_ASSEMBLY_PROBLEM_H
#define FEM_ASSEMBLY_PROBLEM_H

#include <quern/elementary.h>

#include "mesh/line_runs.h"

typedef enum {
    FEM_PROBLEM_MINIFE,
    FEM_PROBLEM_FENL,
    FEM_PROBLEM_MANUFACTURED,
    FEM_PROBLEM_FIXTURE,
    FEM_PROBLEM_BP1,
    FEM_PROBLEM_BP2,
    FEM_PROBLEM_BP3,
    FEM_PROBLEM_BP4,
    FEM_PROBLEM_BP5,
    FEM_PROBLEM_BP6
} fem_problem_kind;

/* CEED's bake-off problems: a projection, or Poisson's equation with u = 0 on all faces. */
QN_INLINE bool fem_is_bake_off(fem_problem_kind kind) {
    return kind >= FEM_PROBLEM_BP1;
}

QN_INLINE bool fem_is_projection(fem_problem_kind kind) {
    return kind == FEM_PROBLEM_BP1 || kind == FEM_PROBLEM_BP2;
}

QN_INLINE int fem_components_of(fem_problem_kind kind) {
    return fem_is_bake_off(kind) && (kind - FEM_PROBLEM_BP1) % 2 ? 3 : 1;
}

typedef struct {
    fem_problem_kind kind;
    bool reacts; /* has the term u^2 */
} fem_equation;

#define FEM_FENL_SLOPE (0.70710678118654752440 - 1)

QN_INLINE bool fem_conductivity_varies(fem_problem_kind kind) {
    return kind == FEM_PROBLEM_MANUFACTURED;
}

QN_INLINE qn_pack fem_conductivity(fem_problem_kind kind, qn_pack x, qn_pack y, qn_pack z) {
    if (fem_conductivity_varies(kind)) return 1.0 + x + 2.0 * y * y + 3.0 * x * y * z;
    return qn_pack_of(kind == FEM_PROBLEM_FENL ? 1 / (6 * FEM_FENL_SLOPE * FEM_FENL_SLOPE) : 1.0);
}

/* The manufactured solution is sin(2 pi w.x) + x y^2 z^3, with these waves per unit length. */
#define FEM_WAVES_X 0.3
#define FEM_WAVES_Y 0.5
#define FEM_WAVES_Z 0.8

QN_INLINE qn_direction fem_manufactured_wave(double x, double y, double z) {
    return qn_direction_of_turns(FEM_WAVES_X * x + FEM_WAVES_Y * y + FEM_WAVES_Z * z);
}

QN_INLINE double fem_manufactured_source(double x, double y, double z) {
    const double turn = 6.28318530717958647692;
    const double wx = turn * FEM_WAVES_X, wy = turn * FEM_WAVES_Y, wz = turn * FEM_WAVES_Z;
    const qn_direction wave = fem_manufactured_wave(x, y, z);
    const double ux = wx * wave.cos + y * y * z * z * z;
    const double uy = wy * wave.cos + 2 * x * y * z * z * z;
    const double uz = wz * wave.cos + 3 * x * y * y * z * z;
    const double laplacian =
        -(wx * wx + wy * wy + wz * wz) * wave.sin + 2 * x * z * z * z + 6 * x * y * y * z;
    const double k = 1 + x + 2 * y * y + 3 * x * y * z;
    return -(k * laplacian + (1 + 3 * y * z) * ux + (4 * y + 3 * x * z) * uy + 3 * x * y * uz);
}

QN_INLINE qn_pack fem_source(fem_problem_kind kind, qn_pack x, qn_pack y, qn_pack z) {
    qn_pack f = qn_pack_of(kind == FEM_PROBLEM_MINIFE ? 1.0 : 0.0);
    if (kind == FEM_PROBLEM_MANUFACTURED) {
        QN_SIMD
        for (int lane = 0; lane < QN_PACK; lane++)
            qn_pack_lane(f, lane) = fem_manufactured_source(
                qn_pack_lane(x, lane), qn_pack_lane(y, lane), qn_pack_lane(z, lane));
    }
    return f;
}

/* For fenl and manufactured; miniFE's solution is a series (runs/series.h). */
QN_INLINE double fem_exact_solution(fem_problem_kind kind, double x, double y, double z) {
    if (kind == FEM_PROBLEM_FENL) return 1 / ((1 + FEM_FENL_SLOPE * z) * (1 + FEM_FENL_SLOPE * z));
    return fem_manufactured_wave(x, y, z).sin + x * y * y * z * z * z;
}

/* The nodes that have no Dirichlet value. */
QN_INLINE qn_box fem_unknown_nodes(fem_problem_kind kind, const fem_mesh_spec *spec) {
    qn_box box = fem_mesh_nodes(spec);
    if (fem_is_projection(kind)) return box;
    for (int axis = kind == FEM_PROBLEM_FENL ? 2 : 0; axis < 3; axis++) {
        box.lo[axis]++;
        box.hi[axis]--;
    }
    return box;
}

#endif
