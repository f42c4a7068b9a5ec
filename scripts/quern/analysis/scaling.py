"""Strong and weak scaling: the efficiencies of a study."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from quern.analysis.figures import phase_track
from quern.analysis.ratio import ratio_between
from quern.analysis.roofline import Roofs
from quern.results.measurements import Measurement, Results


@dataclass(frozen=True)
class Point:
    count: int
    seconds: float
    speedup: float  # in work done a second, over the first point
    efficiency: float
    of_allowed: float | None  # the efficiency, over the best that the machine's limits leave
    mpi_share: float
    bounds: tuple[float, float] | None  # the 95% interval of the efficiency


@dataclass(frozen=True)
class Series:
    problem: str
    study: str
    over: str
    points: list[Point]


def _bounds(first: Measurement, one: Measurement, phase: str, value: float) -> tuple[float, float]:
    ratio = ratio_between(phase_track(first, phase).level, phase_track(one, phase).level, drift=0)
    return replace(ratio, log=math.log(value)).bounds(0.025)


def _points(members: list[Measurement], roofs: Roofs) -> Iterator[Point]:
    first = members[0]
    phase = first.main_phase
    for one in (member for member in members if phase in member.phases):
        growth = one.case.cores / first.case.cores
        ideal = first.seconds(phase) / (growth if one.case.study == "strong" else 1)
        seconds, roof, first_roof = one.seconds(phase), roofs.over(one), roofs.over(first)
        allowed = None
        if roof and first_roof:
            # Cores that are really hardware threads, or that slow down together, add less.
            gained = min(growth, roof.double / first_roof.double)
            allowed = max(ideal * growth / gained, one.phases[phase][0].bytes / roof.bandwidth)
        yield Point(
            count=one.case.nodes if one.case.over_nodes else one.case.cores,
            seconds=seconds,
            speedup=growth * ideal / seconds,
            efficiency=ideal / seconds,
            of_allowed=allowed / seconds if allowed else None,
            mpi_share=one.mpi_share(phase),
            bounds=None if one is first else _bounds(first, one, phase, ideal / seconds),
        )


def scaling_series(results: Results) -> list[Series]:
    groups: dict[tuple[str, str, str], list[Measurement]] = {}
    for one in results.measurements:
        case = one.case
        steady = {"nodes": 1} if case.over_nodes else {"ranks": case.threads, "threads": case.ranks}
        for over, other in steady.items():
            if case.study in ("strong", "weak") and one.runs and other == 1:
                groups.setdefault((case.problem, case.study, over), []).append(one)
    roofs = Roofs(results)
    return [
        Series(*key, list(_points(sorted(members, key=lambda one: one.case.cores), roofs)))
        for key, members in groups.items()
        if len(members) > 1
    ]
