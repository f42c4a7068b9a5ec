"""Plots of new time over old. Each axis is logarithmic, and holds 1 and the threshold's band."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullLocator

from quern.analysis.figures import Role, message_size
from quern.analysis.findings import Finding, Verdict
from quern.analysis.history import Stretch, interval
from quern.output.canvas import Plot, new_figure, short, svg_of
from quern.output.table import byte_size
from quern.results.measurements import Results

COLOURS = {
    Verdict.REGRESSION: "#b3261e",
    Verdict.INCONCLUSIVE: "#b97a00",
    Verdict.SLOWER: "#b97a00",
    Verdict.SAME: "#17692f",
    Verdict.FASTER: "#17692f",
}
PLAIN = "#44515e"
LEAST_REACH = 4  # thresholds to each side, so that noise does not fill a plot
MOST_REACH = 3  # times beyond the marks, past which a bar runs off the edge
COLUMNS = 3
PANELS = 30  # in one drawing


def _ratio_axis(
    axes: Axes, which: str, marks: Sequence[float], ends: Sequence[float], threshold: float
) -> tuple[float, float]:
    """Gives the axis's limits."""
    reach = 1 + LEAST_REACH * threshold
    low = max(min([1 / reach, *marks, *ends]), min([1, *marks]) / max(MOST_REACH, reach)) / 1.05
    high = min(max([reach, *marks, *ends]), max([1, *marks]) * max(MOST_REACH, reach)) * 1.05
    span = math.log2(high / low)
    if span > 2:
        step = math.ceil(span / 7)
        ticks = [2.0 ** (step * power) for power in range(-40, 41)]
    else:
        ticks = [0.25, 0.5, 0.75, 1, 1.5, 2, 3] if span > 1 else [0.6, 0.8, 1, 1.2, 1.4, 1.6]
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_ticks([tick for tick in ticks if low <= tick <= high])
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.3g}"))
    axes.set(**{f"{which}lim": (low, high)})
    band, line = (axes.axvspan, axes.axvline) if which == "x" else (axes.axhspan, axes.axhline)
    band(1 / (1 + threshold), 1 + threshold, color="#d5dae0", zorder=0)
    line(1, color="black", linewidth=0.8)
    return low, high


def _add_findings(
    axes: Axes, which: str, findings: Mapping[int, Finding], threshold: float
) -> None:
    """Each at its place on the other axis. One without an interval has a bar from edge to edge."""
    marks = [one.ratio or 1 for one in findings.values()]
    ends = [end for one in findings.values() for end in one.bounds or ()]
    limits = _ratio_axis(axes, which, marks, ends, threshold)
    for (place, one), mark in zip(findings.items(), marks, strict=True):
        colour, bar = COLOURS.get(one.verdict, PLAIN), np.clip(one.bounds or limits, *limits)
        for values, style in ((bar, "-"), ([mark], "o")):
            places = [place] * len(values)
            points = (values, places) if which == "x" else (places, values)
            axes.plot(*points, style, color=colour, markersize=5)


def main_figures(findings: Sequence[Finding], threshold: float) -> list[str]:
    shown = [one for one in findings if one.ratio and (one.counts or one.role == Role.LIMIT)]
    shown = [one for one in shown if not message_size(one.phase)]
    if not shown:
        return []
    plot = Plot("", "new time over base time; right is slower", "", height=0.9 + 0.24 * len(shown))
    _add_findings(plot.axes, "x", dict(enumerate(shown)), threshold)
    plot.axes.set_yticks(range(len(shown)), [short(f"{one.name}, {one.phase}") for one in shown])
    plot.axes.set_ylim(len(shown) - 0.5, -0.5)
    return [plot.svg()]


def message_sizes(
    curves: Mapping[tuple[str, str], Mapping[int, Finding]], threshold: float
) -> list[str]:
    drawings = []
    for name in dict.fromkeys(name for name, _ in curves):
        own = {kind: points for (case, kind), points in curves.items() if case == name}
        figure = new_figure(height=0.4 + 2.4 * math.ceil(len(own) / 2))
        figure.suptitle(short(name))
        for number, (kind, points) in enumerate(own.items()):
            axes = figure.add_subplot(math.ceil(len(own) / 2), 2, number + 1)
            axes.set(title=kind, ylabel="new time over base time", xscale="log")
            _add_findings(axes, "y", points, threshold)
            sizes = list(points)[:: math.ceil(len(points) / 6)]
            axes.set_xticks(sizes, [byte_size(size) for size in sizes])
            axes.xaxis.set_minor_locator(NullLocator())
        drawings.append(svg_of(figure))
    return drawings


def _add_history(
    axes: Axes, runs: Sequence[Results], stretches: Sequence[Stretch], threshold: float
) -> None:
    """Each problem's times are over its own first level."""
    points = []
    for stretch in stretches:
        change = stretch.steps[0].run if stretch.steps else len(runs)
        pairs = list(zip(stretch.runs, stretch.levels, strict=True))
        first = math.exp(np.median([level.log for run, level in pairs if run < change]))
        for run, level in pairs:
            points.append((run, math.exp(level.log) / first, np.array(interval(level)) / first))
        if stretch.reason:
            axes.axvline(stretch.runs[0] - 0.5, color="black", linestyle=":")
        for step in stretch.steps:
            colour = COLOURS[Verdict.REGRESSION if step.ratio > 1 else Verdict.FASTER]
            axes.axvline(step.run - 0.5, color=colour)
    ends = [end for _, _, bar in points for end in bar if 0 < end < math.inf]
    limits = _ratio_axis(axes, "y", [mark for _, mark, _ in points], ends, threshold)
    places, marks, bars = zip(*points, strict=True)
    axes.vlines(places, *np.clip(bars, *limits).T, color=PLAIN, linewidth=1)
    fills = ["white" if runs[run].interrupted else PLAIN for run in places]
    axes.scatter(places, marks, s=16, c=fills, edgecolors=PLAIN, zorder=3)
    steps = [step.run for stretch in stretches for step in stretch.steps]
    gap = math.ceil(len(runs) / 5)
    spaced = [n for n in range(0, len(runs), gap) if all(abs(n - step) >= gap for step in steps)]
    shown = sorted({*steps, *spaced})
    axes.set_xticks(shown, [short(runs[n].title, 18) for n in shown], rotation=25, ha="right")
    axes.set_xlim(-0.6, len(runs) - 0.4)


def history(
    runs: Sequence[Results], histories: Mapping[str, Sequence[Stretch]], threshold: float
) -> list[str]:
    """A panel for each case, those that changed first."""
    names = sorted(histories, key=lambda name: not any(one.steps for one in histories[name]))
    drawings = []
    for start in range(0, len(names), PANELS):
        own = names[start : start + PANELS]
        rows = math.ceil(len(own) / COLUMNS)
        figure = new_figure(height=2.1 * rows)
        for number, name in enumerate(own):
            axes = figure.add_subplot(rows, COLUMNS, number + 1)
            axes.set_title(short(name, 36), fontsize=9)
            axes.set_ylabel("time over the first level" * (number % COLUMNS == 0))
            _add_history(axes, runs, histories[name], threshold)
        drawings.append(svg_of(figure))
    return drawings
