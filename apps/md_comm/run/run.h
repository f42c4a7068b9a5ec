/* The time loop. */
#ifndef MD_RUN_H
#define MD_RUN_H

#include <quern/report.h>

#include "force/field.h"
#include "run/integrate.h"

/* The rows of the timing breakdown. */
typedef enum { MD_PAIR, MD_NEIGH, MD_COMM, MD_OUTPUT, MD_MODIFY, MD_SECTIONS } md_section;

/* The present run, or else the last. */
typedef struct {
    bool running;
    int64_t first_step, last_step;
    int64_t list_age, builds, dangerous_builds, lost;
    qn_stopwatch watch;

    /* Over all ranks, at the latest step with output. `measured` says that they still hold. */
    bool measured;
    md_tally tally;
    md_motion motion;

    /* On this rank, in the lists of the last step. */
    double owned, ghosts, pairs;
} md_progress;

/* Makes the field, cells and borders that the deck's present settings ask for. */
qn_status md_prepare(md_state *md);

/* Exchanges and sorts atoms, and makes new ghosts and lists. */
qn_status md_rebuild(md_state *md);

/* Takes the steps up to `last_step`, with thermo and other output, and checks the result. */
qn_status md_run_to(md_state *md, int64_t last_step);

/* Local. QN_CHECK_FAILED, naming the atom and the step. */
qn_status md_fail_not_finite(const md_state *md, int64_t id);

qn_status md_run_command(void *state, qn_args *args);

/* summary.c: LAMMPS's lines before a run; those after it, all or only the first; and the figures of
 * merit. */
void md_print_setup(md_state *md);
qn_status md_print_summary(md_state *md, bool full);
qn_status md_report_run(md_state *md);

#endif
