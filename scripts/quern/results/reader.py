"""Reads results folders, and the files of users' own jobs. A bad file costs its launch alone."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from quern.case import Case
from quern.errors import QuernError
from quern.results.folder import INDEX, Entry, Folder, Launch, Outcome, holds_a_run
from quern.results.guard import vet
from quern.results.measurements import Loss, Measurement, Results
from quern.results.record import SHORTEST_TIME, Figure, Phase, Record, Run, Unusable, read_record
from quern.results.units import cost_of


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


def _oddities(case: Case, files: dict[Path, Record]) -> dict[Path, str]:
    """The files that do not hold the same runs as most of the others, and why."""
    labels = {path: tuple(_labelled(record.runs, case.runs)) for path, record in files.items()}
    usual = [kind for kind, _ in Counter(filter(None, labels.values())).most_common(1)]
    other = "its runs are not those of the other launches"
    return {
        path: f"{path}: {other if kind else 'the result file holds no timings'}"
        for path, kind in labels.items()
        if kind not in usual
    }


def _measure(case: Case, launches: list[Launch], records: list[Record]) -> list[Measurement]:
    if not records:
        return [Measurement(case, "", launches, [])]
    by_launch = [_labelled(record.runs, case.runs) for record in records]
    return [
        Measurement(case, label, launches, [runs[label] for runs in by_launch], records)
        for label in by_launch[0]
    ]


def _run_without_record(launch: Launch) -> Run:
    foms = {name: Figure(v, launch.units.get(name, "")) for name, v in launch.figures.items()}
    times = launch.times | {name: t for name, fom in foms.items() if (t := cost_of(*fom))}
    return Run({name: Phase(np.array([max(t, SHORTEST_TIME)])) for name, t in times.items()}, foms)


def _with_figures(record: Record, launch: Launch) -> Record:
    """Adds to the last run what the driver worked out from the log."""
    if not launch.figures:
        return record
    *earlier, last = record.runs
    added = _run_without_record(launch)
    last = replace(last, phases=last.phases | added.phases, foms=last.foms | added.foms)
    return replace(record, runs=[*earlier, last])


class Reader:
    """Reads each record once, however often a growing folder is looked at."""

    def __init__(self) -> None:
        self._records: dict[Path, Record] = {}

    def record(self, path: Path, checksum: str) -> Record:
        """`checksum` is that of the file as it was written, or empty."""
        if path not in self._records:
            vet(path, checksum)
            self._records[path] = read_record(path)
        return self._records[path]

    def discard(self, path: Path) -> None:
        """Deletes the file, which a new launch is to write."""
        self._records.pop(path, None)
        path.unlink(missing_ok=True)

    def _records_of(self, checksums: dict[Path, str]) -> tuple[dict[Path, Record], dict[Path, str]]:
        """Those that can be read, and what is wrong with the rest."""
        records, faults = {}, {}
        for path, checksum in checksums.items():
            try:
                records[path] = self.record(path, checksum)
            except Unusable as error:
                faults[path] = str(error)
        return records, faults

    def _entry(self, folder: Folder, entry: Entry, losses: list[Loss]) -> list[Measurement]:
        case, launches = entry.case, list(entry.launches)
        passed = [n for n, launch in enumerate(launches) if launch.outcome == Outcome.PASS]
        if {one.outcome for one in launches} - {Outcome.PASS, Outcome.PENDING, Outcome.STOPPED}:
            return [Measurement(case, "", launches, [])]
        if not case.has_record:
            runs = [_run_without_record(launches[number]) for number in passed]
            return [Measurement(case, "", launches, runs)]
        numbers = {folder.file(case, number, ".h5"): number for number in passed}
        records, faults = self._records_of({p: launches[n].checksum for p, n in numbers.items()})
        faults |= _oddities(case, records)
        for path, fault in faults.items():
            losses.append(Loss(fault, case.name, numbers[path]))
            launches[numbers[path]] = Launch(Outcome.PENDING, fault)
        kept = [p for p in records if p not in faults]
        return _measure(
            case, launches, [_with_figures(records[p], launches[numbers[p]]) for p in kept]
        )

    def results(self, folder: Folder) -> Results:
        losses = [Loss(folder.damage)] if folder.damage else []
        found = [m for e in folder.entries.values() for m in self._entry(folder, e, losses)]
        about = (losses, folder.setting, folder.command, folder.created, folder.unfinished)
        return Results(folder.path, folder.label, folder.started, found, *about)

    def loose_files(self, path: Path, paths: list[Path]) -> Results:
        records, faults = self._records_of(dict.fromkeys(paths, ""))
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
            faults |= _oddities(case, files)
            if kept := [record for file, record in files.items() if file not in faults]:
                launches = [Launch(Outcome.PASS, command=one.command_line) for one in kept]
                found += _measure(case, launches, kept)
        if not found:
            raise Unusable(next(iter(faults.values())))
        started = min(record.started for record in records.values())
        return Results(path, "", started, found, list(map(Loss, faults.values())))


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
        repeats=1,
        problem=problem,
        nodes=int(record.facts["nodes"]),
    )


def _result_files(path: Path) -> list[Path]:
    return sorted([*path.glob("*.h5"), *path.glob("*.vtkhdf")]) if path.is_dir() else [path]


def load(path: Path) -> Results:
    """A folder that quern filled, or the programs' own files: one, or a folder of them."""
    if holds_a_run(path):
        return Reader().results(Folder.read(path))
    if not path.exists():
        raise QuernError(f"{path}: no such file or folder")
    if not (files := _result_files(path)):
        raise QuernError(f"{path}: not a results folder: it has neither {INDEX} nor .h5 files")
    return Reader().loose_files(path, files)


def _runs_in(path: Path, losses: list[Loss]) -> Iterator[Results]:
    inner = sorted(filter(Path.is_dir, path.iterdir())) if path.is_dir() else []
    inner = [folder for folder in inner if holds_a_run(folder) or _result_files(folder)]
    if holds_a_run(path) or not inner or _result_files(path) and not any(map(holds_a_run, inner)):
        yield load(path)
        return
    for folder in inner:
        try:
            yield load(folder)
        except Unusable as error:
            losses.append(Loss(str(error)))


def load_in_order(paths: Iterable[Path]) -> list[Results]:
    """Each path is a run, or a folder of runs. The newest also tells of any that is unreadable."""
    losses: list[Loss] = []
    runs = {run.path.resolve(): run for path in paths for run in _runs_in(path, losses)}
    if not runs:
        raise Unusable(losses[0].message)
    ordered = sorted(runs.values(), key=lambda results: (results.started, results.created))
    ordered[-1].losses.extend(losses)
    return ordered
