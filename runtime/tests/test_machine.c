/* What is read from /proc and /sys, on made-up copies of them. */
#include "testing/backends.h"

#include "backends/host/host.h"
#include "backends/host/machine.h"

#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char root[32];

static int make_root(QN_UNUSED void **state) {
    snprintf(root, sizeof root, "machine.XXXXXX");
    return mkdtemp(root) == NULL;
}

static int remove_entry(const char *path, QN_UNUSED const struct stat *entry, QN_UNUSED int kind,
                        QN_UNUSED struct FTW *place) {
    return remove(path);
}

static int remove_root(QN_UNUSED void **state) {
    return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *name, const char *text) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static qn_cpu_quotas quotas_in(const char *membership) {
    put("proc/self/cgroup", membership);
    return qn_cgroup_cpu_quotas(root);
}

static double cores_alone_in(const char *membership) {
    const qn_cpu_quotas mine = quotas_in(membership);
    return qn_share_of_quotas(&mine, &mine, sizeof mine, 1);
}

static void no_groups_set_no_limits(QN_UNUSED void **state) {
    assert_int_equal(qn_cgroup_cpu_quotas(root).count, 0);
    assert_true(qn_cgroup_bytes_available(root) == INT64_MAX);
    assert_true(isinf(cores_alone_in("nonsense\n0::/\n")));
}

static void version_2_quotas_hold_from_any_ancestor(QN_UNUSED void **state) {
    put("sys/fs/cgroup/cpu.max", "800000 100000\n");
    put("sys/fs/cgroup/jobs/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/jobs/a/cpu.max", "125000 50000\n");
    put("sys/fs/cgroup/jobs/a/step/cpu.max", "400000 100000\n");
    put("sys/fs/cgroup/jobs/b/cpu.max", "100000 100000\n");
    assert_true(cores_alone_in("0::/jobs/a/step\n") == 2.5);
    assert_true(cores_alone_in("0::/jobs/b\n") == 1);
    assert_true(cores_alone_in("0::/jobs\n") == 8);
    assert_int_equal(quotas_in("0::/\n").count, 1);
}

static void version_1_quotas_come_from_the_cpu_controller(QN_UNUSED void **state) {
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "300000\n");
    put("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
    assert_true(cores_alone_in("5:cpuset:/\n4:cpuacct,cpu:/job/task\n0::/\n") == 3);
    assert_true(isinf(cores_alone_in("5:cpuset:/job\n4:cpu,cpuacct:/\n0::/job\n")));

    /* A container that has its own group mounted as the root. */
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    assert_true(cores_alone_in("4:cpu,cpuacct:/docker/1f\n") == 1.5);
}

static void a_quota_is_divided_among_those_under_it(QN_UNUSED void **state) {
    put("sys/fs/cgroup/job/cpu.max", "1200000 100000\n");
    put("sys/fs/cgroup/job/a/cpu.max", "300000 100000\n");
    put("sys/fs/cgroup/job/b/cpu.max", "500000 100000\n");
    const qn_cpu_quotas all[] = {quotas_in("0::/job/a\n"), quotas_in("0::/job/a\n"),
                                 quotas_in("0::/job/b\n"), quotas_in("0::/other\n")};
    const double expected[] = {1.5, 1.5, 4, INFINITY};
    for (int p = 0; p < 4; p++)
        assert_true(qn_share_of_quotas(&all[p], all, sizeof *all, 4) == expected[p]);
}

static void memory_is_what_the_fullest_group_has_left(QN_UNUSED void **state) {
    put("proc/self/cgroup", "0::/job/step\n");
    put("sys/fs/cgroup/job/memory.max", "9000\n");
    put("sys/fs/cgroup/job/memory.stat", "anon 7000\nfile 1000\n");
    put("sys/fs/cgroup/job/step/memory.max", "5000\n");
    assert_int_equal(qn_cgroup_bytes_available(root), 2000);
    put("proc/self/cgroup", "3:memory:/job\n0::/\n");
    put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "800\n");
    put("sys/fs/cgroup/memory/job/memory.stat", "rss 1\ntotal_rss 300\n");
    assert_int_equal(qn_cgroup_bytes_available(root), 500);
}

static void assert_named(const char *cpuinfo, const char *expected) {
    char name[64];
    put("proc/cpuinfo", cpuinfo);
    qn_cpu_name_from(root, name, sizeof name);
    assert_string_equal(name, expected);
}

#define ARM(implementer, part)                                                                     \
    "processor\t: 0\nFeatures\t: fp asimd\nCPU implementer\t: " implementer                        \
    "\nCPU architecture: 8\nCPU variant\t: 0x0\nCPU part\t: " part "\nCPU revision\t: 0\n"

static void processors_are_named(QN_UNUSED void **state) {
    assert_named("processor\t: 0\nmodel\t\t: 17\nmodel name\t: AMD EPYC 9654\n", "AMD EPYC 9654");
    assert_named(ARM("0x41", "0xd4f"), "Arm Neoverse V2");
    assert_named(ARM("0x46", "0x001"), "Fujitsu A64FX");
    assert_named(ARM("0x51", "0x001"), "Qualcomm part 0x001");
    assert_named(ARM("0x99", "0xd4f"), "AArch64 implementer 0x99 part 0xd4f");
    assert_named("processor\t: 0\n", "CPU");
}

static void another_length_of_sve_vectors_is_refused(QN_UNUSED void **state) {
    assert_ok(qn_require_sve_bits(QN_SVE_BITS));
    assert_fails(qn_require_sve_bits(64), QN_SYSTEM_FAILED, "SVE vectors of 64 bits");
}

#define IN_NEW_ROOT(test) cmocka_unit_test_setup_teardown(test, make_root, remove_root)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_NEW_ROOT(no_groups_set_no_limits),
        IN_NEW_ROOT(version_2_quotas_hold_from_any_ancestor),
        IN_NEW_ROOT(version_1_quotas_come_from_the_cpu_controller),
        IN_NEW_ROOT(a_quota_is_divided_among_those_under_it),
        IN_NEW_ROOT(memory_is_what_the_fullest_group_has_left),
        IN_NEW_ROOT(processors_are_named),
        cmocka_unit_test(another_length_of_sve_vectors_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
