"""The problems that are counted. Each keeps a rank's share the same as ranks are added."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from simulated.counts import Counts, Job, simulate

INPUTS = Path(__file__).resolve().parents[2] / "inputs"
SET_UP = Path(__file__).resolve().with_name("in.set_up")

Sizes = Callable[[int], dict[str, object]]


@dataclass(frozen=True)
class Case:
    name: str
    program: str
    deck: str | Path  # among the program's own, or anywhere
    share: int  # a rank's atoms, particles, elements, rows or matrices
    sizes: Sizes  # the deck's variables, for a cube of ranks with this side
    step: str = ""  # the variable that counts steps, or --repeat; none if it only sets up
    steps: tuple[int, int] = (0, 0)  # of two jobs, whose difference leaves out the set-up
    data: Callable[[int], str] | None = None  # the text of atoms.data


def _cube(names: str, each: int, **others: object) -> Sizes:
    return lambda side: {**dict.fromkeys(names.split(), each * side), **others}


def _line(name: str, each: int, **others: object) -> Sizes:
    return lambda side: {name: each * side**3, **others}


def _crystal(side: int) -> str:
    """A data file with 27 atoms for each of side³ ranks.

    All ranks get a file's first 256 kB, for its header. Comments take even a small one past that.
    """
    comment = "#" * 1250
    spacing, cells = 1.2, 3 * side
    places = itertools.product([f"{spacing * (i + 0.5):.1f}" for i in range(cells)], repeat=3)
    lines = ["A simple cubic crystal", "", f"{cells**3} atoms", "1 atom types"]
    lines += [f"0 {spacing * cells:.1f} {axis}lo {axis}hi" for axis in "xyz"]
    lines += ["", "Masses", "", "1 1", "", "Atoms", ""]
    lines += [f"{number} 1 {' '.join(place)} {comment}" for number, place in enumerate(places, 1)]
    return "\n".join(lines) + "\n"


def _solver(name: str, precond: str) -> Case:
    sizes = _cube("nx ny nz", 8, precond=precond, tol=0)
    return Case(name, "fem_box", "in.minife", 8**3, sizes, "maxit", (1, 3))


CASES = (
    Case("lj", "md_comm", "in.lj", 256, _cube("nx ny nz", 4), "steps", (1, 21)),
    Case("read_data", "md_comm", SET_UP, 27, lambda _: {"copies": 1}, data=_crystal),
    Case("replicate", "md_comm", SET_UP, 27, _cube("copies", 1), data=lambda _: _crystal(1)),
    Case("collide", "sparta_scan", "in.collide", 640, _cube("x y z", 4), "steps", (3, 6)),
    _solver("cg", "none"),
    _solver("multigrid", "multigrid"),
    Case("qr", "gram_schmidt", "in.qr", 512, _line("rows", 512, cols=32), "--repeat", (1, 2)),
    Case("gemm", "gemm_batched", "in.gemm", 16, _line("batch", 16), "calls", (1, 5)),
)


def _job(case: Case, program: Path, side: int, steps: dict[str, int]) -> Job:
    deck = INPUTS / case.program / case.deck
    words: list[object] = ["-in", deck, "--backend", "serial", "-log", "none"]
    for name, value in {"--repeat": 1, **case.sizes(side), **steps}.items():
        words += [name, value] if name.startswith("--") else ["-var", name, value]
    files = {"atoms.data": case.data(side)} if case.data else {}
    job, printed = simulate(program, side**3, words, files)
    if "\nVERIFY PASS\n" not in printed:
        raise RuntimeError(f"{case.name} did not pass on {side**3} ranks:\n{printed}")
    return job


def count(case: Case, build: Path, side: int) -> Counts:
    """On side³ ranks."""
    program = build / "tests" / f"{case.program}_simulated"
    if not case.step:
        job = _job(case, program, side, {})
        return Counts(program, side**3, job.traffic(less=job), job)
    short, long = (_job(case, program, side, {case.step: steps}) for steps in case.steps)
    return Counts(program, side**3, long.traffic(short, case.steps[1] - case.steps[0]), long)
