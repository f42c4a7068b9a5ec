#include <quern/cpus.h>

#include <omp.h>
#include <sched.h>

static void add_cpu(qn_cpus *cpus, int cpu) {
    if (cpu >= 0 && cpu < QN_CPU_LIMIT) cpus->bits[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

static void add_this_thread(qn_cpus *cpus) {
    cpu_set_t mask[QN_CPU_LIMIT / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof mask, mask) != 0) return;
    for (int cpu = 0; cpu < QN_CPU_LIMIT; cpu++)
        if (CPU_ISSET_S((size_t)cpu, sizeof mask, mask)) add_cpu(cpus, cpu);
}

qn_cpus qn_cpus_allowed(void) {
    qn_cpus cpus = {{0}};
    add_this_thread(&cpus);
    for (int place = 0; place < omp_get_num_places(); place++) {
        int ids[QN_CPU_LIMIT];
        const int count = omp_get_place_num_procs(place);
        if (count > QN_CPU_LIMIT) continue;
        omp_get_place_proc_ids(place, ids);
        for (int i = 0; i < count; i++) add_cpu(&cpus, ids[i]);
    }
    return cpus;
}

qn_cpus qn_cpus_of_threads(int threads) {
    qn_cpus cpus = {{0}};
#pragma omp parallel num_threads(threads)
    {
#pragma omp critical
        add_this_thread(&cpus);
    }
    return cpus;
}
