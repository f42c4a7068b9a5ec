"""Did anything get slower? The rules are set out in docs/gate.md."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from quern.analysis import figures
from quern.analysis.changes import pairs_of, problem_changes
from quern.analysis.figures import Role, Track
from quern.analysis.findings import ALARMS, Finding, Verdict
from quern.analysis.ratio import (
    BOTH_ENDS,
    FEWEST_LAUNCHES,
    NOTHING,
    Ratio,
    as_ratio,
    level_of,
    ratio_between,
    sharing_variance,
)
from quern.results.folder import Outcome
from quern.results.measurements import Measurement, Results

# The risks of a false alarm in one comparison. Each is divided among its figures.
MAIN_RISK = 0.02
OTHER_RISK = 0.002
DOUBT = 0.05  # the risk in clearing a figure, in suspecting one, and in blaming a phase
LEAST_STALLS = 1.25  # a shared machine's own stalls come and go by less
MAY_ALARM = (Role.LIMIT, Role.STALLS, Role.REPEATED)
MOST_BLAMED = 3  # phases

# Launches in pairs are judged only at these counts, since every look can raise a false alarm.
LOOKS = (5, 10, 15, 25, 40, 60, 100, 200)

# Only figures of a kind share their variance. The limits have the fewest launches, and so borrow.
KINDS = ((Role.MAIN, Role.LIMIT), (Role.STALLS,), (Role.REPEATED,), (Role.PART,), (Role.MINOR,))


@dataclass(frozen=True)
class Rules:
    threshold: float = 0.05
    paired: bool = False

    @staticmethod
    def between(base: Results, new: Results, threshold: float) -> "Rules":
        """The two folders of one `ab` get the verdict that it gave."""
        siblings = base.path.resolve().parent == new.path.resolve().parent
        duel = base.command[:1] == ["ab"] and base.command == new.command
        return Rules(threshold, paired=duel and siblings)

    @property
    def looks(self) -> int:
        """Each gets a part of the risk."""
        return len(LOOKS) if self.paired else 1

    def judge(self, ratio: Ratio, risk: float) -> Verdict:
        """`risk` is this figure's part of that of a false alarm."""
        low, high = ratio.bounds(risk / self.looks)
        if ratio.value > 1 + self.threshold:
            return Verdict.REGRESSION if low > 1 else Verdict.INCONCLUSIVE
        if high < 1 and ratio.value < 1 / (1 + self.threshold):
            return Verdict.FASTER
        # A pass needs every figure to pass, so here their number adds no risk. The margin is there
        # because no amount of data can place a ratio at the threshold itself on one side of it.
        cleared = self.ruled_out(ratio) < 1 + 2 * self.threshold
        return Verdict.SAME if cleared else Verdict.INCONCLUSIVE

    def ruled_out(self, ratio: Ratio) -> float:
        return ratio.bounds(DOUBT / self.looks)[1]


@dataclass(frozen=True)
class Question:
    """One figure, on both sides."""

    case: Measurement  # the base's
    phase: str
    role: Role
    base: Track
    new: Track


def _obstacle(base: Measurement | None, new: Measurement | None) -> tuple[Verdict, str] | None:
    """Why there are no times to compare."""
    unmade = (Outcome.PENDING, Outcome.STOPPED)
    if new and new.failed and new.outcome not in unmade:
        return Verdict.FAILED, f"{new.outcome}: {new.message}"
    if base and new and base.outcome == new.outcome == Outcome.PENDING:
        return Verdict.INCONCLUSIVE, "neither side has run it"
    if not new or not new.runs:
        return Verdict.MISSING, new.message if new else "only the base has it"
    if base and base.failed and not base.runs:
        return Verdict.INCONCLUSIVE, f"the base is {base.outcome}: {base.message}"
    if not base or not base.runs:
        return Verdict.NEW, "the base does not have it"
    if base.main_phase not in new.phases:
        return Verdict.MISSING, f"only the base has the phase {base.main_phase}"
    return None


