"""Status 0 is believed only with a record that holds what the case asks for, placed as planned."""

import fnmatch
import itertools
from collections import Counter

from quern.case import Case
from quern.errors import unknown
from quern.results.record import Record, Seat


def _cpus(binding: str) -> set[int]:
    """Of a list such as 0-3,8."""
    spans = [[int(end) for end in span.split("-")] for span in binding.split(",") if span]
    return {cpu for span in spans for cpu in range(span[0], span[-1] + 1)}


def _spread_fault(case: Case, seats: list[Seat]) -> str:
    ranks = Counter(seat.node for seat in seats)
    if len(ranks) != case.nodes or max(ranks.values()) > case.ranks_per_node:
        found = ", ".join(f"{count} on {node}" for node, count in ranks.most_common(4))
        return (
            f"the plan was {case.ranks_per_node} rank(s) on each of {case.nodes} node(s), "
            f"but the launcher put {found}{', ...' * (len(ranks) > 4)}"
        )
    if len(list(itertools.groupby(seat.node for seat in seats))) != case.nodes:
        return "the launcher dealt the ranks round the nodes, not in blocks"
    return ""


def _node_fault(case: Case, seats: list[Seat], bound: bool) -> str:
    cpus = [_cpus(seat.binding) for seat in seats]
    cramped = case.backend == "openmp" and min(map(len, cpus)) < case.threads
    if bound and (cramped or len(set().union(*cpus)) < sum(map(len, cpus))):
        found = " and ".join(seat.binding for seat in seats[:4])
        return (
            f"ranks on {seats[0].node} were to have cores of their own, but had the CPUs {found}; "
            "give --no-bind if the launcher cannot bind, or --cores"
        )
    gpus, planned = len({seat.gpu for seat in seats}), min(len(seats), case.gpus_per_node)
    if seats[0].gpu and gpus < planned:  # earlier releases did not record it
        return f"the ranks on {seats[0].node} were to use {planned} GPUs, but shared {gpus}"
    return ""


def placement_fault(case: Case, record: Record, spread: bool, bound: bool) -> str:
    """`spread` and `bound` say what the launcher was told."""
    if record.ranks != case.ranks:
        return (
            f"it ran on {record.ranks} rank(s), not {case.ranks}; "
            "use the launcher of the MPI that the programs were built with"
        )
    nodes: dict[str, list[Seat]] = {}
    for seat in record.seats:
        nodes.setdefault(seat.node, []).append(seat)
    faults = [_spread_fault(case, record.seats)] if spread else []
    faults += [_node_fault(case, seats, bound) for seats in nodes.values()]
    return next(filter(None, faults), "")


def content_fault(case: Case, record: Record) -> str:
    if not record.runs or not record.runs[-1].phases:
        return "the deck timed nothing; it needs a run command"
    last = record.runs[-1]
    for kind, name, known in (
        ("figure", case.figure, last.foms),
        ("phase", case.phase, last.phases),
    ):
        if name and name not in known and case.runs == "last":
            return unknown(kind, name, known)
    phases = [name for run in record.runs for name in run.phases]
    for pattern in case.judge:
        if not fnmatch.filter(phases, pattern):
            return f"judge: {unknown('phase', pattern, phases)}"
    return ""
