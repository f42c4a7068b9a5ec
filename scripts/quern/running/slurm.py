"""What Slurm says of the nodes that a job gets, which a login node need not resemble."""

import os
import re
import subprocess
from collections.abc import Sequence
from typing import NamedTuple

ANSWER_SECONDS = 60


class Nodes(NamedTuple):
    """Where nodes differ, the figures are the smallest's. None is what Slurm did not tell."""

    cores: int | None = None
    gpus: int | None = None
    names: Sequence[str] = ()


def _ask(*command: str) -> str:
    try:
        return subprocess.check_output(
            command, text=True, stderr=subprocess.DEVNULL, timeout=ANSWER_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return ""


def _gpus_in(resources: str) -> int:
    """Of a text such as `gpu:a100:4(IDX:0-3),mps:100`."""
    counts = re.findall(r"\bgpu(?::[^:(,\s]+)??(?::|\(CNT:)(\d+)(?![\w.:])", resources)
    return sum(map(int, counts))


def _job_gpus() -> int | None:
    for name in ("SLURM_GPUS_ON_NODE", "SLURM_GPUS_PER_NODE"):
        if count := re.search(r"\d+$", os.environ.get(name, "")):
            return int(count[0])
    job = _ask("scontrol", "--details", "show", "job", os.environ.get("SLURM_JOB_ID", "0"))
    return min(map(_gpus_in, re.findall(r"CPU_IDs=.*GRES=(.*)", job)), default=None)


def in_job() -> bool:
    return "SLURM_JOB_NUM_NODES" in os.environ or "SLURM_JOB_ID" in os.environ


def on_a_node_of_the_job() -> bool:
    return "SLURMD_NODENAME" in os.environ


def job_nodes() -> Nodes:
    listed = os.environ.get("SLURM_JOB_NODELIST", "")
    names = _ask("scontrol", "show", "hostnames", listed).split() if listed else []
    threads = _ask("sinfo", "--noheader", f"--nodes={listed}", "--format=%Z") if names else ""
    each = max(map(int, re.findall(r"\d+", threads)), default=1)
    cpus = re.findall(r"(?:^|,)(\d+)", os.environ.get("SLURM_JOB_CPUS_PER_NODE", ""))
    # Slurm's CPUs may be hardware threads. If it does not say, a node of the job knows better.
    known = cpus and (threads or not on_a_node_of_the_job())
    return Nodes(max(1, min(map(int, cpus)) // each) if known else None, _job_gpus(), names)


def partition_nodes(srun: Sequence[str]) -> Nodes:
    """Of the partition that this srun would use, outside a job."""
    flag = re.search(r" (?:-p ?|--partition[= ])(\S+)", " ".join(srun))
    name = flag[1] if flag else os.environ.get("SLURM_PARTITION")
    chosen = [f"--partition={name}"] if name else []
    rows = _ask("sinfo", "--noheader", "--exact", *chosen, "--format=%P %c %Z %G")
    kinds = [
        (int(cpus) // int(threads), _gpus_in(resources))
        for partition, cpus, threads, resources in re.findall(r"(\S+) (\d+) (\d+) (\S+)", rows)
        if name or partition.endswith("*")
    ]
    return Nodes(*map(min, zip(*kinds, strict=True))) if kinds else Nodes()
