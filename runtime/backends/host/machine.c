/* What Linux says about the processor and the memory. */
#include "host.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* What follows `key` on the first line of the file that holds it. */
static bool read_field(const char *path, const char *key, char *value, size_t bytes) {
    FILE *file = fopen(path, "r");
    char line[PATH_MAX];
    const char *found = NULL;
    while (file && !found && fgets(line, sizeof line, file)) found = strstr(line, key);
    if (file) fclose(file);
    if (!found) return false;
    found += strlen(key);
    found += strspn(found, " \t:");
    snprintf(value, bytes, "%.*s", (int)strcspn(found, "\n"), found);
    return true;
}

static int64_t read_number(const char *path, const char *key, int64_t absent) {
    char text[32], *end;
    if (!read_field(path, key, text, sizeof text)) return absent;
    const int64_t number = strtoll(text, &end, 10);
    return end == text ? absent : number;
}

void qn_cpu_name(char *name, size_t bytes) {
    if (!read_field("/proc/cpuinfo", "model name", name, bytes)) snprintf(name, bytes, "CPU");
}

typedef struct {
    const char *membership, *root, *limit_file, *usage_key;
} cgroup_version;

/* Schedulers and containers limit memory here. Cached files can be dropped, so they do not count.
 */
static int64_t cgroup_room(const cgroup_version *version) {
    char group[PATH_MAX / 2], path[PATH_MAX];
    int64_t room = INT64_MAX;
    if (!read_field("/proc/self/cgroup", version->membership, group, sizeof group)) return room;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        *end = '\0';
        snprintf(path, sizeof path, "%s%s/%s", version->root, group, version->limit_file);
        const int64_t limit = read_number(path, "", INT64_MAX);
        snprintf(path, sizeof path, "%s%s/memory.stat", version->root, group);
        const int64_t left = limit - read_number(path, version->usage_key, 0);
        room = QN_MIN(room, left);
    }
    return room;
}

int64_t qn_node_bytes_available(void) {
    static const cgroup_version versions[] = {
        {"0::", "/sys/fs/cgroup", "memory.max", "anon "},
        {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}};
    int64_t room = 1024 * read_number("/proc/meminfo", "MemAvailable", INT64_MAX / 1024);
    for (int i = 0; i < QN_COUNT_OF(versions); i++) {
        const int64_t left = cgroup_room(&versions[i]);
        room = QN_MIN(room, left);
    }
    return QN_MAX(room, 0);
}

static int64_t limit_room(int resource, const char *usage_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= (rlim_t)INT64_MAX) return INT64_MAX;
    return (int64_t)limit.rlim_cur - 1024 * read_number("/proc/self/status", usage_key, 0);
}

int64_t qn_process_bytes_available(void) {
    const int64_t addresses = limit_room(RLIMIT_AS, "VmSize");
    const int64_t data = limit_room(RLIMIT_DATA, "VmData");
    return QN_MAX(QN_MIN(addresses, data), 0);
}

int64_t qn_host_bytes_available(void) {
    const int64_t node = qn_node_bytes_available(), process = qn_process_bytes_available();
    return QN_MIN(node, process);
}
