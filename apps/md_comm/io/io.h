/* What md_comm prints, writes and reads, beyond what the script does for it. */
#ifndef MD_IO_IO_H
#define MD_IO_IO_H

#include "state.h"

/* ---- keywords.c ---- */

extern const qn_keyword md_keywords[];
qn_status md_evaluate_keyword(void *state, const qn_keyword *keyword, double *value);

/* Local. What extensive values are divided by in thermo output. */
double md_thermo_norm(const md_state *md);

/* ---- thermo.c ---- */

/* Local. Sets the columns of `thermo_style one` or `multi`, and forgets thermo_modify. */
qn_status md_set_thermo_style(md_state *md, md_thermo_layout layout);

qn_status md_begin_thermo(md_state *md);
qn_status md_print_thermo(md_state *md);

qn_status md_thermo_style_command(void *state, qn_args *args);
qn_status md_thermo_modify_command(void *state, qn_args *args);

/* ---- dump.c ---- */

/* Local. The atoms as dumps and computes see them. */
qn_scope md_atom_scope(md_system *sys);

/* Local. As the box is made: gives the atoms and their scope what the atom style has. */
qn_status md_fix_atom_style(md_state *md);

qn_status md_dump_command(void *state, qn_args *args);

/* ---- trajectory.c: H5MD in the --output file, at each run's ends and every so many steps ---- */

/* Local. Whether the interval asks for this step. */
bool md_trajectory_due(const md_state *md);

/* Adds this step, if there is a file and it does not have it yet. */
qn_status md_write_frame(md_state *md);

qn_status md_trajectory_command(void *state, qn_args *args);

/* ---- read_data.c and write_data.c: LAMMPS's data files ---- */

/* Local. Takes a keyword such as extra/bond/per/atom and its number, if one comes next. Rows of
 * bonds widen when they must, so nothing is reserved. */
bool md_arg_reserve(qn_args *args);

qn_status md_read_data(md_state *md, const char *name, bool coefficients);
qn_status md_read_data_command(void *state, qn_args *args);
qn_status md_write_data_command(void *state, qn_args *args);

/* ---- restart.c: HDF5, in ID order, so that any number of ranks can read it ---- */

qn_status md_write_restart(void *state, qn_file *file);
qn_status md_read_restart(void *state, const qn_file *file);
qn_status md_read_restart_command(void *state, qn_args *args);

/* ---- restart_potential.c: after the types, and before the atoms ---- */

qn_status md_write_potentials(md_pair *pair, qn_file *file);
qn_status md_read_potentials(md_pair *pair, const qn_file *file);

/* ---- units.c; both local ---- */

/* Also resets the timestep and the skin. */
void md_set_units(md_state *md, md_unit_style style);

/* Starts a new system at step 0. */
static inline void md_restart_clock(qn_clock *clock) {
    qn_clock_set_time(clock, qn_clock_time(clock));
    clock->step = 0;
}

#endif
