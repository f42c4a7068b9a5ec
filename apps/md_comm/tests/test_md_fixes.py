"""Fixes and computes against LAMMPS and against theory, and the balance of what fixes give."""

import re

import numpy as np
import pytest
from md_driven_systems import COPPER, DROP, LIQUID, RECORD, SHEET, SLAB, SYSTEMS, block
from md_record import thermo_rows
from md_systems import LJ
from md_systems import run as steps


def printed(result):
    """The numbers of each line `print "VALUES ..."`."""
    lines = re.findall(r"^VALUES (.*)", result.stdout, re.MULTILINE)
    return [[float(word) for word in line.split()] for line in lines]


def show(*formulas):
    return 'print "VALUES ' + " ".join(f"$({text}:%.17g)" for text in formulas) + '"\n'


def test_systems_match_lammps(run, backend):
    RECORD.assert_matched(run, SYSTEMS, backend=backend, ranks=1 if backend == "check" else 2)


@pytest.mark.parametrize(
    ("ranks", "variant"),
    [pytest.param(1, "tuned", marks=pytest.mark.quick), (3, "portable"), (5, "tuned")],
)
def test_the_rank_count_changes_nothing(run, ranks, variant):
    RECORD.assert_matched(run, SYSTEMS, "--variant", variant, ranks=ranks)


COLD = LJ + "fix move all nve\n"

# Each gives or takes more energy than its limit, which is checked below.
DRIVEN = {
    "pulled from rest": block() + COLD + "fix 1 all addforce 4 0 1\n",
    "pulled and held": LIQUID
    + "fix 1 all addforce 60 0 0\nfix 2 all viscous 3\nfix 3 all setforce 8 NULL NULL\n",
    "crushed": LIQUID
    + "velocity high set 0.3 -0.6 0\nvelocity low set 0 0 0\nvelocity middle set 0 0 0\nfix 1 ends setforce 0 0 0\n",
    "pressed": LIQUID
    + "velocity ends set 0 0 0\nfix 1 low setforce 0 0 0\nfix 2 high aveforce 20 -9 0\n",
    "indented": SLAB + "variable y equal ramp(7,4)\nfix 1 all indent 300 sphere 1.5 v_y 1.5 1.2\n",
    "squeezed": DROP
    + "variable y equal ramp(3.1,1.5)\n"
    + "fix 1 all wall/lj93 yhi v_y 1 1 2.5 ylo -0.5 1 1 2.5\n"
    + "fix 2 all wall/reflect xlo EDGE xhi 3 zlo EDGE zhi 3\n",
    "heated in metal units": COPPER + "fix 1 all temp/berendsen 9000 9000 0.1\n",
    "quenched": LIQUID + "velocity all scale 5\nfix 1 all temp/rescale 10 5 0 0 1\n",
    "stopped": LIQUID + "velocity all set 3 0 0 sum yes\nfix 1 all momentum 7 linear 1 1 1\n",
    "flattened": SHEET + "fix 1 all enforce2d\nfix 2 all addforce 5 0 3\n",
}


def drifts(result, check):
    """The value and the limit in each run."""
    return np.array([line.split()[2:4] for line in result.lines(f"CHECK {check}")], dtype=float)


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_what_fixes_give_is_in_the_balance(run, ranks):
    rest = "pair_modify shift yes\n" + steps(150, "step etotal", "norm yes")
    deck = "".join(f'clear\nprint "SYSTEM {name}"\n{DRIVEN[name]}{rest}' for name in DRIVEN)
    result = run("md_comm", deck, ranks=ranks)
    rows = thermo_rows(result.stdout)
    assert len(drifts(result, "momentum_drift")) == len(DRIVEN)
    for name, (drift, limit) in zip(DRIVEN, drifts(result, "energy_drift"), strict=True):
        change = abs(rows[name][-1, 1] - rows[name][0, 1])
        assert change > limit, name
        assert abs(drift) < 0.01 * change, name


def test_a_bath_may_carry_off_what_long_steps_add(run):
    bath = "fix 1 all langevin 3 3 0.05 5\ntimestep 0.01\nrun 6000\n"
    drift = run("md_comm", block() + COLD + bath, backend="serial").checks["energy_drift"]
    assert 1 < drift.value < drift.limit / 3


def test_the_work_of_two_walls_on_one_atom_is_exact(run):
    gas = block("p p f", box="0 3 0 3 -0.6 3.1") + COLD + "pair_style lj/cut 0.1\n"
    walls = "variable z equal ramp(3,0)\nfix 1 all wall/lj93 zlo EDGE 1 1 1 zhi v_z 1 1 1\n"
    result = run("md_comm", gas + "pair_coeff * * 0 1\n" + walls + "run 5000\n", backend="serial")
    assert abs(result.checks["energy_drift"].value) < 1e-10


