"""Decks of grains that md_comm and LAMMPS both run, and what LAMMPS printed for them on one rank.

After changing a deck, run this file to record lammps_grains.tsv anew from `lmp`.
"""

from pathlib import Path

import numpy as np
from md_record import Record
from md_systems import LJ, crystal, run

COLUMNS = "step atoms ke c_spin pxx pyy pzz pxy pxz pyz fnorm nbuild"
SPHERES = "atom_style sphere\nnewton off\ncomm_modify vel yes\n"
LISTS = "neighbor 0.06 bin\nneigh_modify every 1 delay 0\n"
SPIN = "compute spin all erotate/sphere\n"
MOVE = "fix move all nve/sphere\n"


def hooke(constants="2000 NULL 20 NULL 0.5 1"):
    return f"pair_style gran/hooke/history {constants}\npair_coeff * *\n"


def write_spheres(path, box, x, diameter, density, v, omega, types=1):
    """A data file. All but the positions may be given once for all spheres."""
    x = np.array(x, float)
    ids = np.arange(1, len(x) + 1)
    atoms = np.column_stack([*np.broadcast_arrays(ids, types, diameter, density), x])
    motion = np.column_stack([ids, np.broadcast_to(v, x.shape), np.broadcast_to(omega, x.shape)])
    walls = (f"{lo} {hi} {axis}lo {axis}hi\n" for axis, (lo, hi) in zip("xyz", box, strict=True))
    with path.open("w") as file:
        file.write(f"spheres\n\n{len(x)} atoms\n2 atom types\n{''.join(walls)}\nAtoms\n\n")
        np.savetxt(file, atoms, "%.17g")
        file.write("\nVelocities\n\n")
        np.savetxt(file, motion, "%.17g")


def write_packing(path, cells, sizes=(0.97, 1.05), flat=False, boulder=0.0):
    """Shaken and spinning spheres near the sites of a simple cubic lattice, most of which touch.

    The lowest layer is of type 2 and at rest. A boulder takes the place of those in the middle.
    """
    random = np.random.RandomState(7)  # its numbers are the same in every release
    sites = np.indices(cells).reshape(3, -1).T + 0.5
    middle = np.array(cells) / 2
    if boulder:
        clear = np.linalg.norm(sites - middle, axis=1) > boulder / 2 + 0.47
        sites = np.vstack([sites[clear], middle])
    plane = np.array([1, 1, not flat])
    x = (sites + random.uniform(-0.02, 0.02, sites.shape)) * plane
    diameter = random.uniform(*sizes, len(x))
    diameter[-1] = boulder or diameter[-1]
    types = np.where(sites[:, 1 if flat else 2] < 1, 2, 1)
    free = (types == 1)[:, None]
    v = (random.normal(0, 0.4, x.shape) + np.array([2.5, 0, 0])) * plane * free
    omega = random.normal(0, 2, x.shape) * ([0, 0, 1] if flat else 1) * free
    box = [(0, cells[0]), (0, cells[1]), (-0.5, 0.5) if flat else (0, cells[2])]
    write_spheres(path, box, x, diameter, random.uniform(0.7, 2, len(x)), v, omega, types)


def write_packings(folder):
    write_packing(folder / "alike", (5, 4, 4), sizes=(1.01, 1.01))
    write_packing(folder / "mixed", (5, 4, 4))
    write_packing(folder / "boulder", (10, 10, 10), boulder=4.3)
    write_packing(folder / "flat", (7, 6, 1), flat=True)
    write_packing(folder / "thin", (2, 2, 3), sizes=(1.02, 1.06))


def packing(name, before=""):
    return f"{before}\n{SPHERES}read_data {name}\n{LISTS}{SPIN}timestep 0.001\n"


BASE = "group base type 2\ngroup free subtract all base\n"
OVER_BASE = BASE + (
    "neigh_modify exclude group base base\nfix weight all gravity 30 chute 26\n"
    "fix hold base freeze\nfix move free nve/sphere\n"
)
OF_FIXES = COLUMNS + " f_weight f_hold[1] f_hold[2] f_hold[3]"

SYSTEMS = {
    "chute": packing("alike", "boundary p p fs")
    + hooke("2000 NULL 20 NULL 0.5 0")
    + OVER_BASE
    + run(60, OF_FIXES + " vol"),
    "mixed sizes, in three runs": packing("mixed")
    + hooke("1500 700 15 25 0.3 1")
    + MOVE
    + run(30, COLUMNS)
    + "run 0\nrun 30\n",
    "edits between runs": packing("mixed")
    + hooke()
    + MOVE
    + run(20, COLUMNS)
    + hooke("2500 400 10 NULL 0.2 1 limit_damping")
    + "group some id 1:80:3\ndisplace_atoms some move 0.004 0 -0.003 units box\n"
    + "group gone id 7:80:9\ndelete_atoms group gone compress no\nset atom 40 diameter 1.07\n"
    + "run 20\n",
    "a boulder": packing("boulder") + hooke() + MOVE + run(16, COLUMNS),
    "frozen, then given weight": packing("mixed", "units metal")
    + hooke("0.2 NULL 0.002 NULL 0.8 1")
    + BASE
    + "fix hold base freeze\nfix weight all gravity 0.002 spherical 40 150\n"
    + MOVE
    + "neigh_modify exclude type 2 2\nfix_modify weight energy yes\n"
    + run(30, OF_FIXES + " pe"),
    "a base that drives": packing("alike", "boundary p p fs")
    + hooke()
    + OVER_BASE
    + "velocity free set 0 0 0 units box\nvelocity base set 3 0 0 units box\n"
    + run(30, OF_FIXES),
    "a belt that is not frozen": packing("alike", "boundary p p fs")
    + hooke()
    + BASE
    + "fix move free nve/sphere\nvelocity free set 0 0 0 units box\n"
    + "velocity base set 30 0 0 units box\n"
    + run(60, COLUMNS),
    "spins that stay": packing("alike")
    + hooke()
    + "fix move all nve\nvelocity all set 0 0 0 units box\n"
    + run(30, COLUMNS),
    "discs": packing("flat", "dimension 2\nboundary p fs p")
    + hooke()
    + OVER_BASE
    + "fix weight all gravity 30 vector 1 -2 5\nfix move free nve/sphere disc\n"
    + "fix flat all enforce2d\n"
    + run(40, "step atoms ke c_spin pxx pyy pxy fnorm nbuild f_weight f_hold[1] f_hold[2]"),
    "a chute that tilts, with drag": packing("mixed", "boundary p p fs")
    + hooke()
    + OVER_BASE
    + "variable tilt equal step\nvariable g equal 30+step/2\nfix weight all gravity v_g chute v_tilt\n"
    + "fix drag free viscous 0.5\n"
    + run(30, OF_FIXES),
    "stress of each sphere": packing("mixed")
    + hooke()
    + MOVE
    + "compute each all stress/atom NULL\ncompute most all reduce max c_each[*]\n"
    + run(20, "step ke c_most[*]"),
    "spheres without grains": packing("mixed")
    + hooke()
    + MOVE
    + run(10, COLUMNS)
    + "pair_style lj/cut 1.5\npair_coeff * * 0.3 0.9\nrun 10\n",
    "weight of points": crystal("0 3 0 3 0 3")
    + LJ
    + "group half id 1:108:2\nfix weight half gravity 2 vector 3 0 -4\nfix move all nve\n"
    + run(20, "step ke pe press f_weight"),
}

RECORD = Record(SYSTEMS, Path(__file__).with_name("lammps_grains.tsv"), write_packings)

if __name__ == "__main__":
    RECORD.renew()
