/* What the operator of a bake-off problem must do on any mesh, whatever CG makes of it. */
#ifndef FEM_RUNS_BAKE_OFF_IDENTITIES_H
#define FEM_RUNS_BAKE_OFF_IDENTITIES_H

#include "solvers/cg.h"

/* All but the first are relative, and zero but for rounding. */
typedef struct {
    double scale;     /* |A v| for the noise v, which rounding errors are in proportion to */
    double product;   /* between A v and the same by assembly/bake_off.h */
    double symmetry;  /* between w . A v and v . A w */
    double energy;    /* of constant fields for mass, and of linear ones for the Laplacian */
    double constants; /* A 1, for the Laplacian */
    double patch;     /* A u at the inner nodes for a linear u, likewise */
} fem_identity_gaps;

/* Collective. It overwrites CG's direction and product. */
qn_status fem_try_identities(const fem_cg_solver *cg, fem_identity_gaps *gaps) QN_MUST_CHECK;

#endif
