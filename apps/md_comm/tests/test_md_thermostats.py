"""The Langevin bath against theory, and what both thermostats promise about repeating a run."""

import numpy as np
import pytest
from md_bonded_systems import CHAINS, HALVES, STARTED, TWO_TYPES, write_files
from md_record import assert_same_rows, thermo_rows
from md_systems import run as steps


def gas(units="lj"):
    """4096 atoms of masses 1 and 4 that never meet, so that each feels only the bath."""
    return f"""
clear
units {units}
lattice sc {1e-3 if units == "lj" else 10}
region box block 0 16 0 16 0 16
create_box 2 box
create_atoms 1 box
group odd id 1:4096:2
group even subtract all odd
set group odd type 2
mass 1 1
mass 2 4
pair_style lj/cut 1
pair_coeff * * 0 1
compute odd odd temp
compute even even temp
fix move all nve
"""


def test_the_bath_follows_theory(run, backend):
    """An atom's temperature relaxes at the rate 2 / damp, and it diffuses as kT damp / m."""
    n = 60 if backend == "check" else 600
    deck = gas("metal") + "fix bath all langevin 300 300 0.02 11 scale 2 3 tally yes\n"
    deck += "compute spread even msd\n"
    deck += steps(n, "step c_even c_odd pxx pyy pzz pxy ke f_bath c_spread[4]")
    deck = deck.replace(f"thermo {n // 2}", "thermo 10")
    (table,) = run("md_comm", deck, backend=backend, output=True).tables("thermo")
    time = 0.001 * table["Step"]
    noise = np.sqrt(2 / (3 * 2048))  # of one temperature
    for column, damp in (("c_even", 0.02), ("c_odd", 0.06)):
        wanted = 300 * (1 - np.exp(-2 * time / damp))
        assert np.abs(table[column] - wanted).max() < 300 * (4 * noise + 0.001 / damp / 2)
    assert abs(table["Pxy"][-1]) < 4 * table["Pxx"][-1] / np.sqrt(4096)
    assert table["Pzz"][-1] == pytest.approx(table["Pxx"][-1], 8 / np.sqrt(4096))
    assert table["f_bath"][-1] == pytest.approx(-table["KinEng"][-1], 0.03)
    if backend == "check":
        return
    assert table["c_even"][10:].mean() == pytest.approx(300, 0.01)
    diffusion = 8.617343e-5 * 300 * 0.02 / 1.0364269e-4
    assert table["c_spread[4]"][-1] == pytest.approx(6 * diffusion * (0.6 - 1.5 * 0.02), 4 * noise)


def test_the_baths_options(run):
    def system(name, bath, columns, more=""):
        return gas() + f'print "SYSTEM {name}"\n{more}{bath}\n' + steps(200, columns)

    bath = "fix bath all langevin 2 2 0.1 5"
    drift = "variable drift equal vcm(all,x)\n"
    deck = system("zero", bath + " zero yes", "step temp v_drift", drift)
    deck += system("ramp", "fix bath odd langevin 1 3 0.05 5", "step c_odd c_even")
    deck += system(
        "variable", "fix bath all langevin v_t 0 0.1 5", "step temp", "variable t equal 2\n"
    )
    deck += system("plain", bath, "step temp") + system("seed", bath + "1", "step temp")
    flow = "velocity all set 3 0 0 units box\ncompute across all temp/partial 0 1 1\n"
    deck += system("bias", bath + "\nfix_modify bath temp across", "step c_across v_drift", flow)
    rows = thermo_rows(run("md_comm", deck, ranks=2).stdout)
    assert rows["zero"][-1] == pytest.approx([200, 2, 0], rel=0.05, abs=2e-3)
    assert rows["ramp"][-1] == pytest.approx([200, 2.95, 0], rel=0.06)
    assert rows["variable"] == pytest.approx(rows["plain"], 1e-12)
    assert 1e-6 < abs(rows["seed"][-1, 1] - rows["plain"][-1, 1]) < 0.2
    assert rows["bias"][-1, 1:] == pytest.approx([2, 3], rel=0.06)
    assert rows["bias"][-1, 2] == pytest.approx(3, 1e-12)


BATHS = {
    "chains": CHAINS + "fix bath all langevin 1 1.5 1 9\n",
    "a group": TWO_TYPES + HALVES + "fix move all nve\nfix bath left langevin 2 2 0.5 9\n",
    "nvt": TWO_TYPES + STARTED + "fix bath all nvt temp 1 2 0.2\n",
}


def test_no_result_depends_on_ranks_or_output(run, backend):
    """Steps with output run in other kernels than those without."""
    write_files(run.folder)

    def rows(every, *flags, **options):
        last = steps(40, "step temp pe press", "format float %.17g")
        last = last.replace("thermo 20", f"thermo {every}")
        deck = "".join(f'clear\nprint "SYSTEM {name}"\n{BATHS[name]}{last}' for name in BATHS)
        found = thermo_rows(run("md_comm", deck, *flags, **options).stdout)
        return {name: found[name][[0, -1]] for name in BATHS}

    quiet, watched = rows(0, backend=backend), rows(3, backend=backend)
    for name in BATHS:
        assert (quiet[name] == watched[name]).all(), name
    assert_same_rows(rows(0, "--variant", "portable", ranks=3, backend="serial"), quiet)


def test_a_chain_goes_on_from_a_restart_file(run):
    bath = "fix bath all nvt temp 2 2 0.2\n" + steps(20, "step temp pe f_bath")
    first = TWO_TYPES + STARTED + bath + 'write_restart half.h5\nprint "SYSTEM on"\nrun 20\n'
    second = 'read_restart half.h5\nprint "SYSTEM on"\n' + bath
    whole = thermo_rows("SYSTEM before\n" + run("md_comm", first).stdout)
    assert_same_rows(thermo_rows(run("md_comm", second, ranks=2).stdout), whole)


@pytest.mark.parametrize(
    ("fixes", "message"),
    [
        ("fix 1 all nvt tchain 2", "needs `temp T0 T1 DAMP`"),
        ("fix 1 all nvt temp 1 1 1 iso 1 1 1", "iso"),
        ("fix 1 all nvt temp 1 1 1\nfix 2 left nve\nrun 0", "already moves"),
        ("fix 1 all langevin 1 1 1 5 gjf vhalf", "vhalf"),
    ],
)
def test_bad_thermostats_are_refused(run, fixes, message):
    assert message in run("md_comm", TWO_TYPES + HALVES + fixes, status=1).error


def test_the_tally_is_the_same_with_any_output(run):
    """Some atoms have velocities, but no fix moves them."""
    deck = TWO_TYPES + STARTED + "group light type 1\nfix move light nve\n"
    deck += "fix bath all langevin 1 1 0.5 7 tally yes\nthermo_style custom step f_bath\n"
    deck += "thermo_modify format float %.15g\n"
    both = "".join(f'clear\nprint "SYSTEM {n}"\n{deck}thermo {n}\nrun 10\n' for n in (0, 1))
    rows = thermo_rows(run("md_comm", both).stdout)
    assert rows["0"][-1] == pytest.approx(rows["1"][-1], rel=1e-11)
