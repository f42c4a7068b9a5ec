#include "ranks.h"

#include <stdio.h>
#include <stdlib.h>

qn_comm *world;
int my_rank, ranks;

int main(int argc, char **argv) {
    setenv("CMOCKA_TEST_ABORT", "1", 1); /* before MPI has threads that read the environment */
    if (qn_comm_start(&argc, &argv, &world) != QN_OK) return 1;
    my_rank = qn_comm_rank(world);
    ranks = qn_comm_size(world);
    if (my_rank > 0 && !freopen("/dev/null", "w", stdout)) return 1;
    const int failed = run_tests_on_ranks();
    qn_comm_finish(world);
    return failed != 0;
}