def _case_finding(base: Measurement | None, new: Measurement | None) -> Finding | None:
    present = [one for one in (base, new) if one]
    names = (present[0].case.name, min((one.name for one in present), key=len), "")
    finding = None
    if obstacle := _obstacle(base, new):
        finding = Finding(*names, *obstacle)
    elif base and new and (changed := problem_changes(base, new)):
        reason = f"the problems differ: {', '.join(changed)}"
        finding = Finding(*names, Verdict.INCONCLUSIVE, reason, other_problem=True)
    # A run need not have measured the limits, nor on as many cores.
    if finding and present[0].case.study == "limits" and finding.verdict != Verdict.FAILED:
        return replace(finding, verdict=Verdict.MINOR, role=Role.MINOR)
    return finding


def _coincide(one: Track, other: Track) -> bool:
    return math.isclose(one.level.log, other.level.log, abs_tol=1e-6)


def _questions(base: Measurement, new: Measurement) -> Iterator[Question]:
    main, figure, sides = base.main_phase, base.figure[0], (base, new)
    tracks = None
    if base.case.study != "limits":
        tracks = [figures.main_track(one, main, figure) for one in sides]
        yield Question(base, main, Role.MAIN, *tracks)
        stalls = (figures.stall_track(one, main) for one in sides)
        yield Question(base, figures.STALLS, Role.STALLS, *stalls)
    for phase in (name for name in base.phases if name in new.phases):
        own = [figures.phase_track(one, phase) for one in sides]
        if phase == main and tracks and all(map(_coincide, own, tracks)):
            continue
        role = min((figures.role_of(one, phase, main) for one in sides), key=lambda r: r.value)
        yield Question(base, phase, role, *own)


def _ratios(questions: Sequence[Question], paired: bool) -> list[Ratio]:
    if not paired:
        levels = sharing_variance([track.level for q in questions for track in (q.base, q.new)])
        return list(map(ratio_between, levels[::2], levels[1::2]))
    differences = []
    for old, now in ((question.base, question.new) for question in questions):
        pairs = min(old.values.size, now.values.size)
        values = now.values[:pairs] - old.values[:pairs]
        trim = NOTHING if old.trim == NOTHING else BOTH_ENDS
        differences.append(level_of(values, old.floor + now.floor, trim))
    return list(map(as_ratio, sharing_variance(differences)))


def _beside_the_main(question: Question, ratio: Ratio, rules: Rules, others: int) -> Verdict:
    """Such a figure need not be cleared, but one that looks slower stands in the way of a pass."""
    if question.role == Role.MINOR:
        return Verdict.MINOR
    stalls = question.role == Role.STALLS
    if stalls:
        rules = replace(rules, threshold=max(rules.threshold, LEAST_STALLS - 1))
    verdict = rules.judge(ratio, OTHER_RISK / others)
    if question.role in MAY_ALARM:
        if verdict == Verdict.REGRESSION:
            return verdict
        suspect = ratio.value > 1 + 2 * rules.threshold and ratio.bounds(DOUBT / others)[0] > 1
        if suspect or stalls and ratio.value > 1 + rules.threshold:
            return Verdict.INCONCLUSIVE
    if ratio.value > 1 + rules.threshold and ratio.bounds(DOUBT / 2)[0] > 1:
        return Verdict.SLOWER
    return verdict if verdict in (Verdict.SAME, Verdict.FASTER) else Verdict.UNCLEAR


