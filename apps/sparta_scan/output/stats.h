/* The table that a run prints as it goes, and the summary after it. Everything here is collective.
 */
#ifndef SPARTA_SCAN_OUTPUT_STATS_H
#define SPARTA_SCAN_OUTPUT_STATS_H

#include "simulation.h"

/* In the order of SPARTA's timing breakdown. */
typedef enum {
    SECTION_MOVE,
    SECTION_COLLIDE,
    SECTION_SORT,
    SECTION_COMM,
    SECTION_MODIFY,
    SECTION_OUTPUT,
    SECTIONS
} section;

qn_status stats_start(simulation *sim) QN_MUST_CHECK;
void stats_destroy(simulation *sim);

qn_status stats_command(void *state, qn_args *args);
qn_status stats_style_command(void *state, qn_args *args);
qn_status stats_modify_command(void *state, qn_args *args);

/* Prints the headings and the first row. */
qn_status stats_begin_run(simulation *sim) QN_MUST_CHECK;

/* Prints a row if one is due. */
qn_status stats_end_step(simulation *sim, bool last) QN_MUST_CHECK;

/* Since the last row. */
double stats_steps_per_second(const simulation *sim);

/* Prints the memory that the ranks hold, ahead of the table. */
void summarise_memory(simulation *sim);

/* Prints the loop time and, unless `brief`, the rest of the summary; and gives the harness the
 * figures of merit. */
qn_status summarise_run(simulation *sim, bool brief) QN_MUST_CHECK;

#endif
