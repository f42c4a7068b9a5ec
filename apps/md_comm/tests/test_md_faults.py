"""Bad decks, simulations that break down, and machines that run out of memory."""

import re

import pytest
from md_systems import LJ, crystal, moving

BOX = crystal()
READY = BOX + LJ + moving()
HUGE = crystal("0 1e5 0 1e5 0 1e5")

REFUSED = [
    (READY + "minimize 0 0 1 1", "minimize"),
    (READY + "fix 2 all npt temp 1 1 0.1 iso 1 1 1", "npt"),
    (READY + "angle_style harmonic", "angle_style"),
    (READY + "set group all charge 1", "charge"),
    (READY + "pair_style lj/cut/coul/long 2", "lj/cut/coul/long"),
    (READY + "velocity mobile scale 1", "mobile"),
    (READY + "neigh_modify include all", "include"),
    (READY + "neigh_modify evry 2", "did you mean 'every'"),
    (READY + "thermo_style custom step tmep", "did you mean 'temp'"),
    (READY + "dump 1 all image 1 a.jpg", "image"),
    (READY + "dump 1 all atom 1 a.gz", "compressed"),
    (READY + "dump 1 all atom 1 missing/a\nrun 1", "missing/a"),
    (READY + "run 1e1", "1e1"),
    (READY + "run -1", "-1"),
    (READY + "pair_coeff 1 2 1 1", "atom type"),
    (READY + "pair_modify shift yes tail yes\nrun 0", "both"),
    (READY + "neigh_modify every 4 delay 6\nrun 0", "multiple"),
    (READY + "pair_coeff 1 1 1 1 500\nrun 0", "enlarge the box"),
    (READY + "thermo_modify format float %s", "%s"),
    (READY + "print $(pe)", "run 0"),
    (READY + "units metal", "once there is a box"),
    (BOX + "pair_style eam\npair_coeff 1 1 absent.eam", "absent.eam"),
    (BOX + "velocity all create 1 1", "masses"),
    (BOX + "mass 1 1\npair_style lj/cut 2\nrun 0", "pair_coeff 1 1"),
    (crystal("0 0 0 1 0 1"), "positive length"),
    (crystal("0 nan 0 1 0 1"), "nan"),
    ("atom_style charge", "charge"),
    ("units nano", "nano"),
    ("lattice fcc -1", "-1"),
    ("region r cone z 0 0 1 2 0 1", "cone"),
    ("processors 2 * *", "rank"),
    ("run 0", "needs a box"),
]


@pytest.mark.parametrize(("deck", "cause"), REFUSED, ids=[c for _, c in REFUSED])
def test_bad_decks_are_refused_by_name(run, deck, cause):
    result = run("md_comm", deck + "\n", status=1)
    assert re.match(r"ERROR: in\.test:\d+: ", result.error)
    assert cause in result.error
    assert not result.foms


HEADER = "title\n\n2 atoms\n1 atom types\n0 9 xlo xhi\n0 9 ylo yhi\n0 9 zlo zhi\n"
ATOMS = "\nMasses\n\n1 1\n\nAtoms\n\n1 1 1 1 1\n"
BAD_DATA = [
    (HEADER + "0 1 0 xy xz yz\n", "triclinic"),
    (HEADER + "4 bonds\n", "bonds"),
    (HEADER + ATOMS, "1 of the 2 rows"),
    (HEADER + ATOMS + "1 1 2 2 2\n", "atom 1 twice"),
    (HEADER + ATOMS + "2 2 2 2 2\n", "atom type"),
    (HEADER + ATOMS + "2 1 0.0 2 2 2\n", "6 words"),
    (HEADER + ATOMS + "2 1 2 2 2e20\n", "atom 2"),
    (HEADER + ATOMS + "2 1 2 2 2\n\nVelocities\n\n1 0 0 0\n4 0 0 0\n", "atom 4"),
]


@pytest.mark.parametrize(("data", "cause"), BAD_DATA, ids=[c for _, c in BAD_DATA])
def test_bad_data_files_are_refused(run, tmp_path, data, cause):
    (tmp_path / "bad.data").write_text(data)
    error = run("md_comm", "read_data bad.data\n", status=1).error
    assert "bad.data" in error
    assert cause in error


