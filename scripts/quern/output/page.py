"""The report: the verdict on the newest run, the history, and then each kind of run's figures."""

from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element

from quern.analysis.changes import Difference, differences
from quern.analysis.findings import ALARMS, Finding, Verdict, status_of
from quern.analysis.gate import Rules, compare
from quern.analysis.history import Stretch, histories
from quern.analysis.outliers import DEFAULT_THRESHOLD, standings
from quern.analysis.rates import rate_charts
from quern.analysis.rivals import contests
from quern.analysis.scaling import scaling_series
from quern.output import comparison, plots, rate_tables, ratio_plots, screening, summary
from quern.output.canvas import use_style
from quern.output.markup import add, add_list, add_plots, add_table, document, folded
from quern.output.table import Table
from quern.results.measurements import Results

STYLES = {0: "good", 1: "bad"}
MOST_CHANGES = 6  # in a sentence; the tables have them all
Histories = dict[str, list[Stretch]]


def _names(results: Results) -> set[str]:
    return {one.case.name for one in results.measurements}


def _alike(one: Results, other: Results) -> bool:
    """Whether the two are runs of one suite, or of a part of it."""
    first, second = _names(one), _names(other)
    return 2 * len(first & second) > min(len(first), len(second))


def _run_before(runs: Sequence[Results], number: int) -> Results | None:
    return next((run for run in reversed(runs[:number]) if _alike(run, runs[number])), None)


def _changes_text(changes: Sequence[Difference]) -> str:
    rows = [row for row in changes if row.name != "job id"]
    parts = [f"{name}: {old or 'none'} \u2192 {now or 'none'}" for name, old, now in rows]
    more = [f"and {len(parts) - MOST_CHANGES} more"] * (len(parts) > MOST_CHANGES)
    return "; ".join([*parts[:MOST_CHANGES], *more])


def _still_slower(runs: Sequence[Results], history: Histories, threshold: float) -> Iterator[str]:
    """A step before the newest run does not show in a comparison with the one before it."""
    for name, stretches in history.items():
        last, ratio, since = stretches[-1], 1.0, 0
        for step in last.steps:
            since = since if ratio > 1 + threshold else step.run
            ratio *= step.ratio
        if ratio > 1 + threshold and since < last.runs[-1] == len(runs) - 1:
            yield f"{name} has been {comparison.slowdown(ratio)} since {runs[since].title}"


def _add_flaws(box: Element, *runs: Results) -> None:
    losses = [f"Left out: {loss.message}" for run in runs for loss in run.losses]
    add_list(box, [*comparison.cautions(*runs), *dict.fromkeys(losses)])


def _add_verdict(
    body: Element, base: Results, new: Results, rules: Rules, standing: Sequence[str]
) -> list[Finding]:
    findings = compare(base, new, rules)
    status, threshold = status_of(findings), f"{100 * rules.threshold:g}%"
    box = add(
        body, "section", style=STYLES.get(status, "open") if status or not standing else "open"
    )
    add(box, "h2", comparison.conclusion(findings))
    add(box, "p", f"{new.title} against {base.title}, with a threshold of {threshold}.")
    add_list(box, [f"{v} {line}" for v in ALARMS for line in comparison.lines_of(findings, v)])
    if standing:
        add(box, "p", "Earlier slowdowns that are still there:")
        add_list(box, standing)
    changes = _changes_text(differences(base, new))
    add(box, "p", f"What changed: {changes}." if changes else comparison.NO_DIFFERENCE)
    _add_flaws(box, base, new)
    if undecided := comparison.lines_of(findings, Verdict.INCONCLUSIVE):
        place = folded(box, "Inconclusive") if status == 1 else box
        add_list(place, undecided)
        add(place, "p", "To decide these:")
        add_list(place, comparison.next_steps(base, new, findings, rules))
    return findings


def _add_lone_verdict(body: Element, results: Results) -> None:
    """With nothing to compare speeds with, a pass is no more than right answers."""
    if any(one.case.study == "screen" for one in results.measurements):
        found = standings(results, DEFAULT_THRESHOLD)
        *lines, verdict = screening.screen_lines(found)
        style = STYLES.get(screening.screen_status(found), "open")
    else:
        lines = summary.failure_lines(results)
        verdict = f"FAIL: {len(lines)} did not pass" if lines else "Every answer is right"
        style = "bad" if lines else "open" if results.interrupted else ""
        lines.append("Speed is not judged, since there is no earlier run of these cases.")
    box = add(body, "section", style=style)
    add(box, "h2", verdict)
    add_list(box, lines)
    _add_flaws(box, results)


def _add_comparison(
    body: Element, base: Results, new: Results, findings: Sequence[Finding], rules: Rules
) -> None:
    band = "The grey band is the threshold, and a bar is the interval that an alarm needs."
    add_plots(body, "Main figures", band, ratio_plots.main_figures(findings, rules.threshold))
    drawings = ratio_plots.message_sizes(comparison.curves(findings), rules.threshold)
    add_plots(body, "By message size", band, drawings)
    table = comparison.findings_table(findings)
    add_table(folded(body, "Figures") if drawings else body, table)
    add_table(folded(body, "Every phase"), comparison.findings_table(findings, every_phase=True))
    if (changes := comparison.differences_table(base, new)).rows:
        add(body, "h3", "What differs")
        add_table(body, changes)