def test_a_piston_of_a_mirror_does_work(run):
    piston = "variable y equal ramp(2.52,1.9)\nfix 1 all wall/reflect ylo -0.02 yhi v_y\n"
    deck = (
        block("p f p", box="0 3 -0.1 3 0 3")
        + COLD
        + piston
        + "pair_modify shift yes\n"
        + steps(2000, "step etotal")
    )
    result = run("md_comm", deck, output=True)
    work = np.ptp(result.tables("thermo")[-1]["TotEng"])
    assert work > 0.4
    assert abs(result.checks["energy_drift"].value) < 0.1 * work


@pytest.mark.parametrize(
    ("fault", "check"),
    [("uncounted work", "energy_drift"), ("miscounted impulse", "momentum_drift")],
)
def test_a_fix_that_miscounts_fails_the_run(run, fault, check):
    deck = DRIVEN["pulled from rest"] + "run 100\n"
    result = run("md_comm_spoiled", deck, status=2, env={"MD_FAULT": fault})
    assert not result.checks[check].passed


@pytest.mark.parametrize(
    "rest",
    [
        "fix 1 all temp/rescale 1 3 3 0 1\ntimestep 0.04\nthermo_modify lost ignore\n",
        "fix 1 low setforce 0 0 0\nfix 2 all viscous 1\ntimestep 0.07\nthermo_modify lost ignore\n",
    ],
    ids=["thermostat", "lost atoms"],
)
def test_fixes_do_not_hide_a_breakdown(run, rest):
    result = run("md_comm", LIQUID + rest + "run 40\n", status=2)
    assert not result.checks["energy_drift"].passed


def test_atoms_at_rest_on_a_reflecting_wall_pass_the_checks(run):
    deck = """
boundary p p f
lattice sc 0.1
region floor block 0 3 0 3 0 0.9
create_box 1 floor
create_atoms 1 box
mass 1 1
pair_style lj/cut 1
pair_coeff * * 0 1
fix 1 all nve
fix 2 all gravity 1 vector 0 0 -1
fix 3 all wall/reflect zlo EDGE
run 1
run 2
run 100
"""
    drift = run("md_comm", deck).checks["energy_drift"]
    assert abs(drift.value) <= drift.limit < 1e-3


def test_an_atom_that_passes_a_wall_fails_the_run(run, backend):
    deck = DROP + "velocity all set -400 0 0\nfix 1 all wall/lj93 xlo -0.4 1 1 1\nrun 1\n"
    deck = deck.replace("fix move", "neigh_modify once yes\nfix move")
    result = run("md_comm", deck, status=2, ranks=2, backend=backend)
    assert "atom 1 is on or behind a wall of fix 1" in result.error


def test_values_outlast_the_run_and_add_up(run, backend):
    computes = (
        "fix 1 low setforce 0 0 0\nfix 2 high addforce 3 0 0\nfix_modify 2 energy yes\n"
        "compute e all pe/atom pair\ncompute s all stress/atom NULL\n"
        "compute sum all reduce sum c_e c_s[1] fx\ncompute held low reduce max fx\n"
        "thermo_modify norm no\n"
    )
    values = [
        "c_sum[1]",
        "epair",
        "-c_sum[2]/vol",
        "pxx",
        "c_sum[3]",
        "fcm(all,x)",
        "pe-epair",
        "f_2",
        "c_held",
    ]
    deck = LIQUID + computes + "run 30\n" + show(*values, "count(high)*3-f_1[1]")
    deck += show("temp") + "mass 1 2\nmass 2 5\n" + show("temp/2") + show("c_thermo_temp/2")
    found, *temperatures = printed(run("md_comm", deck, ranks=3, backend=backend))
    assert found[0:8:2] == pytest.approx(found[1:8:2], rel=1e-12)
    assert found[8] == 0
    assert found[9] == pytest.approx(found[4], rel=1e-10)
    assert np.ptp(temperatures) < 1e-14


