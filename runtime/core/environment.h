/* Adding to the environment of a program that may already have threads. */
#ifndef QUERN_CORE_ENVIRONMENT_H
#define QUERN_CORE_ENVIRONMENT_H

/* Adds `setting`, a literal "NAME=value", unless NAME is set or memory is short. Use it in place of
 * setenv, which frees the list of variables under any thread that is in getenv, as one of Open
 * MPI's is just after MPI_Init. */
void qn_default_variable(const char *setting);

#endif
