"""Makes inputs/md_comm/W_fs.snapcoeff, by least squares. It needs an `lmp` that has SNAP."""

import tempfile
from pathlib import Path

import numpy as np
from md_record import run_lammps
from numpy.typing import NDArray

Array = NDArray[np.float64]
EDGE, CUTOFF = 3.1652, 4.73
HEADER = """\
# UNITS: metal
# A benchmark's tungsten, not for research. With zbl 4 4.8, it is a least-squares fit to the
# analytic potential of Finnis and Sinclair (1984) in shaken and strained bcc crystals, made by
# apps/md_comm/tests/fit_snap.py.
"""


def finnis_sinclair(x: Array, box: Array) -> tuple[float, Array]:
    """The energy and the forces."""
    d = x[:, None] - x[None]
    d -= box * np.round(d / box)
    r = np.linalg.norm(d, axis=2) + 9 * np.eye(len(x))
    far, near = np.minimum(r - 4.400224, 0), np.minimum(r - 3.25, 0)
    root = np.sqrt((far**2).sum(axis=1))
    quadratic = 47.1346499 - 33.7665655 * r + 6.2541999 * r**2
    slope = 2 * near * quadratic + near**2 * (2 * 6.2541999 * r - 33.7665655)
    slope -= 1.896373 * far * (1 / root[:, None] + 1 / root[None])
    energy = (near**2 * quadratic).sum() / 2 - 1.896373 * root.sum()
    return energy, -((slope / r)[..., None] * d).sum(axis=1)


def crystal(random: np.random.Generator) -> tuple[Array, Array]:
    corners = np.indices((3, 3, 3)).reshape(3, -1).T
    edges = EDGE * random.uniform(0.975, 1.025) * random.uniform(0.985, 1.015, 3)
    x = np.concatenate([corners, corners + 0.5]) * edges
    return (x + random.normal(0, random.uniform(0.01, 0.16), x.shape)) % (3 * edges), 3 * edges


def descriptors(x: Array, box: Array, folder: Path) -> Array:
    """Rows of the energy and the forces; columns of the components and of zbl's part."""
    deck = "units metal\natom_modify map array\nregion box block"
    deck += "".join(f" 0 {length}" for length in box) + "\ncreate_box 1 box\nmass 1 1\n"
    deck += "".join(f"create_atoms 1 single {a} {b} {c} units box\n" for a, b, c in x)
    deck += f"""pair_style hybrid/overlay zbl 4 4.8 zero 5
pair_coeff 1 1 zbl 74 74
pair_coeff 1 1 zero
compute b all snap {CUTOFF} 0.99363 8 0.5 1 bzeroflag 1
fix b all ave/time 1 1 1 c_b[*] file b mode vector format " %.15g"
run 0
"""
    run_lammps(deck, folder)
    return np.loadtxt(folder / "b", skiprows=4)[:-6, 1:]


def fit(folder: Path) -> Array:
    random, rows, wanted = np.random.default_rng(1984), [], []
    for _ in range(100):
        x, box = crystal(random)
        energy, forces = finnis_sinclair(x, box)
        table = descriptors(x, box, folder)
        constant = len(x) * (np.arange(len(table)) == 0)
        rows.append(np.column_stack([constant, table[:, :-1]]))
        wanted.append(np.concatenate([[energy], forces.ravel()]) - table[:, -1])
    return np.linalg.lstsq(np.concatenate(rows), np.concatenate(wanted), rcond=None)[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lines = "".join(f"{value:.10e}\n" for value in fit(Path(scratch)))
    path = Path(__file__).parents[3] / "inputs/md_comm/W_fs.snapcoeff"
    path.write_text(f"{HEADER}1 56\nW 0.5 1\n{lines}")
