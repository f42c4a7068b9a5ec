"""Bounds on the counts, which rise with the logarithm of the number of ranks."""

import math
from collections.abc import Iterator, Mapping, Sequence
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
    tables: Mapping[str, int]  # functions that may make a table of ranks, and its bytes for each
    gathered: int = 0  # more peers for each eightfold of ranks, which adds a stage of gathering


# Every rank's box (48 bytes) and the tree of cuts (24), and the kernels' copy of that tree.
PARTITION = {"qn_cut_tree_begin": 48, "qn_partition_cuts": 24}

# Choosing the cuts by weight takes a queue of branches for a moment, and all ranks learn each cut.
BALANCED = {**PARTITION, "qn_partition_weighted": 64, "cut_level": 5}

# Bisection leaves 27 ranks with irregular boxes, so this list of neighbours is not yet full there.
STILL_FILLING = "insert_partner"

# Peers, exchanges, sends, bytes sent, collective rounds and collective bytes, with room for about
# half as much again. Peers stay well short of all 63.
NOTHING = Traffic(0, 0, 0, 0, 0, 0)
BOUNDS = {
    "lj": Bounds(
        Traffic(32, 2, 42, 60e3, 6, 16), Traffic(38, 90, 1200, 1.8e6, 1900, 27e3), 1.1e6, PARTITION
    ),
    "read_data": Bounds(NOTHING, Traffic(38, 80, 220, 100e3, 1600, 420e3), 4e6, PARTITION),
    "replicate": Bounds(NOTHING, Traffic(38, 80, 220, 100e3, 1600, 78e3), 4e6, PARTITION),
    "collide": Bounds(
        Traffic(32, 3, 54, 6400, 12, 32), Traffic(50, 120, 950, 450e3, 2400, 31e3), 1.1e6, BALANCED
    ),
    "cg": Bounds(
        Traffic(26, 1, 26, 5900, 24, 300), Traffic(38, 33, 560, 82e3, 800, 3900), 410e3, {}
    ),
    "multigrid": Bounds(
        Traffic(40, 8, 140, 38e3, 32, 380),
        Traffic(44, 60, 1100, 250e3, 850, 4500),
        560e3,
        {},
        gathered=4**3 - 1,  # the patches that overlap a cube of eight ranks
    ),
    "qr": Bounds(Traffic(0, 0, 0, 0, 27, 150e3), Traffic(12, 4, 4, 64, 350, 370e3), 700e3, {}),
    "gemm": Bounds(Traffic(0, 0, 0, 0, 6, 16), Traffic(12, 4, 4, 64, 300, 2000), 420e3, {}),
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


def _sites(series: Sequence[Counts], tables: Mapping[str, int]) -> Iterator[str]:
    last = series[-1]
    for site, size in last.job.sites.items():
        if not all(_keeps_pace(site, *pair) for pair in pairwise(series)):
            continue
        callers = callers_of(last.program, site)
        if last.ranks <= STATED_RANKS and callers[0] == STILL_FILLING:
            continue
        if size > last.ranks * next((tables[name] for name in callers if name in tables), 0):
            sizes = ", ".join(f"{one.job.sites[site]} on {one.ranks}" for one in series)
            yield f"{site.kind} in {' < '.join(callers)}: its bytes are {sizes} ranks"


def excesses(series: Sequence[Counts], bounds: Bounds) -> list[str]:
    """The series is of more and more ranks, with the same share for each."""
    return [*_totals(series[-1], bounds), *_sites(series, bounds.tables)]
