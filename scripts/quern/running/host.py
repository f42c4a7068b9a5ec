"""The cores and GPUs of the host that the driver runs on."""

import ctypes
import math
import os
from collections.abc import Iterator
from pathlib import Path


def _system_file(path: str | Path) -> str:
    try:
        return Path(path).read_text()
    except OSError:
        return ""


def visible_cores() -> int:
    """Those that this process may run on; a core's hardware threads count once."""
    siblings = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    return len({_system_file(siblings.format(cpu)) or cpu for cpu in os.sched_getaffinity(0)})


def _control_groups(root: Path, controller: str) -> Iterator[Path]:
    """The folders of this process's group and its ancestors, of which a container may lack some.

    Version 1 has a hierarchy for each controller. Version 2 has one, whose controller is "".
    """
    for line in _system_file(root / "proc/self/cgroup").splitlines():
        match line.split(":", 2):
            case [_, controllers, path] if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                for group in (own, *own.parents):
                    yield root / "sys/fs/cgroup" / controller / group


def cpu_quota(root: Path = Path("/")) -> float:
    """The cores' worth of time that the strictest of those groups allows, or infinity."""
    limits = [_system_file(group / "cpu.max") for group in _control_groups(root, "")]
    limits += [
        f"{_system_file(group / 'cpu.cfs_quota_us')} {_system_file(group / 'cpu.cfs_period_us')}"
        for group in _control_groups(root, "cpu")
    ]
    cores = math.inf
    for limit in limits:
        match limit.split():
            case [quota, period] if quota.isdigit() and period.isdigit() and int(period) > 0:
                cores = min(cores, int(quota) / int(period))
    return cores


def usable_cores() -> int:
    """The visible cores, within the CPU quota of a container or a batch job."""
    return max(1, int(min(visible_cores(), cpu_quota())))


def owns_its_cores() -> bool:
    """Not under a quota, where every container would bind to the host's first few cores."""
    return usable_cores() == visible_cores()


def count_gpus() -> int:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return 0
    count = ctypes.c_int(0)
    return 0 if driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count)) else count.value
