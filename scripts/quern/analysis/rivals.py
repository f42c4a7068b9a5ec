"""The tuned variant against the portable one, vendors' libraries and other projects' programs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from quern.analysis.changes import WORK_TOLERANCE
from quern.analysis.ratio import FEWEST_LAUNCHES, paired_ratio
from quern.results.measurements import Measurement, Results


@dataclass(frozen=True)
class Contest:
    name: str
    rival: str
    phase: str = ""
    our_seconds: float = 0
    their_seconds: float = 0
    ratio: float | None = None  # their time over ours
    bounds: tuple[float, float] | None = None
    remark: str = ""  # why there is no ratio


def entrant(one: Measurement) -> str:
    return one.case.peer or one.case.variant or "tuned"


def _rival(theirs: Measurement, ours: Iterable[Measurement]) -> str:
    """With the variables that it sets for itself, such as another method."""
    shared = {(name, *words) for one in ours for name, words in one.case.variables.items()}
    given = ((name, *words) for name, words in theirs.case.variables.items())
    own = [f"{v[0]}={','.join(v[1:])}" for v in given if v not in shared]
    return " ".join([entrant(theirs), *own])


def _contests(name: str, ours: Measurement, theirs: Measurement) -> Iterator[Contest]:
    rival = _rival(theirs, [ours])
    our_work, their_work = ours.work, theirs.work
    if abs(our_work - their_work) > WORK_TOLERANCE * our_work:
        remark = f"another problem: {their_work} particle-steps, against our {our_work}"
        yield Contest(name, rival, remark=remark)
        return
    for phase in theirs.phases if theirs.case.peer else [ours.main_phase]:
        if phase in ours.phases and phase in theirs.phases:
            samples = [[launch.samples for launch in one.phases[phase]] for one in (ours, theirs)]
            ratio = paired_ratio(*samples)
            bounds = ratio.bounds(0.025) if min(map(len, samples)) >= FEWEST_LAUNCHES else None
            times = (ours.seconds(phase), theirs.seconds(phase))
            yield Contest(name, rival, phase, *times, ratio.value, bounds)


def contests(results: Results) -> list[Contest]:
    groups: dict[tuple[str, str], list[Measurement]] = {}
    for one in results.measurements:
        if not one.case.study:
            groups.setdefault((one.case.problem, one.case.placement), []).append(one)
    problems = [problem for problem, _ in groups]
    found: list[Contest] = []
    for (problem, placement), members in groups.items():
        stem = problem if problems.count(problem) == 1 else f"{problem}/{placement}"
        all_tuned = [one for one in members if entrant(one) == "tuned"]
        tuned = {one.label: one for one in all_tuned if one.runs}
        rivals = [one for one in members if entrant(one) != "tuned"]
        for label, ours in tuned.items():
            for theirs in rivals:
                if theirs.runs and theirs.label == label:
                    found += _contests(f"{stem}/{label}" if label else stem, ours, theirs)
        found += [
            Contest(stem, _rival(one, all_tuned or [one]), remark=f"{one.outcome}: {one.message}")
            for one in rivals
            if not one.runs
        ]
    return found
