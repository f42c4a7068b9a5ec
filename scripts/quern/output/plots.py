"""The report's plots. Each function gives SVG documents, and none if it has nothing to show."""

import io
import math
import re
import warnings
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from quern.analysis.rivals import Contest, entrant
from quern.analysis.roofline import Roofs
from quern.analysis.scaling import Series
from quern.output.table import printable
from quern.results.measurements import Measurement, Results

STYLE = {
    "text.parse_math": False,  # names stay text, even with $ in them
    "text.usetex": False,
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.alpha": 0.3,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
MARKERS = "os^Dv<>PX*"
LEGEND_ROW_INCHES = 0.19
LABEL_LIMIT = 48


def use_style() -> None:
    mpl.rcParams.update(STYLE)  # type: ignore[arg-type]


def _label(text: str) -> str:
    half = LABEL_LIMIT // 2
    return printable(text if len(text) <= LABEL_LIMIT else f"{text[:half]}…{text[-half:]}")


class Plot:
    def __init__(self, title: str, x: str, y: str, height: float = 3.6) -> None:
        self.figure = Figure(figsize=(9, height), layout="constrained")
        self.axes: Axes = self.figure.subplots()
        self.axes.set(title=printable(title), xlabel=x, ylabel=y)
        self.lines: list[tuple[Line2D, str]] = []

    def add(self, name: str, x: Sequence[float], y: Sequence[float], joined: bool = True) -> None:
        number = len(self.lines)
        marker = MARKERS[(number + number // 10) % len(MARKERS)]
        (line,) = self.axes.plot(x, y, f"C{number % 10}{marker}{'-' * joined}", markersize=5)
        self.lines.append((line, _label(name)))

    def logarithmic(self, which: str, ticks: Sequence[float] = ()) -> None:
        self.axes.set(**{f"{which}scale": "log"})
        axis = self.axes.xaxis if which == "x" else self.axes.yaxis
        if ticks:
            axis.set_ticks(sorted(set(ticks)))
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axis.set_minor_formatter(NullFormatter())

    def svg(self) -> str:
        if self.lines:
            handles, labels = zip(*self.lines, strict=True)
            self.axes.legend(
                handles, labels, loc="upper left", bbox_to_anchor=(1, 1), frameon=False
            )
            needed = 0.8 + LEGEND_ROW_INCHES * len(self.lines)
            self.figure.set_figheight(max(self.figure.get_figheight(), needed))
        text = io.StringIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its fonts
            self.figure.savefig(text, format="svg", metadata={"Date": None})
        return text.getvalue()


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
        plot.axes.axhline(100, color="black", linewidth=0.8)
        plot.logarithmic("x", [point.count for one in members for point in one.points])
        plot.axes.set_ylim(bottom=0)
        plots.append(plot.svg())
    return plots


def variants(contests: Sequence[Contest]) -> list[str]:
    timed = [(f"{one.name}, {one.phase}", one.rival, one.ratio) for one in contests if one.ratio]
    if not timed:
        return []
    rows = {name: row for row, name in enumerate(dict.fromkeys(name for name, _, _ in timed))}
    plot = Plot("", "time over the tuned variant's", "", height=1.2 + 0.22 * len(rows))
    for rival in dict.fromkeys(rival for _, rival, _ in timed):
        marks = [(ratio, rows[name]) for name, who, ratio in timed if who == rival]
        plot.add(rival, [x for x, _ in marks], [y for _, y in marks], joined=False)
    plot.axes.axvline(1, color="black", linewidth=0.8)
    powers = [math.log2(ratio) for _, _, ratio in timed]
    span = range(math.floor(min(0, *powers)), math.ceil(max(1, *powers)) + 1)
    plot.logarithmic("x", [2.0**power for power in span])
    plot.axes.set_yticks(list(rows.values()), [_label(name) for name in rows])
    plot.axes.set_ylim(len(rows) - 0.5, -0.5)
    return [plot.svg()]


def history(runs: Sequence[Results]) -> list[str]:
    """For each program, the time of each case's main phase over its time in its first run."""
    programs: dict[str, dict[str, list[tuple[int, Measurement]]]] = {}
    for number, results in enumerate(runs):
        for one in results.measurements:
            if one.runs and not one.case.peer:
                cases = programs.setdefault(one.case.program, {})
                cases.setdefault(one.name, []).append((number, one))
    plots = []
    for program, cases in programs.items():
        plot = Plot(program, "", "time over the first run's")
        for name, points in cases.items():
            phase = points[0][1].main_phase
            times = {number: one.seconds(phase) for number, one in points if phase in one.phases}
            if len(times) > 1:
                plot.add(name, list(times), [t / times[points[0][0]] for t in times.values()])
        if plot.lines:
            shown = range(0, len(runs), math.ceil(len(runs) / 16))
            titles = [_label(runs[number].title) for number in shown]
            plot.axes.set_xticks(shown, titles, rotation=20, ha="right")
            plot.axes.axhline(1, color="black", linewidth=0.8)
            plots.append(plot.svg())
    return plots
