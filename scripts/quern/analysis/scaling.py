"""Strong and weak scaling: the cases of a study, and its efficiencies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from quern.analysis.roofline import Roofs
from quern.case import Case
from quern.errors import QuernError
from quern.results.measurements import Measurement, Results


def default_counts(most: int) -> list[int]:
    return sorted({most, *(1 << power for power in range(most.bit_length()))})


def _prime_factors(number: int) -> Iterator[int]:
    factor = 2
    while number > 1:
        if number % factor:
            factor += 1
        else:
            yield factor
            number //= factor


def grown(case: Case, names: Sequence[str], count: int) -> dict[str, list[str]]:
    """Variables for exactly `count` times the work, in as nearly the same shape as can be."""
    sizes = {name: " ".join(case.variables.get(name, [])) for name in names}
    if not sizes or not all(size.isdecimal() for size in sizes.values()):
        raise QuernError(
            f"{case.name}: weak scaling needs `grow` to name whole numbers among its `variables`"
        )
    factors = dict.fromkeys(names, 1)
    for prime in reversed(list(_prime_factors(count))):
        factors[min(factors, key=factors.__getitem__)] *= prime
    return case.variables | {name: [str(int(sizes[name]) * factors[name])] for name in names}


def study_cases(
    case: Case, grow: Sequence[str], study: str, counts: Mapping[str, Sequence[int]]
) -> list[Case]:
    """`counts` has those of "ranks", of "threads", or both."""
    placements = [(count, 1) for count in counts.get("ranks", [])]
    placements += [(1, count) for count in counts.get("threads", []) if case.backend == "openmp"]
    return [
        replace(
            case,
            name=f"{case.name}/{study}/{ranks}x{threads}",
            problem=case.name,
            study=study,
            ranks=ranks,
            threads=threads,
            runs="last",
            variables=grown(case, grow, ranks * threads) if study == "weak" else case.variables,
        )
        for ranks, threads in dict.fromkeys(placements)
    ]


@dataclass(frozen=True)
class Point:
    count: int
    seconds: float
    speedup: float  # in work done a second, over the first point
    efficiency: float
    of_allowed: float | None  # the efficiency, over the best that the machine's limits leave
    mpi_share: float


@dataclass(frozen=True)
class Series:
    problem: str
    study: str
    over: str
    points: list[Point]


def _points(members: list[Measurement], roofs: Roofs) -> Iterator[Point]:
    first = members[0]
    phase = first.main_phase
    for one in (member for member in members if phase in member.phases):
        growth = one.case.cores / first.case.cores
        ideal = first.seconds(phase) / (growth if one.case.study == "strong" else 1)
        seconds, roof, first_roof = one.seconds(phase), roofs.over(one), roofs.over(first)
        allowed = None
        if roof and first_roof:
            # Cores that are really hardware threads, or that slow down together, add less.
            gained = min(growth, roof.double / first_roof.double)
            allowed = max(ideal * growth / gained, one.phases[phase][0].bytes / roof.bandwidth)
        yield Point(
            count=one.case.cores,
            seconds=seconds,
            speedup=growth * ideal / seconds,
            efficiency=ideal / seconds,
            of_allowed=allowed / seconds if allowed else None,
            mpi_share=one.mpi_share(phase),
        )


def scaling_series(results: Results) -> list[Series]:
    groups: dict[tuple[str, str, str], list[Measurement]] = {}
    for one in results.measurements:
        case = one.case
        for over, other in (("ranks", case.threads), ("threads", case.ranks)):
            if case.study and one.runs and other == 1:
                groups.setdefault((case.problem, case.study, over), []).append(one)
    roofs = Roofs(results)
    return [
        Series(*key, list(_points(sorted(members, key=lambda one: one.case.cores), roofs)))
        for key, members in groups.items()
        if len(members) > 1
    ]
