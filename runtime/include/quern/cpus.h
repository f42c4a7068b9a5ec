/* The CPUs that this process's threads may run on, as the operating system has them. */
#ifndef QUERN_CPUS_H
#define QUERN_CPUS_H

#include <quern/portable.h>

QN_BEGIN_C

enum { QN_CPU_LIMIT = 4096 };

typedef struct {
    uint64_t bits[QN_CPU_LIMIT / 64];
} qn_cpus;

static inline bool qn_cpus_has(const qn_cpus *cpus, int cpu) {
    return (cpus->bits[cpu / 64] >> (cpu % 64)) & 1;
}

/* Those that the process was given, even if OMP_PROC_BIND has since tied this thread to one. */
qn_cpus qn_cpus_allowed(void);

/* Those that the first `threads` threads of the openmp back end really run on. */
qn_cpus qn_cpus_of_threads(int threads);

QN_END_C

#endif
