/* Restart files, in HDF5 and in ID order, so that any number of ranks can read them. */
#ifndef MD_RESTART_H
#define MD_RESTART_H

#include "common.h"

qn_status md_write_restart(md_state *md, const char *path);

qn_status md_write_restart_command(void *state, qn_args *args);
qn_status md_read_restart_command(void *state, qn_args *args);

#endif
