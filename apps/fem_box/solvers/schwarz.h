/* Additive Schwarz over the elements of a numbered space, by fast diagonalisation (Lottes and
 * Fischer, 2005). An element stands in for itself as a box with the same mean stiffness along each
 * of its axes, whose inverse takes six contractions. A scale at each node, before and after,
 * restores the operator's own diagonal and divides the node among its elements.
 *
 * Unlike Jacobi it removes an error that is rough only across an element's long side. It is
 * symmetric, and but for rounding the same on any ranks and with any numbering. */
#ifndef FEM_SOLVERS_SCHWARZ_H
#define FEM_SOLVERS_SCHWARZ_H

#include "solvers/line_modes.h"
#include "solvers/system.h"

QN_BEGIN_C

/* All zeros is an empty one. */
typedef struct {
    const fem_system *system;
    const fem_restriction *restriction;
    fem_line_modes modes;
    qn_f64_2d stiffness; /* (axis, element): shares that add up to 1, filled up to whole teams */
    qn_f32_1d scale;     /* of each used node, and zero at the Dirichlet nodes */

    /* The largest condition number of the mesh's Jacobians at the elements' centres, in Frobenius's
     * norm and over that of a cube. */
    double distortion;
} fem_schwarz;

/* Collective. Borrows `system`, which need not be assembled yet, and its space's restriction. The
 * caller frees *schwarz, even after a failure. */
qn_status fem_schwarz_create(const fem_system *system, const fem_restriction *restriction,
                             fem_schwarz *schwarz) QN_MUST_CHECK;
void fem_schwarz_free(fem_schwarz *schwarz);

/* Collective. Finds the scales from the system's inverse diagonal, and overwrites the vector
 * `sums`. */
qn_status fem_schwarz_update(const fem_schwarz *schwarz, qn_f64_1d sums) QN_MUST_CHECK;

typedef struct {
    double weight;
    bool from_zero; /* the solution and the product count as zero, whatever they hold */
    qn_const_f64_1d load;
    qn_f64_1d product; /* of the operator and the solution; it is overwritten */
    qn_f64_1d solution;
} fem_schwarz_sweep;

/* Collective. solution += weight S (load - product). It leaves the ghosts of both zero. */
qn_status fem_schwarz_apply(const fem_schwarz *schwarz, fem_schwarz_sweep sweep) QN_MUST_CHECK;

/* No team takes more elements than this. */
enum { FEM_SCHWARZ_MOST_ELEMENTS = 32 };

QN_END_C

#endif
