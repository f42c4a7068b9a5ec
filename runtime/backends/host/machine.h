/* What Linux says about the processor, and the limits that it sets for this process. All local.
 * Where a function takes `root`, /proc and /sys are looked for in that folder: "" but in tests. */
#ifndef QUERN_BACKENDS_HOST_MACHINE_H
#define QUERN_BACKENDS_HOST_MACHINE_H

#include <quern/status.h>

/* ---- machine.c ---- */

/* What follows `key` on the first line of the file that holds it. */
bool qn_read_field(const char *path, const char *key, char *value, size_t bytes);
int64_t qn_read_number(const char *path, const char *key, int64_t absent);

void qn_cpu_name_from(const char *root, char *name, size_t bytes);

/* ---- cgroups.c: the limits of this process's control group and its ancestors, v1 or v2 ---- */

/* INT64_MAX if there is no limit. */
int64_t qn_cgroup_bytes_available(const char *root);

typedef struct {
    double cores;   /* the cores' worth of time that the group's processes may use together */
    uint64_t group; /* tells the node's groups apart */
} qn_cpu_quota;

typedef struct {
    int64_t count;
    qn_cpu_quota of[8]; /* if more groups have one, the outermost are kept */
} qn_cpu_quotas;

qn_cpu_quotas qn_cgroup_cpu_quotas(const char *root);

/* The cores' worth of time that is left to a process when each of its quotas is divided among
 * those under it; INFINITY if it has none. `all` are the quotas of `count` processes, this one
 * included, and lie `stride` bytes apart. */
double qn_share_of_quotas(const qn_cpu_quotas *mine, const qn_cpu_quotas *all, size_t stride,
                          int count);

#endif
