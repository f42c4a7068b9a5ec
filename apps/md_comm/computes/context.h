/* What fixes and computes may use, and the stages at which a run calls their hooks. */
#ifndef MD_COMPUTES_CONTEXT_H
#define MD_COMPUTES_CONTEXT_H

#include "computes/fusion.h"
#include "computes/ledger.h"
#include "pair/pair.h"

/* As in LAMMPS. Computes have only the first, which comes before a run's first forces. */
enum {
    MD_SETUP,
    MD_INITIAL_INTEGRATE,
    MD_POST_INTEGRATE, /* then the lists or ghosts are renewed, and the forces found */
    MD_POST_FORCE,
    MD_FINAL_INTEGRATE,
    MD_END_OF_STEP,
    MD_STAGES,

    /* After a run's last step. A fix adds to the gains what it has not yet counted. */
    MD_AUDIT = MD_STAGES
};

/* The traits of sources. A fix that has any starts with an md_fix. */
enum {
    MD_ADDS_FORCES = 1,       /* it calls md_begin_forcing at MD_POST_FORCE */
    MD_HAS_ENERGY = 2,        /* its scalar is a potential energy */
    MD_COUPLES = 4,           /* its scalar is the energy that has gone to a reservoir */
    MD_TAKES_TEMPERATURE = 8, /* from the compute that its md_fix names */
    MD_ENERGY_COUNTS = 16,    /* in pe, by fix_modify */
    MD_IS_TEMPERATURE = 32    /* it is an md_temperature_compute */
};

struct qn_context {
    md_system *sys;
    const qn_scope *atoms; /* the scope of values for each atom */

    md_pair *pair; /* and through it the lists and the ghosts */

    md_verlet verlet; /* made anew before MD_SETUP, at which the fixes fill it in */
    md_absorbed absorbed;
    bool unobserved; /* nothing looks at the atoms between this step's last kick and the next */

    md_gains gains;
    md_ledger ledger;

    const md_tally *tally; /* over all ranks, at the latest step with output */
    int64_t tally_age;
    int64_t listed_version; /* of the clock as the last run ended, whose lists last no longer */
};

#if QN_PASS_HOST
/* Local. Before a sum that takes masses, which a run has prepared already. */
static inline qn_status md_need_masses(const qn_context *context) {
    return context->sys->script->run.active ? QN_OK : md_prepare_masses(context->sys);
}

/* group_functions.c. For the script's dialect. */
qn_status md_group_function(qn_context *context, qn_group_function function, int group,
                            double values[3]);
#endif

#endif
