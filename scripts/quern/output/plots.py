"""The plots of one run. Each function gives SVG documents, and none if it has nothing to show."""

import math
import re
from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import EngFormatter

from quern.analysis.rates import Chart
from quern.analysis.rivals import Contest, entrant
from quern.analysis.roofline import Roofs
from quern.analysis.scaling import Series
from quern.output.canvas import Plot, short
from quern.results.measurements import Measurement, Results


def rooflines(results: Results) -> list[str]:
    roofs, plots = Roofs(results), []
    for roof in roofs.measured.values():
        groups: dict[str, list[tuple[float, float]]] = {}
        single = False
        for one in results.measurements:
            if not one.runs or one.case.study or entrant(one) != "tuned" or roofs.over(one) != roof:
                continue
            model = one.phases[one.main_phase][0]
            if model.bytes > 0 and model.flops > 0:
                rate = model.flops / one.seconds(one.main_phase) / 1e9
                groups.setdefault(one.case.problem, []).append((model.flops / model.bytes, rate))
                single |= one.runs[0].notes.get("precision") == "single"
        if not groups:
            continue
        plot = Plot(roof.name, "flops a byte", "GFLOP/s", height=4.4)
        intensities = [x for points in groups.values() for x, _ in points]
        peaks = [("double", roof.double, "-"), ("single", roof.single, "--")][: 1 + single]
        left = min(*intensities, roof.double / roof.bandwidth) / 2
        right = 2 * max(*intensities, peaks[-1][1] / roof.bandwidth)
        for name, peak, style in peaks:
            x = np.array([left, peak / roof.bandwidth, right])
            plot.axes.plot(x, np.minimum(x * roof.bandwidth, peak) / 1e9, style, color="black")
            plot.axes.text(right, peak / 1e9, f"{name} ", ha="right", va="bottom")
        for name, points in groups.items():
            plot.add(name, [x for x, _ in points], [y for _, y in points], joined=False)
        plot.logarithmic("x")
        plot.logarithmic("y")
        plots.append(plot.svg())
    return plots


def _gemm_size(one: Measurement) -> tuple[float, str] | None:
    """The side of a square product of as many flops, and the kind of matrices."""
    note = one.runs[0].notes.get("case", "") if one.runs else ""
    match = re.match(r"([1-9]\d*)x([1-9]\d*)x([1-9]\d*)-(\w+-\w+)", note)
    if not match or "gflops" not in one.foms or one.case.study:
        return None
    return round(math.cbrt(math.prod(map(int, match.groups()[:3]))), 1), match[4].replace("-", ", ")


def gemm_sizes(results: Results) -> list[str]:
    charts: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for one in results.measurements:
        if size := _gemm_size(one):
            line = f"{one.case.problem}, {entrant(one)}" if one.label else entrant(one)
            chart = charts.setdefault(f"{size[1]}; {one.case.placement}", {})
            chart.setdefault(line, []).append((size[0], one.foms["gflops"].value))
    plots = []
    for title, chart in charts.items():
        plot = Plot(title, "matrix size", "GFLOP/s")
        for name, points in chart.items():
            plot.add(name, *zip(*sorted(points), strict=True))  # type: ignore[arg-type]
        plot.logarithmic("x", [x for points in chart.values() for x, _ in points])
        plot.axes.set_ylim(bottom=0)
        plots.append(plot.svg())
    return plots


def scaling(series: Sequence[Series]) -> list[str]:
    plots = []
    for study, over in dict.fromkeys((one.study, one.over) for one in series):
        plot = Plot(f"{study} scaling over {over}", over, "efficiency (%)")
        members = [one for one in series if (one.study, one.over) == (study, over)]
        for one in members:
            counts = [point.count for point in one.points]
            plot.add(one.problem, counts, [100 * point.efficiency for point in one.points])
            bars = [p.bounds and (100 * p.bounds[0], 100 * p.bounds[1]) for p in one.points]
            plot.add_bars("y", counts, bars)
        plot.axes.axhline(100, color="black", linewidth=0.8)
        plot.logarithmic("x", [point.count for one in members for point in one.points])
        most = max(point.efficiency for one in members for point in one.points)
        plot.axes.set_ylim(0, 125 * max(1, most))
        plots.append(plot.svg())
    return plots


def rates(chart: Chart) -> list[str]:
    plot = Plot(chart.method, f"DoF a {chart.unit}", f"MDoF/s a {chart.unit}", height=4.4)
    for curve in chart.curves:
        sizes, values = [p.dofs for p in curve.points], [p.rate / 1e6 for p in curve.points]
        plot.add(f"p = {curve.order}", sizes, values)
        plot.add_ring(curve.knee.dofs, curve.knee.rate / 1e6)
    plot.logarithmic("x")
    plot.axes.xaxis.set_major_formatter(EngFormatter())
    plot.axes.set_ylim(bottom=0)
    return [plot.svg()]


def variants(contests: Sequence[Contest]) -> list[str]:
    timed = [(f"{one.name}, {one.phase}", one, one.ratio) for one in contests if one.ratio]
    if not timed:
        return []
    rows = {name: row for row, name in enumerate(dict.fromkeys(name for name, _, _ in timed))}
    plot = Plot("", "time over the tuned variant's", "", height=1.2 + 0.22 * len(rows))
    for rival in dict.fromkeys(one.rival for _, one, _ in timed):
        marks = [
            (ratio, rows[name], one.bounds) for name, one, ratio in timed if one.rival == rival
        ]
        ratios, places, bars = zip(*marks, strict=True)
        plot.add(rival, ratios, places, joined=False)
        plot.add_bars("x", places, bars)
    plot.axes.axvline(1, color="black", linewidth=0.8)
    powers = [math.log2(ratio) for _, _, ratio in timed]
    span = range(math.floor(min(0, *powers)), math.ceil(max(1, *powers)) + 1)
    plot.logarithmic("x", [2.0**power for power in span])
    plot.axes.set_xlim(2.0 ** (span[0] - 0.2), 2.0 ** (span[-1] + 0.2))
    plot.axes.set_yticks(list(rows.values()), [short(name) for name in rows])
    plot.axes.set_ylim(len(rows) - 0.5, -0.5)
    return [plot.svg()]
