"""How well a run knows its own figures."""

from collections.abc import Sequence

from quern.analysis.figures import LIMITS, Role, Track, own_track, phase_track, role_of
from quern.analysis.ratio import Level, as_ratio, sharing_variance
from quern.results.measurements import Measurement, Results

FEWEST_TO_STOP = 5  # launches, since a few can agree by luck
WIDEST = 1.0  # stands for an interval that is not known yet


def main_tracks(one: Measurement) -> dict[str, Track]:
    """By phase."""
    if one.case.study == "limits":
        return {phase: phase_track(one, phase) for phase in LIMITS if phase in one.phases}
    judged = (p for p in one.phases if one.case.judge and role_of(one, p, "") == Role.MAIN)
    return {phase: phase_track(one, phase) for phase in judged} | {one.main_phase: own_track(one)}


def main_levels(measurements: Sequence[Measurement]) -> list[dict[str, Level]]:
    """Those of each measurement's main figures, with their variance shared."""
    tracks = [main_tracks(one) for one in measurements]
    levels = iter(sharing_variance([track.level for own in tracks for track in own.values()]))
    return [{phase: next(levels) for phase in own} for own in tracks]


def half_width(level: Level) -> float:
    """Of the 95% interval, as a share of the figure."""
    ratio = as_ratio(level)
    return min(WIDEST, ratio.bounds(0.025)[1] / ratio.value - 1)


def imprecise_cases(results: Results, precision: float) -> dict[str, float]:
    """The half-width of each such case's widest main figure."""
    timed = [one for one in results.everything if one.runs]
    widths: dict[str, float] = {}
    for one, levels in zip(timed, main_levels(timed), strict=True):
        width = max(map(half_width, levels.values()), default=0)
        if width > precision or len(one.runs) < FEWEST_TO_STOP:
            widths[one.case.name] = max(width, precision, widths.get(one.case.name, 0))
    return widths
