/* What Linux says about the processor and the memory. */
#include "machine.h"

#include "host.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>

bool qn_read_field(const char *path, const char *key, char *value, size_t bytes) {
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

int64_t qn_read_number(const char *path, const char *key, int64_t absent) {
    char text[32], *end;
    if (!qn_read_field(path, key, text, sizeof text)) return absent;
    const int64_t number = strtoll(text, &end, 10);
    return end == text ? absent : number;
}

/* An AArch64 kernel gives no name, only two fields of the processor's MIDR_EL1 register. */
static void name_arm_cpu(long implementer, long part, char *name, size_t bytes) {
    static const struct {
        int code;
        const char *name;
    } makers[] = {{0x41, "Arm"},       {0x42, "Broadcom"}, {0x43, "Cavium"},   {0x46, "Fujitsu"},
                  {0x48, "HiSilicon"}, {0x4e, "NVIDIA"},   {0x51, "Qualcomm"}, {0x61, "Apple"},
                  {0x6d, "Microsoft"}, {0xc0, "Ampere"}};
    static const struct {
        int maker, code;
        const char *name;
    } parts[] = {
        {0x41, 0xd03, "Cortex-A53"},  {0x41, 0xd07, "Cortex-A57"},  {0x41, 0xd08, "Cortex-A72"},
        {0x41, 0xd0b, "Cortex-A76"},  {0x41, 0xd0c, "Neoverse N1"}, {0x41, 0xd40, "Neoverse V1"},
        {0x41, 0xd49, "Neoverse N2"}, {0x41, 0xd4f, "Neoverse V2"}, {0x41, 0xd84, "Neoverse V3"},
        {0x41, 0xd8e, "Neoverse N3"}, {0x43, 0x0af, "ThunderX2"},   {0x46, 0x001, "A64FX"},
        {0x48, 0xd01, "Kunpeng 920"}, {0xc0, 0xac3, "AmpereOne"}};
    char maker[32], model[32];
    snprintf(maker, sizeof maker, "AArch64 implementer 0x%02lx", implementer);
    snprintf(model, sizeof model, "part 0x%03lx", part);
    for (int n = 0; n < QN_COUNT_OF(makers); n++)
        if (makers[n].code == implementer) snprintf(maker, sizeof maker, "%s", makers[n].name);
    for (int n = 0; n < QN_COUNT_OF(parts); n++)
        if (parts[n].maker == implementer && parts[n].code == part)
            snprintf(model, sizeof model, "%s", parts[n].name);
    snprintf(name, bytes, "%s %s", maker, model);
}

void qn_cpu_name_from(const char *root, char *name, size_t bytes) {
    char path[PATH_MAX], implementer[16], part[16];
    snprintf(path, sizeof path, "%s/proc/cpuinfo", root);
    if (qn_read_field(path, "model name", name, bytes)) return;
    if (qn_read_field(path, "CPU implementer", implementer, sizeof implementer) &&
        qn_read_field(path, "CPU part", part, sizeof part))
        name_arm_cpu(strtol(implementer, NULL, 16), strtol(part, NULL, 16), name, bytes);
    else
        snprintf(name, bytes, "CPU");
}

void qn_cpu_name(char *name, size_t bytes) {
    qn_cpu_name_from("", name, bytes);
}

qn_status qn_require_sve_bits(int bits) {
    if (bits == 0) return QN_OK;
    const int answer = prctl(PR_SVE_GET_VL, 0, 0, 0, 0);
    const int found = answer < 0 ? 0 : 8 * (answer & PR_SVE_VL_LEN_MASK);
    if (found == bits) return QN_OK;
    return qn_fail(QN_SYSTEM_FAILED,
                   "this build is for SVE vectors of %d bits, and this CPU's have %d; build again "
                   "with another QUERN_SVE_BITS, or none",
                   bits, found);
}

int64_t qn_node_bytes_available(void) {
    const int64_t node = 1024 * qn_read_number("/proc/meminfo", "MemAvailable", INT64_MAX / 1024);
    const int64_t group = qn_cgroup_bytes_available("");
    return QN_MAX(QN_MIN(node, group), 0);
}

static int64_t limit_room(int resource, const char *usage_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= (rlim_t)INT64_MAX) return INT64_MAX;
    return (int64_t)limit.rlim_cur - 1024 * qn_read_number("/proc/self/status", usage_key, 0);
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
