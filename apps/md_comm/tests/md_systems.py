"""Decks that md_comm and LAMMPS both run, and what LAMMPS printed for them on one rank.

After changing a deck, run this file to record lammps_thermo.tsv anew from `lmp`.
"""

from pathlib import Path

from md_potentials import write_potentials
from md_record import Record

COLUMNS = "step atoms temp pe etotal press pxx pzz pxy pyz nbuild ndanger"


def crystal(cells="0 4 0 4 0 4", lattice="fcc 0.8442", types=1, units="lj", atoms=""):
    return f"""
units {units}
lattice {lattice}
region cells block {cells}
create_box {types} cells
create_atoms 1 box {atoms}
"""


def moving(temperature=1.44, options="loop geom", lists="every 20 delay 0 check no"):
    return f"""
velocity all create {temperature} 87287 {options}
neigh_modify {lists}
fix move all nve
"""


def run(steps, columns=COLUMNS, modify=""):
    return f"""
thermo_style custom {columns}
thermo_modify format float %.15g {modify}
thermo {max(steps // 2, 1)}
run {steps}
"""


LJ = "mass * 1\npair_style lj/cut 2.5\npair_coeff * * 1 1\n"
CHECKED = "every 1 delay 0 check yes"
THREE_TYPES = crystal(types=3, atoms="basis 2 2 basis 3 3") + (
    "mass 1 1\nmass 2* 2.5\npair_style lj/cut 2.2\n"
    "pair_coeff 1 1 1 1\npair_coeff 2 2 0.8 0.9 2.6\npair_coeff 3 3 1.3 1.05 1.7\n"
)


def copper(types=1, atoms=""):
    return crystal(lattice="fcc 3.6", units="metal", types=types, atoms=atoms)


HOT = moving(1600, lists="every 1 delay 5 check yes") + ("neighbor 0.8 bin\ntimestep 0.005\n")
MORSE = "mass * 63.55\npair_style morse 6\npair_coeff * * 0.3429 1.3588 2.866\n"
MORSE_ALLOY = (
    copper(3, "basis 2 2 basis 3 3")
    + MORSE
    + "pair_coeff 1 2*3 0.3 1.45 2.7 5.2\npair_coeff 3 3 0.42 1.42 2.78 4.7\n"
)

GROUPS = """
region slab block 0.2 1.7 INF INF INF INF
group left region slab
group heavy type 2 3
group odd id 1:256:2
group both intersect left heavy
group either union both odd
group late id > 200
group others subtract all either late
"""
DISPLACEMENTS = """
compute moved all displace/atom
compute some heavy displace/atom
compute far all reduce max c_moved[*]
compute mean all reduce ave c_some[4]
compute left left reduce sumsq c_moved[1]
compute others others reduce min c_moved[2] c_some[3]
compute spread either reduce avesq c_moved[4]
"""

