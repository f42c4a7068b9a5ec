"""Grains against LAMMPS and theory, and their history through all that can happen to atoms."""

import numpy as np
import pytest
from md_grains import (
    COLUMNS,
    MOVE,
    OVER_BASE,
    RECORD,
    SPHERES,
    SPIN,
    SYSTEMS,
    hooke,
    packing,
    write_packings,
    write_spheres,
)
from md_record import assert_same_rows, thermo_rows
from md_systems import run as steps


@pytest.fixture(autouse=True)
def packings(tmp_path):
    write_packings(tmp_path)


def rows_of(run, decks, *flags, **options):
    deck = "".join(f'clear\nprint "SYSTEM {name}"\n{text}' for name, text in decks.items())
    return thermo_rows(run("md_comm", deck, *flags, **options).stdout)


def assert_same(found, wanted):
    assert_same_rows({"": found}, {"": wanted})


def test_grains_match_lammps(run, backend):
    few = ["chute", "edits between runs", "discs"]
    RECORD.assert_matched(run, few if backend == "check" else SYSTEMS, backend=backend)


@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 3), ("portable", 2)])
def test_grains_match_lammps_on_several_ranks(run, variant, ranks):
    RECORD.assert_matched(run, SYSTEMS, "--variant", variant, ranks=ranks)


@pytest.mark.quick
def test_ranks_may_be_empty(run):
    """The box is cut into five layers, and only the lowest has spheres."""
    deck = SYSTEMS["chute"].replace("boundary p p fs", "boundary p p f\nprocessors 1 1 5")
    data = run.folder / "alike"
    data.write_text(data.read_text().replace("0 4 zlo", "0 25 zlo"))
    found = rows_of(run, {"tall": deck}, ranks=5)["tall"]
    same = [0, 1, 2, 3, 10, 12, 13]  # the pressure depends on the volume
    assert_same(found[:, same], RECORD.rows()["chute"][:, same])


@pytest.mark.slow
@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 5), ("portable", 2)])
def test_grains_match_lammps_on_any_ranks_of_every_back_end(run, backend, variant, ranks):
    RECORD.assert_matched(run, SYSTEMS, "--variant", variant, backend=backend, ranks=ranks)


def two_spheres(folder, name, box, x, diameter, v, types):
    write_spheres(folder / name, box, x, diameter, 1, v, 0, types)
    return f"{SPHERES}boundary f f f\nread_data {name}\n{SPIN}"


def test_restitution_and_rolling_are_as_in_theory(run):
    """A collision is half a period of a damped oscillator. A ball that slides on a floor, which is
    here a huge sphere, ends up rolling at 5/7 of its speed, whatever the friction."""
    kn, gamma, mass = 1e4, 30, np.pi / 6 * np.array([1, 8])
    x, v = [[-0.51, 0, 0], [1, 0, 0]], [[1, 0, 0], [-0.5, 0, 0]]
    bounce = two_spheres(run.folder, "pair", [(-3, 3)] * 3, x, [1, 2], v, 1)
    bounce += hooke(f"{kn} NULL {gamma} NULL 0.5 1") + MOVE + "timestep 2e-5\n"
    bounce += "compute v all reduce min vx\ncompute w all reduce max vx\n"

    x, v = [[0, 0, 0.5 - mass[0] * 10 / kn], [0, 0, -1e4]], [[0.7, 0, 0], [0, 0, 0]]
    roll = two_spheres(run.folder, "floor", [(-2e4, 2e4)] * 3, x, [1, 2e4], v, [1, 2])
    roll += hooke(f"{kn} NULL 100 NULL 0.5 1") + OVER_BASE + "timestep 2e-4\n"
    roll += "fix weight all gravity 10 vector 0 0 -1\ncompute v free reduce sum vx\n"

    decks = {
        "bounce": bounce + steps(1600, "step c_v c_w"),
        "roll": roll + steps(900, "step c_v c_spin", "norm no"),
    }
    rows = rows_of(run, decks, backend="serial")
    frequency = np.sqrt(kn * mass.sum() / mass.prod() - gamma**2 / 4)
    _, back, forth = rows["bounce"][-1]
    assert (forth - back) / 1.5 == pytest.approx(np.exp(-gamma / 2 * np.pi / frequency), rel=1e-3)
    _, speed, spin_energy = rows["roll"][-1]
    assert speed == pytest.approx(0.5, rel=1e-3)
    assert spin_energy == pytest.approx(0.2 * mass[0] * 0.5**2, rel=2e-3)


FLOW = hooke() + MOVE
INTENSIVE = "step ke c_spin pxx pxy pyz"


def test_history_outlasts_new_ids_copies_and_images(run, backend):
    """The thin box has two spheres along x and y, so each touches two images of the other."""
    some, more = steps(20, INTENSIVE), "run 20\n"
    delete = "group gone id 3:80:4\ndelete_atoms group gone compress {}\n"
    decks = {
        "old IDs": packing("mixed") + FLOW + some + delete.format("no") + more,
        "new IDs": packing("mixed") + FLOW + some + delete.format("yes") + more,
        "images": packing("thin") + FLOW + some + more,
        "copies first": packing("thin") + "replicate 2 2 2\n" + FLOW + some + more,
        "copies later": packing("thin") + FLOW + some + "replicate 2 3 1\n" + more,
    }
    rows = rows_of(run, decks, backend=backend, ranks=3 if backend == "serial" else 1)
    assert_same(rows["new IDs"], rows["old IDs"])
    assert_same(rows["copies first"], rows["images"])
    assert_same(rows["copies later"], rows["images"])


