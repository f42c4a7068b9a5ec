/* What fixes and computes may use, and the stages at which a run calls their hooks. */
#ifndef MD_COMPUTES_CONTEXT_H
#define MD_COMPUTES_CONTEXT_H

#include "fixes/fusion.h"
#include "pair/pair.h"

/* As in LAMMPS. Computes have only the first, which comes before a run's first forces. */
enum {
    MD_SETUP,
    MD_INITIAL_INTEGRATE,
    MD_POST_INTEGRATE, /* then the lists or ghosts are renewed, and the forces found */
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

    md_pair *pair; /* and through it the lists and the ghosts */

    md_verlet verlet; /* made anew before MD_SETUP, at which the fixes fill it in */
    md_absorbed absorbed;
    bool unobserved; /* nothing looks at the atoms between this step's last kick and the next */

    md_gains gains;
};

#endif
