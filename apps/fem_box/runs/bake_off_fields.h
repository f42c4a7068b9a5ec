/* The fields that a bake-off run tries its operator on, and sums over their nodes. */
#ifndef FEM_RUNS_BAKE_OFF_FIELDS_H
#define FEM_RUNS_BAKE_OFF_FIELDS_H

#include "runs/trials.h"

QN_BEGIN_C

/* The sum of three parts, any of which may be zero. */
typedef struct {
    double affine[FEM_MAX_COMPONENTS][4]; /* each component's slopes, and then its constant */
    uint64_t seed;                        /* unless 0, of noise in (-1, 1) at the unknown nodes */
    bool exact;                           /* the solution, at the unknown nodes */
} fem_trial_field;

/* Local. Sets all the used nodes, to values that no numbering or decomposition changes. */
qn_status fem_set_field(const fem_node_space *space, fem_trial_field field,
                        qn_f64_1d vector) QN_MUST_CHECK;

/* Collective. The largest L2 norm of the functions whose loads are the components of `load`, as
 * the lumped mass matrix gives it. */
qn_status fem_lumped_norm(const fem_node_space *space, qn_const_f64_1d load,
                          double *norm) QN_MUST_CHECK;

QN_END_C

#endif
