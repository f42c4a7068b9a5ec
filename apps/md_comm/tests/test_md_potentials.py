"""The pair_ commands and potential files, against formulas and against LAMMPS."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from md_potentials import (
    alloy_density,
    alloy_embedding,
    alloy_pair,
    funcfl,
    setfl,
    write_potentials,
)
from md_record import assert_same_rows, run_lammps, thermo_rows
from md_systems import HOT, LJ, copper, crystal, moving
from md_systems import run as steps

needs_lammps = pytest.mark.skipif(not shutil.which("lmp"), reason="lmp is missing")
SHELF = Path("/usr/share/lammps/potentials")
SMALL = crystal("0 2 0 2 0 3", "fcc 3.6", units="metal")
TWO_TYPES = crystal("0 3 0 3 0 3", types=2, atoms="basis 2 2") + LJ + moving()


def systems(decks):
    return "".join(f'clear\nprint "SYSTEM {name}"\n{deck}' for name, deck in decks.items())


def rows_of(run, decks, *flags, **options):
    return thermo_rows(run("md_comm", systems(decks), *flags, **options).stdout)


def eam(name, style="eam", elements="", box=SMALL):
    return f"{box}pair_style {style}\npair_coeff * * {name} {elements}\n{HOT}{steps(4)}"


def finnis_sinclair_energy(x, elements, edge):
    d = x[:, None] - x[None]
    r = np.linalg.norm(d - edge * np.round(d / edge), axis=2) + 9 * np.eye(len(x))
    density = alloy_density(r, 5.2, elements[None, :], elements[:, None]).sum(axis=1)
    pairs = alloy_pair(r, 5.2, elements[:, None], elements[None, :]) / r
    return alloy_embedding(density, elements).sum() + pairs.sum() / 2


@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 1), ("tuned", 3), ("portable", 2)])
def test_finnis_sinclair_follows_its_formulas(run, backend, variant, ranks):
    (run.folder / "fine.fs").write_text(setfl(1200, finnis_sinclair=True))
    box = crystal("0 3 0 3 0 3", "fcc 3.6", 4, "metal", "basis 2 2 basis 3 3 basis 4 4")
    deck = f"{box}pair_style eam/fs\npair_coeff * * fine.fs Cc Aa Bb Aa\n{HOT}"
    deck += "dump 1 all custom 4 atoms type x y z fx\ndump_modify 1 format float %.17g\n" + steps(4)
    result = run("md_comm", deck, "--variant", variant, backend=backend, ranks=ranks)

    atoms = np.loadtxt((run.folder / "atoms").read_text().splitlines()[-108:])
    x, elements = atoms[:, 1:4], np.array([0, 2, 0, 1, 0])[atoms[:, 0].astype(int)]
    energy = result.printed_tables()[0]["PotEng"][-1]
    assert energy == pytest.approx(finnis_sinclair_energy(x, elements, 10.8), rel=1e-8)
    for atom in range(4):
        move = np.zeros_like(x)
        move[atom, 0] = 1e-5
        low, high = (finnis_sinclair_energy(x + s * move, elements, 10.8) for s in (-1, 1))
        assert atoms[atom, 4] == pytest.approx((low - high) / 2e-5, abs=1e-5)


@needs_lammps
def test_pair_commands_keep_and_forget_what_lammps_does(run):
    write_potentials(run.folder)
    (run.folder / "metal.eam").write_text(funcfl().replace("metal", "metal UNITS: metal"))
    (run.folder / "metal.fs").write_text(
        setfl(finnis_sinclair=True).replace("invented", "one UNITS: metal")
    )
    real = SMALL.replace("metal", "real")
    off = "pair_coeff 1 2 1 1 0\n"
    changes = {
        "switched off": off,
        "switched off and shifted": off + "pair_modify shift yes\n",
        "switched on again": off + "pair_style lj/cut 2.2\n",
        "mixed with a zero cutoff": "pair_style lj/cut/opt 0\npair_modify mix arithmetic\n"
        "pair_coeff 1 1 1 1\npair_coeff 2 2 1 0.9 2.6\n",
        "another suffix": "pair_modify shift yes\npair_coeff 1 2 2 1\npair_style lj/cut/opt 2.5\n"
        "pair_coeff 1 1 1 1\npair_coeff 2 2 1 1\n",
        "the same style": "pair_modify shift yes\npair_coeff 1 2 2 1 3\npair_style lj/cut 2\n",
        "other styles' options": "pair_modify table 0 tabinner 1.4 compute yes nofdotr\n",
    }
    decks = {name: TWO_TYPES + change + steps(6) for name, change in changes.items()}
    decks["run's keywords"] = TWO_TYPES + "neigh_modify every 1 check yes\n"
    decks["run's keywords"] += steps(6, "step pe press") + "run 12 upto pre no start 0 stop 20\n"
    decks["fs"] = eam("abc.eam.fs", "eam/fs", "Cc Aa", copper(2, "basis 2 2"))
    decks["fs of one type"] = eam("abc.eam.fs", "eam/fs", "Bb")
    decks["converted funcfl"] = eam("metal.eam", box=real)
    decks["converted fs"] = eam("metal.fs", "eam/fs", "Cc", real)
    wanted = thermo_rows(run_lammps(systems(decks), run.folder, run.environment()))
    for variant in "tuned", "portable":
        assert_same_rows(rows_of(run, decks, "--variant", variant), wanted)


def test_a_pair_that_is_switched_off_adds_nothing(run, backend):
    start = TWO_TYPES + "pair_modify tail yes\n"
    saved = "write_restart r\nwrite_data d\nclear\n"
    decks = {
        "no depth": start + "pair_coeff 1 2 0 1\n" + steps(0),
        "no cutoff": start + "pair_coeff 1 2 1 1 0\n" + steps(0) + saved,
        "restarted": "read_restart r\n" + steps(0),
        "data": "pair_style lj/cut 2.5\npair_modify tail yes\nread_data d\n" + steps(0),
    }
    found = rows_of(run, decks, backend=backend)
    assert_same_rows(found, dict.fromkeys(decks, found["no depth"]))


def test_no_cutoff_at_all_is_an_ideal_gas(run, backend):
    deck = TWO_TYPES + "pair_style lj/cut 0\nneighbor 0 bin\n" + steps(30)
    (table,) = run("md_comm", deck, backend=backend).printed_tables()
    assert not table["PotEng"].any()
    assert table["Temp"] == pytest.approx(1.44, 1e-12)


def test_a_replaced_file_leaves_no_trace(run):
    write_potentials(run.folder)
    plain = eam("a.eam")
    replaced = plain.replace("pair_coeff", "pair_coeff 1 1 b.eam\npair_coeff")
    found = rows_of(run, {"plain": plain, "replaced": replaced})
    assert (found["plain"] == found["replaced"]).all()


@pytest.mark.parametrize("ranks", [1, 2])
def test_potentials_are_sought_in_lammps_potentials(run, ranks):
    (run.folder / "shelf").mkdir()
    write_potentials(run.folder / "shelf")
    (run.folder / "b.eam").write_text(funcfl())  # nearer than the shelf's
    names = ["shelf/a.eam", "a.eam", "elsewhere/a.eam", "b.eam"]
    shelves = {"LAMMPS_POTENTIALS": "absent::shelf"}
    found = rows_of(run, {name: eam(name) for name in names}, env=shelves, ranks=ranks)
    assert all((found[name] == found[names[0]]).all() for name in names)
    error = run("md_comm", eam("c.eam"), env=shelves, ranks=ranks, status=1).error
    assert re.search("c.eam.*LAMMPS_POTENTIALS", error)


@needs_lammps
@pytest.mark.skipif(not SHELF.is_dir(), reason="LAMMPS's potentials are missing")
def test_every_potential_that_lammps_ships(run):
    decks = {}
    for style in "eam", "eam/alloy", "eam/fs":
        for path in sorted(SHELF.glob("*." + style.replace("/", "."))):
            names = path.read_text(errors="replace").splitlines()[3].split()
            elements = "" if style == "eam" else f"{names[-1]} {names[1]}"
            box = crystal("0 2 0 2 0 3", "fcc 3.9", 2, "metal", "basis 2 2")
            decks[path.name] = eam(path.name, style, elements, box).replace("0.005", "0.001")
    shelf = {"LAMMPS_POTENTIALS": SHELF}
    wanted = thermo_rows(run_lammps(systems(decks), run.folder, run.environment(shelf)))
    assert_same_rows(rows_of(run, decks, env=shelf), wanted)


def with_points(text, line, words):
    """Changes the first values of a line of a file."""
    lines = text.splitlines()
    lines[line] = " ".join([*words, *lines[line].split()[len(words) :]])
    return "\n".join(lines) + "\n"


CHARGE, DENSITY = 29, 53  # the lines on which funcfl()'s tables of r begin


@pytest.mark.parametrize("variant", ["tuned", "portable"])
def test_points_that_are_not_finite_matter_only_if_reached(run, backend, variant):
    files = {
        "clean": funcfl(),
        "origin": with_points(with_points(funcfl(), CHARGE, ["INF"]), DENSITY, ["-nan"]),
        "embedding": with_points(funcfl(), 3, ["NaN"]),
        "near": with_points(funcfl(), DENSITY + 12, ["Infinity"] * 5),
    }
    for name, text in files.items():
        (run.folder / name).write_text(text)
    flags = ["--variant", variant]
    found = rows_of(run, {name: eam(name) for name in list(files)[:3]}, *flags, backend=backend)
    assert (found["origin"] == found["clean"]).all()
    assert (found["embedding"] == found["clean"]).all()

    assert "not finite" in run("md_comm", eam("near"), *flags, backend=backend, status=2).error
    lone = eam("embedding", box=SMALL.replace("3.6", "30"))
    result = run("md_comm", lone, *flags, backend=backend, status=2)
    assert not result.checks["finite_energy"].passed


@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 2), ("portable", 1)])
def test_a_density_beyond_the_table_is_said_once_a_run(run, backend, variant, ranks):
    write_potentials(run.folder)
    deck = eam("short.eam") + "run 1\npair_coeff 1 1 a.eam\nrun 1\n"
    result = run("md_comm", deck, "--variant", variant, backend=backend, ranks=ranks)
    said = [part.count("exceeded rhomax (9)") for part in result.stdout.split("Loop time")]
    assert said == [1, 1, 0, 0]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("style", "text", "cause"),
    [
        ("eam", funcfl().replace("\n127 ", "\n107 "), "left over"),
        ("eam", funcfl().replace(" 120 ", " 110 "), "left over"),
        ("eam", funcfl().replace(" 120 ", " 130 "), "cut short"),
        ("eam/alloy", setfl().replace("\n141 ", "\n131 "), "check Nrho and Nr"),
        ("eam/alloy", setfl(finnis_sinclair=True), "for this pair style"),
        ("eam/fs", setfl(), "pair style|not a"),
        ("eam", funcfl().replace("metal", "metal UNITS: si"), "si units"),
    ],
    ids=["Nrho", "Nr", "short", "setfl", "fs as setfl", "setfl as fs", "units"],
)
def test_tables_that_do_not_fit_their_header_are_refused(run, style, text, cause):
    (run.folder / "bad").write_text(text)
    error = run("md_comm", eam("bad", style, "Aa" * (style != "eam")), status=1).error
    assert re.search(f"bad.*({cause})", error)


def test_notes_may_follow_the_tables(run):
    (run.folder / "plain").write_text(funcfl())
    (run.folder / "noted").write_text(funcfl() + "\n# a comment\n2011 fit, by nobody\n")
    found = rows_of(run, {name: eam(name) for name in ("plain", "noted")})
    assert (found["plain"] == found["noted"]).all()
