/* Restart files, in HDF5 and in ID order, so that any number of ranks can read them. */
#ifndef MD_RESTART_H
#define MD_RESTART_H

#include "common.h"

/* The next file that `restart` asks for. */
qn_status md_write_checkpoint(md_state *md);

/* Writes a file for a job that a signal has stopped, and fails with QN_STOPPED. */
qn_status md_save_and_stop(md_state *md);

qn_status md_restart_command(void *state, qn_args *args);
qn_status md_write_restart_command(void *state, qn_args *args);
qn_status md_read_restart_command(void *state, qn_args *args);

#endif
