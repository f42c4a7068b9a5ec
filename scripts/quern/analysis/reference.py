"""Reference values with tolerances: their file, and a run held to them."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from quern.analysis.precision import main_tracks
from quern.errors import QuernError, unknown
from quern.results.measurements import Measurement, Results
from quern.results.record import Figure
from quern.results.units import cost_of
from quern.toml_file import Readers, Table, checked, one_line, read_toml

HEADER = """# Reference values for `quern accept`. A figure passes if it is no more than `tolerance` percent
# worse than `value`. If `runs_on` or `problem` is there, the case must have been run so.
"""


@dataclass(frozen=True)
class Reference:
    case: str
    figure: str
    value: float
    tolerance: float  # percent
    unit: str = ""
    runs_on: str = ""
    problem: str = ""


@dataclass(frozen=True)
class Holding:
    reference: Reference
    fault: str = ""  # empty if it is accepted
    measured: Figure | None = None  # in the reference's unit
    limit: float = 0
    worse: float = 0  # than the reference, as a share of it


def _positive(value: object) -> float:
    if not isinstance(value, int | float) or isinstance(value, bool) or not 0 < value < 1e300:
        raise QuernError(f"expected a positive number, not {value!r}")
    return float(value)


def _percent(value: object) -> float:
    return 0 if value == 0 and value is not False else _positive(value)


READERS: Readers = dict.fromkeys(("case", "figure", "unit", "runs_on", "problem"), one_line) | {
    "value": _positive,
    "tolerance": _percent,
}


def _references(document: Table) -> Iterator[Reference]:
    for key in document.keys() - {"tolerance", "reference"}:
        raise QuernError(unknown("key", key, ("tolerance", "reference")))
    entries = document.pop("reference", None)
    if not isinstance(entries, list) or not entries:
        raise QuernError("it needs at least one [[reference]]")
    shared = checked(document, READERS)
    for number, given in enumerate(entries, 1):
        try:
            entry = shared | checked(given, READERS)
            for key in sorted({"case", "figure", "value", "tolerance"} - entry.keys()):
                raise QuernError(f"it needs the key '{key}'")
        except QuernError as error:
            raise QuernError(f"reference {number}: {error}") from None
        yield Reference(**entry)


def read_references(path: Path) -> list[Reference]:
    try:
        return list(_references(read_toml(path, mebibytes=16)))
    except QuernError as error:
        raise QuernError(f"{path}: {error}") from None


def _problem(one: Measurement) -> str:
    variables = sorted(one.case.variables.items())
    return " ".join(f"{name}={','.join(words)}" for name, words in variables)


def _figure(one: Measurement, name: str) -> Figure | None:
    """A figure of merit or a phase, as the median over the launches."""
    if name in one.foms:
        return one.foms[name]
    return Figure(one.seconds(name), "s") if name in one.phases else None


def _main_figures(one: Measurement) -> list[str]:
    names = [one.figure[0]] * (one.case.study != "limits")
    more = one.case.judge or one.case.study == "limits"
    return list(dict.fromkeys([*names, *(main_tracks(one) if more else ())]))


def references_text(results: Results, tolerance: float) -> str:
    """JSON's strings are TOML's too."""
    parts = [f"{HEADER}\ntolerance = {tolerance:g}\n"]
    for one in (one for one in results.everything if one.runs and not one.case.peer):
        for name in _main_figures(one):
            if figure := _figure(one, name):
                keys = {"case": one.name, "figure": name, "value": float(f"{figure.value:.5g}")}
                keys |= {"unit": figure.unit, "runs_on": one.case.placement}
                keys |= {"problem": _problem(one)} if one.case.variables else {}
                lines = (f"{k} = {json.dumps(v, ensure_ascii=False)}\n" for k, v in keys.items())
                parts.append("[[reference]]\n" + "".join(lines))
    return "\n".join(parts)


def scattered_cases(results: Results, tolerance: float) -> Iterator[str]:
    """Those whose launches commonly differ by so much that a sound machine could fail."""
    for one in (one for one in results.measurements if one.runs):
        times = [launch.seconds for launch in one.phases[one.main_phase]]
        if median(abs(math.log(t / median(times))) for t in times) > tolerance / 100 / 2:
            yield one.name


def _obstacle(reference: Reference, one: Measurement) -> str:
    if one.failed:
        return f"{one.outcome}: {one.message}"
    if not one.runs:
        return f"it was skipped: {one.message}"
    if reference.runs_on not in ("", one.case.placement):
        return f"it ran on {one.case.placement}, not {reference.runs_on}"
    if reference.problem and set(reference.problem.split()) != set(_problem(one).split()):
        return f"its problem was '{_problem(one)}', not '{reference.problem}'"
    return ""


def _hold(reference: Reference, one: Measurement) -> Holding:
    if fault := _obstacle(reference, one):
        return Holding(reference, fault)
    if not (figure := _figure(one, reference.figure)):
        return Holding(reference, unknown("figure", reference.figure, [*one.foms, *one.phases]))
    if reference.unit not in ("", figure.unit):
        return Holding(reference, f"its unit is {figure.unit}, not {reference.unit}")
    costs = cost_of(1, figure.unit), cost_of(2, figure.unit)
    if costs[0] is None or costs[1] is None:
        return Holding(reference, f"{figure.unit} is neither a time nor a rate")
    sign = 1 if costs[1] > costs[0] else -1
    worse = sign * (figure.value / reference.value - 1)
    limit = reference.value * (1 + sign * reference.tolerance / 100)
    fault = f"{worse:.1%} worse than the reference, and {reference.tolerance:g}% is allowed"
    return Holding(reference, fault * (sign * (figure.value - limit) > 0), figure, limit, worse)


def hold_to(references: list[Reference], results: Results) -> list[Holding]:
    named = {one.name: one for one in results.everything}
    # A case that failed has no runs, and so none of their labels.
    broken = [one for one in results.everything if not one.runs]
    holdings = []
    for reference in references:
        stems = (one for one in broken if reference.case.startswith(f"{one.name}/"))
        one = named.get(reference.case) or next(stems, None)
        holdings.append(_hold(reference, one) if one else Holding(reference, "the run lacks it"))
    return holdings
