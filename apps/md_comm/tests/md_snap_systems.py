"""Decks for SNAP, zbl and the hybrid styles, and what LAMMPS printed for them on one rank.

After changing a deck, run this file to record lammps_snap.tsv anew from an `lmp` that has SNAP.
"""

from pathlib import Path

import numpy as np
from md_potentials import write_potentials
from md_record import Record
from md_systems import crystal

ELEMENTS = {"Aa": (0.5, 1), "Bb": (0.43, 0.7), "Cc": (0.54, -0.4)}
MANY = {f"E{n}": (0.44 + 0.01 * n, 1 - 0.1 * n) for n in range(9)}


def snap_files(twojmax, elements=ELEMENTS, **more):
    """The two files of an invented potential, which is weak enough for a few steps."""
    spins = range(twojmax + 1)
    count = sum(
        j2 <= j1 <= j <= j1 + j2 and (j1 + j2 + j) % 2 == 0
        for j1 in spins
        for j2 in spins
        for j in spins
    )
    squares = count * (count + 1) // 2 * more.get("quadraticflag", 0)
    sizes = np.concatenate([[2], np.full(count, 0.2 / count), np.full(squares, 0.002 / count**2)])
    coeffs = f"# An invented potential\n{len(elements)} {len(sizes)}\n"
    for n, (name, (radius, weight)) in enumerate(elements.items()):
        values = sizes * np.sin((n + 1 + np.arange(len(sizes))) ** 2)
        coeffs += f"{name} {radius} {weight}\n" + "".join(f"{v:.8e} # c\n" for v in values)
    parameters = {"rcutfac": 4.2, "twojmax": twojmax, **more}
    return coeffs, "".join(f"{key} {value}\n" for key, value in parameters.items())


FILES = {
    **{f"j{twojmax}": snap_files(twojmax) for twojmax in (0, 1, 2, 3, 4, 7, 8, 11, 14)},
    "flags": snap_files(3, bzeroflag=0, switchflag=0, rfac0=0.8, chunksize=64, chemflag=0),
    "rmin0": snap_files(3, rmin0=2.75),
    "quadratic": snap_files(4, quadraticflag=1),
    "quadratic0": snap_files(3, quadraticflag=1, bzeroflag=0, rmin0=0.4),
    "quadratic10": snap_files(10, {"Aa": (0.4, 1)}, quadraticflag=1),
    "many": snap_files(2, MANY),
}


def write_files(folder: Path):
    write_potentials(folder)
    for name, (coeffs, parameters) in FILES.items():
        (folder / f"{name}.c").write_text(coeffs)
        (folder / f"{name}.p").write_text(parameters)


def metal(cells="0 3 0 3 0 2", units="metal", before=""):
    """Three types in a shaken bcc crystal."""
    box = crystal(cells, "bcc 3.2", 3, units, "basis 2 2")
    return f"""{before}{box}
region slab block 0.7 1.7 INF INF INF INF
set region slab type 3
mass * 90
displace_atoms all random 0.05 0.05 0.05 4711
neighbor 0.2 bin
neigh_modify every 1 delay 0 check yes
velocity all create 3000 87287 loop geom
fix move all nve
"""


def snap(name, elements="Aa Bb Cc", part=""):
    return f"pair_coeff * * {part} {name}.c {name}.p {elements}\n"


def steps(count=4, dt=0.004):
    """The sums of squares show each atom's energy and stress."""
    stresses = " ".join(f"c_stress[{n}]" for n in range(1, 7))
    return f"""
compute energy all pe/atom
compute stress all stress/atom NULL pair
compute squares all reduce sumsq c_energy {stresses}
thermo_style custom step temp pe press pxx pzz pxy pxz pyz c_squares[*]
thermo_modify format float %.15g
timestep {dt}
run {count}
"""


