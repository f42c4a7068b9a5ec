"""The least time that the machine's bandwidth and arithmetic allow a phase."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from quern.analysis.ratio import FEWEST_LAUNCHES
from quern.case import Case
from quern.results.measurements import Measurement, Results
from quern.results.record import Phase

STREAMS = ("copy", "triad", "dot", "axpy")


def _key(case: Case) -> tuple[str, int, int]:
    return case.backend, case.cores, max(1, case.nodes)


def limit_cases(cases: Sequence[Case], inputs: Path) -> list[Case]:
    """A case of runtime_bench for each back end, and number of cores or GPUs and of nodes in use."""
    firsts = {_key(case): case for case in reversed(cases) if not case.command}
    return [
        Case(
            name=f"limits/{backend}/{cores}" + f"/nodes={nodes}" * (nodes > 1),
            program="runtime_bench",
            deck=str(inputs / "runtime_bench/in.limits"),
            variables={"n": [str(_items_past_caches(backend, cores, nodes))]},
            backend=backend,
            ranks=case.ranks,
            threads=case.threads,
            nodes=case.nodes,
            gpus_per_node=case.gpus_per_node,
            repeats=FEWEST_LAUNCHES,
            study="limits",
        )
        for (backend, cores, nodes), case in sorted(firsts.items())
        if backend != "check"
    ]


def _items_past_caches(backend: str, cores: int, nodes: int) -> int:
    return cores << 27 if backend == "cuda" else max(nodes << 25, cores << 22)


@dataclass(frozen=True)
class Roof:
    name: str
    bandwidth: float  # bytes a second
    double: float  # flops a second
    single: float

    def least_seconds(self, phase: Phase, precision: str) -> float:
        peak = self.single if precision == "single" else self.double
        return max(phase.bytes / self.bandwidth, phase.flops / peak)


def _roof(limits: Measurement) -> Roof | None:
    def best(*names: str) -> float:
        foms = limits.foms
        return 1e9 * max((foms[name].value for name in names if name in foms), default=0)

    case, bandwidth, double = limits.case, best(*STREAMS), best("fma", "fma_tensor")
    if bandwidth <= 0 or double <= 0:
        return None
    unit = ("GPU" if case.backend == "cuda" else "core") + "s" * (case.cores > 1)
    name = f"{case.backend} on {case.cores} {unit}" + f" of {case.nodes} nodes" * (case.nodes > 1)
    return Roof(name, bandwidth, double, best("fma_single") or 2 * double)


class Roofs:
    """Those that were measured along with the results."""

    def __init__(self, results: Results) -> None:
        self.measured = {
            _key(one.case): roof
            for one in results.everything
            if one.case.study == "limits" and (roof := _roof(one))
        }

    def over(self, one: Measurement) -> Roof | None:
        return self.measured.get(_key(one.case))

    def share(self, one: Measurement, phase: str) -> float | None:
        """The least time over the measured time, if the phase has a model."""
        roof = self.over(one)
        precision = one.runs[0].notes.get("precision", "double")
        least = roof.least_seconds(one.phases[phase][0], precision) if roof else 0
        return least / one.seconds(phase) if least > 0 else None
