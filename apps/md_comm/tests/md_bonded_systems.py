"""Decks with bonds, exclusions and thermostats. Run this file to record LAMMPS 2025's rows anew."""

from pathlib import Path

import numpy as np
from md_potentials import write_potentials
from md_record import Record
from md_systems import CHECKED, LJ, copper, crystal, moving, run

COLUMNS = "step temp epair ebond press pxy pzz nbuild"


def write_molecules(folder):
    """Branched chains and rings that snake through a shaken cubic lattice and its faces."""
    random = np.random.default_rng(17)
    side, spacing = 6, 1.06
    sites = [
        (x if (y + z * side) % 2 == 0 else side - 1 - x, y if z % 2 == 0 else side - 1 - y, z)
        for z in range(side)
        for y in range(side)
        for x in range(side)
    ]
    number = {site: n + 1 for n, site in enumerate(sites)}
    bonds = [(n, n + 1) for n in range(1, len(sites)) if n % 9 != 0]
    bonds += [(number[x, y, z], number[x, y, (z + 1) % side]) for x, y, z in sites[5::23]]
    bonds += [(number[x, y, z], number[x, y + 1, z]) for x, y, z in sites[2:30:7]]
    bonds = sorted({(min(bond), max(bond)) for bond in bonds})
    places = spacing * (np.array(sites) + 2.6 + 0.08 * random.random((len(sites), 3)))
    length = side * spacing
    lines = [f"molecules\n\n{len(sites)} atoms\n{len(bonds)} bonds\n2 atom types\n2 bond types\n"]
    lines += [f"0 {length} {axis}lo {axis}hi" for axis in "xyz"]
    lines += ["\nMasses\n\n1 1\n2 1.7\n\nAtoms\n"]
    lines += [
        f"{n + 1} {n // 9 + 1} {1 + (n % 4 == 0)} {x % length:.6f} {y % length:.6f} {z % length:.6f}"
        for n, (x, y, z) in enumerate(places)
    ]
    lines += ["\nBonds\n"]
    lines += [f"{n + 1} {1 + (n % 3 == 0)} {a} {b}" for n, (a, b) in enumerate(bonds)]
    (folder / "data.molecules").write_text("\n".join(lines) + "\n")


def write_files(folder):
    write_potentials(folder)
    write_molecules(folder)


MOLECULES = "atom_style bond\nread_data data.molecules\nneighbor 0.4 bin\n"
BEADS = "pair_style lj/cut 1.12\npair_modify shift yes\npair_coeff * * 1 1\n"
UNLIKE = "pair_style lj/cut 2\npair_coeff 1 1 1 0.9\npair_coeff 2 2 0.7 1 1.6\n"
MIXTURE = "pair_style hybrid/overlay lj/cut 1.5 morse 2\npair_coeff * * lj/cut 1 0.9\n"
MIXTURE += "pair_coeff * 2 morse 0.4 3 1.1\n"
FENE = "bond_style fene\nbond_coeff 1 30 1.5 1 1\nbond_coeff 2 20 1.5 0.8 1.05\n"
SPRINGS = "bond_style harmonic\nbond_coeff 1 80 1\nbond_coeff 2 50 1.1\n"
WARM = moving(1, lists=CHECKED)
CHAINS = "special_bonds fene\n" + MOLECULES + BEADS + FENE + WARM
SHARES = """
compute energy all pe/atom
compute stress all stress/atom NULL
group some id 1:216:5
compute sums some reduce sum c_energy c_stress[1] c_stress[5]
"""
SHARED = run(20, "step pe c_sums[*]")


def network(rmax, special):
    """Each atom is bonded to those within `rmax`, which has to be inside the lists' range."""
    return f"special_bonds {special}\ncreate_bonds many all all 1 0 {rmax}\n"


def bonded(deck):
    room = "bond/types 1 extra/bond/per/atom 12 extra/special/per/atom 200"
    return "atom_style bond\n" + deck.replace("create_box 1 cells", f"create_box 1 cells {room}")


TWO_TYPES = crystal(types=2, atoms="basis 2 2") + "mass 1 1\nmass 2 3\n" + LJ[9:]
HALVES = "region half block INF 1.9 INF INF INF INF\ngroup left region half\n"
HALVES += "group right subtract all left\n"
STARTED = "velocity all create 1.2 87287 loop geom\n"
BATH = "step temp pe press f_bath econserve"

