"""The run record that a program writes (docs/formats.md)."""

import math
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from quern.errors import QuernError

FORMAT_VERSION = 1
SHORTEST_TIME = 1e-9  # stands for a time of zero, which has no ratio
PHASE_ATTRIBUTES = ("bytes", "flops", "mpi_seconds", "mpi_bytes", "mpi_messages")
WRONG_ANSWER = 2  # the exit status

Samples = NDArray[np.float64]


class Unusable(QuernError):
    """A file that is missing, damaged or unfinished. It costs its own launch, and no more."""


class Figure(NamedTuple):
    value: float
    unit: str


class SlowRank(NamedTuple):
    """The rank that spent longest outside MPI, where the others wait for it."""

    rank: int
    host: str
    gpu: str
    seconds: float  # outside MPI, for one sample
    usual_seconds: float  # the median of that over the ranks


class Seat(NamedTuple):
    """Where a rank ran."""

    node: str
    gpu: str
    binding: str  # its CPUs, as 0-3,8


@dataclass(frozen=True)
class Phase:
    samples: Samples
    bytes: float = 0
    flops: float = 0
    mpi_seconds: float = 0
    slowest: SlowRank | None = None  # of several ranks, if the record has each one's time
    message_bytes: float = 0  # on average
    gpu_seconds: dict[str, float] = field(default_factory=dict)  # outside MPI, by each GPU's UUID

    @property
    def seconds(self) -> float:
        return float(np.median(self.samples))


@dataclass(frozen=True)
class Run:
    phases: dict[str, Phase]
    foms: dict[str, Figure] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Record:
    program: str
    command_line: str
    started: str
    backend: str
    variant: str
    ranks: int
    threads: int
    deck_name: str
    deck: str
    variables: dict[str, str]
    facts: dict[str, str]  # about the build and the machine
    seats: list[Seat]
    runs: list[Run]


def _text(value: object) -> str:
    # h5py passes bytes that are not UTF-8 on as surrogates, which nothing could print.
    data = value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape")
    return data.decode(errors="replace")


def _texts(group: Any) -> dict[str, str]:
    return {_text(name): _text(value) for name, value in group.attrs.items()}


def _number(value: Any) -> float:
    if not math.isfinite(value):
        raise ValueError("a figure is not finite")
    return float(value)


def _rows(group: Any, name: str) -> list[str]:
    """Empty for what an earlier release did not record."""
    return list(map(_text, group[name][()])) if name in group else []


def _seats(machine: Any) -> list[Seat]:
    hosts = _rows(machine, "hosts")
    slurm_nodes, gpus = (_rows(machine, n) or [""] * len(hosts) for n in ("slurm_nodes", "gpus"))
    # Slurm can run several nodes on one host.
    nodes = slurm_nodes if len(set(slurm_nodes)) > len(set(hosts)) else hosts
    return [Seat(*seat) for seat in zip(nodes, gpus, _rows(machine, "binding"), strict=True)]


def _phase(run: Any, name: str, seats: list[Seat]) -> Phase:
    dataset = run["phases"][name]
    samples = np.asarray(dataset[()], dtype=np.float64).ravel()
    if not samples.size or not np.isfinite(samples).all():
        raise ValueError(f"{dataset.name} does not hold times")
    moved, flops, in_mpi, sent, messages = (_number(dataset.attrs[n]) for n in PHASE_ATTRIBUTES)
    samples, size = np.maximum(samples, SHORTEST_TIME), sent / messages if messages else 0
    phase = Phase(samples, moved, flops, in_mpi, message_bytes=size)
    if "rank_seconds" not in run or len(seats) == 1:
        return phase
    busy = run["rank_seconds"][name][()].mean(axis=1) - run["rank_mpi_seconds"][name][()]
    busy = np.maximum(busy, SHORTEST_TIME)
    rank = int(busy.argmax())
    slowest = SlowRank(rank, *seats[rank][:2], _number(busy[rank]), float(np.median(busy)))
    by_gpu = {seat.gpu: float(t) for seat, t in zip(seats, busy, strict=True) if seat.gpu}
    return replace(phase, slowest=slowest, gpu_seconds=by_gpu)


