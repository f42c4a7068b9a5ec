/* Control groups, by which schedulers and containers limit memory and processor time. */
#include "machine.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A group, on the way from this process's own up to the root of its hierarchy. */
typedef struct {
    char folder[PATH_MAX / 2];
    size_t root_length;
} cgroup;

static bool lists(const char *list, const char *controller) {
    const size_t length = strlen(controller);
    for (;; list += strcspn(list, ",") + 1) {
        if (strcspn(list, ",") == length && strncmp(list, controller, length) == 0) return true;
        if (strchr(list, ',') == NULL) return false;
    }
}

/* Version 1 has a hierarchy for each controller. Version 2 has one, whose controller is "". */
static bool find_own_group(const char *root, const char *controller, cgroup *group) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *file = fopen(line, "r");
    bool found = false;
    while (file && !found && fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *list = strchr(line, ':'), *path = list ? strchr(list + 1, ':') : NULL;
        if (path == NULL) continue;
        *path++ = '\0';
        if (!lists(list + 1, controller)) continue;
        if (strcmp(path, "/") == 0) path++;
        const int length = snprintf(group->folder, sizeof group->folder, "%s/sys/fs/cgroup/%s%s",
                                    root, controller, path);
        found = length < (int)sizeof group->folder;
        group->root_length = (size_t)length - strlen(path);
    }
    if (file) fclose(file);
    return found;
}

/* A container may see its own group as the root, and then lacks the folders on the way there. */
static bool go_to_parent(cgroup *group) {
    char *slash = strrchr(group->folder + group->root_length, '/');
    if (slash) *slash = '\0';
    return slash != NULL;
}

static int64_t number_in(const cgroup *group, const char *file, const char *key, int64_t absent) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", group->folder, file);
    return qn_read_number(path, key, absent);
}

/* Cached files can be dropped, so they do not count as used. */
int64_t qn_cgroup_bytes_available(const char *root) {
    static const struct {
        const char *controller, *limit_file, *usage_key;
    } versions[] = {{"", "memory.max", "anon "}, {"memory", "memory.limit_in_bytes", "total_rss "}};
    int64_t room = INT64_MAX;
    for (int v = 0; v < QN_COUNT_OF(versions); v++) {
        cgroup group;
        for (bool more = find_own_group(root, versions[v].controller, &group); more;
             more = go_to_parent(&group)) {
            const int64_t limit = number_in(&group, versions[v].limit_file, "", INT64_MAX);
            if (limit == INT64_MAX) continue;
            const int64_t left = limit - number_in(&group, "memory.stat", versions[v].usage_key, 0);
            room = QN_MIN(room, left);
        }
    }
    return room;
}

qn_cpu_quotas qn_cgroup_cpu_quotas(const char *root) {
    static const struct {
        const char *controller, *quota_file, *period_file, *period_key;
    } versions[] = {{"", "cpu.max", "cpu.max", " "},
                    {"cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us", ""}};
    qn_cpu_quotas quotas = {0};
    int64_t found = 0;
    for (int v = 0; v < QN_COUNT_OF(versions); v++) {
        cgroup group;
        for (bool more = find_own_group(root, versions[v].controller, &group); more;
             more = go_to_parent(&group)) {
            const int64_t quota = number_in(&group, versions[v].quota_file, "", 0);
            const int64_t period =
                number_in(&group, versions[v].period_file, versions[v].period_key, 0);
            struct stat folder;
            if (quota <= 0 || period <= 0 || stat(group.folder, &folder) != 0) continue;
            quotas.of[found++ % QN_COUNT_OF(quotas.of)] =
                (qn_cpu_quota){(double)quota / (double)period, folder.st_ino};
        }
    }
    quotas.count = QN_MIN(found, QN_COUNT_OF(quotas.of));
    return quotas;
}

static bool is_under(const qn_cpu_quotas *quotas, uint64_t group) {
    for (int n = 0; n < quotas->count; n++)
        if (quotas->of[n].group == group) return true;
    return false;
}

double qn_share_of_quotas(const qn_cpu_quotas *mine, const qn_cpu_quotas *all, size_t stride,
                          int count) {
    double share = INFINITY;
    for (int n = 0; n < mine->count; n++) {
        int sharers = 0;
        for (int p = 0; p < count; p++)
            sharers += is_under((const qn_cpu_quotas *)((const char *)all + (size_t)p * stride),
                                mine->of[n].group);
        share = fmin(share, mine->of[n].cores / sharers);
    }
    return share;
}
