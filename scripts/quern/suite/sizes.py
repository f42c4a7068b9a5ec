"""Problems that grow with the machine."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from quern.case import Case
from quern.errors import QuernError


def _prime_factors(number: int) -> Iterator[int]:
    factor = 2
    while number > 1:
        if number % factor:
            factor += 1
        else:
            yield factor
            number //= factor


def grown(case: Case, names: Sequence[str], count: int) -> Case:
    """With exactly `count` times the work, in as nearly the same shape as can be."""
    sizes = {name: " ".join(case.variables.get(name, [])) for name in names}
    if not sizes or not all(size.isdecimal() for size in sizes.values()):
        raise QuernError(
            f"{case.name}: for the problem to grow, `grow` must name whole numbers among its "
            "`variables`"
        )
    factors = dict.fromkeys(names, 1)
    for prime in reversed(list(_prime_factors(count))):
        factors[min(factors, key=factors.__getitem__)] *= prime
    larger = {name: [str(int(sizes[name]) * factors[name])] for name in names}
    return replace(case, variables=case.variables | larger)


def count_of(case: Case, per: str) -> int:
    """How many of what the suite's key `per` names the case runs on."""
    nodes = max(1, case.nodes)
    gpus = min(case.ranks, case.gpus_per_node * nodes) or nodes
    return {"job": 1, "node": nodes, "gpu": gpus, "core": case.cores}[per]
