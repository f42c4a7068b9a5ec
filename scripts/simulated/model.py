"""A model of weak scaling, from the counts at two sizes and the measured inputs in model.toml."""

import math
from typing import NamedTuple

from simulated.counts import Counts


class Link(NamedTuple):
    halo: float  # seconds for a small exchange with all neighbours
    round: float  # seconds for a small all-reduce of two ranks
    bandwidth: float  # GB/s
    source: str = ""


class Step(NamedTuple):
    share: int  # a rank's items
    seconds: float  # on one rank
    depth: float = 0  # of the ghosts, in spacings of the items
    of: str = ""  # what the items are


def _extended(few: Counts, many: Counts, name: str, ranks: float) -> float:
    """A count of a step, along the line in log P through the two that are known. None falls."""
    before, now = float(getattr(few.step, name)), float(getattr(many.step, name))
    slope = max(now - before, 0) / math.log(many.ranks / few.ranks)
    return now + slope * math.log(ranks / many.ranks)


def _shell(items: float, depth: float) -> float:
    """In proportion to the layer around a cube of items, even where it has no depth."""
    side = math.cbrt(items)
    return 3 * side**2 + 6 * side * depth + 4 * depth**2


def efficiency(
    few: Counts, many: Counts, counted: int, step: Step, link: Link, ranks: int
) -> float:
    """`counted` is a rank's share in the counts."""
    # Multigrid's levels, and so its exchanges, follow the size of the whole mesh.
    exchanges = _extended(few, many, "exchanges", ranks * step.share / counted)
    surface = _shell(step.share, step.depth) / _shell(counted, step.depth)
    volume = surface * _extended(few, many, "sent_bytes", ranks)
    volume += _extended(few, many, "collective_bytes", ranks)
    waits = exchanges * link.halo + _extended(few, many, "rounds", ranks) * link.round
    return step.seconds / (step.seconds + waits + volume / (1e9 * link.bandwidth))
