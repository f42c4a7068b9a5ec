/* What fixes and computes may use, and the stages at which a run calls their hooks. */
#ifndef MD_COMPUTES_CONTEXT_H
#define MD_COMPUTES_CONTEXT_H

#include "system/system.h"
#include "system/verlet.h"

/* As in LAMMPS. Computes have only the first, which comes before a run's first forces. */
enum {
    MD_SETUP,
    MD_INITIAL_INTEGRATE, /* then the lists or ghosts are renewed, and the forces found */
    MD_POST_FORCE,
    MD_FINAL_INTEGRATE,
    MD_END_OF_STEP,
    MD_STAGES
};

/* What the fixes have given the atoms in this run: this rank's share, until the run has ended. */
typedef struct {
    double energy, momentum[3];
} md_gains;

struct qn_context {
    md_system *sys;
    const qn_scope *atoms; /* the scope of values for each atom */

    /* A fix whose steps are plain velocity Verlet prepares this and names itself, at MD_SETUP. If
     * no other fix acts within a step, the run then does its work inside the force kernels. */
    md_verlet verlet;
    const qn_source *verlet_fix;

    md_gains gains;
};

#endif
