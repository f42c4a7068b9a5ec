/* What sparta_scan prints, writes and reads, beyond what the script does for it. */
#ifndef SPARTA_SCAN_OUTPUT_OUTPUT_H
#define SPARTA_SCAN_OUTPUT_OUTPUT_H

#include "state.h"

/* ---- stats.c: the table's keywords and rows ---- */

extern const qn_keyword sp_stats_keywords[];
qn_status sp_stats_evaluate(void *state, const qn_keyword *keyword, double *value);

/* Prints the memory that the ranks hold, the headings and the first row; and a row if one is due.
 */
qn_status sp_stats_begin_run(sp_state *sim) QN_MUST_CHECK;
qn_status sp_stats_end_step(sp_state *sim) QN_MUST_CHECK;

qn_status sp_stats_style_command(void *state, qn_args *args);
qn_status sp_stats_modify_command(void *state, qn_args *args);

/* ---- summary.c ---- */

/* In the order of SPARTA's timing breakdown. */
enum {
    SP_SECTION_MOVE,
    SP_SECTION_COLLIDE,
    SP_SECTION_SORT,
    SP_SECTION_COMM,
    SP_SECTION_MODIFY,
    SP_SECTION_OUTPUT,
    SP_SECTIONS
};

/* Prints the loop time and, after `post yes`, the rest of the summary; and gives the harness the
 * figures of merit. */
qn_status sp_summarise_run(sp_state *sim) QN_MUST_CHECK;

/* ---- dump.c ---- */

/* Local. Describes the particles, the cells and the elements to dumps and computes. */
void sp_describe_scopes(sp_state *sim);

qn_status sp_dump_command(void *state, qn_args *args);

/* ---- results.c ---- */

/* Local. The memory for each cell that the results of --output will take. */
double sp_result_bytes(const sp_state *sim);

/* The group /particles, in order of id. */
qn_status sp_write_particles(sp_state *sim, qn_file *file) QN_MUST_CHECK;

/* The harness's `finish`: the grid and the surface as VTKHDF, and the particles. */
qn_status sp_write_results(void *state);

/* ---- loads.c ---- */

qn_status sp_loads_begin_run(sp_state *sim) QN_MUST_CHECK;
qn_status sp_write_loads(sp_state *sim, qn_file *file) QN_MUST_CHECK;

/* ---- Restart files, from which a run continues bit for bit on any rank count ---- */

/* The `values` of a species. */
enum {
    SP_STORED_MASS,
    SP_STORED_ROT_DOF,
    SP_STORED_ROT_CHANCE,
    SP_STORED_VIB_DOF,
    SP_STORED_VIB_CHANCE,
    SP_STORED_VIB_TEMP,
    SP_STORED_SPECIES_COLUMNS
};
enum { SP_STORED_STATE_COLUMNS = sizeof(sp_gas_state) / sizeof(double) };

qn_status sp_write_restart(void *state, qn_file *file);
qn_status sp_read_restart(void *state, const qn_file *file);
qn_status sp_read_restart_command(void *state, qn_args *args);

#endif