def test_restarts_in_mid_contact(run, backend):
    """From a file written between runs, and from one written within a run, on other ranks."""
    table = steps(20, COLUMNS)
    first = packing("mixed") + hooke("1500 700 15 25 0.3 1 limit_damping") + MOVE
    decks = {
        "two runs": first + table + "write_restart between\nrun 20\n",
        "longer": first + "restart 20 within.*\nrun 30\n",
    }
    wanted = rows_of(run, decks, backend=backend)["two runs"][3:]
    rest = "neighbor 0.06 bin\nneigh_modify every 1 delay 0\n" + SPIN + MOVE + table
    decks = {name: f"read_restart {name}\n{rest}" for name in ("between", "within.20")}
    for rows in rows_of(run, decks, ranks=3).values():
        assert_same(rows, wanted)


def test_history_follows_a_new_division_of_the_box(run):
    name = "chute"
    balanced = "comm_style tiled\nfix even all balance 7 0.9 rcb\nthermo_style"
    deck = RECORD.deck([name]).replace("thermo_style", balanced)
    rows = thermo_rows(run("md_comm", deck, ranks=3).stdout)[name]
    same = [0, 1, 2, 3, 10]  # the others depend on when lists are built
    assert_same(rows[:, same], RECORD.rows()[name][:, same])


def test_bits_depend_on_neither_threads_nor_output(run, inputs, backend):
    """There are enough spheres for several blocks of the tuned form."""
    deck = (inputs / "md_comm/in.grains").read_text()
    size = {"nx": 16, "ny": 14, "nz": 10, "steps": 80}
    if backend == "check":
        size = {"nx": 4, "ny": 3, "nz": 4, "steps": 10}

    def last_row(text, *flags, **options):
        result = run("md_comm", text, *flags, vars=size, backend=backend, output=True, **options)
        return [column[-1] for column in result.tables("thermo")[-1].values()]

    wanted = last_row(deck, threads=1)
    assert last_row(deck.replace("thermo       100", "thermo 4"), threads=3) == wanted
    if backend == "serial":
        assert last_row(deck, "--variant", "portable") == pytest.approx(wanted, rel=1e-11)


@pytest.mark.parametrize(
    ("variant", "fault", "check"),
    [
        ("tuned", "idle md_advance_blocks", "step_error"),
        ("tuned", "idle md_kick_spins", "step_error"),
        ("tuned", "idle md_kick_and_drift", "spring_error"),
        ("tuned", "idle md_save_blocks", "spring_error"),
        ("portable", "short md_advance_spheres", "step_error"),
        ("portable", "short md_restore_sphere", "force_error"),
        ("portable", "short md_restore_sphere", "torque_error"),
    ],
)
def test_a_spoiled_kernel_fails_the_run(run, variant, fault, check):
    deck = packing("mixed") + FLOW + "run 6\n"
    options = {"env": {"QUERN_SPOIL": fault}, "status": 2, "backend": "serial"}
    assert not run("md_comm_spoiled", deck, "--variant", variant, **options).checks[check].passed


def test_a_sphere_may_have_more_contacts_than_a_restart_file_keeps(run):
    """The history widens and the run passes its checks, but no unreadable file is written."""
    n = np.arange(320) + 0.5
    z, angle = 1 - n / 160, 2.4 * n
    around = np.column_stack(
        [np.sqrt(1 - z**2) * np.cos(angle), np.sqrt(1 - z**2) * np.sin(angle), z]
    )
    x = np.vstack([6.49 * around, [0, 0, 0]])
    write_spheres(run.folder / "coat", [(-8, 8)] * 3, x, [1] * 320 + [12], 1, 0, [1, 2, 3])
    deck = packing("coat") + FLOW + "run 3\nwrite_restart kept\n"
    result = run("md_comm", deck, status=1, backend="serial")
    assert result.lines("Loop time")
    assert "over 300 contacts" in result.error
    assert not (run.folder / "kept").exists()


def test_too_long_a_timestep_fails_the_run(run):
    deck = packing("mixed") + FLOW + "timestep 0.025\nrun 12\n"
    assert not run("md_comm", deck, status=2).checks["energy_drift"].passed


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        (packing("mixed") + FLOW + "comm_modify vel no\n", "comm_modify vel yes"),
        (packing("mixed") + "pair_style gran/hooke/history 1 1 1 1 1 1\n", "pair_coeff * *"),
        (packing("mixed") + hooke("1 1 1 1 1 1 limit"), "limit_damping"),
        (packing("thin") + "set atom 1 diameter 2.2\n" + FLOW, "overlap its own image"),
        (packing("mixed") + "fix move all nve/sphere update dipole\n", "update"),
        (packing("mixed") + "mass * 2\n", "its own mass"),
        (packing("mixed") + MOVE, "`pair_style none`"),
        (packing("mixed") + "fix move all nve/sphere disc\n", "dimension 2"),
        (packing("mixed") + FLOW + "fix weight all gravity 1 vector 0 0 0\n", "no direction"),
        ("region r block 0 3 0 3 0 3\ncreate_box 1 r\nfix 1 all freeze\n", "atom_style sphere"),
    ],
    ids=lambda value: value if "\n" not in value else "",
)
def test_bad_decks_are_refused(run, deck, message):
    assert message in run("md_comm", deck + "run 0\n", status=1, backend="serial").error
