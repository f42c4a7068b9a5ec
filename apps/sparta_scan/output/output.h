/* What sparta_scan prints, writes and reads, beyond what the script does for it. */
#ifndef SPARTA_SCAN_OUTPUT_OUTPUT_H
#define SPARTA_SCAN_OUTPUT_OUTPUT_H

#include "state.h"

/* ---- stats.c: the table's keywords and rows ---- */

extern const qn_keyword stats_keywords[];
qn_status stats_evaluate(void *state, const qn_keyword *keyword, double *value);

/* Prints the memory that the ranks hold, the headings and the first row; and a row if one is due.
 */
qn_status stats_begin_run(simulation *sim) QN_MUST_CHECK;
qn_status stats_end_step(simulation *sim) QN_MUST_CHECK;

qn_status stats_style_command(void *state, qn_args *args);
qn_status stats_modify_command(void *state, qn_args *args);

/* ---- summary.c ---- */

/* In the order of SPARTA's timing breakdown. */
enum {
    SECTION_MOVE,
    SECTION_COLLIDE,
    SECTION_SORT,
    SECTION_COMM,
    SECTION_MODIFY,
    SECTION_OUTPUT,
    SECTIONS
};

/* Prints the loop time and, after `post yes`, the rest of the summary; and gives the harness the
 * figures of merit. */
qn_status summarise_run(simulation *sim) QN_MUST_CHECK;

/* ---- dump.c ---- */

/* Local. Describes the particles and the cells to dumps and computes. */
void describe_scopes(simulation *sim);

qn_status dump_command(void *state, qn_args *args);

/* ---- results.c ---- */

/* Local. The memory for each cell that the results of --output will take. */
double result_bytes(const simulation *sim);

/* The group /particles, in order of id. */
qn_status write_particles(simulation *sim, qn_file *file) QN_MUST_CHECK;

/* The harness's `finish`: the grid as VTKHDF, and the particles. */
qn_status write_results(void *state);

/* ---- Restart files, from which a run continues bit for bit on any rank count ---- */

/* The `values` of a species. */
enum {
    STORED_MASS,
    STORED_ROT_DOF,
    STORED_ROT_CHANCE,
    STORED_VIB_DOF,
    STORED_VIB_CHANCE,
    STORED_VIB_TEMP,
    STORED_SPECIES_COLUMNS
};
enum { STORED_STATE_COLUMNS = sizeof(gas_state) / sizeof(double) };

qn_status write_restart(void *state, qn_file *file);
qn_status read_restart(void *state, const qn_file *file);
qn_status read_restart_command(void *state, qn_args *args);

#endif
