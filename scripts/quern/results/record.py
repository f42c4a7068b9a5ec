"""The run record that a program writes (docs/formats.md)."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from quern.errors import QuernError

FORMAT_VERSION = 1
SHORTEST_TIME = 1e-9  # stands for a time of zero, which has no ratio

Samples = NDArray[np.float64]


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


@dataclass(frozen=True)
class Phase:
    samples: Samples
    bytes: float = 0
    flops: float = 0
    mpi_seconds: float = 0
    slowest: SlowRank | None = None  # of several ranks, if the record has each one's time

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


def _slowest(run: Any, phase: str) -> SlowRank | None:
    if "rank_seconds" not in run or len(run["rank_seconds"][phase]) == 1:
        return None
    busy = run["rank_seconds"][phase][()].mean(axis=1) - run["rank_mpi_seconds"][phase][()]
    busy = np.maximum(busy, SHORTEST_TIME)
    rank, machine = int(busy.argmax()), run.file["quern/machine"]
    host, gpu = (_text(machine[name][rank]) for name in ("hosts", "gpus"))
    return SlowRank(rank, host, gpu, _number(busy[rank]), float(np.median(busy)))


def _phase(run: Any, phase: str) -> Phase:
    dataset = run["phases"][phase]
    samples = np.asarray(dataset[()], dtype=np.float64).ravel()
    if not samples.size or not np.isfinite(samples).all():
        raise ValueError(f"{dataset.name} does not hold times")
    moved, flops, in_mpi = (_number(dataset.attrs[n]) for n in ("bytes", "flops", "mpi_seconds"))
    return Phase(np.maximum(samples, SHORTEST_TIME), moved, flops, in_mpi, _slowest(run, phase))


def _run(group: Any) -> Run:
    for name, check in group["checks"].items():
        if not abs(check[()]) <= check.attrs["limit"]:
            raise ValueError(f"its check {name} failed")
    return Run(
        phases={_text(name): _phase(group, name) for name in group["phases"]},
        foms={
            _text(name): Figure(_number(dataset[()]), _text(dataset.attrs["unit"]))
            for name, dataset in group["foms"].items()
        },
        notes=_texts(group["notes"]),
    )


def _record(root: Any) -> Record:
    job, machine = _texts(root), root["machine"]
    facts = {name: job[name] for name in ("version", "device", "nodes")}
    facts |= {"build " + name: value for name, value in _texts(root["build"]).items()}
    facts |= _texts(machine)
    facts["hosts"] = " ".join(dict.fromkeys(map(_text, machine["hosts"][()])))
    facts["binding"] = " ".join(dict.fromkeys(map(_text, machine["binding"][()])))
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
        runs=[_run(root[f"runs/{number}"]) for number in range(root["runs"].attrs["count"])],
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
        raise QuernError(f"{path}: not a pass: its job {ending}{cause}")


def read_record(path: Path) -> Record:
    if not path.is_file():
        raise QuernError(f"{path}: the result file is missing")
    try:
        if not h5py.is_hdf5(path):
            raise QuernError(f"{path}: not a result file: it is not HDF5")
        with h5py.File(path, "r") as file:
            if "quern" not in file:
                raise QuernError(f"{path}: not a result file: it has no group /quern")
            refuse_newer(path, int(file["quern"].attrs["format_version"]), FORMAT_VERSION)
            _refuse_unfinished(path, file["quern"].attrs)
            return _record(file["quern"])
    except (OSError, LookupError, ValueError, TypeError, RuntimeError, AttributeError) as error:
        raise QuernError(f"{path}: the result file is damaged: {error}") from None
