"""A screen's standings in words and in a table."""

from collections import Counter
from collections.abc import Sequence
from statistics import median

from quern.analysis.findings import INCONCLUSIVE_STATUS, Verdict
from quern.analysis.outliers import Kind, Standing, common_nodes
from quern.output.comparison import slowdown
from quern.output.table import Table, duration, interval

OUTLYING = (Verdict.SLOWER, Verdict.FAILED)


def screen_status(found: Sequence[Standing]) -> int:
    verdicts = {one.verdict for one in found}
    if verdicts.intersection(OUTLYING):
        return 1
    return 0 if verdicts == {Verdict.SAME} else INCONCLUSIVE_STATUS


def screen_table(found: Sequence[Standing]) -> Table:
    """A row for each figure, since there may be thousands of members."""
    headings = ("Figure", "Of each", "Count", "Fastest", "Median", "Slowest", "Slowest is")
    table = Table(headings, "<<>>>><")
    groups: dict[tuple[str, Kind], list[Standing]] = {}
    for one in (one for one in found if one.seconds):
        groups.setdefault((one.figure, one.kind), []).append(one)
    for key, members in groups.items():
        times = [one.seconds for one in members]
        slowest = max(members, key=lambda one: one.seconds).title
        spread = map(duration, (min(times), median(times), max(times)))
        table.rows.append([*key, str(len(members)), *spread, slowest])
    return table


def _line(one: Standing) -> str:
    how = one.reason
    if not how:
        bounds = f" (ratio {interval(one.bounds)})" if one.bounds and one.bounds[0] else ""
        how = f"{slowdown(one.ratio) if one.ratio > 1 else 'no slower'}, against the median{bounds}"
    word = "OUTLIER" if one.verdict in OUTLYING else "inconclusive"
    return f"{word} {one.title}: {one.figure}: {how}"


def screen_lines(found: Sequence[Standing]) -> list[str]:
    """The last is the verdict."""
    notable = [one for one in found if one.verdict != Verdict.SAME]
    notable.sort(key=lambda one: (one.verdict in OUTLYING, one.kind, one.member))
    causes = list(common_nodes(found))
    lines = [
        *map(_line, notable),
        *(f"OUTLIER node {n}: with each of its partners" for n in causes),
    ]
    members = Counter(kind for kind, _ in {(one.kind, one.member) for one in found})
    tally = ", ".join(f"{members[kind]} {kind}s" for kind in Kind if members[kind])
    match screen_status(found):
        case 0:
            return [*lines, f"PASS: no outlier among {tally}"]
        case 1:
            own = (one for one in notable if one.verdict in OUTLYING)
            names = [o.title for o in own if o.kind != Kind.PAIR or not set(o.member) & set(causes)]
            names += [f"node {name}" for name in causes]
            return [*lines, f"FAIL: {', '.join(dict.fromkeys(names))}"]
    if not found:
        return [
            "INCONCLUSIVE: it takes two nodes or two GPUs to compare; `quern accept` judges one"
        ]
    return [*lines, "INCONCLUSIVE: give the same command and --out with more --repeats"]
