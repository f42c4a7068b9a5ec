"""Results in the formats that other tools read."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from statistics import median
from typing import Any
from xml.etree import ElementTree

from quern.analysis.findings import ALARMS, Finding, Verdict
from quern.analysis.rates import rate_charts
from quern.analysis.roofline import Roofs
from quern.output.comparison import describe
from quern.output.table import printable
from quern.results.folder import Outcome
from quern.results.measurements import Measurement, Results

FORMULA_STARTS = ("=", "+", "-", "@")


def _phases(results: Results) -> Iterator[tuple[str, Measurement, str]]:
    for one in results.measurements:
        for phase in one.phases:
            yield f"{one.name}/{phase}", one, phase


def google_benchmark(results: Results) -> str:
    """A repetition is a launch, since the samples within one are not independent."""
    entries: list[dict[str, Any]] = []
    for name, one, phase in _phases(results):
        times = [1e3 * launch.seconds for launch in one.phases[phase]]
        shared = {
            "run_name": name,
            "repetitions": len(times),
            "threads": one.case.ranks * one.case.threads,
            "time_unit": "ms",
        }
        for index, (launch, time) in enumerate(zip(one.phases[phase], times, strict=True)):
            entry = {"name": name, "run_type": "iteration", "repetition_index": index, **shared}
            entries.append(entry | {"iterations": launch.samples.size, "real_time": time})
        entry = {"name": f"{name}_median", "run_type": "aggregate", "aggregate_name": "median"}
        entries.append(entry | shared | {"iterations": len(times), "real_time": median(times)})
    context = {name.replace(" ", "_"): value for name, value in results.facts.items()}
    about = {"json_schema_version": 1, "date": results.started, "label": results.title}
    benchmarks = [entry | {"cpu_time": entry["real_time"]} for entry in entries]
    return json.dumps({"context": about | context, "benchmarks": benchmarks}, indent=1) + "\n"


def github_action(results: Results) -> str:
    """For `tool: customSmallerIsBetter`, which alerts on any entry: so main phases only."""
    entries = []
    for name, one, phase in _phases(results):
        if phase == one.main_phase:
            value = 1e3 * one.seconds(phase)
            spread = f"± {value * (one.spread(phase) or 0):.3g}"
            entries.append(
                {"name": name, "unit": "ms", "value": value, "range": spread}
                | {"extra": one.case.placement}
            )
    return json.dumps(entries, indent=1) + "\n"


def _cell(value: object) -> object:
    """A leading apostrophe keeps a spreadsheet from taking text for a formula."""
    if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS):
        return f"'{value}"
    return value


def _csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _where(one: Measurement) -> list[object]:
    """The node count, and the hosts of all its launches."""
    hosts = dict.fromkeys(seat.node for record in one.records for seat in record.seats)
    nodes = int(one.record.facts["nodes"]) if one.record else one.case.nodes or None
    return [nodes, " ".join(hosts or one.case.hosts)]


def _figure_of(one: Measurement, phase: str) -> list[object]:
    """The figure that is named after the phase, or else the case's main one."""
    name = next((n for n in (phase, f"{phase}_time") if n in one.foms), None)
    name, figure = (name, one.foms[name]) if name and phase != one.main_phase else one.figure
    return [name, *figure]


def table_csv(runs: Sequence[Results]) -> str:
    """A row for each phase. New columns go last, for scripts that count them."""
    about = ("run", "started", "case", "program", "backend", "variant", "ranks", "threads")
    timings = ("phase", "seconds", "spread", "bytes", "flops", "roofline_share", "mpi_share")
    more = ("figure", "value", "unit", "nodes", "hosts")
    rows: list[list[object]] = [[*about, "verdict", "launches", *timings, *more]]
    for results in runs:
        roofs = Roofs(results)
        for one in results.measurements:
            case, where = one.case, _where(one)
            variant = one.record.variant if one.record else case.peer or case.variant
            start: list[object] = [results.title, results.started, one.name, case.program]
            start += [case.backend, variant, case.ranks, case.threads, one.outcome, len(one.runs)]
            for phase, (first, *_) in one.phases.items():
                timing = [phase, one.seconds(phase), one.spread(phase), first.bytes, first.flops]
                timing += [roofs.share(one, phase), one.mpi_share(phase)]
                rows.append([*start, *timing, *_figure_of(one, phase), *where])
            if not one.phases:
                rows.append([*start, *[None] * (len(timings) + len(more) - len(where)), *where])
    return _csv(rows)


