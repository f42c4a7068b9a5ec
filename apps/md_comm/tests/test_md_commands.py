"""What commands keep and reset. Figures are those that LAMMPS of 22 July 2025 prints."""

import re

import numpy as np
import pytest
from md_systems import LJ, crystal, moving

SMALL = crystal("0 3 0 3 0 3", types=2, atoms="basis 2 2") + LJ + moving(lists="every 1")


def show(*names):
    return 'print "RESULT ' + " ".join(f"$({name})" for name in names) + '"\n'


def shown(result):
    return [float(word) for line in result.lines("RESULT") for word in line.split()[1:]]


def test_the_clock_after_reset_timestep(run):
    deck = SMALL + "run 10\nreset_timestep 5\n" + show("time", "elapsed")
    deck += "reset_timestep 0\nrun 100\ntimestep 0.001\nreset_timestep 1000\n" + show("time")
    deck += "reset_timestep 3 time 2\nrun 2\n" + show("time")
    assert shown(run("md_comm", deck)) == pytest.approx([0, 10, 1.4, 2.002])


def test_a_new_box_starts_at_step_0(run):
    deck = "reset_timestep 100\n" + SMALL + show("step", "time") + "write_data saved nocoeff\n"
    deck += "clear\nreset_timestep 7\nread_data saved\n" + show("step")
    assert shown(run("md_comm", deck)) == [0, 0.5, 0]


def test_units_say_that_they_reset_the_timestep(run):
    deck = "timestep 0.005\nunits metal\n" + show("dt") + SMALL + "run 0\n"
    result = run("md_comm", deck)
    assert shown(result) == [0.001]
    (warning,) = result.warnings
    assert "Changing timestep from 0.005 to 0.001" in warning


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_lost_atom_counts_until_the_next_run(run, tmp_path, backend, ranks):
    (tmp_path / "four").write_text(
        "title\n4 atoms\n1 atom types\n0 10 xlo xhi\n0 10 ylo yhi\n0 10 zlo zhi\n"
        "Atoms\n1 1 1 1 1\n2 1 5 5 1\n3 1 5 1 5\n4 1 1 5 5\n"
        "Velocities\n1 1 0 0\n2 0 1 0\n3 0 0 1\n4 9000 0 0\n"
    )
    deck = f"read_data four\n{LJ}fix 1 all nve\nthermo_modify lost ignore\nrun 5\n"
    deck += show("atoms", "temp", "ke", "press") + "run 0\n" + show("temp")
    found = shown(run("md_comm", deck, backend=backend, ranks=ranks))
    assert found == pytest.approx([3, 1 / 3, 0.5, 0.001, 0.5])


def test_lists_may_be_built_once(run):
    deck = SMALL + "neigh_modify once yes cluster no exclude none\nrun 30\n"
    deck += show("temp", "nbuild") + "neigh_modify once no\nrun 30\n" + show("nbuild>0")
    assert shown(run("md_comm", deck)) == pytest.approx([0.73800024, 0, 1], 1e-8)


def test_a_prism_without_tilts_is_a_block(run):
    deck = crystal("-1 2 0 3 0 4") + LJ + moving() + "run 3\n" + show("atoms", "pe")
    prism = deck.replace("block -1 2 0 3 0 4", "prism -1 2 0 3 0 4 0 0 {}")
    found = shown(run("md_comm", deck + "clear" + prism.format(0)))
    assert found[:2] == found[2:]
    assert "tilt yz is 0.1" in run("md_comm", prism.format(0.1), status=1).error


def test_labels_stand_for_types(run):
    start = crystal("0 3 0 3 0 3", types=2).replace("create_atoms 1 box", "")
    deck = "create_atoms {0} box basis 2 {1}\nmass {0} 2\nmass {1} 3\npair_style lj/cut 2.5\n"
    deck += "pair_coeff * * 1 1\npair_coeff {1} {0} 1.1 0.9\n" + moving() + "run 3\n"
    deck += show("pe", "temp") + "clear"
    named = start + "labelmap atom 1 old 2 B*\nlabelmap atom 1 A\n"
    found = shown(run("md_comm", start + deck.format(1, 2) + named + deck.format("A", "B*")))
    assert found[:2] == found[2:]
    for forgetting in "labelmap atom 1 new\n", "labelmap clear\n", "clear" + start:
        assert "label 'A'" in run("md_comm", named + forgetting + "mass A 1\n", status=1).error


