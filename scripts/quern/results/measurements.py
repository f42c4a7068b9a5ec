"""Results as the analyses see them: for each case, the same run from several launches."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from quern.case import Case
from quern.results.folder import Launch, Outcome
from quern.results.record import Figure, Phase, Record, Run


class Loss(NamedTuple):
    """A file that could not be used."""

    message: str
    case: str = ""
    number: int = 0  # of the launch


@dataclass(frozen=True)
class Measurement:
    """One run of a case's deck. A case that did not pass has no runs, and so shows no speed."""

    case: Case
    label: str  # tells apart the runs of one deck
    launches: list[Launch]
    runs: list[Run]
    records: list[Record] = field(default_factory=list)

    @property
    def record(self) -> Record | None:
        return self.records[0] if self.records else None

    @property
    def name(self) -> str:
        return f"{self.case.name}/{self.label}" if self.label else self.case.name

    @cached_property
    def _telling(self) -> Launch:
        """The launch that speaks for all: a failure, else a pass."""
        order = {Outcome.STOPPED: 1, Outcome.PASS: 2, Outcome.PENDING: 3}
        unmade = Launch(Outcome.PENDING)
        return min(self.launches, key=lambda one: order.get(one.outcome, 0), default=unmade)

    @property
    def outcome(self) -> Outcome:
        return self._telling.outcome

    @property
    def message(self) -> str:
        return self._telling.message or "it has not run yet" * (self.outcome == Outcome.PENDING)

    @property
    def work(self) -> int:
        return self._telling.work

    @property
    def command(self) -> str:
        return self._telling.command

    @property
    def cut_short(self) -> bool:
        """It lacks launches that it was to have, through no fault of its own or of a file."""
        made = sum(one.outcome == Outcome.PASS or bool(one.message) for one in self.launches)
        going_on = self.outcome in (Outcome.PASS, Outcome.PENDING)
        return self.outcome == Outcome.STOPPED or going_on and made < self.case.repeats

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
    def longest_seconds(self) -> float:
        return max(map(self.seconds, self.phases))

    @cached_property
    def main_phase(self) -> str:
        """The one that the suite names, or that its figure is named after, or else the longest."""
        if self.case.rules in self.phases:
            return self.case.rules
        for name in (self.case.phase, self.case.figure, self.case.figure.removesuffix("_time")):
            if name in self.phases:
                return name
        if self.case.command:  # its figures are not parts of one time
            return next(iter(self.phases))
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
        if self.case.command or self.case.rules:
            return self.main_phase, self.foms[self.main_phase]
        if len(self.foms) == 1:
            return next(iter(self.foms.items()))
        return self.main_phase, Figure(self.seconds(self.main_phase), "s")


@dataclass(frozen=True)
class Results:
    path: Path
    label: str
    started: str
    everything: list[Measurement]
    losses: list[Loss] = field(default_factory=list)
    setting: dict[str, str] = field(default_factory=dict)  # as the driver saw it
    command: list[str] = field(default_factory=list)  # the driver's words
    created: str = ""  # orders the runs of one second
    unfinished: bool = False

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
    def interrupted(self) -> bool:
        return self.unfinished or any(one.cut_short for one in self.everything)

    @cached_property
    def facts(self) -> dict[str, str]:
        """The build and the machine. Where the cases differ, each value is listed."""
        values: dict[str, dict[str, None]] = {}
        for one in self.measurements:
            for name, value in (pair for record in one.records for pair in record.facts.items()):
                values.setdefault(name, {})[value] = None
        return {name: "; ".join(sorted(found)) for name, found in values.items()}
