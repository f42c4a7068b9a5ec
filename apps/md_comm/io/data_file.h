/* LAMMPS data files, as the commands read and write them. */
#ifndef MD_DATA_FILE_H
#define MD_DATA_FILE_H

#include "common.h"

qn_status md_read_data(md_state *md, const char *name, bool coefficients);

qn_status md_read_data_command(void *state, qn_args *args);
qn_status md_write_data_command(void *state, qn_args *args);

#endif
