/* The halo_benchmark command: times the building of send lists, and each exchange, on their own. */
#ifndef MD_HALO_BENCHMARK_H
#define MD_HALO_BENCHMARK_H

#include "common.h"

qn_status md_halo_benchmark_command(void *state, qn_args *args);

#endif
