"""What the tests of sparta_scan share: the shipped gases, and small decks of them."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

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


def totals(result: Result, label: str) -> list[int]:
    """A summary line's count, for each run."""
    lines = [line.split("=") for line in result.lines(label) if "=" in line]
    return [int(value.split()[0]) for _, value in lines]
