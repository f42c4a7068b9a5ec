"""What the report's plots share: their style, a legend, and SVG."""

import io
import warnings
from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from quern.output.table import printable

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

Bar = tuple[float, float] | None


def use_style() -> None:
    mpl.rcParams.update(STYLE)  # type: ignore[arg-type]


def short(text: str, limit: int = LABEL_LIMIT) -> str:
    half = limit // 2
    return printable(text if len(text) <= limit else f"{text[:half]}…{text[-half:]}")


def new_figure(height: float) -> Figure:
    return Figure(figsize=(9, height), layout="constrained")


def svg_of(figure: Figure) -> str:
    text = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its fonts
        figure.savefig(text, format="svg", metadata={"Date": None})
    return text.getvalue()


class Plot:
    def __init__(self, title: str, x: str, y: str, height: float = 3.6) -> None:
        self.figure = new_figure(height)
        self.axes: Axes = self.figure.subplots()
        self.axes.set(title=printable(title), xlabel=x, ylabel=y)
        self.lines: list[tuple[Line2D, str]] = []

    def add(self, name: str, x: Sequence[float], y: Sequence[float], joined: bool = True) -> None:
        number = len(self.lines)
        marker = MARKERS[(number + number // 10) % len(MARKERS)]
        (line,) = self.axes.plot(x, y, f"C{number % 10}{marker}{'-' * joined}", markersize=5)
        self.lines.append((line, short(name)))

    def add_bars(self, which: str, places: Sequence[float], bars: Sequence[Bar]) -> None:
        """Intervals along that axis, for the marks that were added last."""
        draw = self.axes.hlines if which == "x" else self.axes.vlines
        for place, bar in zip(places, bars, strict=True):
            if bar and bar[0] > 0 and np.isfinite(bar[1]):
                draw(place, *bar, color=self.lines[-1][0].get_color(), linewidth=1)

    def add_ring(self, x: float, y: float) -> None:
        """Round one of the marks that were added last."""
        colour = self.lines[-1][0].get_color()
        self.axes.plot(x, y, "o", color=colour, markersize=12, fillstyle="none")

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
        return svg_of(self.figure)