def history_csv(runs: Sequence[Results]) -> str:
    """A row for each run and a column of seconds for each phase, for change-point detectors."""
    times = [{name: one.seconds(phase) for name, one, phase in _phases(run)} for run in runs]
    names = list(dict.fromkeys(name for row in times for name in row))
    rows = [[r.started, r.title, *map(t.get, names)] for r, t in zip(runs, times, strict=True)]
    return _csv([["time", "commit", *names], *rows])


def curves_csv(runs: Sequence[Results]) -> str:
    """A row for each point of a rate curve, which ends in the figures of its whole curve."""
    about = ("run", "started", "curve", "method", "ranks", "threads", "nodes", "per", "order")
    own = ("elements", "launches", "n", "rate", "operator_rate", "iteration_time")
    whole = ("r_max", "r_largest", "n_0.8", "t_0.8", "doubts")
    rows: list[list[object]] = [[*about, *own, *whole]]
    for results, chart in ((run, chart) for run in runs for chart in rate_charts(run)):
        for curve in chart.curves:
            figures: list[object] = [curve.peak.rate, curve.points[-1].rate, curve.knee.dofs]
            figures += [curve.knee_seconds, ", ".join(curve.doubts)]
            for point in curve.points:
                one = point.source
                row: list[object] = [results.title, results.started, chart.name, chart.method]
                row += [one.case.ranks, one.case.threads, _where(one)[0], chart.unit, curve.order]
                row += [point.elements, len(one.runs), point.dofs, point.rate, point.operator_rate]
                rows.append([*row, point.dofs / point.rate, *figures])
    return _csv(rows)


def _junit_problems(one: Measurement) -> list[tuple[str, str]]:
    tags = {Outcome.PASS: "", Outcome.FAIL: "failure", Outcome.SKIPPED: "skipped"}
    tag = tags.get(one.outcome, "error")
    return [(tag, one.message)] if tag else []


def junit(results: Results, findings: Sequence[Finding] = ()) -> str:
    """A test for each case. With a gate's findings, it also fails if it is slower or missing."""
    tests = {one.name: _junit_problems(one) for one in results.measurements}
    for finding in findings:
        if finding.verdict in (*ALARMS, Verdict.INCONCLUSIVE):
            tag = "failure" if finding.verdict in ALARMS else "skipped"
            tests.setdefault(finding.name, []).append(
                (tag, f"{finding.verdict} {describe(finding)}")
            )
    by_name = {one.name: one for one in results.measurements}
    suite = ElementTree.Element("testsuite", name="quern", tests=str(len(tests)))
    for name, problems in tests.items():
        one = by_name.get(name)
        test = ElementTree.SubElement(
            suite,
            "testcase",
            name=printable(name),
            classname=printable(f"quern.{one.case.program}" if one else "quern"),
            time=f"{one.seconds(one.main_phase) if one and one.runs else 0:.6f}",
        )
        if problems:
            tag, message = min(problems, key=lambda problem: problem[0] == "skipped")
            detail = ElementTree.SubElement(test, tag, message=printable(message))
            detail.text = printable("\n".join(text for _, text in problems))
    for tag, total in (("failure", "failures"), ("error", "errors"), ("skipped", "skipped")):
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(suite)
    document: bytes = ElementTree.tostring(suite, encoding="utf-8", xml_declaration=True)
    return document.decode() + "\n"


def ctest_measurements(results: Results) -> str:
    """CTest passes these lines of a test's output on to CDash."""
    lines = []
    for name, one, phase in _phases(results):
        element = ElementTree.Element(
            "CTestMeasurement", type="numeric/double", name=printable(name)
        )
        element.text = f"{one.seconds(phase):.6g}"
        lines.append(ElementTree.tostring(element, encoding="unicode") + "\n")
    return "".join(lines)
