"""A model of weak scaling, from the counts at two sizes and the measured inputs in model.toml."""

import math
from typing import NamedTuple

from simulated.counts import Counts


class Link(NamedTuple):
    halo: float  # seconds for a small exchange with all neighbours
    round: float  # seconds for a small all-reduce of two ranks
    bandwidth: float  # GB/s


def _extended(few: Counts, many: Counts, name: str, ranks: float) -> float:
    """A count of a step, along the line in log P through the two that are known. None falls."""
    before, now = float(getattr(few.step, name)), float(getattr(many.step, name))
    slope = max(now - before, 0) / math.log(many.ranks / few.ranks)
    return now + slope * math.log(ranks / many.ranks)


def efficiency(
    few: Counts, many: Counts, scale: float, seconds: float, link: Link, ranks: int
) -> float:
    """For a share `scale` times the counted one, whose step takes `seconds` on one rank."""
    # Multigrid's levels, and so its exchanges, follow the size of the whole mesh.
    exchanges = _extended(few, many, "exchanges", ranks * scale)
    surface = _extended(few, many, "sent_bytes", ranks) * math.pow(scale, 2 / 3)
    volume = surface + _extended(few, many, "collective_bytes", ranks)
    waits = exchanges * link.halo + _extended(few, many, "rounds", ranks) * link.round
    return seconds / (seconds + waits + volume / (1e9 * link.bandwidth))
