"""SNAP, zbl and the hybrid pair styles, against LAMMPS's recorded values and their own checks."""

import re

import numpy as np
import pytest
from fit_snap import EDGE, finnis_sinclair
from md_record import thermo_rows
from md_snap_systems import (
    FILES,
    OVERLAY,
    RECORD,
    SNAP,
    SYSTEMS,
    TINY,
    ZBL,
    metal,
    snap,
    steps,
    write_files,
)
from md_systems import crystal

LARGE_SPINS = ["twojmax 7", "twojmax 8", "twojmax 11", "twojmax 14", "quadratic 10"]
ON_RANKS = ["new lists", "quadratic", "a slab and a lone atom", "snap twice", "eam on zbl"]
COEFFS, PARAMETERS = FILES["j1"]


def assert_as_lammps(run, names, *flags, **options):
    """Thermo columns have unlike sizes here, so each is held to its own; the pressures share one."""
    write_files(run.folder)
    found = thermo_rows(run("md_comm", RECORD.deck(names), *flags, **options).stdout)
    wanted = RECORD.rows()
    assert list(found) == list(names)
    for name, rows in found.items():
        scale = np.abs(wanted[name]).max(axis=0)
        scale[3:9] = scale[3:9].max()
        assert rows.shape == wanted[name].shape, name
        assert (np.abs(rows - wanted[name]) <= 1e-10 * scale).all(), f"{name}:\n{rows}"


def test_systems_follow_lammps(run, backend):
    assert_as_lammps(run, [name for name in SYSTEMS if name not in LARGE_SPINS], backend=backend)


def test_large_spins_follow_lammps(run, backend):
    fit = [name for name in LARGE_SPINS if (name, backend) != ("twojmax 14", "check")]
    assert_as_lammps(run, fit, backend=backend)


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_any_number_of_ranks_follows_lammps(run, ranks):
    assert_as_lammps(run, ON_RANKS, ranks=ranks)


@pytest.mark.quick
def test_a_small_overlay(run):
    assert_as_lammps(run, ["quadratic without bzero", "snap twice"])


def test_zbl_is_the_same_in_every_engine_and_file(run, backend):
    start = metal() + "pair_style zbl 2.9 4.1\n" + ZBL("") + "pair_coeff 2 3 20 5\n"
    plain = "thermo_style custom step pe press\nthermo_modify format float %.15g\nrun 0\n"
    deck = f"{start}{plain}write_restart r\nwrite_data d\nclear\nread_restart r\n{plain}"
    deck += f"clear\nunits metal\npair_style zbl 2.9 4.1\nread_data d\n{plain}"
    tables = run("md_comm", deck, backend=backend).printed_tables()
    _, _, energy, pressure, *_ = RECORD.rows()["zbl"][0]
    assert [table["PotEng"][0] for table in tables] == pytest.approx([energy] * 3, rel=1e-12)
    assert [table["Press"][0] for table in tables] == pytest.approx([pressure] * 3, rel=1e-12)


def test_zero_ignores_coefficients_if_asked_and_restarts(run):
    deck = TINY + "pair_style zero 3.3 nocoeff\npair_coeff * * 9 9\nrun 0\nwrite_restart r\nclear\n"
    result = run("md_comm", deck + "read_restart r\nneighbor 0.2 bin\nrun 0\n")
    assert result.lines("Ave neighs/atom") == ["Ave neighs/atom = 7"] * 2


def test_a_run_repeats_to_the_bit(run, backend):
    write_files(run.folder)
    deck = metal("0 5 0 4 0 3") + SNAP + snap("j2")
    deck += "dump 1 all custom 3 {} fx fy fz\ndump_modify 1 format float %.17g\nrun 3\nclear\n"
    run("md_comm", deck.format("a") + deck.format("b"), backend=backend)
    assert (run.folder / "a").read_text() == (run.folder / "b").read_text()


def test_a_shell_at_the_cutoff_passes_the_check(run):
    """Rounding decides which of its atoms count, and without the switch each makes a jump."""
    write_files(run.folder)
    box = crystal("0 3 0 3 0 3", "bcc 4.2", units="metal") + "mass 1 90\n" + SNAP
    result = run("md_comm", box + snap("j2", "Aa") + "run 0\n" + snap("flags", "Aa") + "run 0\n")
    assert len(result.lines("Loop time")) == 2


@pytest.mark.parametrize(
    ("variable", "fault"),
    [
        ("MD_FAULT", "rounded forces"),
        ("MD_FAULT", "no reverse"),
        ("QUERN_SPOIL", "idle md_snap_gradients"),
        ("QUERN_SPOIL", "idle md_add_part"),
    ],
)
def test_wrong_forces_fail_the_run(run, variable, fault):
    write_files(run.folder)
    deck = OVERLAY + "snap zbl 3 4\n" + ZBL("zbl") + snap("j3", part="snap") + "run 0\n"
    result = run("md_comm_spoiled", deck, env={variable: fault}, status=2)
    assert not result.checks["force_error"].passed


