"""A comparison in words and tables, for the terminal and the HTML page."""

import itertools
import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from quern.analysis.changes import differences
from quern.analysis.figures import Role, message_size
from quern.analysis.findings import ALARMS, Finding, Verdict, status_of
from quern.analysis.gate import Rules
from quern.analysis.ratio import DRIFT, FEWEST_LAUNCHES
from quern.output.table import NONE, Table, byte_size, digits, duration, interval, printable
from quern.results.measurements import Results

NO_DIFFERENCE = "The records show no difference between the machines or the builds."
MOST_FILTERS = 6


def slowdown(ratio: float) -> str:
    return f"{ratio - 1:.1%} slower" if ratio < 2 else f"{digits(ratio)} times as slow"


def _title(finding: Finding) -> str:
    if finding.role == Role.STALLS:
        return f"{finding.name}, stalls"
    if finding.role == Role.LIMIT:
        return f"the machine's {finding.phase} ({finding.name})"
    phase = finding.where[0][0] if finding.where else finding.phase
    return f"{finding.name}, phase {phase}" if phase else finding.name


def describe(finding: Finding) -> str:
    title, ratio = _title(finding), finding.ratio
    if finding.reason or not ratio:
        return f"{title}: {finding.reason}"
    if finding.role == Role.STALLS:
        seen = f"slow samples add {finding.new - 1:.0%} to the usual time"
        return f"{title}: {seen}, against {finding.base - 1:.0%} in the base"
    if finding.verdict == Verdict.INCONCLUSIVE:
        most = finding.ruled_out or math.inf
        known = (
            f"a slowdown over {most - 1:.0%} is ruled out" if most < 100 else "none is ruled out"
        )
        looks = f"looks {slowdown(ratio)}" if ratio > 1 else "looks no slower"
        return f"{title}: {looks}; {known}"
    whole = f"{finding.phase} is " * bool(finding.where)
    text = f"{title}: {whole}{slowdown(ratio)} (ratio {interval(finding.bounds)})"
    if finding.where:
        text += "; of that, " + ", ".join(f"{name} is {slowdown(r)}" for name, r in finding.where)
    if finding.message_bytes and (finding.role != Role.MAIN or finding.phase == "halo"):
        text += f"; its messages average {byte_size(finding.message_bytes)}"
    return text


def curves(findings: Sequence[Finding]) -> dict[tuple[str, str], dict[int, Finding]]:
    """The figures of in.messages, by case and kind and then in order of size."""
    found: dict[tuple[str, str], dict[int, Finding]] = {}
    for one in findings:
        if one.ratio and (size := message_size(one.phase)):
            found.setdefault((one.name, size[0]), {})[size[1]] = one
    return {key: dict(sorted(points.items())) for key, points in found.items()}


def _curve_lines(findings: Sequence[Finding], verdict: Verdict) -> Iterator[str]:
    """One for each curve, with neighbouring sizes as a range."""
    for (name, kind), points in curves(findings).items():
        runs = itertools.groupby(points.items(), key=lambda point: point[1].verdict)
        spans = [[size for size, _ in span] for found, span in runs if found == verdict]
        if not spans:
            continue
        ranges = [" to ".join(map(byte_size, dict.fromkeys((s[0], s[-1])))) for s in spans]
        hit = [points[size] for span in spans for size in span]
        ratios = [one.ratio or 0 for one in hit]
        if verdict == Verdict.REGRESSION:
            ends = dict.fromkeys(map(digits, (min(ratios), max(ratios))))
            how = f"{' to '.join(ends)} times the base's time"
        elif hit[0].reason:
            how = hit[0].reason
        else:
            most = max(one.ruled_out or math.inf for one in hit)
            how = f"a slowdown over {most - 1:.0%} is ruled out" if most < 100 else "too noisy"
        yield f"{name}, {kind} at {', '.join(ranges)}: {how}"


def lines_of(findings: Sequence[Finding], verdict: Verdict) -> list[str]:
    """What has this verdict. A case's other phases share the line of its main figure."""
    own = [one for one in findings if one.verdict == verdict]
    own = [one for one in own if not (one.ratio and message_size(one.phase))]
    heads = {one.name: one for one in reversed(own) if one.role == Role.MAIN and one.ratio}
    also: dict[str, list[str]] = {name: [] for name in heads}
    leading = []
    for one in own:
        if not (one.role == Role.REPEATED and one.ratio and one.name in heads):
            leading.append(one)
        elif one.phase not in (heads[one.name].phase, *dict(heads[one.name].where)):
            also[one.name].append(one.phase)
    if verdict == Verdict.REGRESSION:
        leading.sort(key=lambda one: -(one.ratio or 0))
    lines = list(_curve_lines(findings, verdict))
    for one in leading:
        more = also[one.name] if one is heads.get(one.name) else []
        lines.append(describe(one) + f"; also {', '.join(more)}" * bool(more))
    return lines


def conclusion(findings: Sequence[Finding]) -> str:
    counts = Counter(finding.verdict for finding in findings if finding.counts)
    tally = ", ".join(f"{counts[v]} {v.lower()}" for v in Verdict if counts[v]) or "no cases"
    match status_of(findings):
        case 0:
            return f"PASS: {tally}"
        case 1:
            return f"FAIL: {tally}"
    if not counts[Verdict.INCONCLUSIVE]:
        return f"INCONCLUSIVE: {tally}; there was nothing to compare"
    return f"INCONCLUSIVE: {tally}"


