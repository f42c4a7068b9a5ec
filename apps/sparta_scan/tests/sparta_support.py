"""What the tests of sparta_scan share: the shipped gases, and small decks of them."""

import math
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from runtime.testing.programs import Result, Runner

BOLTZMANN = 1.380649e-23
DECKS = Path(__file__).resolve().parents[3] / "inputs/sparta_scan"


class Gas(NamedTuple):
    mass: float
    diameter: float
    omega: float
    alpha: float


TREF = 273.15
ARGON = Gas(6.634e-26, 4.11e-10, 0.81, 1.40)
HELIUM = Gas(6.646e-27, 2.30e-10, 0.66, 1.26)
NITROGEN = Gas(4.652e-26, 4.11e-10, 0.74, 1.36)


def simulate(
    run: Runner, deck: str, *flags: str, program: str = "sparta_scan", **options: Any
) -> Result:
    """Runs a deck beside the shipped data files, unless the test has put its own there."""
    for name in ("gas.species", "gas.vss"):
        if not (run.folder / name).exists():
            shutil.copy(DECKS / name, run.folder)
    return run(program, deck, *flags, **options)


def box(
    cells: tuple[int, int, int] = (4, 4, 4),
    boundary: str = "r r r",
    species: str = "Ar",
    dimension: int = 3,
) -> str:
    """An empty box of 10 micrometre cells, which the density would fill with ten particles each."""
    x, y, z = (count * 1e-5 for count in cells)
    return f"""seed 77
        dimension {dimension}
        boundary {boundary}
        create_box 0 {x} 0 {y} {f"0 {z}" if dimension == 3 else "-0.5 0.5"}
        create_grid {cells[0]} {cells[1]} {cells[2]}
        global nrho 7e22 fnum {7e6 if dimension == 3 else 7e11}
        species gas.species {species}
        timestep 7e-9
        """


def write_surface(path: Path, elements: ArrayLike) -> None:
    """Takes the vertices of each line or triangle."""
    rows = np.asarray(elements, dtype=float)
    kind = "lines" if rows.shape[1] == 2 else "triangles"
    text = [f"A body\n\n{len(rows)} {kind}\n\n{kind.title()}\n"]
    text += [" ".join(map(repr, [n + 1, *row.ravel().tolist()])) for n, row in enumerate(rows)]
    path.write_text("\n".join(text) + "\n")


def outline(*points: ArrayLike) -> NDArray[np.float64]:
    """The lines of a polygon, which is solid if its points run clockwise."""
    return np.stack([np.array(points, dtype=float), np.roll(points, -1, axis=0)], axis=1)


def disc(lines: int) -> NDArray[np.float64]:
    """About the origin, with its vertices at radius 1."""
    angles = -2 * np.pi * (np.arange(lines) + 0.3) / lines
    return outline(*np.transpose([np.cos(angles), np.sin(angles)]))


def ball(halvings: int) -> NDArray[np.float64]:
    """An octahedron whose edges are halved so often, with its vertices at radius 1."""
    faces = np.eye(3)[None]
    for axis in range(3):
        faces = np.concatenate([faces, faces[:, ::-1] * (1 - 2 * np.eye(3)[axis])]) + 0.0
    for _ in range(halvings):
        middles = faces + np.roll(faces, -1, axis=1)
        middles /= np.linalg.norm(middles, axis=2, keepdims=True)
        corners = [np.stack([faces[:, n], middles[:, n], middles[:, n - 1]], 1) for n in range(3)]
        faces = np.concatenate([middles, *corners])
    return faces


def normals_and_areas(elements: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The normals point into the gas, and have three components."""
    edges = elements[:, 1:] - elements[:, :1]
    if elements.shape[1] == 2:
        vectors = np.cross([0, 0, 1], np.pad(edges[:, 0], ((0, 0), (0, 1))))
    else:
        vectors = np.cross(edges[:, 0], edges[:, 1]) / 2
    areas = np.linalg.norm(vectors, axis=1)
    return vectors / areas[:, None], areas


def flux(gas: Gas, stream: float, temp: float) -> float:
    """Through a unit area, at unit density."""
    beta = math.sqrt(2 * BOLTZMANN * temp / gas.mass)
    s = stream / beta
    return beta * (math.exp(-s * s) / math.sqrt(math.pi) + s * math.erfc(-s)) / 2


def dump_frames(path: Path) -> dict[int, NDArray[np.float64]]:
    """The rows of a dump, by step."""
    parts = [part.splitlines() for part in path.read_text().split("ITEM: TIMESTEP\n")[1:]]
    return {int(lines[0]): np.loadtxt(lines[8:], ndmin=2) for lines in parts}


def datasets(path: Path, *groups: str) -> dict[str, NDArray[Any]]:
    """Those directly in the groups, by their own names."""
    with h5py.File(path) as file:
        return {name: item[()] for group in groups for name, item in file[group].items()}


def particles(path: Path) -> dict[str, NDArray[Any]]:
    return datasets(path, "particles")


def assert_same_bits(got: dict[str, NDArray[Any]], wanted: dict[str, NDArray[Any]]) -> None:
    assert got.keys() == wanted.keys()
    for name, values in wanted.items():
        np.testing.assert_array_equal(got[name], values, err_msg=name, strict=True)


def assert_count(count: float, expected: float, bias: float = 0.0) -> None:
    assert abs(count - expected) <= 4 * math.sqrt(expected) + bias * expected


def assert_drawn_from(values: ArrayLike, distribution: Any) -> None:
    assert stats.kstest(values, distribution.cdf).pvalue > 1e-4


def totals(result: Result, label: str) -> list[int]:
    """A summary line's count, for each run."""
    lines = [line.split("=") for line in result.lines(label) if "=" in line]
    return [int(value.split()[0]) for _, value in lines]
