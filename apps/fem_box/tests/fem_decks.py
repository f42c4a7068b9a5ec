"""Decks of several fem_box runs, and what each run printed."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from runtime.testing.programs import Result

OPERATORS = ("csr", "sliced", "stored", "free")
PRECONDITIONERS = ("none", "jacobi", "multigrid")
DECOMPOSITIONS = ("node", "elem")
BUBBLES = {
    "fixture": (1.1, 1.2, 1.3),
    "minife": (0, 0, 0),
    "fenl": (1, 1, 1),
    "manufactured": (1.1, 1.2, 1.3),
}


@dataclass(frozen=True)
class Case:
    problem: str
    size: tuple[int, int, int]
    order: int = 1
    decompose: str = "node"
    operator: str = "free"
    precond: str = "multigrid"
    tol: float = 1e-10
    maxit: int = 5000
    bubble: tuple[float, float, float] | None = None

    def commands(self) -> str:
        size = " ".join(map(str, self.size))
        bubble = " ".join(map(str, self.bubble or BUBBLES[self.problem]))
        return (
            f"problem {self.problem}\n"
            f"mesh {size} order {self.order} decompose {self.decompose} bubble {bubble}\n"
            f"operator {self.operator}\nprecond {self.precond}\n"
            f"cg tol {self.tol} maxit {self.maxit} print 1\nrun\n"
        )


@dataclass(frozen=True)
class BakeOff:
    bp: int
    order: int
    size: tuple[int, int, int]
    eps: float = 0.3
    precond: str = "jacobi"
    tol: float = 1e-12
    maxit: int = 20000
    geometry: str = "stored"
    decompose: str = "elem"
    shuffle: bool = False

    def commands(self) -> str:
        size = " ".join(map(str, self.size))
        return (
            f"problem bp{self.bp}\n"
            f"mesh {size} order {self.order} kershaw {self.eps} decompose {self.decompose}"
            f" shuffle {'yes' if self.shuffle else 'no'}\n"
            f"operator tensor\ngeometry {self.geometry}\nprecond {self.precond}\n"
            f"cg tol {self.tol} maxit {self.maxit} print 1\nrun\n"
        )


def deck_of(cases: Iterable[Case | BakeOff]) -> str:
    return "".join(case.commands() for case in cases)


@dataclass(frozen=True)
class Solve:
    """One run's part of the output."""

    printed: Result
    iterations: int
    norm: float
    error: float

    @property
    def residuals(self) -> NDArray[np.float64]:
        """CG's after each update, or Newton's after each step."""
        (table,) = self.printed.printed_tables("Updates") or self.printed.printed_tables("Newton")
        return table["Residual"]

    @property
    def work(self) -> list[float]:
        """A bake-off run's b'u, for each component."""
        (line,) = self.printed.lines("b'u")
        return [float(word) for word in line.split()[1:]]


def runs_of(result: Result) -> list[Result]:
    parts = re.split(r"^Problem ", result.stdout, flags=re.MULTILINE)[1:]
    return [replace(result, stdout=part) for part in parts]


def solves_of(result: Result) -> list[Solve]:
    solves = []
    for part in runs_of(result):
        (line,) = part.lines("CG iterations")
        iterations, norm, error = (field.split()[-1] for field in line.split(","))
        solves.append(Solve(part, int(iterations), float(norm), float(error)))
    return solves
