/* --minimd: miniMD's problem, from its input file and with its output. */
#ifndef MD_MINIMD_H
#define MD_MINIMD_H

#include "common.h"

qn_status md_run_minimd(void *state, const char *path);

/* For thermo.c. */
qn_status md_begin_minimd_thermo(md_state *md);
qn_status md_print_minimd_thermo(md_state *md);

#endif
