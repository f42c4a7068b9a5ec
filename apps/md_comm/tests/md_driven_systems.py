"""Decks with fixes and computes, and what LAMMPS 2025 printed for them on one rank.

After changing a deck, run this file to record lammps_fixes.tsv anew from `lmp`.
"""

from pathlib import Path

from md_record import Record
from md_systems import CHECKED, LJ, MORSE, moving, run

PARTS = """
region low block INF INF INF 0.6 INF INF
region high block INF INF 2.4 INF INF INF
region left block INF 1.3 INF INF INF INF
group low region low
group high region high
group ends union low high
group middle subtract all ends
group odd id 1:999:2
group nobody type 3
set group odd type 2
"""


def block(boundary="p p p", units="lj", lattice="fcc 0.8442", box="0 3 0 3 0 3", dimension=3):
    return f"""
units {units}
dimension {dimension}
boundary {boundary}
lattice {lattice}
region box block {box}
region filled block -0.1 2.9 -0.1 2.9 -0.1 2.9
create_box 3 box
create_atoms 1 region filled
{PARTS}
"""


WARM = LJ + "mass 2 2.5\n" + moving(1, lists=CHECKED)
LIQUID = block() + WARM
SLAB = block("p f p", box="0 3 -0.8 3.3 0 3") + WARM
DROP = block("f f f", box="-0.6 3.1 -0.6 3.1 -0.6 3.1") + WARM
METAL = MORSE + "mass 2 100\n" + moving(900, lists=CHECKED) + "timestep 0.004\nneighbor 0.8 bin\n"
COPPER = block(units="metal", lattice="fcc 3.6") + METAL
SHEET = block("p s p", lattice="hex 0.8", box="0 3 0 3 -0.5 0.5", dimension=2) + WARM


def formulas(*texts):
    """Defines a variable for each, and gives the commands and the columns."""
    commands = "".join(f'variable f{n} equal "{text}"\n' for n, text in enumerate(texts))
    return commands, " ".join(f"v_f{n}" for n in range(len(texts)))


FUNCTIONS, FUNCTION_COLUMNS = formulas(
    "count(odd)+count(nobody)",
    "mass(middle)",
    "xcm(odd,y)+xcm(nobody,x)",
    "vcm(low,z)+vcm(nobody,x)",
    "fcm(high,x)",
    "gyration(odd)",
    "xlat+2*ylat+3*zlat",
    "ramp(1,3)+vdisplace(1,2)",
    "swiggle(1,2,0.3)+cwiggle(0,3,0.7)",
    "c_ke+ke+pe+c_thermo_pe",
)
MEASURES = """
compute t odd temp
compute partial middle temp/partial 0 1 1
compute drifting low temp/com
compute empty nobody temp
compute p all pressure partial
compute virial all pressure NULL virial
compute ideal all pressure t ke
compute pe all pe pair
compute ke odd ke
compute com middle com
compute rg odd gyration
compute msd odd msd
compute spread low msd com yes
"""
MEASURED = (
    "step c_t c_t[*] c_partial c_partial[*] c_drifting c_drifting[4] c_empty c_p c_p[*] c_virial "
    "c_ideal c_pe c_ke c_com[*] c_rg c_rg[*] c_msd[*] c_spread[*] c_thermo_temp c_thermo_press "
    "c_thermo_pe fnorm fmax enthalpy density"
)
SHARES = """
compute drifting all temp/com
compute ke odd ke/atom
compute pe middle pe/atom
compute stress odd stress/atom NULL
compute thermal all stress/atom drifting ke
compute virial all stress/atom NULL virial
compute sums all reduce sum c_ke c_pe c_stress[*] c_thermal[1] c_virial[2]
compute most all reduce max c_ke c_stress[4] x vy fz
compute least middle reduce min c_pe
compute mean low reduce ave y vx fx
velocity all set 0.5 0 0 sum yes
"""
SHARED = "step c_sums[*] c_most[*] c_least c_mean[*]"
STATE = "step temp pe epair etotal press"

