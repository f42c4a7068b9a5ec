"""What a comparison finds, and the exit status that it makes."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

from quern.analysis.figures import Role

INCONCLUSIVE_STATUS = 125  # `git bisect run` skips the commit


class Verdict(StrEnum):
    SAME = "same"
    FASTER = "faster"
    INCONCLUSIVE = "inconclusive"
    REGRESSION = "REGRESSION"
    FAILED = "FAILED"
    MISSING = "MISSING"
    NEW = "new"
    # These three are never a main figure's, and leave the status as it is.
    SLOWER = "slower"
    UNCLEAR = "unclear"
    MINOR = "minor"


ALARMS = (Verdict.REGRESSION, Verdict.FAILED, Verdict.MISSING)


@dataclass(frozen=True)
class Finding:
    """About a figure or a phase, or about a whole case if `phase` is empty."""

    case: str
    name: str
    phase: str
    verdict: Verdict
    reason: str = ""
    role: Role = Role.MAIN
    base: float = 0  # the statistic that is judged, in `unit`
    new: float = 0
    unit: str = "s"
    ratio: float | None = None  # of the times
    bounds: tuple[float, float] | None = None
    ruled_out: float | None = None  # the least ratio that is
    where: Sequence[tuple[str, float]] = ()  # the phases that explain a slowdown, and their ratios
    message_bytes: float = 0
    other_problem: bool = False

    @property
    def counts(self) -> bool:
        """Whether it is one of the verdicts that make the status."""
        return self.role == Role.MAIN or self.verdict in (*ALARMS, Verdict.INCONCLUSIVE)


def status_of(findings: Sequence[Finding]) -> int:
    verdicts = {finding.verdict for finding in findings if finding.counts}
    if verdicts.intersection(ALARMS):
        return 1
    compared = verdicts & {Verdict.SAME, Verdict.FASTER}
    return 0 if compared and Verdict.INCONCLUSIVE not in verdicts else INCONCLUSIVE_STATUS