SYSTEMS = {
    "stale lists": crystal("0 5 0 5 0 5") + LJ + moving(3) + run(200),
    "checked lists": "newton off\n"
    + crystal()
    + LJ
    + moving(3, lists="every 2 delay 6 check yes")
    + "neighbor 0.35 nsq\natom_modify sort 10 2\n"
    + run(40),
    "metal units": crystal(lattice="fcc 5.3", units="metal")
    + "mass 1 39.95\npair_style lj/cut 8.5\npair_coeff 1 1 0.0103 3.4\n"
    + moving(150, "dist gaussian rot yes", CHECKED)
    + "timestep 0.01\n"
    + run(40, "step time dt temp ke enthalpy density vol lx evdwl emol press"),
    "real units": crystal("-3 2 -2 2 -1 3", "bcc 4.3 origin 0.25 0.1 0", 2, "real", "basis 2 2")
    + "mass 1 39.95\nmass 2 20.2\npair_style lj/cut 8\npair_coeff * * 0.238 3.4\n"
    + moving(120, "loop local mom no", CHECKED)
    + "timestep 8\n"
    + run(40, modify="norm yes"),
    "geometric mixing, tail": THREE_TYPES
    + "pair_modify tail yes\n"
    + moving()
    + run(40, "step temp epair etail etotal press pxx pxy", "norm no"),
    "arithmetic mixing, shift": THREE_TYPES
    + "pair_modify mix arithmetic shift yes\npair_coeff 1 3 0.5 1.1 2\n"
    + moving(2, "dist gaussian loop geom")
    + run(40),
    "sixth-power mixing": THREE_TYPES + "pair_modify mix sixthpower\n" + moving() + run(10),
    "many types": crystal(types=11, atoms="basis 2 8 basis 3 11")
    + LJ
    + "pair_coeff *8 11 0.7 0.95 2.1\npair_coeff 8*9 8*9 1.2 1.02\n"
    + moving()
    + run(22),
    "cutoff longer than the box": crystal("0 1 0 2 0 3")
    + "mass 1 1\npair_style lj/cut 3.9\npair_coeff 1 1 1 1\n"
    + moving(lists="every 5 delay 0 check no")
    + run(20),
    "drop in a corner": """
lattice fcc 0.9
region space block 0 30 0 12 0 9
create_box 2 space
region drop block EDGE 2.2 INF 3.1 0 2.2
create_atoms 1 region drop
region speck block 40 43 10 13 5 7 units box
create_atoms 2 region speck
"""
    + LJ
    + moving(lists=CHECKED)
    + run(40),
    "void": """
lattice sc 0.8
region space block 0 7 0 6 0 8
create_box 1 space
region void block 1 5 1 4 2 5 side out
create_atoms 1 region void
"""
    + LJ
    + moving(options="")
    + run(22),
    "hcp": crystal("0 5 0 3 0 3", "hcp 0.9") + LJ + moving() + run(10),
    "diamond": crystal("0 3 0 3 0 3", "diamond 0.5") + LJ + moving() + run(10),
    "turned lattice": crystal(
        "0 3 0 4 0 2", "fcc 0.8 orient x 1 1 0 orient y -1 1 0 orient z 0 0 1"
    )
    + LJ
    + moving(options="")
    + run(10),
    "custom lattice": crystal(
        "0 4 0 4 0 2",
        "custom 0.7 a1 1 0 0 a2 0 1.1 0 a3 0 0 0.9 basis 0 0 0 basis 0.5 0.4 0.5 spacing 1 1.1 1.8",
    )
    + LJ
    + moving()
    + run(10),
    "several runs": crystal("0 3 0 2 0 3")
    + LJ
    + moving()
    + run(15, "step elapsed time atoms temp pe press ly")
    + """
replicate 1 2 1
velocity all create 0.3 5 sum yes
run 25 upto
pair_coeff 1 1 1.1 0.98 2.8
timestep 0.002
velocity all scale $(2*temp)
run 10
unfix move
run 2
""",
    "variables": crystal()
    + LJ
    + moving()
    + "variable ratio equal pe/ke+sqrt(vol)*step\n"
    + run(4, "step temp pe v_ratio")
    + 'if "$(temp) > 1" then "velocity all scale 0.5" else "quit"\nrun 0\n',
    "data file": THREE_TYPES
    + "pair_coeff 1*2 3 0.9 1.01 2.1\npair_coeff 1 2 1.1 0.95\n"  # LAMMPS writes six digits
    + moving()
    + run(20)
    + "write_data three.data pair ij\nclear\npair_style lj/cut 2\nread_data three.data\n"
    + "neigh_modify delay 0\nfix 1 all nve\n"
    + run(20),
    "morse": copper() + MORSE + HOT + run(60),
    "morse of three types": MORSE_ALLOY
    + "pair_modify shift yes\n"
    + HOT
    + run(20)
    + "write_data morse.data pair ij\nclear\nunits metal\npair_style morse 3\n"
    + "read_data morse.data\nneigh_modify delay 0\nfix 1 all nve\n"
    + run(20),
    "groups and displacements": THREE_TYPES
    + GROUPS
    + moving(3)
    + run(10, "step atoms temp pe etotal press pxx pzz pxy pyz")
    + DISPLACEMENTS
    + run(60, "step c_far[*] c_mean c_left c_others[*] c_spread"),
    "viscous": THREE_TYPES
    + GROUPS
    + "fix all all viscous 0.2\nfix some left viscous 2 scale 2 3 scale 3 0\n"
    + moving(3)
    + run(20)
    + "unfix all\nrun 10\nunfix some\nrun 10\n",
    "eam": copper() + "pair_style eam\npair_coeff 1 1 a.eam\n" + HOT + run(60),
    "eam past its table": copper() + "pair_style eam\npair_coeff 1 1 short.eam\n" + HOT + run(10),
    "eam of two files": copper(2, "basis 2 2")
    + "pair_style eam\npair_coeff 1 1 a.eam\npair_coeff 2 2 b.eam\n"
    + HOT
    + run(20),
    "alloy": copper(4, "basis 2 2 basis 3 3 basis 4 4")
    + "pair_style eam/alloy\npair_coeff * * abc.eam.alloy Cc Aa Bb Aa\n"
    + HOT
    + run(20),
    "alloy in a small box": crystal("0 1 0 2 0 2", "fcc 3.6", units="metal")
    + "pair_style eam/alloy\npair_coeff * * abc.eam.alloy Bb\n"
    + HOT
    + run(20),
}

RECORD = Record(SYSTEMS, Path(__file__).with_name("lammps_thermo.tsv"), write_potentials)

if __name__ == "__main__":
    RECORD.renew()
