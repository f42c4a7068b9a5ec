/* What a run must conserve. */
#ifndef MD_RUN_CONSERVATION_H
#define MD_RUN_CONSERVATION_H

#include "pair/forces.h"
#include "state.h"

/* The sampled force that is furthest from its direct sum, for what rounding allows it. */
typedef struct {
    double error, limit;
    double mean_limit; /* over the samples */
} md_force_error;

/* The last is a model's hidden_energy. */
typedef struct {
    double pairs, bonds, hidden;
} md_energies;

typedef struct {
    int64_t atoms;
    md_motion motion;
    md_energies energies;
    double first_impulse; /* the size of the fixes' in a step, as the run began */
    md_force_error forces;
} md_audit;

/* Stores the forces anew, and tallies over all ranks an energy with no jump at the cutoff: the one
 * that motion conserves. */
qn_status md_tally_conserved(md_state *md, md_tally *tally);

/* With such a tally: notes a run's start, and checks the atom count, the momentum and the energy at
 * its end. What the fixes gave is allowed for. */
qn_status md_note_conserved(md_state *md, md_audit *audit, const md_tally *tally);
qn_status md_check_conservation(md_state *md, const md_audit *audit, const md_tally *tally);

/* Once the fixes have added a run's first forces. */
qn_status md_note_first_impulse(md_state *md, md_audit *audit);

#endif
