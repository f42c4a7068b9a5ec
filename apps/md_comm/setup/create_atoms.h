/* New atoms, from the lattice or by tiling. They get the IDs that LAMMPS gives on one rank. */
#ifndef MD_CREATE_ATOMS_H
#define MD_CREATE_ATOMS_H

#include "common.h"

qn_status md_create_atoms_command(void *state, qn_args *args);
qn_status md_replicate_command(void *state, qn_args *args);

#endif
