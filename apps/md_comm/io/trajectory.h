/* The H5MD trajectory in the --output file: each run's first and last step, and every so many. */
#ifndef MD_TRAJECTORY_H
#define MD_TRAJECTORY_H

#include "setup/settings.h"

/* H5MD's steps and times never go back, so they run on where reset_timestep turns the deck's back.
 * Other atoms, or a new system, get a group of their own. */
typedef struct {
    int64_t every;
    int groups;
    bool open; /* the latest group can go on */
    int64_t atoms, last_step, step_shift;
    double time_shift;
} md_trajectory;

/* Both local. The second is told of a clock that is about to be replaced. */
void md_end_trajectory_group(md_state *md);
void md_follow_clock(md_state *md, const md_clock *next);

/* Local. Whether the interval asks for this step. */
bool md_trajectory_due(const md_state *md);

/* Adds this step, if there is a file and it does not have it yet. */
qn_status md_write_frame(md_state *md);

qn_status md_trajectory_command(void *state, qn_args *args);

#endif
