/* The deck commands that change a study's settings. Each takes a fem_study as its state. */
#ifndef FEM_COMMANDS_H
#define FEM_COMMANDS_H

#include "runs/study.h"

fem_settings fem_default_settings(void);

qn_status fem_command_mesh(void *state, qn_args *args);
qn_status fem_command_problem(void *state, qn_args *args);
qn_status fem_command_operator(void *state, qn_args *args);
qn_status fem_command_geometry(void *state, qn_args *args);
qn_status fem_command_precond(void *state, qn_args *args);
qn_status fem_command_cg(void *state, qn_args *args);
qn_status fem_command_newton(void *state, qn_args *args);
qn_status fem_command_list_ranks(void *state, qn_args *args);

#endif