SYSTEMS = {
    "fene": CHAINS + run(100, COLUMNS),
    "harmonic, no near pairs": MOLECULES + UNLIKE + SPRINGS + WARM + run(60, COLUMNS),
    "weights, stale lists": "special_bonds lj 0.1 0.3 0.6\n"
    + (MOLECULES + UNLIKE + SPRINGS + "neighbor 0.05 bin\n" + moving(2) + run(60, COLUMNS)),
    "weights that change": (MOLECULES + UNLIKE + SPRINGS + WARM + "special_bonds lj 0 0 0.5\n")
    + (run(10, COLUMNS) + "special_bonds lj/coul 0 1 1\npair_modify shift yes\nrun 10\n"),
    "all pairs, and no springs": "special_bonds lj 1 1 1\n"
    + (MOLECULES + UNLIKE + "bond_style none\n" + WARM + run(20, COLUMNS)),
    "deep ghosts": MOLECULES
    + "pair_style lj/cut 0.6\npair_coeff * * 1 0.5\nneighbor 0.1 bin\ncomm_modify cutoff 2.5\n"
    + (SPRINGS + WARM + run(60, COLUMNS)),
    "network in a small box": bonded(crystal("0 3 0 3 0 3", "sc 0.8") + LJ)
    + ("bond_style harmonic\nbond_coeff 1 40 1.05\n" + network(1.1, "lj 0 1 1"))
    + (WARM + run(60, COLUMNS)),
    "partners half a box apart": bonded(crystal("0 4 0 4 0 4", "sc 0.8") + LJ)
    + "displace_atoms all random 0.002 0.002 0.002 5\nbond_style harmonic\nbond_coeff 1 40 1.05\n"
    + (network(1.1, "lj 0 0 1") + WARM + run(4, COLUMNS)),
    "flat network": "dimension 2\nboundary p s p\n"
    + bonded(crystal("0 6 0 4 -0.2 0.2", "hex 0.9") + LJ)
    + ("bond_style harmonic\nbond_coeff 1 40 1.1\n" + network(1.2, "lj 0 1 1"))
    + (WARM + run(60, COLUMNS)),
    "eam with bonds": bonded(copper())
    + "pair_style eam\npair_coeff 1 1 a.eam\nbond_style harmonic\nbond_coeff 1 2 2.5\n"
    + "group few id 1:40\nspecial_bonds lj/coul 0 1 1\ncreate_bonds many few few 1 0 2.6\n"
    + (moving(600, lists=CHECKED) + run(30, COLUMNS)),
    "zbl keeps weighted pairs whole": "units metal\nspecial_bonds lj 0 0.5 1\n"
    + (MOLECULES + "pair_style zbl 1.2 1.8\npair_coeff * * 2 2\n" + SPRINGS + WARM)
    + ("timestep 0.0002\n" + run(5, COLUMNS)),
    "hybrid with bonds": "special_bonds lj 0 0 1\n"
    + (MOLECULES + MIXTURE + FENE + WARM + run(30, COLUMNS)),
    "no pair style": (MOLECULES + SPRINGS + WARM + "comm_modify cutoff 2\n" + run(20, COLUMNS)),
    "pair style none": CHAINS + "pair_style none\n" + run(20, COLUMNS),
    "no bond is made twice": (
        MOLECULES + "pair_style zero 1.5\npair_coeff * *\n" + SPRINGS + WARM
    ).replace("data.molecules", "data.molecules extra/bond/per/atom 6 extra/special/per/atom 99")
    + ("create_bonds many all all 1 0 1.04\n" + run(5, COLUMNS)),
    "shares of atoms": "special_bonds lj 0 0.5 1\n"
    + (MOLECULES + UNLIKE + FENE + WARM + SHARES + SHARED),
    "shares of eam": copper()
    + ("pair_style eam\npair_coeff 1 1 a.eam\n" + moving(600, lists=CHECKED) + SHARES + SHARED),
    "excluded types and groups": (TWO_TYPES + HALVES + moving(lists=CHECKED))
    + "group few id 1:256:9\nneigh_modify exclude type 2 2 exclude group few right\n"
    + (run(20) + "neigh_modify exclude none exclude group left left\nrun 10\n"),
    "excluded pairs with bonds": CHAINS + "neigh_modify exclude type 2 2\n" + run(30, COLUMNS),
    "two integrators, and atoms that stay": (TWO_TYPES + HALVES + STARTED)
    + "group light type 1\ngroup some intersect right light\n"
    + ("fix one left nve\nfix other some nve\n" + run(60)),
    "nvt": (TWO_TYPES + STARTED + "fix bath all nvt temp 1.2 2 0.2\n")
    + (run(100, BATH) + "run 30 start 50 stop 200\n"),
    "nvt, a long chain with drag": (TWO_TYPES + STARTED)
    + ("fix bath all nvt temp 0.5 0.5 0.1 tchain 5 tloop 3 drag 0.5\n" + run(60, BATH)),
    "nvt of a group": (TWO_TYPES + HALVES + STARTED)
    + ("fix bath left nvt temp 2 2 0.2 tchain 1\nfix move right nve\n" + run(60, BATH)),
    "nvt with a bias": (TWO_TYPES + STARTED + "velocity all set 1 0 0 sum yes\n")
    + "compute still all temp/com\nfix bath all nvt temp 2 2 0.2\nfix_modify bath temp still\n"
    + run(60, BATH),
    "nvt with a force": (TWO_TYPES + STARTED + "fix bath all nvt temp 1 1 0.2\n")
    + ("fix drag all viscous 0.4\n" + run(60, BATH)),
    "nvt of chains": CHAINS + "unfix move\nfix bath all nvt temp 1 1 0.3\n" + run(60, BATH),
    "cold bath": (TWO_TYPES + moving(lists=CHECKED))
    + ("fix bath all langevin 0 0 0.5 7 scale 2 4 tally yes\n" + run(60, BATH) + "run 20\n"),
    "two cold baths": (TWO_TYPES + HALVES + moving(lists=CHECKED))
    + "fix bath left langevin 0 0 0.5 7 tally yes\nfix other right langevin 0 0 2 7\n"
    + run(40, BATH),
}

RECORD = Record(SYSTEMS, Path(__file__).with_name("lammps_bonds.tsv"), write_files)

if __name__ == "__main__":
    RECORD.renew()
