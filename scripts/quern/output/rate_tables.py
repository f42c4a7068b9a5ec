"""The bake-off problems' rate curves, as the terminal and the HTML page show them."""

import re

from quern.analysis.rates import Chart, Curve
from quern.output.table import DOF_RATE, Table, digits, duration, quantity
from quern.results.folder import Outcome
from quern.results.measurements import Results
from quern.results.record import Figure

DEFINITIONS = (
    "n counts the mesh's distinct nodes, fixed ones too, once for each component. The rate is\n"
    "n over the time of a CG iteration, and r_max the best one. N_0.8 is the smallest n measured\n"
    "that reaches 0.8 r_max, and t_0.8 = N_0.8 / (0.8 r_max). Sizes and rates are for each\n"
    "compute node or GPU."
)


def legend(chart: Chart) -> str:
    return f"MDoF/s a {chart.unit}, with * at N_0.8"


def _rate_cell(curve: Curve, elements: int) -> str:
    point = next((one for one in curve.points if one.elements == elements), None)
    return "*" * (point is curve.knee) + digits(point.rate / 1e6) if point else ""


def rates_table(chart: Chart) -> Table:
    headings = ["Elements", *(f"p = {curve.order}" for curve in chart.curves)]
    table = Table(headings, ">" * len(headings))
    for elements in sorted({one.elements for curve in chart.curves for one in curve.points}):
        table.rows.append([str(elements), *(_rate_cell(one, elements) for one in chart.curves)])
    return table


def _rate(value: float) -> str:
    return quantity(Figure(value, DOF_RATE))


def figures_table(chart: Chart) -> Table:
    headings = ("p", "r_max", "At n", "Largest n", "Rate there", "N_0.8", "t_0.8", "Bracketed")
    table = Table(headings, ">>>>>>><")
    for curve in chart.curves:
        peak, last, doubts = curve.peak, curve.points[-1], ", ".join(curve.doubts)
        ends = (_rate(peak.rate), f"{peak.dofs:.0f}", f"{last.dofs:.0f}", _rate(last.rate))
        knee = (f"{curve.knee.dofs:.0f}", duration(curve.knee_seconds))
        table.rows.append([str(curve.order), *ends, *knee, f"no: {doubts}" if doubts else "yes"])
    return table


def skipped_lines(results: Results) -> list[str]:
    """For each curve, the first size that does not fit."""
    lines: dict[str, str] = {}
    for one in results.measurements:
        if one.case.study == "sizes" and one.outcome == Outcome.SKIPPED:
            cause = re.sub(r"^.*?:\d+: |;.*", "", one.message)  # without the deck's line, or advice
            lines.setdefault(one.case.problem, f"Skipped from {one.name} on: {cause}.")
    return list(lines.values())
