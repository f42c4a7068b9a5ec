"""The CPU quota, from made-up trees of /proc and /sys."""

import math

import pytest

from quern.running import host

GROUPS = {
    "cpu.max": "800000 100000",
    "jobs/cpu.max": "max 100000",
    "jobs/a/cpu.max": "125000 50000",
    "jobs/a/step/cpu.max": "400000 100000",
    "jobs/b:c/cpu.max": "50000 100000",
    "cpu/cpu.cfs_quota_us": "600000",
    "cpu/cpu.cfs_period_us": "100000",
    "cpu/job/cpu.cfs_quota_us": "300000",
    "cpu/job/cpu.cfs_period_us": "100000",
    "cpu/job/task/cpu.cfs_quota_us": "-1",
    "cpu/job/task/cpu.cfs_period_us": "100000",
}


@pytest.mark.parametrize(
    ("membership", "cores"),
    [
        ("0::/jobs/a/step", 2.5),
        ("0::/jobs/b:c", 0.5),
        ("0::/jobs", 8),
        ("0::/", 8),
        ("5:cpuset:/\n4:cpuacct,cpu:/job/task\n0::/", 3),
        ("4:cpu,cpuacct:/docker/1f", 6),  # a container whose own group is mounted as the root
        ("5:cpuset:/job\nnonsense", math.inf),
    ],
)
def test_the_strictest_quota_of_the_own_group_and_its_ancestors_holds(tmp_path, membership, cores):
    files = {f"sys/fs/cgroup/{name}": text for name, text in GROUPS.items()}
    for name, text in {**files, "proc/self/cgroup": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert host.cpu_quota(tmp_path) == cores


def test_no_groups_set_no_quota(tmp_path):
    assert host.cpu_quota(tmp_path) == math.inf


@pytest.mark.parametrize(("quota", "cores"), [(0.5, 1), (2.5, 2), (6, 4), (math.inf, 4)])
def test_whole_cores_are_used_within_the_quota(monkeypatch, quota, cores):
    monkeypatch.setattr(host, "visible_cores", lambda: 4)
    monkeypatch.setattr(host, "cpu_quota", lambda: quota)
    assert host.usable_cores() == cores
