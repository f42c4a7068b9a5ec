"""Which nodes, GPUs and pairs of nodes are slower than the rest of their kind."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import median, median_low

import numpy as np

from quern.analysis.figures import Track
from quern.analysis.findings import Verdict
from quern.analysis.gate import DOUBT, MAIN_RISK
from quern.analysis.history import NORMAL_QUARTILE
from quern.analysis.precision import main_tracks
from quern.analysis.ratio import Level, Ratio, ratio_between, sharing_variance
from quern.results.measurements import Measurement, Results

DEFAULT_THRESHOLD = 0.1
FEWEST_FOR_SCATTER = 8  # members of a kind


class Kind(StrEnum):
    NODE = "node"
    GPU = "GPU"
    PAIR = "pair"


@dataclass(frozen=True)
class Standing:
    """Of one member, in one figure."""

    kind: Kind
    member: tuple[str, ...]  # a node; a node and a GPU; or two nodes
    figure: str
    verdict: Verdict
    reason: str = ""
    seconds: float = 0
    usual_seconds: float = 0  # of its kind
    bounds: tuple[float, float] | None = None

    @property
    def ratio(self) -> float:
        return self.seconds / self.usual_seconds

    @property
    def title(self) -> str:
        if self.kind == Kind.GPU:
            return f"{self.member[1]} of {self.member[0]}"
        return f"{self.kind} {' and '.join(self.member)}"


Groups = dict[tuple[Kind, str], dict[tuple[str, ...], Level]]


def _kind(one: Measurement) -> Kind:
    return Kind.PAIR if len(one.case.hosts) > 1 else Kind.NODE


def _gpu_tracks(one: Measurement, phase: str) -> dict[str, Track]:
    """A node's GPUs wait for each other, so each counts with its time outside MPI."""
    launches = [launch.gpu_seconds for launch in one.phases[phase]]
    gpus = [gpu for gpu in launches[0] if all(gpu in launch for launch in launches)]
    return {gpu: Track(np.log([launch[gpu] for launch in launches])) for gpu in gpus if gpus[1:]}


def _groups(results: Results) -> Groups:
    groups: Groups = {}
    for one in (one for one in results.measurements if one.runs):
        for phase, track in main_tracks(one).items():
            figure = "/".join(filter(None, (one.case.problem, one.label))) + f", {phase}"
            hosts = tuple(one.case.hosts) or (one.record.seats[0].node if one.record else "",)
            groups.setdefault((_kind(one), figure), {})[hosts] = track.level
            for gpu, own in _gpu_tracks(one, phase).items() if _kind(one) == Kind.NODE else ():
                groups.setdefault((Kind.GPU, figure), {})[*hosts, gpu] = own.level
    levels = iter(sharing_variance([x for group in groups.values() for x in group.values()]))
    return {key: {member: next(levels) for member in group} for key, group in groups.items()}


def _usual(levels: Sequence[Level]) -> Level:
    """The lower median, so that even with half of them slow it is a sound one's."""
    middle = median_low(level.log for level in levels)
    if len(levels) < FEWEST_FOR_SCATTER:
        return next(level for level in levels if level.log == middle)
    # Sound members differ too, as chips do.
    scatter = (median(abs(level.log - middle) for level in levels) / NORMAL_QUARTILE) ** 2
    return Level(middle, scatter, 1, len(levels) - 1)


def _is_suspect(ratio: Ratio, threshold: float) -> bool:
    """Among many members, noise alone puts a few just over the threshold."""
    likely = ratio.bounds(DOUBT)[0] > 1
    return ratio.value > 1 + threshold * (1 if likely else 2)


def standings(results: Results, threshold: float) -> list[Standing]:
    """Members of a kind ran at the same time, so drift does not come between them."""
    found = [
        Standing(_kind(one), tuple(one.case.hosts), one.case.problem, Verdict.FAILED, reason)
        for one in results.failures
        for reason in [f"{one.outcome}: {one.message}"]
    ]
    groups = {key: group for key, group in _groups(results).items() if len(group) > 1}
    family = sum(map(len, groups.values()))
    for (kind, figure), group in groups.items():
        usual = _usual(list(group.values()))
        for member, level in group.items():
            ratio = ratio_between(usual, level, drift=0)
            bounds, verdict = ratio.bounds(MAIN_RISK / family), Verdict.SAME
            if ratio.value > 1 + threshold and bounds[0] > 1:
                verdict = Verdict.SLOWER
            elif ratio.error == math.inf or _is_suspect(ratio, threshold):
                verdict = Verdict.INCONCLUSIVE
            times = math.exp(level.log), math.exp(usual.log)
            found.append(Standing(kind, member, figure, verdict, "", *times, bounds))
    return found


def common_nodes(found: Sequence[Standing]) -> Iterator[str]:
    """Those that were slow or failed with every partner, and so are the cause themselves."""
    pairs = {one.member for one in found if one.kind == Kind.PAIR}
    bad = {one.member for one in found if one.verdict in (Verdict.SLOWER, Verdict.FAILED)} & pairs
    tried, failed = (Counter(node for pair in these for node in pair) for these in (pairs, bad))
    return (node for node, count in sorted(failed.items()) if count == tried[node] > 1)