def test_files_are_found_beside_an_included_deck_and_as_people_save_them(run):
    write_files(run.folder)
    shelf = run.folder / "shelf"
    shelf.mkdir()
    for name, text in (("saved.c", COEFFS), ("saved.p", PARAMETERS)):
        saved = "\ufeff" + text.replace(" ", "\t").strip().replace("\n", "\r\n")
        (shelf / name).write_bytes(saved.encode())
    (shelf / "saved.snap").write_text(SNAP + snap("saved"))
    deck = f'print "SYSTEM saved"\n{TINY}include shelf/saved.snap\n{steps()}' + RECORD.deck(
        ["twojmax 1"]
    )
    found = thermo_rows(run("md_comm", deck).stdout)
    assert (found["saved"] == found["twojmax 1"]).all()


BAD_FILES = {
    "bad.c.*ends after 2 of the 3": (COEFFS.rsplit("\n", 2)[0], PARAMETERS),
    "bad.c.*left over": (COEFFS + "0.1\n", PARAMETERS),
    "bad.c.*Aa is in the file twice": (COEFFS.replace("Bb", "Aa"), PARAMETERS),
    "bad.c is in real units": ("# UNITS: real\n" + COEFFS, PARAMETERS),
    "bad.p.*need 6 coefficients": (COEFFS, PARAMETERS + "quadraticflag 1\n"),
    "bad.p.*chemflag 1 is not supported": (COEFFS, PARAMETERS + "chemflag 1\n"),
    "bad.p.*twojmax.*14": (COEFFS, PARAMETERS + "twojmax 15\n"),
    "bad.p.*must set rcutfac": (COEFFS, "twojmax 1\n"),
    "bad.p.*rmin0 must be less than the cutoff of Bb": (COEFFS, PARAMETERS + "rmin0 4\n"),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_bad_files_are_refused(run, cause):
    for name, text in zip(("bad.c", "bad.p"), BAD_FILES[cause], strict=True):
        (run.folder / name).write_text(text)
    assert re.search(cause, run("md_comm", TINY + SNAP + snap("bad"), status=1).error)


BOTH = "pair_style hybrid/overlay zbl 3 4 snap\n"
BAD_DECKS = {
    "NULL": SNAP + snap("j1", "Aa NULL Aa"),
    "3 element names": SNAP + snap("j1", "Aa"),
    "add pair_coeff 1 1": SNAP,
    "add pair_coeff 1 2": BOTH + ZBL("zbl") + snap("j1", "Aa NULL Aa", "snap"),
    "no pair_coeff uses the part snap": BOTH + "pair_coeff * * zbl 9 9\n",
    "morse is not a part": BOTH + "pair_coeff * * morse 1 1 1\n",
    "lacks 1 2": BOTH + ZBL("zbl") + snap("j1", part="snap") + "pair_coeff 1 2 none\n",
    "cannot be a part": "pair_style hybrid gran/hooke/history 1 1 1 1 1 1\n",
    "at most 15 parts": "pair_style hybrid" + " snap" * 16 + "\n",
    "two atomic numbers": "pair_style zbl 3 4\npair_coeff * * 9 8\n",
    "inner cutoff": "pair_style zbl 4 3\n",
}


@pytest.mark.parametrize("cause", BAD_DECKS)
def test_bad_commands_are_refused(run, cause):
    for name, text in (("j1.c", COEFFS), ("j1.p", PARAMETERS)):
        (run.folder / name).write_text(text)
    assert cause in run("md_comm", TINY + BAD_DECKS[cause] + "run 0\n", status=1).error


def test_the_shipped_tungsten_follows_the_potential_it_was_fitted_to(run, inputs):
    deck = f"include {inputs}/md_comm/in.snap\ndump 1 all custom 1 atoms x y z fx fy fz\nrun 0\n"
    sizes = [word for name in ("nx", "ny", "nz") for word in ("-var", name, "3")]
    result = run("md_comm", deck, *sizes, "-var", "steps", "40")
    atoms = np.loadtxt(run.folder / "atoms", skiprows=9)
    energy, forces = finnis_sinclair(atoms[:, :3], np.full(3, 3 * EDGE))
    assert result.printed_tables()[-1]["E_pair"][0] == pytest.approx(energy, abs=0.005 * 54)
    assert np.linalg.norm(atoms[:, 3:] - forces) < 0.1 * np.linalg.norm(forces)
