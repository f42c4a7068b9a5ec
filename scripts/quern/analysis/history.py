"""The runs at which each case's main figure stepped up or down."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

import numpy as np

from quern.analysis.changes import problem_changes
from quern.analysis.figures import main_track
from quern.analysis.gate import MAIN_RISK
from quern.analysis.ratio import DRIFT, Level, Ratio, as_ratio, sharing_variance
from quern.results.measurements import Measurement, Results

FEWEST_FOR_SCATTER = 6  # runs
NORMAL_QUARTILE = 0.6745


@dataclass(frozen=True)
class Step:
    run: int  # the first at the new level
    ratio: float  # of the times after it and before


@dataclass
class Stretch:
    """The runs in which a case had one problem."""

    runs: list[int] = field(default_factory=list)
    cases: list[Measurement] = field(default_factory=list)
    levels: list[Level] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    reason: str = ""  # how its problem differs from the stretch before


def _stretches(members: Sequence[tuple[int, Measurement]]) -> Iterator[Stretch]:
    stretch = Stretch()
    for run, one in members:
        if stretch.cases:
            first = stretch.cases[0]
            lost = [f"no phase {first.main_phase}"] * (first.main_phase not in one.phases)
            if changed := lost or problem_changes(stretch.cases[-1], one):
                yield stretch
                stretch = Stretch(reason=", ".join(changed))
        stretch.runs.append(run)
        stretch.cases.append(one)
        first = stretch.cases[0]
        stretch.levels.append(main_track(one, first.main_phase, first.figure[0]).level)
    yield stretch


def _variances(levels: Sequence[Level]) -> list[float]:
    """Each run's own, or the scatter from one run to the next if that is larger."""
    scatter = 0.0
    if len(levels) >= FEWEST_FOR_SCATTER:
        jump = median(abs(b.log - a.log) for a, b in pairwise(levels))
        scatter = (jump / NORMAL_QUARTILE) ** 2 / 2
    own = [level.squared_error() for level in levels]
    # A run of too few launches has only the scatter to go by.
    return [max(v, scatter, 1e-12) if v < math.inf else scatter or 1e12 for v in own]


def _starts(logs: np.ndarray, weights: np.ndarray, penalty: float) -> list[int]:
    """Of the level pieces that fit best, where each further piece must gain `penalty`."""
    logs = logs - logs.mean()
    best, starts = [0.0], [[0]]
    for end in range(1, logs.size + 1):
        # Sums from the end backwards, so that a very precise run does not swamp far-off pieces.
        y, w = logs[:end][::-1] - logs[end - 1], weights[:end][::-1]
        misfit = (np.cumsum(w * y * y) - np.cumsum(w * y) ** 2 / np.cumsum(w))[::-1]
        costs = np.array(best) + misfit + penalty
        start = int(costs.argmin())
        best.append(float(costs[start]))
        starts.append([*starts[start], start] if start else [0])
    return starts[-1]


def _steps(stretch: Stretch, threshold: float, risk: float) -> Iterator[Step]:
    logs = np.array([level.log for level in stretch.levels])
    weights = 1 / np.array(_variances(stretch.levels))
    freedom = sum(level.freedom for level in stretch.levels)
    critical = math.log(Ratio(0, 1, freedom).bounds(risk / max(1, logs.size - 1))[1])
    starts = _starts(logs, weights, critical**2)
    pieces = [slice(*ends) for ends in pairwise([*starts, logs.size])]
    means = [float(np.average(logs[piece], weights=weights[piece])) for piece in pieces]
    for start, (before, after) in zip(starts[1:], pairwise(means), strict=True):
        if abs(after - before) > math.log1p(threshold):
            yield Step(stretch.runs[start], math.exp(after - before))


def histories(runs: Sequence[Results], threshold: float) -> dict[str, list[Stretch]]:
    """By name, for the cases that have times in two of the runs or more."""
    members: dict[str, list[tuple[int, Measurement]]] = {}
    for number, results in enumerate(runs):
        for one in results.measurements:
            if one.runs and not one.case.peer:
                members.setdefault(one.name, []).append((number, one))
    found = {name: list(_stretches(own)) for name, own in members.items() if len(own) > 1}
    every = [stretch for stretches in found.values() for stretch in stretches]
    levels = iter(sharing_variance([level for stretch in every for level in stretch.levels]))
    for stretch in every:
        stretch.levels = [next(levels) for _ in stretch.levels]
        stretch.steps = list(_steps(stretch, threshold, MAIN_RISK / len(every)))
    return found


def interval(level: Level) -> tuple[float, float]:
    """The 95% one of a run's time."""
    return as_ratio(level, DRIFT).bounds(0.025)
