/* The largest eigenvalue of a scaled operator, by the method of Lanczos. */
#ifndef FEM_SOLVERS_SPECTRUM_H
#define FEM_SOLVERS_SPECTRUM_H

#include "solvers/system.h"

QN_BEGIN_C

/* The work space, in vectors of the system's space. */
enum { FEM_LANCZOS_VECTORS = 4 };

/* Collective. z = S r, for a symmetric and positive S. The ghosts of r are zero, and may be
 * changed.
 */
typedef qn_status fem_scaling(const void *context, qn_f64_1d r, qn_f64_1d z);

/* Collective. An estimate from above for S A, where S is the inverse diagonal if `scale` is NULL.
 * Only the first component is searched. But for rounding, the result is the same on any ranks and
 * with any numbering. A rank that has no nodes needs only the system's space. It overwrites the
 * FEM_LANCZOS_VECTORS `spare` ones, or with NULL allocates its own. */
qn_status fem_estimate_eigenvalue(const fem_system *system, fem_scaling *scale, const void *context,
                                  const qn_f64_1d *spare, double *high) QN_MUST_CHECK;

QN_END_C

#endif
