"""Did anything get slower? The rules are set out in docs/driver.md."""

import difflib
from dataclasses import dataclass
from enum import StrEnum

from quern.analysis.ratio import FEWEST_LAUNCHES, Ratio, ratio_of
from quern.results.folder import Outcome
from quern.results.measurements import Measurement, Results

RISK = 0.05  # that any of the intervals of one comparison misses the truth
LEAST_SHARE = 0.1  # of the longest phase, for a phase that is timed once to be judged
LEAST_SECONDS = 2e-5  # for a phase that is timed repeatedly to be judged
INCONCLUSIVE_STATUS = 125  # `git bisect run` skips the commit


class Verdict(StrEnum):
    SAME = "same"
    FASTER = "faster"
    MINOR = "minor"  # too short to judge
    INCONCLUSIVE = "inconclusive"
    REGRESSION = "REGRESSION"
    FAILED = "FAILED"
    MISSING = "MISSING"
    NEW = "new"


ALARMS = (Verdict.REGRESSION, Verdict.FAILED, Verdict.MISSING)


@dataclass(frozen=True)
class Finding:
    """About a phase, or about a whole case if `phase` is empty."""

    case: str
    name: str
    phase: str
    verdict: Verdict
    reason: str = ""
    base_seconds: float = 0
    new_seconds: float = 0
    ratio: float | None = None
    bounds: tuple[float, float] | None = None

    @property
    def title(self) -> str:
        return f"{self.name}, phase {self.phase}" if self.phase else self.name


@dataclass(frozen=True)
class Rules:
    threshold: float = 0.05
    paired: bool = False
    looks: int = 1  # how often the growing samples may be judged; each look gets a part of the risk

    def judge(self, ratio: Ratio, family: int) -> tuple[Verdict, tuple[float, float]]:
        """`family` is the number of phases being judged, any of which could raise a false alarm."""
        low, high = bounds = ratio.bounds(RISK / 2 / family / self.looks)
        if ratio.value > 1 + self.threshold:
            return Verdict.REGRESSION if low > 1 else Verdict.INCONCLUSIVE, bounds
        if high < 1 and ratio.value < 1 / (1 + self.threshold):
            return Verdict.FASTER, bounds
        # A pass needs every phase to pass, so here their number adds no risk. The margin is there
        # because no amount of data can place a ratio at the threshold itself on one side of it.
        cleared = ratio.bounds(RISK / self.looks)[1] < 1 + 2 * self.threshold
        return Verdict.SAME if cleared else Verdict.INCONCLUSIVE, bounds


def _matters(one: Measurement, phase: str) -> bool:
    seconds = one.seconds(phase)
    repeated = one.phases[phase][0].samples.size >= 3 and seconds >= LEAST_SECONDS
    longest = max(map(one.seconds, one.phases))
    return repeated or phase == one.main_phase or seconds >= LEAST_SHARE * longest


def _changed_variables(base: Measurement, new: Measurement) -> list[str]:
    """Those given to either side, whose values differ."""
    old, now = (one.record.variables if one.record else {} for one in (base, new))
    old, now = (
        values | {name: " ".join(words) for name, words in one.case.variables.items()}
        for values, one in ((old, base), (now, new))
    )
    given = sorted(base.case.variables | new.case.variables)
    return [f"{n} {old.get(n)} -> {now.get(n)}" for n in given if old.get(n) != now.get(n)]


def _obstacle(base: Measurement | None, new: Measurement | None) -> tuple[Verdict, str] | None:
    """Why there are no times to compare."""
    if new and new.failed and new.outcome != Outcome.PENDING:
        return Verdict.FAILED, f"{new.outcome}: {new.message}"
    if base and new and base.outcome == new.outcome == Outcome.PENDING:
        return Verdict.INCONCLUSIVE, "neither side has run it"
    if not new or not new.runs:
        return Verdict.MISSING, new.message if new else "only the base has it"
    if base and base.failed:
        return Verdict.INCONCLUSIVE, f"the base is {base.outcome}: {base.message}"
    if not base or not base.runs:
        return Verdict.NEW, "the base does not have it"
    if changed := _changed_variables(base, new):
        return Verdict.INCONCLUSIVE, f"the problems differ: {', '.join(changed)}"
    return None


Pair = tuple[Measurement | None, Measurement | None]