def _add_setup(body: Element, results: Results) -> None:
    facts = [[name, value] for name, value in results.facts.items() if value]
    add_table(folded(body, "Machine and build"), Table(("Fact", "Value"), "<<", list(facts)))
    commands = {one.case.name: one.command for one in results.everything if one.command}
    add_table(folded(body, "Commands"), Table(("Case", "Command"), "<<", list(commands.items())))


def _add_rate_curves(body: Element, results: Results) -> None:
    caption = f"{rate_tables.DEFINITIONS} A ring marks N_0.8."
    for chart in rate_charts(results):
        add_plots(body, f"Rate against size: {chart.name}", caption, plots.rates(chart))
        add_table(body, rate_tables.figures_table(chart))
        add_table(folded(body, rate_tables.legend(chart)), rate_tables.rates_table(chart))
    add_list(body, rate_tables.skipped_lines(results))


def _add_run(body: Element, results: Results) -> None:
    add(body, "h2", results.title + " (interrupted)" * results.interrupted)
    device = results.facts.get("device")
    add(body, "p", f"Started {results.started}" + (f" on {device}." if device else "."))
    for line in summary.failure_lines(results):
        add(body, "p", line, "bad")
    add_table(body, summary.limits_table(results))
    if any(one.case.study == "screen" for one in results.measurements):
        add_table(body, screening.screen_table(standings(results, DEFAULT_THRESHOLD)))
    _add_rate_curves(body, results)
    sweeps = any(one.case.study == "sizes" for one in results.measurements)
    cases = folded(body, "Every case") if sweeps else body
    table = summary.summary_table(results)
    table.headings = [*table.headings[:-1], "Checks"]  # not to be taken for a verdict on speed
    add_table(cases, table)
    add_table(cases, summary.slow_ranks_table(results))
    _add_setup(body, results)

    caption = "Each case's least traffic and arithmetic, under the machine's measured limits."
    add_plots(body, "Roofline", caption, plots.rooflines(results))
    caption = "A product that is not square stands at the cube root of m n k."
    add_plots(body, "GEMM against size", caption, plots.gemm_sizes(results))
    series = scaling_series(results)
    caption = "At 100%, speed is in step with the cores. Bars are 95% intervals."
    add_plots(body, "Scaling", caption, plots.scaling(series))
    add_table(body, summary.scaling_table(series))
    rivals = contests(results)
    caption = "Marks to the right of the line are slower than the tuned variant."
    add_plots(body, "Portable, tuned and vendor", caption, plots.variants(rivals))
    add_table(body, summary.contest_table(rivals))


def _latest_of_each_kind(runs: Sequence[Results]) -> Iterable[Results]:
    """Newest first. A run whose cases all appear in later ones is shown in the history alone."""
    seen: set[str] = set()
    for results in reversed(runs):
        if not _names(results) <= seen or not seen:
            yield results
        seen |= _names(results)


def _add_history(body: Element, runs: Sequence[Results], history: Histories, rules: Rules) -> None:
    add(body, "h2", "History")
    befores = (_run_before(runs, number) for number in range(len(runs)))
    changes = [_changes_text(differences(b, run)) if b else "" for b, run in zip(befores, runs)]
    steps = Table(("Case", "Changed at", "How"), "<<<")
    events = []
    for name, stretch in ((name, one) for name, own in history.items() for one in own):
        if stretch.reason:
            events.append((stretch.runs[0], name, f"another problem: {stretch.reason}"))
        for step in stretch.steps:
            faster = f"faster, in {step.ratio:.0%} of the time"
            how = comparison.slowdown(step.ratio) if step.ratio > 1 else faster
            events.append((step.run, name, how))
    steps.rows += [[name, runs[run].title, how] for run, name, how in sorted(events, reverse=True)]
    add_table(body, steps)
    moments = sorted({run for run, _, _ in events}, reverse=True)
    add_list(body, [f"At {runs[run].title}: {changes[run]}." for run in moments if changes[run]])
    if not steps.rows:
        add(body, "p", "No case stepped by more than the threshold and its noise.")
    caption = (
        "Lower is faster. Bars are 95% intervals, and the grey band is the threshold round the "
        "first level. A hollow mark is an interrupted run, and a dotted line another problem."
    )
    add_plots(body, "Time by run", caption, ratio_plots.history(runs, history, rules.threshold))
    headings = ("Run", "Started", "Cases", "Not passed", "State", "Changed since the run before")
    table = Table(headings, "<<>><<")
    for run, changed in zip(runs, changes, strict=True):
        counts = (str(len(run.measurements)), str(len(run.failures)))
        state = "interrupted" if run.interrupted else "whole"
        table.rows.append([run.title, run.started, *counts, state, changed])
    add_table(body, table)


def render(runs: Sequence[Results], base: Results | None, threshold: float) -> str:
    """`runs` are in order of time. Without a `base`, the newest is judged by the last one like it."""
    use_style()
    body, new = Element("body"), runs[-1]
    runs = [base, *runs] if base else runs
    base = base or _run_before(runs, len(runs) - 1)
    rules = Rules.between(base or new, new, threshold)
    history = histories(runs, threshold)
    add(body, "h1", "Quern report")
    screens = any(one.case.study == "screen" for one in new.measurements)
    if screens or not base:
        _add_lone_verdict(body, new)
    if base:
        standing = list(_still_slower(runs, history, rules.threshold))
        _add_comparison(body, base, new, _add_verdict(body, base, new, rules, standing), rules)
    if len(runs) > 1:
        _add_history(body, runs, history, rules)
    for results in _latest_of_each_kind(runs):
        _add_run(body, results)
    return document(f"Quern: {new.title}", body)