def test_settings_without_effect_are_named_once(run):
    deck = "clear\nnewton off\nprocessors * * * map xyz\npackage omp 1\nsuffix opt\n"
    deck += "atom_modify sort 100 2\nneighbor 0.3 nsq\n" + SMALL + "run 0\n"
    warnings = run("md_comm", 2 * deck).lines("NOTE: ")
    names = ["newton", "processors", "package", "suffix", "atom_modify", "neighbor"]
    for name, warning in zip(names, warnings, strict=True):
        assert re.search(f"{name}.* no effect", warning)
    (warning,) = run("md_comm", SMALL.replace("lj/cut", "lj/cut/kk") + "run 0\n").lines("NOTE: ")
    assert "suffix" in warning
    quiet = "processors * * *\natom_modify map yes\nneighbor 0.3 bin\nneigh_modify binsize 0\n"
    assert not run("md_comm", quiet + SMALL + "run 0\n").lines("NOTE: ")


def atoms_in(path):
    return np.loadtxt(path.read_text().split("atomic\n")[1].split("Velocities")[0].splitlines())


@pytest.mark.parametrize(
    ("ranks", "tiles"), [(1, (17, 31, 33)), (2, (3, 1, 1)), (3, (1, 1, 2)), (5, (7, 2, 3))]
)
def test_replicate_tiles_on_any_ranks(run, tmp_path, backend, ranks, tiles):
    deck = crystal("0 1 0 1 0 1", "fcc 2", 2, "metal", "basis 3 2") + "mass * 1\nwrite_data cell\n"
    deck += "replicate {} {} {} bbox\nwrite_data tiled\n".format(*tiles)
    run("md_comm", deck, backend=backend, ranks=ranks)
    cell, tiled = atoms_in(tmp_path / "cell"), atoms_in(tmp_path / "tiled")
    shifts = 2 * np.argwhere(np.ones(tiles[::-1]))[:, None, ::-1]
    assert (tiled[:, 0] == 1 + np.arange(4 * len(shifts))).all()
    assert (tiled[:, 1] == np.tile(cell[:, 1], len(shifts))).all()
    assert (tiled[:, 2:5] == (cell[:, 2:5] + shifts).reshape(-1, 3)).all()


def test_ranks_share_the_copies_of_one_cell(run):
    deck = crystal("0 1 0 1 0 1") + "replicate 20 20 20\n" + LJ.replace("2.5", "0.5") + "run 0\n"
    line = run("md_comm", deck, ranks=5).lines("Per MPI")[0]
    least, _, most = (float(size) for size in re.findall(r"[\d.]+", line))
    assert most < 1.3 * least


def test_labels_and_pairs_that_are_off_outlast_both_kinds_of_file(run):
    after = "pair_coeff A A 1.1 1\nrun 0\n" + show("pe")
    deck = SMALL + "labelmap atom 1 A 2 B\npair_coeff A B 1 1 0\n"
    deck += "write_restart r\nwrite_data d.gz\n" + after + "clear\nread_restart r\n" + after
    deck += "clear\npair_style lj/cut 2.5\nread_data d.gz\n" + after
    first, *others = shown(run("md_comm", deck, ranks=2))
    assert others == pytest.approx([first, first], 1e-12)


@pytest.mark.parametrize(
    ("flags", "before", "kept"),
    [([], "", False), (["-sf", "opt"], "", True), ([], "suffix opt\n", True)],
)
def test_another_suffix_makes_another_pair_style(run, flags, before, kept):
    again = "pair_style lj/cut/opt 2.5\npair_coeff * * 1 1\nrun 0\n" + show("pe")
    deck = before + SMALL + "pair_modify shift yes\n" + again
    assert shown(run("md_comm", deck, *flags)) == pytest.approx([-6.332812 if kept else -6.773368])


def test_reset_timestep_never_ends_the_trajectory(run):
    deck = SMALL + "run 20\nreset_timestep 0\ntrajectory 10\nrun 20\nreset_timestep 90\nrun 10\n"
    result = run("md_comm", deck + "replicate 2 1 1\nrun 10\n", output=True, ranks=2)
    first = "particles/trajectory/"
    assert list(result.dataset(first + "deck_step")) == [0, 20, 10, 20, 90, 100]
    assert list(result.dataset(first + "position/step")) == [0, 20, 30, 40, 110, 120]
    assert result.dataset(first + "position/time") == pytest.approx([0, 0.1, 0.15, 0.2, 0.55, 0.6])
    assert result.dataset("particles/trajectory_2/position/value").shape == (2, 216, 3)
    assert "trajectory_2" in result.warnings[0]
    assert "--output" in run("md_comm", deck).warnings[0]
