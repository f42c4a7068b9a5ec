"""The report: one HTML file, without scripts, that loads nothing."""

import base64
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from quern.analysis.rivals import contests
from quern.analysis.scaling import scaling_series
from quern.output import plots, summary
from quern.output.table import Table, printable
from quern.results.folder import Outcome
from quern.results.measurements import Results

STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2126; background: white;
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { border-bottom: 1px solid #ccd2d8; margin-top: 2.2rem }
div { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .15rem .7rem; border-bottom: 1px solid #e6eaee }
img { display: block; max-width: 100%; margin: 1rem 0 }
summary { cursor: pointer }
.number { text-align: right; white-space: nowrap }
.good { color: #17692f }
.bad { color: #b3261e; font-weight: 600 }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
COLOURS: dict[str, str] = {
    Outcome.PASS: "good",
    Outcome.FAIL: "bad",
    Outcome.ERROR: "bad",
    Outcome.TIMEOUT: "bad",
}


def _add(parent: Element, tag: str, text: str = "", style: str = "") -> Element:
    element = SubElement(parent, tag, {"class": style} if style else {})
    element.text = printable(text)
    return element


def _add_table(parent: Element, table: Table) -> None:
    if not table.rows:
        return
    element = _add(_add(parent, "div"), "table")
    for number, cells in enumerate([table.headings, *table.rows]):
        row = _add(element, "tr")
        for cell, align in zip(cells, table.aligns, strict=True):
            style = "number" if align == ">" else COLOURS.get(cell, "")
            _add(row, "td" if number else "th", cell, style)


def _add_plots(parent: Element, title: str, caption: str, drawings: Sequence[str]) -> None:
    if drawings:
        _add(parent, "h3", title)
        _add(parent, "p", caption)
    for drawing in drawings:
        source = "data:image/svg+xml;base64," + base64.b64encode(drawing.encode()).decode()
        SubElement(parent, "img", src=source, alt=title)


def _folded(parent: Element, title: str) -> Element:
    details = _add(parent, "details")
    _add(details, "summary", title)
    return details


def _add_setup(body: Element, results: Results) -> None:
    facts = [[name, value] for name, value in results.facts.items() if value]
    _add_table(_folded(body, "Machine and build"), Table(("Fact", "Value"), "<<", list(facts)))
    commands = {
        one.case.name: one.launches[0].command for one in results.everything if one.launches
    }
    _add_table(_folded(body, "Commands"), Table(("Case", "Command"), "<<", list(commands.items())))


def _add_run(body: Element, results: Results) -> None:
    _add(body, "h2", results.title)
    device = results.facts.get("device")
    _add(body, "p", f"Started {results.started}" + (f" on {device}." if device else "."))
    for line in summary.failure_lines(results):
        _add(body, "p", line, "bad")
    _add_table(body, summary.limits_table(results))
    _add_table(body, summary.summary_table(results))
    _add_table(body, summary.slow_ranks_table(results))
    _add_setup(body, results)

    caption = "Each case's least traffic and arithmetic, under the machine's measured limits."
    _add_plots(body, "Roofline", caption, plots.rooflines(results))
    caption = "A product that is not square stands at the cube root of m n k."
    _add_plots(body, "GEMM against size", caption, plots.gemm_sizes(results))
    series = scaling_series(results)
    _add_plots(body, "Scaling", "At 100%, speed is in step with the cores.", plots.scaling(series))
    _add_table(body, summary.scaling_table(series))
    rivals = contests(results)
    caption = "Marks to the right of the line are slower than the tuned variant."
    _add_plots(body, "Portable, tuned and vendor", caption, plots.variants(rivals))
    _add_table(body, summary.contest_table(rivals))


def _latest_of_each_kind(runs: Sequence[Results]) -> Iterable[Results]:
    """Newest first. A run whose cases all appear in later ones is shown in the history alone."""
    seen: set[str] = set()
    for results in reversed(runs):
        names = {one.case.name for one in results.measurements}
        if not names <= seen or not seen:
            yield results
        seen |= names


def _runs_table(runs: Sequence[Results]) -> Table:
    table = Table(
        ("Run", "Started", "Cases", "Not passed", "Changed since the run before"), "<<>><"
    )
    for before, run in zip([runs[0], *runs], runs, strict=False):
        old = before.facts
        changed = [f"{n}: {v}" for n, v in run.facts.items() if old.get(n, v) != v]
        counts = (str(len(run.measurements)), str(len(run.failures)))
        table.rows.append([run.title, run.started, *counts, "; ".join(changed)])
    return table


def render(runs: Sequence[Results]) -> str:
    """`runs` are in order of time. The tree's writer escapes all text."""
    plots.use_style()
    page = Element("html", lang="en")
    head, body = _add(page, "head"), _add(page, "body")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": POLICY})
    _add(head, "title", f"Quern: {runs[-1].title}")
    _add(head, "style", STYLE)
    _add(body, "h1", "Quern report")
    for results in _latest_of_each_kind(runs):
        _add_run(body, results)
    if len(runs) > 1:
        _add(body, "h2", "History")
        _add_table(body, _runs_table(runs))
        _add_plots(
            body, "Time by run", "Each case's main phase. Lower is faster.", plots.history(runs)
        )
    return f"<!DOCTYPE html>\n{tostring(page, encoding='unicode', method='html')}\n"