SNAP = "pair_style snap\n"
TINY, PAIR = metal("0 2 0 1 0 2"), metal("0 1 0 1 0 1")
OVERLAY = metal() + "pair_style hybrid/overlay "
ZBL = "pair_coeff 1 1 {0} 14 14\npair_coeff 2 2 {0} 6 6\npair_coeff 3 3 {0} 9 9\n".format
SYSTEMS = {
    **{f"twojmax {j}": TINY + SNAP + snap(f"j{j}") + steps() for j in (0, 1, 3, 7, 8)},
    "twojmax 11": PAIR + SNAP + snap("j11", "Bb Bb Aa") + steps(0),
    "twojmax 14": PAIR + SNAP + snap("j14", "Bb Bb Aa") + steps(0),
    "quadratic 10": PAIR + SNAP + snap("quadratic10", "Aa Aa Aa") + steps(0),
    "new lists": metal() + SNAP + snap("j4", "Cc Aa Cc") + steps(16),
    "flags": TINY + SNAP + snap("flags") + steps(0),
    "within rmin0": TINY + SNAP + snap("rmin0") + steps(0),
    "quadratic": metal() + SNAP + snap("quadratic") + steps(),
    "quadratic without bzero": TINY + SNAP + snap("quadratic0") + steps(),
    "nine elements": TINY + SNAP + snap("many", "E8 E0 E7") + steps(),
    "other files": TINY + SNAP + snap("j3") + steps(1) + snap("j2", "Cc Bb Aa") + "run 2\n",
    "a slab and a lone atom": metal("0 2 0 2 0 9", before="boundary p p f\n")
    + "region above block INF INF INF INF 1.7 INF\ndelete_atoms region above\n"
    + "displace_atoms all move 0 0 1\ncreate_atoms 2 single 1 1 7\n"
    + SNAP
    + snap("j2")
    + steps(),
    "two dimensions": "units metal\ndimension 2\nlattice hex 2.9\nregion box block 0 4 0 3 -0.5 0.5\n"
    + "create_box 1 box\ncreate_atoms 1 box\nmass 1 90\nvelocity all create 3000 87287 loop geom\n"
    + "fix move all nve\npair_style snap\n"
    + snap("j3", "Aa")
    + steps().replace("c_stress[3]", "").replace("c_stress[5] c_stress[6]", ""),
    "exclusions": metal() + SNAP + snap("j2") + "neigh_modify exclude type 1 3\n" + steps(),
    "zbl": metal() + "pair_style zbl 2.9 4.1\n" + ZBL("") + "pair_coeff 2 3 20 5\n" + steps(),
    "zbl of one kind": metal(units="real")
    + "pair_style zbl 3 4\npair_coeff * * 9 9\n"
    + steps(dt=2),
    "zbl unswitched": metal(units="lj").replace("bcc 3.2", "bcc 0.06").replace("3000", "0.1")
    + "pair_style zbl 3.9 3.9\npair_modify shift yes\n"
    + ZBL("")
    + steps(),
    "snap on zbl": OVERLAY + "zbl 3 4.6 snap\n" + ZBL("zbl") + snap("j3", part="snap") + steps(),
    "snap twice": OVERLAY
    + "snap lj/cut 4 snap\npair_coeff * 2 lj/cut 0.01 2.4\npair_coeff 1 3 none\n"
    + snap("j2", "Aa Bb NULL", "snap 2")
    + snap("j1", "NULL Cc Aa", "snap 1")
    + steps(),
    "pairwise parts": OVERLAY
    + "lj/cut 4 morse 4.4 lj/cut 5\npair_coeff * * lj/cut 2 0.02 2.4\npair_coeff 1 2 none\n"
    + "pair_coeff 1 1*2 morse 0.1 1.4 2.9\npair_coeff 2* 3 lj/cut 1 0.01 2.5 3.6\n"
    + "pair_modify shift yes\n"
    + steps(),
    "mixed in a part": OVERLAY
    + "lj/cut 4 zbl 3 4\npair_coeff 1 1 lj/cut 0.02 2.4\npair_coeff 2 2 lj/cut 0.03 2.1 5\n"
    + "pair_coeff * 3 zbl 9 9\npair_modify mix arithmetic tail yes\n"
    + steps().replace("c_squares[*]", ""),
    "eam on zbl": OVERLAY
    + "eam/fs zbl 2.6 3 eam\npair_coeff * * zbl 9 9\npair_coeff 2 2 eam a.eam\n"
    + "pair_coeff * * eam/fs abc.eam.fs Cc NULL Aa\n"
    + steps(),
    "hybrid": metal()
    + "pair_style hybrid morse 4 eam/alloy zero 3\npair_coeff * * morse 0.1 1.4 2.9\n"
    + "pair_coeff * * eam/alloy abc.eam.alloy NULL Bb Aa\npair_coeff 1 3 zero\n"
    + steps(),
    "zero": TINY + "pair_style zero 3 nocoeff\npair_coeff * *\n" + steps(),
}

RECORD = Record(SYSTEMS, Path(__file__).with_name("lammps_snap.tsv"), write_files)

if __name__ == "__main__":
    RECORD.renew()