def _answer(question: Question, ratio: Ratio, rules: Rules, mains: int, others: int) -> Finding:
    one, base, new = question.case, question.base, question.new
    main = question.role == Role.MAIN
    risk = MAIN_RISK / mains if main else OTHER_RISK / others
    verdict = rules.judge(ratio, risk) if main else _beside_the_main(question, ratio, rules, others)
    if question.role in (Role.PART, Role.MINOR) or verdict == Verdict.SLOWER:
        risk = DOUBT / 2 * rules.looks  # a plain 95% interval, as it raises no alarm
    launches = min(base.values.size, new.values.size)
    enough = launches >= FEWEST_LAUNCHES
    # In pairs, the trimmed mean of the differences is not quite the difference of those means.
    old = base.level.log
    phase = one.phases.get(question.phase)
    return Finding(
        one.case.name,
        one.name,
        question.phase,
        verdict if enough or main or verdict == Verdict.MINOR else Verdict.UNCLEAR,
        "" if enough else f"{launches} launch(es), and it takes {FEWEST_LAUNCHES}",
        question.role,
        base.shown(old),
        new.shown(old + ratio.log),
        base.unit,
        ratio.value,
        ratio.bounds(risk / rules.looks) if enough else None,
        rules.ruled_out(ratio) if enough else None,
        message_bytes=phase[0].message_bytes if phase else 0,
    )


def _with_blame(findings: list[Finding]) -> list[Finding]:
    """One case's, the main one first. A part that explains a slowdown slowed about as much."""
    main, *rest = findings
    if main.role != Role.MAIN or not main.ratio or main.ratio <= 1:
        return findings
    parts = [
        part
        for part in rest
        if figures.is_part_of(main.phase, part.phase, part.role)
        if part.verdict in (Verdict.SLOWER, Verdict.INCONCLUSIVE, Verdict.REGRESSION)
        if part.ratio and part.ratio >= math.sqrt(main.ratio)
    ]
    # A repeated phase's time is that of one call, which is no share of the main figure.
    if all(part.role == Role.PART for part in parts):
        parts.sort(key=lambda part: part.base - part.new)
    else:
        parts.sort(key=lambda part: -(part.ratio or 0))
    where = [(part.phase, part.ratio or 0) for part in parts[:MOST_BLAMED]]
    return [replace(main, where=where), *rest]


def _lost_phases(base: Measurement, new: Measurement) -> Iterator[Finding]:
    for phase in base.phases.keys() - new.phases.keys():
        role = figures.role_of(base, phase, base.main_phase)
        if role in (Role.MAIN, Role.REPEATED):
            names = (base.case.name, base.name, phase)
            yield Finding(*names, Verdict.MISSING, "only the base has it", role)


def compare(base: Results, new: Results, rules: Rules) -> list[Finding]:
    """For each case: its main figure, and then its other ones."""
    pairs = pairs_of(base, new)
    obstacles = [_case_finding(*pair) for pair in pairs]
    asked = [
        list(_questions(old, now)) if old and now and not obstacle else []
        for (old, now), obstacle in zip(pairs, obstacles, strict=True)
    ]
    every = [question for questions in asked for question in questions]
    mains = sum(question.role == Role.MAIN for question in every)
    others = max(1, sum(question.role in MAY_ALARM for question in every))
    ratios: dict[int, Ratio] = {}
    for roles in KINDS:
        kind = [question for question in every if question.role in roles]
        ratios |= zip(map(id, kind), _ratios(kind, rules.paired), strict=True)
    findings = []
    for (old, now), obstacle, questions in zip(pairs, obstacles, asked, strict=True):
        if obstacle:
            findings.append(obstacle)
        elif old and now and questions:
            answers = [_answer(q, ratios[id(q)], rules, mains, others) for q in questions]
            findings += [*_with_blame(answers), *sorted(_lost_phases(old, now), key=str)]
    return findings


def unsettled_cases(findings: Sequence[Finding], rules: Rules) -> dict[str, bool]:
    """Those that more launches could help, and whether each looks slower.

    After a case's alarm, only its other slow figures still matter.
    """
    alarmed = {finding.case for finding in findings if finding.verdict in ALARMS}
    cases: dict[str, bool] = {}
    for one in findings:
        if one.verdict == Verdict.INCONCLUSIVE and one.ratio:
            slower = one.ratio > 1 + rules.threshold
            if slower or one.case not in alarmed:
                cases[one.case] = slower or cases.get(one.case, False)
    return cases
