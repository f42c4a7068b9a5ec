"""Decks that edit atoms, and fingerprints of the data files that LAMMPS then wrote on one rank.

After changing a deck, run this file to record lammps_edits.tsv anew from a `lmp` of 2025.
"""

import re
import tempfile
from pathlib import Path

import numpy as np
from md_record import run_lammps

RECORD = Path(__file__).with_name("lammps_edits.tsv")


def space(lattice="fcc 0.8442", cells="-3 3 -2 3 -3 2", before="", fill="1 box"):
    masses = "" if "sphere" in before else "mass 1 1\nmass 2* 2.5\n"
    return (
        f"{before}\nlattice {lattice}\nregion cells block {cells}\ncreate_box 6 cells\n{masses}"
        + f"create_atoms {fill}\n" * bool(fill)
    )


def plane(lattice="hex 0.7", before="", **options):
    return space(lattice, "0 9 -2 4 -0.25 0.25", f"dimension 2\n{before}", **options)


def painted(*regions):
    """Gives each region's atoms a type of their own."""
    return "".join(
        f"region r{n} {region}\nset region r{n} type {n}\n" for n, region in enumerate(regions, 2)
    )


HALVES = "region half block INF 0.2 INF INF INF INF\ngroup half region half\nset type 1 type 2\n"
HALVES += "set atom *70 type 1\nvelocity all create 1 99\n"


def chains():
    """Nine chains of five beads, with gaps in the IDs, and two loose atoms."""
    beads = [(7 * (5 * c + b) + 3, c + 1, b, c) for c in range(9) for b in range(5)]
    beads += [(1, 0, 0, 9), (2, 0, 4, 9)]
    bonds = [(bead[0], bead[0] + 7) for bead in beads[:45] if bead[2] < 4]
    return (
        f"chains\n\n{len(beads)} atoms\n6 atom types\n{len(bonds)} bonds\n2 bond types\n"
        "-1 9 xlo xhi\n-1 11 ylo yhi\n-3 3 zlo zhi\n\nAtoms\n\n"
        + "".join(f"{n} {mol} 1 {x} {y} {0.1 * x * x}\n" for n, mol, x, y in beads)
        + "\nBonds\n\n"
        + "".join(f"{n} {1 + n % 2} {a} {b}\n" for n, (a, b) in enumerate(bonds, 1))
    )


CHAINS = "atom_style bond\nread_data chains.data\nmass * 1\n"