def _pairs(base: Results, new: Results) -> list[Pair]:
    """A case without results stands for all the runs that it has on the other side."""
    old, now = (
        {(one.case.name, one.label): one for one in side.measurements if not one.case.peer}
        for side in (base, new)
    )
    broken_old, broken_now = (
        {case: one for (case, _), one in side.items() if not one.runs} for side in (old, now)
    )
    pairs: dict[tuple[str, str], Pair] = {}
    for case, label in old | now:
        key = (case, "" if case in broken_old or case in broken_now else label)
        earlier = pairs.get(key, (None, None))
        pairs[key] = (old.get((case, label), earlier[0]), now.get((case, label), earlier[1]))
    return [
        (before, after)
        for before, after in pairs.values()
        if any(one and one.outcome != Outcome.SKIPPED for one in (before, after))
    ]


def _phase_finding(
    base: Measurement, new: Measurement, phase: str, rules: Rules, family: int
) -> Finding:
    names = (base.case.name, base.name, phase)
    if phase not in new.phases:
        verdict = Verdict.MISSING if _matters(base, phase) else Verdict.MINOR
        return Finding(*names, verdict, "only the base has it", base.seconds(phase))
    if phase not in base.phases:
        return Finding(*names, Verdict.NEW, "the base does not have it", 0, new.seconds(phase))
    samples = [[launch.samples for launch in one.phases[phase]] for one in (base, new)]
    ratio = ratio_of(samples[0], samples[1], rules.paired)
    verdict, bounds = rules.judge(ratio, family)
    launches = min(map(len, samples))
    reason = "the noise could hide a slowdown" if verdict == Verdict.INCONCLUSIVE else ""
    if launches < FEWEST_LAUNCHES:
        reason = f"{launches} launch(es), and it takes {FEWEST_LAUNCHES}"
    times = (base.seconds(phase), new.seconds(phase), ratio.value)
    if not (_matters(base, phase) or _matters(new, phase)):
        return Finding(*names, Verdict.MINOR, "", *times)
    return Finding(*names, verdict, reason, *times, bounds if launches >= FEWEST_LAUNCHES else None)


def compare(base: Results, new: Results, rules: Rules) -> list[Finding]:
    pairs = _pairs(base, new)
    family = sum(
        _matters(old, phase) or _matters(now, phase)
        for old, now in pairs
        if old and now
        for phase in old.phases.keys() & now.phases.keys()
    )
    findings = []
    for old, now in pairs:
        if obstacle := _obstacle(old, now):
            present = [one for one in (old, now) if one]
            name = min((one.name for one in present), key=len)
            findings.append(Finding(present[0].case.name, name, "", *obstacle))
        elif old and now:
            phases = sorted(old.phases | now.phases, key=lambda name: name != old.main_phase)
            findings += [_phase_finding(old, now, phase, rules, max(1, family)) for phase in phases]
    return findings


def status_of(findings: list[Finding]) -> int:
    verdicts = {finding.verdict for finding in findings}
    if verdicts.intersection(ALARMS):
        return 1
    compared = verdicts & {Verdict.SAME, Verdict.FASTER}
    return 0 if compared and Verdict.INCONCLUSIVE not in verdicts else INCONCLUSIVE_STATUS


def unsettled_cases(findings: list[Finding], rules: Rules) -> set[str]:
    """Those that more launches could help. After an alarm, only other slow phases still matter."""
    alarmed = {finding.case for finding in findings if finding.verdict in ALARMS}
    return {
        finding.case
        for finding in findings
        if finding.verdict == Verdict.INCONCLUSIVE and finding.ratio
        if finding.case not in alarmed or finding.ratio > 1 + rules.threshold
    }


def _deck_change(old: str, now: str) -> tuple[str, str]:
    """The first line that each side alone has."""
    lines = list(difflib.unified_diff(old.splitlines(), now.splitlines(), n=0))[2:]
    removed, added = (next((x[1:] for x in lines if x[0] == sign), "") for sign in "-+")
    return removed, added


def differences(base: Results, new: Results) -> list[tuple[str, str, str]]:
    """What, besides speed, tells the two apart: its name, and the value on each side."""
    found: dict[tuple[str, str, str], None] = {}
    for before, after in _pairs(base, new):
        if not (before and before.record and after and after.record):
            continue
        old, now = (
            record.facts
            | {
                "ranks x threads": f"{record.ranks}x{record.threads}",
                "back end": record.backend,
                "variant": record.variant,
                "flags": " ".join(case.flags),
            }
            for record, case in ((before.record, before.case), (after.record, after.case))
        )
        found |= {(name, old.get(name, ""), now.get(name, "")): None for name in old | now}
        change = _deck_change(before.record.deck, after.record.deck)
        found[f"deck of {before.case.problem}", *change] = None
    return [row for row in found if row[1] != row[2]]