def test_spheres_have_their_own_masses_and_stay_in_the_plane(run, backend):
    deck = """
atom_style sphere
dimension 2
lattice sq 0.1
region box block 0 3 0 2 -0.5 0.5
create_box 1 box
create_atoms 1 box
set group all mass 2
set atom 1 mass 5
set group all omega 1 2 3
velocity all set 1 0 0 units box
pair_style lj/cut 1
pair_coeff * * 1 1
fix 1 all nve/sphere
fix 2 all addforce 0 3 1
fix 3 all enforce2d
compute ke all ke/atom
compute most all reduce max c_ke
dump 1 all custom 100 spins omegax omegay omegaz vz
run 100
"""
    deck += show("mass(all)", "vcm(all,y)", "c_most")
    time = 0.5
    (found,) = printed(run("md_comm", deck, ranks=2, backend=backend))
    assert found == pytest.approx([15, 6 * 3 * time / 15, 2.5 * (1 + (3 * time / 5) ** 2)])
    spins = np.loadtxt((run.folder / "spins").read_text().splitlines()[-6:])
    assert (spins == [0, 0, 3, 0]).all()


def test_a_thermostats_compute_comes_and_goes_with_it(run):
    deck = LIQUID + show("temp") + "fix thermo low temp/rescale 1 1 1 0 1\n" + show("temp")
    deck += "fix 1 low temp/berendsen 1 1 1\nfix 1 all temp/berendsen 1 1 1\n" + show("c_1_temp")
    deck += "unfix 1\nunfix thermo\ngroup low delete\ncompute 1_temp all temp\n" + show("c_1_temp")
    assert np.ravel(printed(run("md_comm", deck))) == pytest.approx([1, 1, 1, 1], rel=1e-13)


def test_origins_and_a_thermostats_energy_outlast_a_restart(run):
    styles = "fix 1 all temp/berendsen 2 2 0.1\ncompute m odd msd com yes\n"
    after = styles + steps(20, "step temp f_1 c_m[*]") + show("f_1", "c_m[4]")
    whole = run("md_comm", LIQUID + after + "write_restart half\nrun 20\n" + show("f_1", "c_m[4]"))
    resumed = run("md_comm", "read_restart half\nfix move all nve\n" + after, ranks=2)
    assert printed(resumed)[-1] == pytest.approx(printed(whole)[-1], rel=1e-10)


@pytest.mark.parametrize(
    ("deck", "cause"),
    [
        (LIQUID + "fix 1 all enforce2d", "dimension 2"),
        (LIQUID + "fix 1 all wall/reflect xlo EDGE", "periodic at xlo"),
        (DROP + "fix 1 all wall/reflect xlo EDGE xlo 0", "two walls"),
        (SLAB + "fix 1 all wall/lj93 ylo 0 1 1 2\nrun 0", "on or behind a wall"),
        (LIQUID + "fix 1 all indent 1 cone z 0 0 1 2 0 1", "cone"),
        (LIQUID + "fix 1 all addforce 1 0 0 energy v_e", "energy"),
        (LIQUID + "fix 1 all setforce v_gone 0 0\nrun 0", "gone"),
        (LIQUID + "fix 1 all setforce 0 0 0 region left\nregion left delete\nrun 0", "deleted"),
        (LIQUID + "variable p equal press\nfix 1 all addforce v_p 0 0\nrun 2", "only for output"),
        (LIQUID + "fix 1 all addforce 1 0 0\nfix_modify 1 virial yes", "virial"),
        (LIQUID + "fix_modify move energy yes", "no potential energy"),
        (
            LIQUID + "fix 1 all temp/rescale 1 1 1 0 1\nfix_modify 1 temp thermo_pe",
            "no temperature",
        ),
        (block() + LJ + "fix 1 all temp/berendsen 1 1 1\nrun 1", "temperature of zero"),
        (LIQUID + "fix 1 all momentum 1", "linear"),
        (LIQUID + "compute p all pressure NULL", "needs a temperature"),
        (LIQUID + "thermo_modify press thermo_temp", "no compute pressure"),
        (LIQUID + "compute e all pe\n" + show("c_e"), "run 0"),
        (
            LIQUID + "compute e all pe/atom\ncompute s all reduce sum c_e\nrun 0\n"
            "velocity all scale 2\n" + show("c_s"),
            "compute e is not current",
        ),
        (SYSTEMS["bonds"] + "compute p all pressure NULL pair\n" + show("c_p"), "both or neither"),
        (SYSTEMS["bonds"] + "thermo_modify lost/bond ignore\nrun 0", "lost/bond"),
        (LIQUID + show("xcm(all)"), "x, y or z"),
        (LIQUID + show("count(gone)"), "names no group"),
    ],
    ids=lambda text: text[-20:] if "\n" not in text else "",
)
def test_a_misused_fix_or_compute_is_named(run, deck, cause):
    assert cause in run("md_comm", deck + "\n", status=1).error
