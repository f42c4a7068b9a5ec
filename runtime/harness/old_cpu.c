/* A plain message, in place of an illegal instruction, on a CPU older than the build's. */
#include "harness.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef __x86_64__

#define NEED(feature)                                                                              \
    if (!__builtin_cpu_supports(feature))                                                          \
    message = "ERROR: this CPU lacks " feature ", which this build (QUERN_ARCH=" QN_BUILD_ARCH     \
              ") uses; build on this machine, or with an older QUERN_ARCH such as x86-64\n"

/* This file is compiled for the build's CPU, so its macros say what that has. The function alone is
 * compiled for any x86-64, and runs before other code of ours. */
__attribute__((constructor(101), target("arch=x86-64,no-sse3"), noinline)) void
qn_require_instructions(void) {
    const char *message = NULL;
    __builtin_cpu_init();
#ifdef __AVX512VBMI2__
    NEED("avx512vbmi2");
#endif
#ifdef __AVX512VBMI__
    NEED("avx512vbmi");
#endif
#ifdef __AVX512VNNI__
    NEED("avx512vnni");
#endif
#ifdef __AVX512VL__
    NEED("avx512vl");
#endif
#ifdef __AVX512F__
    NEED("avx512f");
#endif
#ifdef __BMI2__
    NEED("bmi2");
#endif
#ifdef __FMA__
    NEED("fma");
#endif
#ifdef __AVX2__
    NEED("avx2");
#endif
#ifdef __AVX__
    NEED("avx");
#endif
#ifdef __SSE4_2__
    NEED("sse4.2");
#endif
    if (!message) return;

    /* MPI has not started. A node's first rank speaks, and its exit ends the others as they wait.
     */
    const char *rank = getenv("OMPI_COMM_WORLD_LOCAL_RANK");
    if (!rank) rank = getenv("MPI_LOCALRANKID");
    if (!rank) rank = getenv("SLURM_LOCALID");
    if (rank && rank[0] != '0') sleep(5);
    fputs(message, stderr); /* fprintf may be an inline wrapper, for the build's CPU */
    _exit(QN_SYSTEM_FAILED);
}

#else

void qn_require_instructions(void) {}

#endif
