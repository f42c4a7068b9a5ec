"""Bounds on the counts, which rise with the logarithm of the number of ranks."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from simulated.counts import Counts, Site, Traffic, callers_of

STATED_RANKS = 64

# The sides of the cubes of ranks that are compared, by the ranks of the largest.
SERIES = {64: (2, 3, 4), 512: (4, 8)}


class Bounds(NamedTuple):
    """On STATED_RANKS ranks."""

    step: Traffic
    job: Traffic
    memory: float
    gathered: int = 0  # more peers for each eightfold of ranks, which adds a stage of gathering


# Bisection leaves 27 ranks with irregular boxes, so these lists of neighbours are not yet full
# there. On a line of ranks they are full at once.
STILL_FILLING = ("insert_partner", "reserve_blocks")

# Peers, exchanges, sends, bytes sent, collective rounds and collective bytes, with room for about
# half as much again. Peers stay well short of all 63.
NOTHING = Traffic(0, 0, 0, 0, 0, 0)
BOUNDS = {
    "lj": Bounds(Traffic(32, 2, 42, 60e3, 6, 16), Traffic(38, 90, 1200, 1.8e6, 1900, 27e3), 1.1e6),
    "read_data": Bounds(NOTHING, Traffic(38, 80, 220, 100e3, 1600, 420e3), 4e6),
    "replicate": Bounds(NOTHING, Traffic(38, 80, 220, 100e3, 1600, 78e3), 4e6),
    "collide": Bounds(
        Traffic(32, 3, 54, 6400, 12, 32), Traffic(50, 120, 950, 450e3, 2400, 31e3), 1.1e6
    ),
    "cg": Bounds(Traffic(26, 1, 26, 5900, 24, 300), Traffic(38, 33, 560, 82e3, 800, 3900), 410e3),
    "multigrid": Bounds(
        Traffic(40, 8, 140, 38e3, 32, 380),
        Traffic(44, 60, 1100, 250e3, 850, 4500),
        560e3,
        gathered=4**3 - 1,  # the patches that overlap a cube of eight ranks
    ),
    "qr": Bounds(Traffic(0, 0, 0, 0, 27, 150e3), Traffic(12, 4, 4, 64, 350, 370e3), 700e3),
    "gemm": Bounds(Traffic(0, 0, 0, 0, 6, 16), Traffic(12, 4, 4, 64, 300, 2000), 420e3),
}


def _totals(counts: Counts, bounds: Bounds) -> Iterator[str]:
    rise = math.log(counts.ranks, STATED_RANKS)
    names = [f"{name} of a {span}" for span in ("step", "job") for name in Traffic._fields]
    found = *counts.step, *counts.job.traffic(), counts.job.memory
    stated = *bounds.step, *bounds.job, bounds.memory
    for name, value, most in zip([*names, "memory"], found, stated, strict=True):
        limit = rise * most
        if bounds.gathered and name.startswith("peers"):
            limit = most + bounds.gathered * math.log(counts.ranks / STATED_RANKS, 8)
        if value > limit:
            yield f"{name}: {value:g} on {counts.ranks} ranks, which is over {limit:g}"


def _keeps_pace(site: Site, few: Counts, many: Counts) -> bool:
    """With the ranks. Slower growth is that of lists of peers, which fill up and double."""
    growth = (many.ranks / few.ranks) ** 0.75
    return bool(many.job.sites.get(site, 0) > growth * few.job.sites.get(site, math.inf))


def growing_sites(series: Sequence[Counts], filling: Sequence[str] = ()) -> Iterator[str]:
    """The allocations and collectives whose size keeps pace with the ranks."""
    last = series[-1]
    for site in last.job.sites:
        if not all(_keeps_pace(site, *pair) for pair in pairwise(series)):
            continue
        callers = callers_of(last.program, site)
        if callers[0] in filling:
            continue
        sizes = ", ".join(f"{one.job.sites[site]} on {one.ranks}" for one in series)
        yield f"{site.kind} in {' < '.join(callers)}: its bytes are {sizes} ranks"


def excesses(series: Sequence[Counts], bounds: Bounds) -> list[str]:
    """The series is of more and more ranks, with the same share for each."""
    filling = STILL_FILLING if series[-1].ranks <= STATED_RANKS else ()
    return [*_totals(series[-1], bounds), *growing_sites(series, filling)]
