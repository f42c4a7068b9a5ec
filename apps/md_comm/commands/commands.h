/* The commands that describe a system, and the program that has them. */
#ifndef MD_COMMANDS_COMMANDS_H
#define MD_COMMANDS_COMMANDS_H

#include "state.h"

qn_program md_program(void);

/* words.c: the words of commands that name files and styles, and LAMMPS's other commands. */
extern const qn_file_word md_file_words[];
extern const qn_style_word md_style_words[];
extern const char md_refused_commands[];

/* Each is the `run` of a qn_command. */
typedef qn_status md_command(void *state, qn_args *args);
md_command md_balance_command, md_bond_coeff_command, md_bond_style_command, md_comm_modify_command,
    md_comm_style_command, md_compute_modify_command, md_create_bonds_command,
    md_delete_atoms_command, md_displace_atoms_command, md_fix_modify_command, md_set_command,
    md_special_bonds_command, md_atom_modify_command, md_atom_style_command, md_boundary_command,
    md_create_atoms_command, md_create_box_command, md_dimension_command, md_labelmap_command,
    md_lattice_command, md_mass_command, md_neigh_modify_command, md_neighbor_command,
    md_newton_command, md_package_command, md_pair_coeff_command, md_pair_modify_command,
    md_pair_style_command, md_processors_command, md_replicate_command, md_reset_timestep_command,
    md_run_style_command, md_suffix_command, md_timestep_command, md_units_command,
    md_velocity_command;

/* minimd.c: miniMD's problem, from its input file and with its output. */
qn_status md_run_minimd(void *state, const char *path);

/* no_effect.c: settings that change what LAMMPS times, and nothing here. Whoever compares speeds
 * must know, so each is named once in a job. All local. */
typedef enum {
    MD_IDLE_NEWTON,
    MD_IDLE_PLACEMENT,
    MD_IDLE_PACKAGE,
    MD_IDLE_SUFFIX,
    MD_IDLE_SORT,
    MD_IDLE_BINS
} md_idle_setting;

void md_say_no_effect(md_state *md, md_idle_setting setting);

void md_set_suffix(md_state *md, const char *name);

/* velocity.c. Each rank gives its share of the atoms. */
void md_remove_momentum(const md_system *sys, qn_records atoms);
qn_status md_scale_temperature(const md_system *sys, qn_records atoms, double temperature);

#define MD_VELOCITY_STYLES "create|scale|set|ramp|zero"
#define MD_CREATE_ATOMS_STYLES "box|region|single|random"

/* create_atoms.c. Local. Refuses new atoms whose largest ID would be this. */
qn_status md_require_ids(double largest);

#endif
