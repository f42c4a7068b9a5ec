"""The sizes of CEED's bake-off problems: boxes of 2^s elements."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from quern.case import Case
from quern.errors import QuernError
from quern.suite.sizes import count_of

LAST_PROBLEM, LAST_ORDER = 6, 8
LARGEST_A_CORE, LARGEST_A_GPU = 6e5, 4e7  # DoF, well past the caches

# Sizes up to this share of those run in one launch, which would otherwise take longer than they do.
# A larger one is alone, so that it costs no others if it does not fit.
SHARED = 1 / 8


def box_of(power: int) -> tuple[int, ...]:
    """2^power elements, spread evenly over the axes and x first."""
    return tuple(1 << (power + 2 - axis) // 3 for axis in range(3))


def _setting(case: Case, name: str, last: int) -> int:
    word = " ".join(case.variables.get(name, []))
    if word not in map(str, range(1, last + 1)):
        raise QuernError(f"{case.name}: its variable {name} must be from 1 to {last}, not '{word}'")
    return int(word)


def _with_sizes(case: Case, powers: Sequence[int]) -> Case:
    sides = zip(*map(box_of, powers), strict=True)
    mesh = {f"n{axis}": list(map(str, side)) for axis, side in zip("xyz", sides, strict=True)}
    return replace(
        case,
        name=f"{case.name}/s={powers[0]}" + f"-{powers[-1]}" * (len(powers) > 1),
        problem=case.name,
        variables=case.variables | mesh,
        study="sizes",
        runs="all",
    )


def size_cases(case: Case, smallest: float, largest: float | None) -> list[Case]:
    """The cases of one curve, between two counts of DoF for each node or GPU."""
    order, on_gpus = _setting(case, "order", LAST_ORDER), case.backend == "cuda"
    components = 1 if _setting(case, "bp", LAST_PROBLEM) % 2 else 3
    units = count_of(case, "gpu" if on_gpus else "node")
    usual = LARGEST_A_GPU if on_gpus else LARGEST_A_CORE * case.cores / units
    largest = largest or usual

    def dofs(power: int) -> float:
        return components * math.prod(order * side + 1 for side in box_of(power)) / units

    every_rank_has_one = itertools.count((case.ranks - 1).bit_length())
    fitting = itertools.takewhile(lambda power: dofs(power) <= largest, every_rank_has_one)
    if not (powers := [power for power in fitting if dofs(power) >= smallest]):
        raise QuernError(
            f"{case.name}: no box of 2^s elements, with one for each rank, has between "
            f"{smallest:.0f} and {largest:.0f} DoF a {'GPU' if on_gpus else 'node'}; "
            "widen --smallest and --largest"
        )
    small = [power for power in powers if dofs(power) <= SHARED * usual]
    launches = [small, *([power] for power in powers[len(small) :])]
    return [_with_sizes(case, launch) for launch in launches if launch]
