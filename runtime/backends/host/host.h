/* The parts of the serial and openmp back ends that the check and cuda back ends also use. */
#ifndef QUERN_BACKENDS_HOST_H
#define QUERN_BACKENDS_HOST_H

#include "core/executor.h"

#include <quern/team.h>

enum { QN_CACHE_LINE = 64, QN_MAX_CPU_TEAM = 64, QN_POISON = 0xff };

/* ---- machine.c ---- */

void qn_cpu_name(char *name, size_t bytes);

/* Code for SVE vectors of a fixed length gives wrong answers with any other, so that is refused. */
qn_status qn_require_sve_bits(int bits);

int64_t qn_host_bytes_available(void);

/* Its two parts: what the node's processes share, and what ulimit leaves to this one. */
int64_t qn_node_bytes_available(void);
int64_t qn_process_bytes_available(void);

/* ---- memory.c ---- */

qn_status qn_host_alloc(qn_exec *exec, qn_block *block);
void qn_host_free(qn_exec *exec, qn_block *block);
void qn_host_copy(const qn_exec *exec, void *to, const void *from, int64_t bytes);
void qn_host_set(const qn_exec *exec, void *start, int byte, int64_t bytes);

/* Makes `spare` at least `bytes` long; its contents are lost. */
qn_status qn_spare_reserve(qn_spare *spare, int64_t bytes);

/* ---- ranges.c and teams.c ---- */

/* How the check back end departs from the plain way of running a kernel. */
typedef struct {
    uint64_t seed;                /* of the order in which pieces run */
    void (*enter)(void *context); /* each thread calls it before the kernel */
    void *context;
} qn_mischief;

/* `mischief` is NULL on serial and openmp. */
qn_status qn_run_range(qn_exec *exec, const qn_job *job, const qn_mischief *mischief);
qn_status qn_run_league(qn_exec *exec, const qn_job *job, const qn_mischief *mischief);

/* Runs `work` on the executor's threads, as one team. */
qn_status qn_run_threads(qn_exec *exec, void (*work)(void *context, qn_team *team), void *context);

#endif
