/* Restart files, from which a run continues bit for bit on any rank count. All is collective. */
#ifndef SPARTA_SCAN_OUTPUT_RESTART_H
#define SPARTA_SCAN_OUTPUT_RESTART_H

#include <quern/file.h>

#include "simulation.h"

#define RESTART_KIND "sparta_scan"
enum { RESTART_VERSION = 1 };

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

qn_status write_restart_command(void *state, qn_args *args);
qn_status read_restart_command(void *state, qn_args *args);
qn_status restart_command(void *state, qn_args *args);

/* Writes a file if the `restart` command wants one at this step. */
qn_status restart_end_step(simulation *sim) QN_MUST_CHECK;

/* Writes a file for a job that a signal has stopped, and fails with QN_STOPPED. */
qn_status restart_and_stop(simulation *sim) QN_MUST_CHECK;

/* Local. Makes the field, and refuses a value outside [least, most), unless both are infinite. */
qn_status restart_read_field(simulation *sim, const qn_file *file, const char *path,
                             int64_t columns, double least, double most,
                             cell_field *field) QN_MUST_CHECK;

#endif
