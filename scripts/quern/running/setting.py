"""The machine and software that a run is made on. A folder never holds launches of two."""

import os
import re
import shlex
import socket
from collections.abc import Mapping, Sequence

from quern.results.record import Record

# The programs' own lists, in runtime/harness/software.c. A test holds the two equal.
RECORDED = re.compile(
    "(OMPI_MCA|PRTE_MCA|PMIX_MCA|MPICH|MPIR_CVAR|I_MPI|MV2|MVP|PSP|UCX|UCC|FI|PSM2|PSM3|HCOLL|"
    "NCCL|OMP|GOMP|KMP|CUDA|MKL|OPENBLAS|HDF5|MALLOC|QUERN)_|"
    "(LOADEDMODULES|LD_PRELOAD|LD_LIBRARY_PATH|GLIBC_TUNABLES|KOKKOS_TOOLS_LIBS|SLURM_MPI_TYPE)="
)
WITHHELD = re.compile(
    "[^=]*(KEY|TOKEN|SECRET|PASSW|AUTH|CRED|UUID|HOSTNAME|_URI|BIN_DIR)|"
    "OMPI_MCA_(orte_|ess|pmix=|initial_wdir|num_|cpu_type|shmem_RUNTIME)|PRTE_MCA_prte_",
    re.IGNORECASE,
)

# A scheduler gives a job whichever of a cluster's nodes and GPUs are free.
CLUSTER_NAMES = ("SLURM_CLUSTER_NAME", "PBS_O_HOST", "LSB_SUB_HOST")
OF_THE_JOB = ("CUDA_VISIBLE_DEVICES",)
SHARED_FACTS = ("system", "version", "gpu_driver", "build mpi", "build compiler", "build march")


def _cluster() -> str | None:
    return next(filter(None, map(os.environ.get, CLUSTER_NAMES)), None)


def recorded_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """Less those that a scheduler sets for each node."""
    return {
        name: value
        for name, value in sorted(environment.items())
        if RECORDED.match(f"{name}=") and not WITHHELD.match(f"{name}=")
        if not (name in OF_THE_JOB and _cluster())
    }


def current_setting(launcher: Sequence[str], bind: bool) -> dict[str, str]:
    """As far as the driver can tell before a launch."""
    here = f"{socket.gethostname()}, kernel {os.uname().release}"
    # A job's file of hosts has another name each time.
    words = launcher[:1] if _cluster() else launcher
    how = {"launcher": shlex.join(words) or "none", "binding": "cores" if bind else "none"}
    return {"machine": _cluster() or here, **how, **recorded_variables(os.environ)}


def changes(old: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    return [
        f"{name} was {old.get(name, 'not set')} and is {now.get(name, 'not set')}"
        for name in {**old, **now}
        if old.get(name) != now.get(name)
    ]


def record_changes(old: Record, now: Record, same_case: bool) -> list[str]:
    """What only the ranks can tell: the nodes' hardware and kernel, and the libraries loaded."""
    names = [*SHARED_FACTS, *(name for name in old.facts if name.startswith("library "))]
    names += ["device"] * (old.backend == now.backend)
    names += ["build id"] * (old.program == now.program and same_case)
    names += ["hosts"] * (same_case and not (old.facts.get("job_id") and now.facts.get("job_id")))
    both = [name for name in names if old.facts.get(name) and now.facts.get(name)]
    return changes(*({name: record.facts[name] for name in both} for record in (old, now)))
