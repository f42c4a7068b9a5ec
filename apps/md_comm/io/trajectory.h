/* The H5MD trajectory in the --output file: each run's first and last step, and every so many. */
#ifndef MD_TRAJECTORY_H
#define MD_TRAJECTORY_H

#include "setup/settings.h"

typedef struct {
    int64_t every;
    int64_t frames, last_step, atoms;
    md_unit_style units;
    bool ended;
} md_trajectory;

/* Local. Whether the interval asks for this step. */
bool md_trajectory_due(const md_state *md);

/* Adds this step, if there is a file and it does not have it yet. */
qn_status md_write_frame(md_state *md);

qn_status md_trajectory_command(void *state, qn_args *args);

#endif
