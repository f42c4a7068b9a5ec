"""Decks with open faces and uneven atoms, and what LAMMPS printed for them on one rank.

After changing a deck, run this file to record lammps_domains.tsv anew from `lmp`.
"""

from pathlib import Path

from md_potentials import write_potentials
from md_record import Record
from md_systems import CHECKED, HOT, LJ, crystal, moving, run

COLUMNS = "step atoms temp pe press pxx pxy xlo xhi ylo yhi zlo zhi nbuild"
STAYING = "step atoms temp pe press pxx pxy nbuild"


def drops(box, *spheres, lattice="fcc 0.8442", types="1"):
    """Spheres of `x y z radius` in a box, all in lattice cells."""
    deck = f"lattice {lattice}\nregion cells block {box}\ncreate_box {types.split()[0]} cells "
    deck += " ".join(types.split()[1:]) + "\n"
    for n, sphere in enumerate(spheres):
        deck += f"region drop{n} sphere {sphere}\ncreate_atoms 1 region drop{n}\n"
    return deck


def flying(velocity, temperature=0.7):
    return moving(temperature, lists=CHECKED) + f"velocity all set {velocity} sum yes units box\n"


TILED = "comm_style tiled\n"
DROP = drops("0 12 0 9 0 8", "9.2 2.1 4 2.3") + LJ

SYSTEMS = {
    "faces of every kind": "boundary s m fs\n"
    + crystal("-0.1 3.2 -0.1 2.7 -0.1 2.9")
    + LJ
    + moving(4, lists=CHECKED)
    + run(60, COLUMNS, "lost ignore")
    + 'print "$(lx)"\n'
    + run(30, COLUMNS, "lost ignore"),
    "stale lists between fixed faces": "boundary f p mf\n"
    + crystal("-0.1 3.2 0 3 -0.1 2.9")
    + LJ
    + moving(4, lists="every 25 delay 0 check no")
    + run(70, COLUMNS, "lost ignore")
    + run(10, COLUMNS, "lost ignore"),
    "a monolayer that is wrapped tightly": "boundary p p s\n"
    + crystal("0 6 0 5 -0.2 0.2")
    + LJ
    + moving(lists=CHECKED)
    + "velocity all set NULL NULL 0\nneighbor 0.3 nsq\n"
    + TILED
    + "fix even all balance 0 0.9 rcb\n"
    + run(30, COLUMNS),
    "a restart between faces": "boundary sm ms p\n"
    + crystal("-0.1 2.7 -0.1 2.7 0 3")
    + LJ
    + moving(3, lists=CHECKED)
    + run(20, COLUMNS)
    + "write_restart faces.restart\nclear\nread_restart faces.restart\n"
    + f"neigh_modify {CHECKED}\nfix move all nve\n"
    + run(20, COLUMNS),
    "a flat disc": "dimension 2\nboundary p s p\n"
    + drops("0 20 0 10 -0.5 0.5", "15 5 0 5", lattice="hex 0.9")
    + LJ
    + flying("8 2 0")
    + TILED
    + "fix even all balance 15 0.9 rcb\n"
    + run(90, COLUMNS),
    "a drop through the corner": DROP
    + flying("9 -7 1")
    + TILED
    + "fix even all balance 7 1.0 rcb weight neigh 0.8\n"
    + run(70, STAYING)
    + "unfix even\ncomm_modify cutoff 7\n"
    + run(20, STAYING),
    "shifted and placed cuts": DROP
    + flying("5 3 0")
    + "region end block 9 INF INF INF INF INF\ngroup slow region end\n"
    + "balance 1.0 shift zyx 4 1.0\n"
    + run(10, STAYING)
    + "fix even all balance 10 1.0 shift xy 10 1.05 weight group 1 slow 3 weight time 0.9\n"
    + run(40, STAYING)
    + "unfix even\nbalance 0.9 x uniform y uniform weight neigh 1\n"
    + run(10, STAYING),
    "tiles thinner than the cutoff": crystal("0 2 0 1 0 1")
    + LJ.replace("2.5", "3.5")
    + moving(lists=CHECKED)
    + TILED
    + "fix even all balance 3 0.9 rcb\n"
    + run(30, STAYING),
    "fewer atoms than ranks": "region cells block 0 9 0 9 0 9\ncreate_box 1 cells\n"
    + TILED
    + LJ
    + "balance 0.9 rcb\ncreate_atoms 1 single 0.2 4 4\ncreate_atoms 1 single 8.1 4.3 4.1\n"
    + flying("0 9 0")
    + "fix even all balance 0 0.9 rcb\n"
    + run(40, STAYING),
    "far drops and vapour": drops("0 900 0 700 0 800", "1 1.2 400 2.1", "600 500 90.3 2.4")
    + "".join(f"create_atoms 1 single {n * 97 % 900} {n * 61 % 700} {n * 43.5}\n" for n in range(9))
    + "create_atoms 1 single 300 300 300\ncreate_atoms 1 single 300.5 300.4 299.7\n"
    + LJ
    + flying("-25 -14 30")
    + run(60, STAYING)
    + TILED
    + "balance 1.0 rcb\ndisplace_atoms all move 300 0 0\n"
    + run(20, STAYING),
    "a bonded net with deep ghosts": "atom_style bond\n"
    + drops("0 6 0 6 0 5", "5 3 2.5 1.6", types="1 bond/types 1 extra/bond/per/atom 12")
    + LJ.replace("2.5", "1.3")
    + "bond_style harmonic\nbond_coeff 1 3 1.9\nspecial_bonds lj/coul 0 1 1\n"
    + "create_bonds many all all 1 1 1.3\ncomm_modify cutoff 4\n"
    + flying("6 0 2")
    + TILED
    + "fix even all balance 10 0.9 rcb\n"
    + run(60, STAYING),
    "a metal cluster": "units metal\nboundary f s p\n"
    + drops("0 9 0 9 0 4", "4 4 1 2.2", lattice="fcc 3.6")
    + "pair_style eam\npair_coeff 1 1 a.eam\n"
    + HOT
    + TILED
    + "fix even all balance 10 0.9 rcb\n"
    + run(30, COLUMNS),
}

RECORD = Record(SYSTEMS, Path(__file__).with_name("lammps_domains.tsv"), write_potentials)

if __name__ == "__main__":
    # Bricks give the same on one rank, and LAMMPS's tiles allow no box thinner than the cutoff.
    bricks = {n: d.replace(TILED, "").replace(" rcb", " shift x 1 1") for n, d in SYSTEMS.items()}
    Record(bricks, RECORD.path, write_potentials).renew()
