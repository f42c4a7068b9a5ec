/* The commands that describe a simulation, and the program that has them. */
#ifndef SPARTA_SCAN_COMMANDS_COMMANDS_H
#define SPARTA_SCAN_COMMANDS_COMMANDS_H

#include "state.h"

qn_program sp_program(void);

/* Each is the `run` of a qn_command. */
typedef qn_status sp_deck_command(void *state, qn_args *args);
sp_deck_command sp_adapt_grid_command, sp_balance_grid_command, sp_bound_modify_command,
    sp_boundary_command, sp_collide_command, sp_collide_modify_command, sp_create_box_command,
    sp_create_grid_command, sp_create_particles_command, sp_dimension_command, sp_global_command,
    sp_group_command, sp_mixture_command, sp_read_surf_command, sp_reset_timestep_command,
    sp_seed_command, sp_species_command, sp_surf_collide_command, sp_surf_modify_command,
    sp_timestep_command, sp_write_grid_command;

/* grid.c. Takes the cells along each axis, in the manner of args.h. */
void sp_arg_cell_counts(qn_args *args, int64_t cells[3]);

#endif