@pytest.mark.quick
def test_many_ranks_give_one_error(run):
    error = run("md_comm", READY + "run 1\nmass 1 heavy\n", status=1, ranks=3).error
    assert "heavy" in error


@pytest.mark.parametrize(
    "deck",
    [HUGE, READY + "replicate 9999 9999 9999\n", "read_data huge.data\n"],
    ids=["create_atoms", "replicate", "read_data"],
)
def test_too_large_a_system_is_refused_before_allocating(run, tmp_path, deck):
    (tmp_path / "huge.data").write_text(HEADER.replace("2 atoms", "9" * 15 + " atoms"))
    error = run("md_comm", deck, status=3, timeout=20).error
    assert re.search("need.*available|need.*free", error)


def flight(folder, speed, where="5 5 5"):
    """Atom 7 flies along x, clear of atom 1."""
    (folder / "two.data").write_text(
        f"{HEADER}{ATOMS}7 1 {where}\n\nVelocities\n\n1 0 0 0\n7 {speed} 0 0\n"
    )
    return f"read_data two.data\n{LJ}fix 1 all nve\nthermo_style custom step atoms\n"


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_lost_atom_is_named(run, tmp_path, backend, ranks):
    deck = flight(tmp_path, 90000) + "run 5\n"
    result = run("md_comm", deck, status=2, backend=backend, ranks=ranks)
    assert re.search("Lost atoms: original 2 current 1; atom 7 .* step 1", result.error)
    assert not result.foms


def test_a_deck_may_allow_lost_atoms(run, tmp_path, backend):
    deck = flight(tmp_path, 90000) + "thermo_modify lost warn\nrun 5\n"
    result = run("md_comm", deck, backend=backend, ranks=2)
    assert list(result.printed_tables()[0]["Atoms"]) == [2, 1]
    assert len(result.warnings) == 1


def test_an_atom_may_cross_several_ranks_in_a_step(run, tmp_path):
    result = run("md_comm", flight(tmp_path, 1100) + "run 9\n", ranks=5)
    assert list(result.printed_tables()[0]["Atoms"]) == [2, 2]


@pytest.mark.parametrize(
    ("speed", "where", "message"),
    [(0, "1 1 1", "atom 1 is not finite at step 0"), (1e150, "5 5 5", "atom 7 .* step 1")],
)
def test_an_atom_that_is_not_finite_is_named(run, tmp_path, backend, speed, where, message):
    deck = flight(tmp_path, speed, where)
    deck += "thermo_modify lost ignore\ntimestep 1e200\nrun 5\n"
    result = run("md_comm", deck, status=2, backend=backend)
    assert re.search(message, result.error)
    assert not result.lines("Loop time")


def test_an_exploding_liquid_ends_with_status_2(run, backend):
    deck = READY + "timestep 0.2\nrun 60\n"
    error = run("md_comm", deck, status=2, backend=backend, ranks=2).error
    assert re.search(r"atom \d+ .* at step \d+", error)


def test_a_box_without_atoms_runs(run, backend):
    deck = BOX.replace("create_atoms 1 box", "") + LJ + "fix 1 all nve\nrun 3\n"
    assert run("md_comm", deck, backend=backend).checks["atom_count"].passed


@pytest.mark.quick
@pytest.mark.parametrize("nth", [3, 45, 70, 95])
def test_a_failed_allocation_is_reported(run, nth):
    result = run("md_comm", READY + "run 20\n", status=3, env={"QUERN_FAIL_ALLOCATION": nth})
    assert not result.foms


def test_memory_stays_flat_over_many_runs(run):
    deck = READY + "variable n loop 40\nlabel again\nrun 5 post no\nnext n\njump SELF again\n"
    sizes = [float(line.split()[-2]) for line in run("md_comm", deck).lines("Per MPI")]
    assert len(sizes) == 40
    assert sizes[-1] <= 1.1 * sizes[10]