def _run(group: Any, seats: list[Seat]) -> Run:
    for name, check in group["checks"].items():
        if not abs(check[()]) <= check.attrs["limit"]:
            raise ValueError(f"its check {name} failed")
    return Run(
        phases={_text(name): _phase(group, name, seats) for name in group["phases"]},
        foms={
            _text(name): Figure(_number(dataset[()]), _text(dataset.attrs["unit"]))
            for name, dataset in group["foms"].items()
        },
        notes=_texts(group["notes"]),
    )


def _software(machine: Any) -> dict[str, str]:
    """A library is known by its name without the version, so that an upgrade is one change."""
    facts = {}
    for row in _rows(machine, "libraries"):
        path, _, build = row.rpartition(" ")
        name = re.sub(r"(-[\d.]+|-r[\d.]+)?\.so.*", "", Path(path).name)
        facts[f"library {name}"] = f"{path} ({build[:8]})" if build else path
    for row in _rows(machine, "environment"):
        name, _, value = row.partition("=")
        facts["modules" if name == "LOADEDMODULES" else f"${name}"] = value
    return facts


def _record(root: Any) -> Record:
    job, machine = _texts(root), root["machine"]
    seats = _seats(machine)
    facts = {name: job[name] for name in ("version", "device")}
    facts["nodes"] = str(max(int(job["nodes"]), len({seat.node for seat in seats})))
    if "program_version" in job:
        facts[f"version of {job['program']}"] = job["program_version"]
    facts |= {"build " + name: value for name, value in _texts(root["build"]).items()}
    facts |= _texts(machine)
    facts["hosts"] = " ".join(dict.fromkeys(seat.node for seat in seats))
    facts["binding"] = " ".join(dict.fromkeys(seat.binding for seat in seats))
    facts |= _software(machine)
    return Record(
        program=job["program"],
        command_line=job["command_line"],
        started=job["started"],
        backend=job["backend"],
        variant=job["variant"],
        ranks=int(job["ranks"]),
        threads=int(job["threads"]),
        deck_name=_texts(root["deck"])["name"],
        deck=_text(root["deck"][()]),
        variables=_texts(root["variables"]),
        facts=facts,
        seats=seats,
        runs=[_run(root[f"runs/{n}"], seats) for n in range(root["runs"].attrs["count"])],
    )


def refuse_newer(path: Path, version: int, known: int) -> None:
    if version > known:
        raise QuernError(
            f"{path}: format version {version} is newer than this quern reads ({known}); "
            "use a later release"
        )


def _refuse_unfinished(path: Path, job: Any) -> None:
    """A file without a status is from a release that kept only those of jobs that passed."""
    if status := int(job.get("status", 0)):
        ending = f"ended with status {status}" if status > 0 else "never ended"
        cause = f": {_text(job['message'])}" if "message" in job else ""
        kind = QuernError if status == WRONG_ANSWER else Unusable  # the first is never passed over
        raise kind(f"{path}: not a pass: its job {ending}{cause}")


def read_record(path: Path) -> Record:
    if not path.is_file():
        raise Unusable(f"{path}: the result file is missing")
    try:
        if not h5py.is_hdf5(path):
            raise Unusable(f"{path}: not a result file: it is not HDF5")
        with h5py.File(path, "r") as file:
            if "quern" not in file:
                raise Unusable(f"{path}: not a result file: it has no group /quern")
            refuse_newer(path, int(file["quern"].attrs["format_version"]), FORMAT_VERSION)
            _refuse_unfinished(path, file["quern"].attrs)
            return _record(file["quern"])
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise Unusable(f"{path}: the result file is damaged: {error}") from None
