"""The tables that the terminal and the HTML page show."""

from collections.abc import Sequence

from quern.analysis.reference import Holding
from quern.analysis.rivals import Contest
from quern.analysis.roofline import Roofs
from quern.analysis.scaling import Series
from quern.output.table import NONE, Table, digits, duration, interval, percent, quantity
from quern.results.measurements import Results
from quern.results.record import Figure


def summary_table(results: Results) -> Table:
    figures = ("Figure", "Value", "Launches", "Spread", "Roofline")
    table = Table(("Case", "Runs on", *figures, "Verdict"), "<<<>>>><")
    roofs = Roofs(results)
    for one in results.everything:
        if one.case.study == "limits" and not one.failed:
            continue
        cells = [NONE] * len(figures)
        if one.runs:
            name, figure = one.figure
            spread, share = one.spread(one.main_phase), roofs.share(one, one.main_phase)
            cells = [name, quantity(figure), str(len(one.runs)), percent(spread), percent(share)]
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


def contest_table(contests: Sequence[Contest]) -> Table:
    headings = ("Case", "Phase", "Against", "Tuned", "Theirs", "Ratio", "95% interval")
    table = Table(headings, "<<<>>>>")
    for one in contests:
        if one.ratio:
            times = map(duration, (one.our_seconds, one.their_seconds))
            cells = (*times, f"{one.ratio:.2f}", interval(one.bounds))
            table.rows.append([one.name, one.phase, one.rival, *cells])
    return table


def acceptance_table(holdings: Sequence[Holding]) -> Table:
    headings = ("Case", "Figure", "Reference", "Limit", "Measured", "Worse by", "Verdict")
    table = Table(headings, "<<>>>><")
    for one in holdings:
        wanted, cells = one.reference, [NONE] * 4
        if one.measured:
            values = (wanted.value, one.limit, one.measured.value)
            cells = [*(quantity(Figure(v, one.measured.unit)) for v in values), f"{one.worse:.1%}"]
        table.rows.append([wanted.case, wanted.figure, *cells, "FAIL" if one.fault else "PASS"])
    return table
