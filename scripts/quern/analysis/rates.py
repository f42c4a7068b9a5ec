"""The rate of a bake-off problem against its size, and CEED's figures of that curve."""

import math
import re
from dataclasses import dataclass, field
from functools import cached_property

from quern.results.measurements import Measurement, Results
from quern.results.record import Record

USEFUL_SHARE = 0.8  # of the best rate
STILL_RISING = (
    1.05  # the gain from the last doubling, beyond which the best rate may lie further on
)


@dataclass(frozen=True)
class RatePoint:
    """Sizes and rates are for each node or GPU."""

    elements: int  # of the whole mesh
    dofs: float
    rate: float  # of CG's iterations
    operator_rate: float
    source: Measurement


@dataclass(frozen=True)
class Curve:
    order: int
    points: list[RatePoint]  # by size, and at least one
    complete: bool = True  # no size that fits has failed, or is still to run

    @cached_property
    def peak(self) -> RatePoint:
        """The point of r_max."""
        return max(self.points, key=lambda point: point.rate)

    @cached_property
    def knee(self) -> RatePoint:
        """The point of N_0.8."""
        return next(one for one in self.points if one.rate >= USEFUL_SHARE * self.peak.rate)

    @property
    def knee_seconds(self) -> float:
        """t_0.8."""
        return self.knee.dofs / (USEFUL_SHARE * self.peak.rate)

    @property
    def doubts(self) -> list[str]:
        """Why the sweep does not bracket N_0.8."""
        *earlier, last = self.points
        rising = all(last.rate > STILL_RISING * one.rate for one in earlier)
        found = {
            "starts too large": self.knee is self.points[0],
            "still rising": rising and bool(earlier),
            "sizes missing": not self.complete,
        }
        return [doubt for doubt, holds in found.items() if holds]


@dataclass(frozen=True)
class Chart:
    """The curves that differ only in their order."""

    name: str
    method: str
    unit: str  # compute node or GPU
    curves: list[Curve] = field(default_factory=list, compare=False)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.method})"


def _units(record: Record) -> int:
    """The GPUs or nodes that it really ran on."""
    gpus = {seat.gpu for seat in record.seats if seat.gpu}
    return len(gpus) or int(record.facts["nodes"])


def _point(one: Measurement) -> RatePoint | None:
    mesh = re.search(r"(\d+)x(\d+)x(\d+)", one.label)
    if not (mesh and one.record and {"dof_rate", "operator_rate"} <= one.foms.keys()):
        return None
    whole = (int(one.runs[0].notes["dofs"]), one.foms["dof_rate"].value)
    dofs, rate, product = (
        v / _units(one.record) for v in (*whole, one.foms["operator_rate"].value)
    )
    return RatePoint(math.prod(map(int, mesh.groups())), dofs, rate, product, one)


def _chart_of(one: Measurement) -> Chart:
    case, given = one.case, one.record.variables if one.record else {}
    parts = {"bp": "BP{}", "geometry": "{} geometry", "precond": "precond {}"}
    method = [text.format(given[name]) for name, text in parts.items() if name in given]
    return Chart(
        re.sub(r"/order=\d+", "", case.problem),
        ", ".join([*method, case.placement]),
        "GPU" if case.backend == "cuda" else "compute node",
    )


def rate_charts(results: Results) -> list[Chart]:
    groups: dict[str, list[Measurement]] = {}
    for one in results.measurements:
        if one.case.study == "sizes":
            groups.setdefault(one.case.problem, []).append(one)
    charts: dict[Chart, Chart] = {}
    for members in groups.values():
        # A folder that was resumed with other limits may hold a size twice. The later one counts.
        by_size = {point.elements: point for point in map(_point, members) if point}
        if points := [by_size[elements] for elements in sorted(by_size)]:
            first = points[0].source
            chart, order = _chart_of(first), int(first.case.variables["order"][0])
            curve = Curve(order, points, not any(one.failed for one in members))
            charts.setdefault(chart, chart).curves.append(curve)
    for chart in charts:
        chart.curves.sort(key=lambda curve: curve.order)
    return list(charts)