def _without(words: Sequence[str], *flags: str) -> list[str]:
    """Those flags and their values are taken out."""
    kept = []
    for before, word in itertools.pairwise(["", *words]):
        if before not in flags and word.partition("=")[0] not in flags:
            kept.append(word)
    return kept


def _longer_run(results: Results) -> str:
    made = {one.case.name: one.launches for one in results.everything}.values()
    budget = math.ceil(3 * sum(one.seconds for launches in made for one in launches) / 10) * 10
    words = _without(results.command or ["run", "..."], "--max-time", "--out", "--label")
    return shlex.join(["quern", *words, "--max-time", str(budget), "--out", str(results.path)])


def _filters(cases: Sequence[str]) -> list[str]:
    return [w for case in cases for w in ("--filter", case) if len(cases) <= MOST_FILTERS]


def _duel(new: Results, open_cases: Sequence[str]) -> str:
    words = new.command if new.command[:1] == ["run"] else ["run"]
    theirs = ("--out", "--label", "--max-time", "--precision", "--repeats", "--prefix")
    few = len(open_cases) <= MOST_FILTERS
    words = _without(words[1:], *theirs, *["--filter"] * few)
    words = [word for word in words if word not in ("--no-limits", "--retry")]
    words += _filters(open_cases)
    return shlex.join(["quern", "ab", "--base", "OLD", "--new", "NEW", *words])


def next_steps(base: Results, new: Results, findings: Sequence[Finding], rules: Rules) -> list[str]:
    """What would decide the figures that are still open."""
    undecided = [one for one in findings if one.verdict == Verdict.INCONCLUSIVE]
    steps = ["Run both sides with the same suite and variables."] * any(
        one.other_problem for one in undecided
    )
    if not (noisy := [one for one in undecided if one.ratio]):
        return steps
    cases = list(dict.fromkeys(one.case for one in noisy if one.role != Role.LIMIT))
    if rules.paired:
        only = f", and with {shlex.join(_filters(cases))}" * bool(_filters(cases))
        return [*steps, f"Run it again with twice the --max-time{only}"]
    for side in (base, new):
        counts = [len(one.runs) for one in side.everything if one.case.name in cases and one.runs]
        # From there on, drift and not the number of launches makes the interval.
        if min(counts, default=FEWEST_LAUNCHES) < 1 / DRIFT:
            more = (
                f"Add launches to {side.title}, if its software is still there: {_longer_run(side)}"
            )
            steps.append(more if side.command else f"Add launches to {side.title}.")
    # `ab` runs a suite's own cases, and not those that a study makes of them.
    studied = {one.case.name for one in new.measurements if one.case.study}
    if plain := [case for case in cases if case not in studied]:
        steps.append(f"Run the two installs in turn, which cancels drift: {_duel(new, plain)}")
    most = max((one.ruled_out or math.inf for one in noisy if one.role == Role.MAIN), default=0)
    if 1 < most < 2 and status_of(findings) != 1:
        steps.append(f"Or settle for what is known: no main figure is over {most - 1:.0%} slower.")
    return steps


def cautions(*sides: Results) -> list[str]:
    lines = []
    for side in (side for side in sides if side.interrupted):
        short = {one.case.name for one in side.everything if one.cut_short}
        lacks = f": {len(short)} case(s) lack launches" * bool(short)
        lines.append(f"{side.title} was interrupted{lacks}.")
    return list(dict.fromkeys(lines))


def _value(finding: Finding, value: float) -> str:
    if not value:
        return NONE
    return duration(value) if finding.unit == "s" else f"{digits(value)} {finding.unit}"


def findings_table(findings: Sequence[Finding], every_phase: bool = False) -> Table:
    """Unless all are wanted, a phase has a row only if there is something to say of it."""
    table = Table(("Case", "Phase", "Base", "New", "Ratio", "Interval", "Verdict"), "<<>>>><")
    blamed = {(one.name, phase) for one in findings for phase, _ in one.where}
    for one in findings:
        telling = one.counts or one.role == Role.LIMIT or (one.name, one.phase) in blamed
        if every_phase or telling or one.verdict == Verdict.SLOWER:
            values = (_value(one, value) for value in (one.base, one.new))
            cells = (*values, f"{one.ratio:.3f}" if one.ratio else NONE, interval(one.bounds))
            table.rows.append([one.name, one.phase or NONE, *cells, one.verdict])
    return table


def differences_table(base: Results, new: Results) -> Table:
    return Table(("What differs", "Base", "New"), "<<<", list(differences(base, new)))


def comparison_text(
    base: Results, new: Results, findings: Sequence[Finding], rules: Rules, every_phase: bool
) -> str:
    changes = differences_table(base, new)
    lines = [
        f"{v} {line}" for v in (Verdict.INCONCLUSIVE, *ALARMS) for line in lines_of(findings, v)
    ]
    lines += [f"NOTE: {line}" for line in cautions(base, new)]
    lines += [f"NEXT: {step}" for step in next_steps(base, new, findings, rules)]
    ending = printable("\n".join([*lines, conclusion(findings)]))
    table = findings_table(findings, every_phase)
    return "\n\n".join([str(changes) if changes.rows else NO_DIFFERENCE, str(table), ending])
