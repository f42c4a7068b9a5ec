/* The commands that describe a simulation, and the program that has them. */
#ifndef SPARTA_SCAN_COMMANDS_COMMANDS_H
#define SPARTA_SCAN_COMMANDS_COMMANDS_H

#include "state.h"

qn_program sparta_scan_program(void);

/* Each is the `run` of a qn_command. */
typedef qn_status deck_command(void *state, qn_args *args);
deck_command balance_grid_command, bound_modify_command, boundary_command, collide_command,
    collide_modify_command, create_box_command, create_grid_command, create_particles_command,
    dimension_command, global_command, mixture_command, reset_timestep_command, seed_command,
    species_command, surf_collide_command, timestep_command;

#endif
