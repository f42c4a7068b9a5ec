"""The tables that the terminal and the HTML page show."""

from collections import Counter
from collections.abc import Sequence

from quern.analysis.gate import ALARMS, Finding, Verdict, differences, status_of
from quern.analysis.rivals import Contest
from quern.analysis.roofline import Roofs
from quern.analysis.scaling import Series
from quern.output.table import NONE, Table, digits, duration, percent, printable, quantity
from quern.results.measurements import Results


def summary_table(results: Results) -> Table:
    table = Table(
        ("Case", "Runs on", "Figure", "Value", "Spread", "Roofline", "Verdict"), "<<<>>><"
    )
    roofs = Roofs(results)
    for one in results.everything:
        if one.case.study == "limits" and not one.failed:
            continue
        cells = [NONE] * 4
        if one.runs:
            name, figure = one.figure
            spread, share = one.spread(one.main_phase), roofs.share(one, one.main_phase)
            cells = [name, quantity(figure), percent(spread), percent(share)]
        table.rows.append([one.name, one.case.placement, *cells, one.outcome])
    return table


def slow_ranks_table(results: Results) -> Table:
    """Of each case's main phase, in its slowest launch."""
    headings = ("Case", "Phase", "Slowest rank", "Host", "GPU", "Outside MPI", "Over the median")
    table = Table(headings, "<<><<>>")
    for one in results.measurements:
        launches = one.phases[one.main_phase] if one.runs else []
        if launches and (slow := max(launches, key=lambda phase: phase.seconds).slowest):
            place = (str(slow.rank), slow.host, slow.gpu or NONE)
            times = (duration(slow.seconds), f"{slow.seconds / slow.usual_seconds:.2f}")
            table.rows.append([one.name, one.main_phase, *place, *times])
    return table


def limits_table(results: Results) -> Table:
    table = Table(("Machine limits", "GB/s", "GFLOP/s double", "GFLOP/s single"), "<>>>")
    for roof in Roofs(results).measured.values():
        rates = (roof.bandwidth, roof.double, roof.single)
        table.rows.append([roof.name, *(digits(rate / 1e9) for rate in rates)])
    return table


def failure_lines(results: Results) -> list[str]:
    return [f"{one.outcome} {one.name}: {one.message}" for one in results.failures]


def scaling_table(series: Sequence[Series]) -> Table:
    figures = ("Count", "Time", "Speed-up", "Efficiency", "Of allowed", "In MPI")
    table = Table(("Case", "Scaling", *figures), "<<>>>>>>")
    for one in series:
        for point in one.points:
            shares = map(percent, (point.efficiency, point.of_allowed, point.mpi_share))
            cells = (str(point.count), duration(point.seconds), f"{point.speedup:.2f}", *shares)
            table.rows.append([one.problem, f"{one.study}, {one.over}", *cells])
    return table


def _interval(bounds: tuple[float, float] | None) -> str:
    return f"{digits(bounds[0])} to {digits(bounds[1])}" if bounds else NONE


def contest_table(contests: Sequence[Contest]) -> Table:
    headings = ("Case", "Phase", "Against", "Tuned", "Theirs", "Ratio", "95% interval")
    table = Table(headings, "<<<>>>>")
    for one in contests:
        if one.ratio:
            times = map(duration, (one.our_seconds, one.their_seconds))
            cells = (*times, f"{one.ratio:.2f}", _interval(one.bounds))
            table.rows.append([one.name, one.phase, one.rival, *cells])
    return table


def describe(finding: Finding) -> str:
    if finding.verdict == Verdict.REGRESSION and finding.ratio:
        slower = f"{finding.ratio - 1:.1%} slower"
        return f"{finding.title}: {slower} (ratio {_interval(finding.bounds)})"
    return f"{finding.title}: {finding.reason}"


def _conclusion(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings)
    tally = ", ".join(f"{counts[v]} {v.lower()}" for v in Verdict if counts[v]) or "no cases"
    match status_of(list(findings)):
        case 0:
            return f"PASS: {tally}"
        case 1:
            return f"FAIL: {tally}"
    if not counts[Verdict.INCONCLUSIVE]:
        return f"INCONCLUSIVE: {tally}; there was nothing to compare"
    return f"INCONCLUSIVE: {tally}"


def comparison_text(base: Results, new: Results, findings: Sequence[Finding]) -> str:
    table = Table(("Case", "Phase", "Base", "New", "Ratio", "Interval", "Verdict"), "<<>>>><")
    for one in findings:
        times = (duration(t) if t else NONE for t in (one.base_seconds, one.new_seconds))
        cells = (*times, f"{one.ratio:.3f}" if one.ratio else NONE, _interval(one.bounds))
        table.rows.append([one.name, one.phase or NONE, *cells, one.verdict])
    changes = Table(("What differs", "Base", "New"), "<<<", list(differences(base, new)))
    same = "The records show no difference between the machines or the builds."
    lines = [
        f"{verdict} {describe(one)}"
        for verdict in (Verdict.INCONCLUSIVE, *ALARMS)
        for one in findings
        if one.verdict == verdict
    ]
    ending = printable("\n".join([*lines, _conclusion(findings)]))
    return "\n\n".join([str(changes) if changes.rows else same, str(table), ending])