# Many lattice sites lie on these regions' surfaces. At the density 0.53, comparing the squares of
# distances would lose 24 of the first sphere's.
EDITS = {
    "a sphere": space("sc 0.53", "-6 6 -6 6 -6 6") + painted("sphere 0 0 0 5"),
    "spheres and cylinders": space("sc 0.7", "-6 6 -6 6 -6 6")
    + painted(
        "sphere 0 0 0 5",
        "cylinder x 1 -1 5 -6 -3",
        "cylinder y 2 1 3 3 INF",
        "cylinder z 0 0 2 EDGE 1.5 units box",
        "sphere 1 0 0 9 side out",
    ),
    "uneven spacings": space("hcp 1.1")
    + painted("cylinder x 0 0 1 -2 1", "cylinder y 1 0 2 0 2", "plane 0 2 0 0.5 1 0"),
    "planes and joins": space()
    + painted(
        "plane 0 0 0 1 1 1",
        "block -1 1 -1 1 INF INF side out",
        "sphere 1 1 0 2",
        "intersect 3 r2 r3 r4",
        "union 2 r3 r4 side out",
    ),
    "atoms in joins": space(fill="")
    + "region a sphere 1 1 0 2\nregion b block INF INF INF 1 INF INF side out\n"
    + "region c intersect 2 a b\nregion d union 2 a b\nregion e intersect 2 a d side out\n"
    + "create_atoms 1 region c\ncreate_atoms 2 region e\n",
    "single and random atoms": space(fill="2 single 0.5 -1 1")
    + "create_atoms 3 single 1 1 1 units box\ncreate_atoms 4 single 3 0 0\n"
    + "create_atoms 4 single 7.5 0 -4 remap yes\ncreate_atoms 5 random 31 1234 NULL\n"
    + "region a sphere 2 1 0 2\ncreate_atoms 6 random 20 77 a\n",
    "groups cleared and deleted": space()
    + "group a id 1:90\ngroup b id 50:300:3\ngroup c id > 500\ngroup a delete\ngroup b clear\n"
    + "group d id 7 400\ngroup b id 100:110\nset group b type 2\nset group c type 3\n"
    + "set group d type 4\n",
    "set": space()
    + "set group all type/fraction 2 0.3 3590153\nset type 2 type/fraction 3 0.5 11 vx 0.25\n"
    + "set atom 590* x 0.125 z -1.5 image 1 NULL -2\nset type 3* vy -1 type 5\nset atom 4 vz 2\n",
    "displacements": space()
    + HALVES
    + "displace_atoms all random 0.1 0.2 0.05 123456\ndisplace_atoms half move 0.5 -7.1 0\n"
    + "variable d equal 0.3\ndisplace_atoms all move v_d 0 1 units box\n"
    + "displace_atoms half ramp z 0 0.4 y -1 2\ndisplace_atoms half rotate 1 0 0.5 1 2 -1 35\n",
    "deletions": space()
    + "region a sphere 0 0 1 2\ndelete_atoms region a\nvelocity all create 1 5\n"
    + "group late id 250:450:2\ndelete_atoms group late\ncreate_atoms 2 single 0 0 1\n",
    "deletion of the last and of none": space()
    + "group late id > 310\ndelete_atoms group late\ndelete_atoms group late\n",
    "deletion that keeps IDs": space()
    + "group late id > 310\ndelete_atoms group late compress no\ngroup late id 290:310:2\n"
    + "delete_atoms group late compress no\nvelocity all create 1 5 loop geom\n",
    "velocities of a group": space()
    + HALVES
    + "velocity half create 2 17 dist gaussian rot yes\nvelocity half scale 0.5\n",
    "local velocities of a group": space()
    + HALVES
    + "velocity half create 2 17 loop local dist gaussian sum yes\n"
    + "velocity half create 2 18 loop local sum yes mom no\n",
    "velocities set": space("hcp 1.1")
    + HALVES
    + "variable v equal 1/3\nvelocity half set v_v NULL -1 sum yes\n"
    + "velocity all ramp vy 0.1 0.7 z -1 1 sum yes\nvelocity half ramp vz 1 0 x 0 -2 units box\n"
    + "velocity half zero linear\nvelocity all zero angular\n",
    "temperature of a compute": space()
    + HALVES
    + "compute partial half temp/partial 0 1 1\ncompute whole all temp\n"
    + "velocity half create 2 17 temp partial\nvelocity half scale 3 temp whole\n"
    + "velocity half set 1 0 2 sum yes\ncompute own half temp/com\n"
    + "compute_modify own extra/dof 40\nvelocity all scale 1 temp own\n",
    "hex": plane()
    + painted("sphere 4 1 0 3")
    + "group some type 2\nvelocity all create 1 5\nvelocity some create 2 6 loop geom rot yes\n"
    + "displace_atoms some rotate 4 1 0 0 0 1 10\ncreate_atoms 3 random 9 5 r2\n",
    "sq": plane("sq 0.9 origin 0.5 0.25 0") + "velocity all create 1 5 dist gaussian\n",
    "sq2": plane("sq2 3.1 orient x 1 1 0 orient y -1 1 0", "units metal"),
    "flat custom lattice": plane("custom 0.8 a2 0.3 1.2 0 basis 0 0 0 basis 0.5 0.4 0"),
    "fixed and shrinking faces": space(before="boundary f s m"),
    "faces in a plane": plane(before="boundary fs sf p"),
    "grains": space(before="atom_style sphere")
    + "set atom 1*200 diameter 0.8\nset atom 100*300 density 2.5\nset atom 290*310 mass 4\n"
    + "set atom 305*320 omega 1 2 -3 diameter 1.2 density 3\nvelocity all create 1 5\n"
    + "region a sphere 0 0 1 2\ndelete_atoms region a\n",
    "discs": plane(before="atom_style sphere") + "set group all diameter 0.7 density 2\n",
    "molecules": CHAINS
    + "group some molecule 2:4\nset group some type 2\nset mol 7* type 3 mol 11\n"
    + "delete_atoms group some\ncreate_atoms 4 single 7 7 1\n",
    "bonds cut": CHAINS + "region a sphere 1 4 0 2.1\ndelete_atoms region a bond yes\n",
    "molecules deleted": CHAINS + "region a sphere 0 8 0 1.1\ndelete_atoms region a mol yes\n",
}


def deck_of(names, folder):
    (folder / "chains.data").write_text(chains())
    return "".join(
        f"clear\n{EDITS[name]}write_data {list(EDITS).index(name)}.data\n" for name in names
    )


def section(text, name, width):
    found = re.search(rf"^{name}\b.*\n\n((?:.+\n)+)", text, re.MULTILINE)
    rows = found[1].splitlines() if found else []
    return np.array([row.split() for row in rows], float) if rows else np.zeros((0, width))


def fingerprint(name, folder):
    """The counts, and each column's sum with weights that depend on the atoms' IDs."""
    text = (folder / f"{list(EDITS).index(name)}.data").read_text()
    atoms, bonds = section(text, "Atoms", 1), section(text, "Bonds", 4)
    sums = [np.cos(rows[:, 0]) @ rows[:, 1:] for rows in (atoms, section(text, "Velocities", 1))]
    joined = bonds[:, 1] @ np.cos(bonds[:, 2] * bonds[:, 3])
    return np.concatenate([[len(atoms), len(bonds), joined], *sums])


def recorded_fingerprints():
    rows = (line.split("\t") for line in RECORD.read_text().splitlines())
    return {name: np.array(values, float) for name, *values in rows}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run_lammps(deck_of(EDITS, Path(scratch)), Path(scratch))
        RECORD.write_text(
            "".join(
                "\t".join([name, *(f"{x:.13g}" for x in fingerprint(name, Path(scratch)))]) + "\n"
                for name in EDITS
            )
        )