SYSTEMS = {
    "measures": LIQUID + "pair_modify tail yes\n" + MEASURES + run(30, MEASURED),
    "measures in metal units": COPPER + MEASURES + run(20, MEASURED),
    "functions": LIQUID
    + "compute ke odd ke\nfix 1 high addforce 1 0 0\n"
    + FUNCTIONS
    + run(10, "step ke pe " + FUNCTION_COLUMNS).replace("run 10", "run 10 start 0 stop 30")
    + "run 20 start 0 stop 30\nrun 4\n",
    "shares": LIQUID + SHARES + run(20, SHARED),
    "shares in metal units": COPPER + SHARES + run(10, SHARED),
    "computes of thermo": LIQUID
    + MEASURES
    + run(10, "step temp ke etotal press pxx pyz enthalpy", "temp partial")
    + run(10, "step temp ke etotal press pxx pyz enthalpy")
    + run(10, "step temp ke etotal press pxx pyz enthalpy", "press virial temp t")
    + "compute_modify t extra/dof 7\nrun 0\n"
    + "compute_modify partial extra/dof 0\nthermo_modify temp partial\nrun 0\n",
    "given forces": LIQUID
    + """
variable pull equal 0.3+0.01*step
fix 1 odd addforce v_pull 0 -0.2
fix 2 low setforce 0 NULL v_pull
fix 3 high aveforce NULL -1 v_pull
fix 4 all addforce 0 0.4 0 region left every 2
fix 5 middle setforce NULL NULL 0.1 region left
fix 6 middle aveforce 0 NULL NULL region left
fix 7 nobody aveforce 1 1 1
fix_modify 4 energy yes
"""
    + run(30, STATE + " f_1 f_1[*] f_2[*] f_3[*] f_4 f_4[*] f_5[1] f_6[1] f_7[1] fnorm fmax")
    + "fix 2 low setforce 0 0 0\nfix_modify 1 energy yes\nrun 11\n",
    "indenters": SLAB
    + """
variable y equal 5.6-0.01*step
variable r equal 1.5+0.01*step
fix 1 all indent 20 sphere 2.9 v_y 7 1.1
fix 2 odd indent 5 cylinder x 1.1 1.2 v_r
fix 3 all indent 10 plane y 0.2 lo
fix 4 all indent 10 plane y 4 hi units box
fix 5 all indent 2 cylinder y 2 2 2.5 side in units box
fix_modify 1 energy yes
"""
    + run(30, STATE + " f_1 f_1[*] f_2 f_2[*] f_3 f_3[*] f_4 f_4[2] f_5 f_5[*]"),
    "walls": DROP
    + """
variable top equal 3.05-0.002*step
variable epsilon equal 1+0.1*step
fix 1 all wall/lj93 yhi v_top v_epsilon 1 2.5 xlo EDGE 1 1.1 2 ylo -0.5 2 0.9 1.5
fix 2 odd wall/lj93 zlo -1 1 1 2.5 units box
fix_modify 1 energy yes
"""
    + run(30, STATE + " f_1 f_1[*] f_2 f_2[1]"),
    "mirrors": block("f f p", box="-0.02 2.52 -0.02 2.6 0 3")
    + WARM
    + """
variable top equal 2.53-0.001*step
fix 1 all wall/reflect xlo EDGE xhi EDGE yhi v_top
fix 2 all wall/reflect ylo -0.02 units box
"""
    + run(60, STATE),
    "thermostats": LIQUID
    + """
compute partial middle temp/partial 0 1 1
compute drifting high temp/com
variable hot equal 2+0.02*step
fix 1 middle temp/rescale 5 1 3 0.05 0.7
fix_modify 1 temp partial
fix 2 low temp/berendsen v_hot 0 0.1
fix 3 high temp/berendsen 0.5 0.1 0.05
fix_modify 3 temp drifting
fix 4 nobody temp/rescale 1 1 1 0 1
"""
    + run(20, STATE + " f_1 f_2 f_3 f_4 c_2_temp ecouple econserve")
    + "run 10 start 0 stop 50\nunfix 2\nfix 2 odd temp/berendsen 1 2 0.3\nrun 10\n",
    "thermostats in metal units": COPPER
    + "fix 1 odd temp/rescale 5 300 2000 10 1\nfix 2 low temp/berendsen 100 100 0.05\n"
    + "fix 3 high addforce 0.1 0 0\n"
    + run(20, STATE + " f_1 f_2 f_3 ecouple econserve"),
    "momentum": LIQUID
    + """
velocity odd set 1 0.5 0 sum yes
fix 1 odd momentum 3 linear 1 0 1
fix 2 middle momentum 4 angular
fix 3 high momentum 5 linear 1 1 1 angular rescale
"""
    + run(30, STATE),
    "a sheet": SHEET
    + """
compute partial all temp/partial 0 1 0
compute p all pressure partial
fix 1 all addforce 0.1 0 1
fix 2 all enforce2d
fix 3 odd addforce 0 0.1 0
fix 4 all momentum 10 angular
"""
    + run(30, STATE + " ke enthalpy vol density pxx pyy pxy c_partial c_p f_1 f_3[3]"),
    "volume in the usual style": SHEET
    + "thermo_modify format float %.15g\nrun 0\nthermo_style one\n"
    + "thermo_modify format float %.15g\nrun 0\nrun 0\n",
    "atoms that stay": LIQUID
    + "fix move middle nve\nfix 1 all addforce 0.3 0 0\nfix 2 all temp/rescale 10 2 2 0 1\n"
    + run(30, STATE),
    "atoms that leave": block("p f p", box="0 3 -0.02 2.55 0 3")
    + WARM
    + "velocity ends set NULL 2 NULL\ncompute t high temp\ncompute d all temp\n"
    + "compute_modify d dynamic/dof yes\n"
    + run(40, STATE + " atoms c_t c_d", "lost ignore")
    + "run 0\n",
    "bonds": "atom_style bond\n"
    + block().replace(
        "3 box", "3 box bond/types 1 extra/bond/per/atom 12 extra/special/per/atom 150"
    )
    + WARM
    + """
special_bonds lj 0 1 1
bond_style harmonic
bond_coeff 1 30 1.1
create_bonds many low low 1 0 1.3
compute bond all pe bond
compute pair all pe pair
"""
    + SHARES
    + run(20, STATE + " ebond emol evdwl bonds c_bond c_pair c_sums[*]"),
}

RECORD = Record(SYSTEMS, Path(__file__).with_name("lammps_fixes.tsv"))

if __name__ == "__main__":
    RECORD.renew()
