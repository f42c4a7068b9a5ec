/* cmocka under MPI, for tests that quern_add_test() gives RANKS. */
#ifndef QUERN_TESTING_RANKS_H
#define QUERN_TESTING_RANKS_H

#include <quern/comm.h>

#include "testing/backends.h"

/* All ranks, and this one's place among them. */
extern qn_comm *world;
extern int my_rank, ranks;

/* The test program defines this in place of main(), and gives nonzero for a failure. A failed
 * assertion ends the job, since the other ranks would wait for ever. */
int run_tests_on_ranks(void);

#endif
