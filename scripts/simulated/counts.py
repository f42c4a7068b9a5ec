"""Runs a program under SimGrid, and counts what its busiest rank does."""

import json
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Each rank has a host of its own, so every message goes through MPI. Links without limits, and
# collectives of few messages, keep the simulation quick. Its times mean nothing.
PLATFORM = """<?xml version='1.0'?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="all" prefix="host" suffix="" radical="0-{last}" speed="1Gf"
           bw="1000PBps" lat="1us" sharing_policy="FATPIPE"/>
</platform>
"""
SETTINGS = (
    "smpi/privatization:no",
    "smpi/simulate-computation:no",
    "smpi/wtime:0",
    "smpi/allreduce:redbcast",
    "smpi/reduce:binomial",
    "smpi/allgather:GB",
    "smpi/barrier:ompi_tree",
    "smpi/bcast:binomial_tree",
    "network/model:CM02",
    "network/crosstraffic:no",
    "network/TCP-gamma:1e20",
)
TIME_LIMIT = 1800


class Site(NamedTuple):
    kind: str  # allocation or collective
    callers: str  # addresses in the program, innermost first


class Traffic(NamedTuple):
    """Each is the most of any rank."""

    peers: float  # ranks that it sends to or hears from, whichever are more
    exchanges: float  # runs of sends in which no rank repeats
    sends: float
    sent_bytes: float
    rounds: float  # of collectives
    collective_bytes: float


@dataclass(frozen=True)
class Job:
    sends: NDArray[np.int64]  # [from, to]
    sent_bytes: NDArray[np.int64]
    exchanges: NDArray[np.int64]  # [rank]
    rounds: NDArray[np.int64]
    collective_bytes: NDArray[np.int64]
    memory: int
    sites: dict[Site, int]

    def traffic(self, less: "Job | None" = None, steps: int = 1) -> Traffic:
        """Of the whole job, or of one of the steps that it makes beyond another job's."""
        exchanges, sends, sent_bytes, rounds, collective_bytes = (
            getattr(self, name) - (getattr(less, name) if less else 0)
            for name in Traffic._fields[1:]
        )
        peers = max(int((sends > 0).sum(axis=axis).max()) for axis in (0, 1))
        totals = exchanges, sends.sum(axis=1), sent_bytes.sum(axis=1), rounds, collective_bytes
        return Traffic(peers, *(float(total.max()) / steps for total in totals))


@dataclass(frozen=True)
class Counts:
    program: Path
    ranks: int
    step: Traffic
    job: Job  # with its set-up and its checks


def _read(path: Path) -> Job:
    counts = json.loads(path.read_text())
    ranks = counts["ranks"]
    sent = np.zeros((2, len(ranks), len(ranks)), np.int64)
    for rank, tally in enumerate(ranks):
        for to, sends, sent_bytes in tally["sent"]:
            if to != rank:
                sent[:, rank, to] = sends, sent_bytes
    return Job(
        sends=sent[0],
        sent_bytes=sent[1],
        exchanges=np.array([tally["exchanges"] for tally in ranks]),
        rounds=np.array([tally["rounds"] for tally in ranks]),
        collective_bytes=np.array([tally["collective_bytes"] for tally in ranks]),
        memory=max(tally["memory"] for tally in ranks),
        sites={Site(kind, callers): size for kind, size, callers in counts["sites"]},
    )


def simulate(
    program: Path, ranks: int, words: Sequence[object], files: Mapping[str, str] | None = None
) -> tuple[Job, str]:
    """Runs in an empty folder but for `files`, and also gives what the job printed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file, text in (files or {}).items():
            (folder / file).write_text(text)
        (folder / "platform.xml").write_text(PLATFORM.format(last=ranks - 1))
        (folder / "hosts").write_text("".join(f"host{rank}\n" for rank in range(ranks)))
        settings = (*SETTINGS, f"smpi/np:{ranks}", "smpi/hostfile:hosts")
        command = [program.resolve(), ranks, "counts.json", "--log=root.thresh:warning"]
        command += [*(f"--cfg={setting}" for setting in settings), "platform.xml", *words]
        done = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=TIME_LIMIT,
            check=False,
        )
        # SimGrid ends with status 0 after a deadlock.
        if done.returncode != 0 or "Deadlock" in done.stderr:
            printed = done.stdout[-2000:] + done.stderr[:4000]
            raise RuntimeError(f"{program.name} failed on {ranks} ranks:\n{printed}")
        return _read(folder / "counts.json"), done.stdout


def callers_of(program: Path, site: Site) -> list[str]:
    """The functions on the way to a site, from the innermost of the program's own."""
    command = ["addr2line", "--functions", "--exe", str(program), *site.callers.split()]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    frames = zip(lines[::2], lines[1::2], strict=True)
    return [name.partition(".")[0] for name, file in frames if "/simulated/counter/" not in file]
