"""A user's program that is not built on Quern: its command, and the figures in its output."""

import math
import re

from quern.case import Case
from quern.errors import QuernError, unknown
from quern.results.record import Figure
from quern.results.units import cost_of


def command(case: Case) -> list[str]:
    values = {name: " ".join(map(case.in_full, words)) for name, words in case.variables.items()}
    values |= {"ranks": str(case.ranks), "threads": str(case.threads)}
    values |= {"nodes": str(max(1, case.nodes))}
    words = map(case.in_full, [*case.command, *case.flags])
    return [re.sub(r"\{(\w+)\}", lambda m: values.get(m[1], m[0]), word) for word in words]


def wrong_answer(case: Case, log: str) -> str:
    if case.verify and not re.search(case.verify, log, re.MULTILINE):
        return f"it printed nothing that matches '{case.verify}'"
    return "it printed VERIFY FAIL" if re.search(r"^VERIFY FAIL", log, re.MULTILINE) else ""


def _number(text: str) -> float:
    try:
        value = float(re.sub("[dD]", "e", text))  # as Fortran writes it
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise QuernError(f"it printed '{text}' for a figure")
    return value


def figures(case: Case, log: str, seconds: float) -> dict[str, Figure]:
    """The last match of the pattern, else the last FOM line of each name, else the launch's time."""
    if case.pattern:
        matches = re.findall(case.pattern, log, re.MULTILINE)
        if not matches:
            raise QuernError(f"it printed nothing that matches '{case.pattern}'")
        found = {case.figure or "figure": Figure(_number(matches[-1]), case.unit)}
    else:
        lines = re.findall(r"^FOM (\S+) (\S+) (\S+)", log, re.MULTILINE)
        found = {name: Figure(_number(value), unit) for name, value, unit in lines}
    found = found or {"wall_time": Figure(seconds, "s")}
    if case.figure and case.figure not in found:
        raise QuernError(unknown("figure", case.figure, found))
    main = [found[case.figure]] if case.figure else found.values()
    if not any((cost_of(*figure) or 0) > 0 for figure in main):
        raise QuernError("its figure is neither a positive time nor a positive rate")
    return found
