"""Results as the analyses see them: for each case, the same run from several launches."""

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import median

import numpy as np

from quern.case import Case
from quern.errors import QuernError
from quern.results.folder import INDEX, Entry, Folder, Launch, Outcome
from quern.results.record import SHORTEST_TIME, Figure, Phase, Record, Run, read_record


@dataclass(frozen=True)
class Measurement:
    """One run of a case's deck. A case that did not pass has no runs, and so shows no speed."""

    case: Case
    label: str  # tells apart the runs of one deck
    launches: list[Launch]
    runs: list[Run]
    record: Record | None = None

    @property
    def name(self) -> str:
        return f"{self.case.name}/{self.label}" if self.label else self.case.name

    @property
    def outcome(self) -> Outcome:
        return self.launches[-1].outcome if self.launches else Outcome.PENDING

    @property
    def message(self) -> str:
        return self.launches[-1].message if self.launches else "it has not run yet"

    @property
    def failed(self) -> bool:
        return self.outcome not in (Outcome.PASS, Outcome.SKIPPED)

    @cached_property
    def phases(self) -> dict[str, list[Phase]]:
        """Those that every launch has."""
        names = [n for run in self.runs[:1] for n in run.phases]
        names = [n for n in names if all(n in run.phases for run in self.runs)]
        return {name: [run.phases[name] for run in self.runs] for name in names}

    def seconds(self, phase: str) -> float:
        return median(one.seconds for one in self.phases[phase])

    @cached_property
    def main_phase(self) -> str:
        """The one that the suite names, or else the longest."""
        if self.case.phase in self.phases:
            return self.case.phase
        return max(self.phases, key=self.seconds)

    def spread(self, phase: str) -> float | None:
        """Half the interquartile range of all samples, over their median."""
        samples = np.concatenate([one.samples for one in self.phases[phase]])
        low, middle, high = np.percentile(samples, [25, 50, 75])
        return float((high - low) / 2 / middle) if samples.size > 1 else None

    def mpi_share(self, phase: str) -> float:
        return median(one.mpi_seconds / float(one.samples.mean()) for one in self.phases[phase])

    @cached_property
    def foms(self) -> dict[str, Figure]:
        return {
            name: Figure(median(r.foms[name].value for r in self.runs if name in r.foms), unit)
            for run in self.runs[:1]
            for name, (_, unit) in run.foms.items()
        }

    @property
    def figure(self) -> tuple[str, Figure]:
        if self.case.figure in self.foms:
            return self.case.figure, self.foms[self.case.figure]
        if len(self.foms) == 1:
            return next(iter(self.foms.items()))
        return self.main_phase, Figure(self.seconds(self.main_phase), "s")


@dataclass(frozen=True)
class Results:
    path: Path
    label: str
    started: str
    everything: list[Measurement]

    @property
    def title(self) -> str:
        return self.label or self.path.resolve().name

    @property
    def measurements(self) -> list[Measurement]:
        """Without those of the machine's limits."""
        return [one for one in self.everything if one.case.study != "limits"]

    @property
    def failures(self) -> list[Measurement]:
        return [one for one in self.everything if one.failed]

    @property
    def facts(self) -> dict[str, str]:
        """The build and the machine. Where the cases differ, each value is listed."""
        values: dict[str, dict[str, None]] = {}
        for one in self.measurements:
            for name, value in (one.record.facts if one.record else {}).items():
                values.setdefault(name, {})[value] = None
        return {name: "; ".join(sorted(found)) for name, found in values.items()}


def _labelled(runs: list[Run], which: str) -> dict[str, Run]:
    timed = [run for run in runs if run.phases]
    if which == "last":
        return {"": timed[-1]} if timed else {}
    uses: Counter[str] = Counter()
    labelled = {}
    for run in timed:
        label = run.notes.get("case", "run")
        uses[label] += 1
        labelled[label if uses[label] == 1 else f"{label} #{uses[label]}"] = run
    return labelled


def _measure(case: Case, launches: list[Launch], files: dict[Path, Record]) -> list[Measurement]:
    by_launch = {path: _labelled(record.runs, case.runs) for path, record in files.items()}
    first = next(iter(files))
    for path, runs in by_launch.items():
        if not runs:
            raise QuernError(f"{path}: the result file holds no timings")
        if runs.keys() != by_launch[first].keys():
            raise QuernError(f"{path}: its runs are not those of {first}")
    return [
        Measurement(case, label, launches, [r[label] for r in by_launch.values()], files[first])
        for label in by_launch[first]
    ]


class Reader:
    """Reads each record once, however often a growing folder is looked at."""

    def __init__(self) -> None:
        self._records: dict[Path, Record] = {}

    def _entry(self, folder: Folder, entry: Entry) -> list[Measurement]:
        case, launches = entry.case, list(entry.launches)
        if not launches or launches[-1].outcome != Outcome.PASS:
            return [Measurement(case, "", launches, [])]
        if case.peer:
            runs = [
                Run({n: Phase(np.array([max(t, SHORTEST_TIME)])) for n, t in one.times.items()})
                for one in launches
            ]
            return [Measurement(case, "", launches, runs)]
        paths = [folder.file(case, number, ".h5") for number in range(len(launches))]
        self._records |= {path: read_record(path) for path in paths if path not in self._records}
        return _measure(case, launches, {path: self._records[path] for path in paths})

    def results(self, folder: Folder) -> Results:
        found = [one for entry in folder.entries.values() for one in self._entry(folder, entry)]
        return Results(folder.path, folder.label, folder.started, found)


def _case_of(record: Record) -> Case:
    """For a file from the user's own job script. Its name has the variables that were given."""
    try:
        words = shlex.split(record.command_line)
    except ValueError:  # a very long line is stored cut short
        words = record.command_line.split()
    given = {f"{n}={v}" for f, n, v in zip(words, words[1:], words[2:]) if f in ("-var", "-v")}
    problem = "/".join([record.program, Path(record.deck_name).name, *sorted(given)])
    return Case(
        name=f"{problem}/{record.variant}",
        program=record.program,
        deck=record.deck_name,
        backend=record.backend,
        variant=record.variant,
        ranks=record.ranks,
        threads=record.threads,
        runs="all" if len(record.runs) > 1 else "last",
        problem=problem,
    )


def _loose_files(path: Path, paths: list[Path]) -> Results:
    records = {file: read_record(file) for file in paths}
    groups: dict[tuple[str, str], dict[Path, Record]] = {}
    for file, record in records.items():
        case = _case_of(record)
        groups.setdefault((case.name, case.placement), {})[file] = record
    uses = Counter(name for name, _ in groups)
    found = []
    for (name, placement), files in groups.items():
        case = _case_of(next(iter(files.values())))
        if uses[name] > 1:
            case = replace(case, name=f"{name}/{placement}")
        launches = [Launch(Outcome.PASS, command=one.command_line) for one in files.values()]
        found += _measure(case, launches, files)
    return Results(path, "", min(record.started for record in records.values()), found)


def load(path: Path) -> Results:
    """A folder that quern filled, or the programs' own files: one, or a folder of them."""
    if (path / INDEX).is_file():
        return Reader().results(Folder.read(path))
    if not path.exists():
        raise QuernError(f"{path}: no such file or folder")
    files = sorted([*path.glob("*.h5"), *path.glob("*.vtkhdf")]) if path.is_dir() else [path]
    if not files:
        raise QuernError(f"{path}: not a results folder: it has neither {INDEX} nor .h5 files")
    return _loose_files(path, files)


def load_in_order(paths: Iterable[Path]) -> list[Results]:
    return sorted(map(load, paths), key=lambda results: results.started)
