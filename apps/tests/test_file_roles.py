"""What is sure to go wrong is refused before the first run, and no output replaces another file."""

import os
import shutil

import h5py
import numpy as np
import pytest

from apps.tests.particle_decks import GAS, MELT, copy_gases


def refusal(run, app, deck, *flags, **options):
    result = run(app, deck, *flags, status=1, **options)
    assert not result.lines("Step")
    assert not result.lines("  back end")
    return result.error


def names_of(folder, name):
    """Ways in which a deck may come to name one file."""
    (folder / "sub").mkdir()
    (folder / "link").symlink_to(name)
    return [
        ("", name),
        ("", f"sub/../{name}"),
        ("", f"{folder}/{name}"),
        ("", "link"),
        (f"variable f string {name}\n", "$f"),
        (
            (
                f'variable n index a b {name}\nlabel on\nif "$n == {name}" then "jump SELF off"\n'
                "next n\njump SELF on\nlabel off\n"
            ),
            "$n",
        ),
    ]


@pytest.mark.parametrize("flag", ["--output", "-log", "-screen"])
def test_no_name_lets_a_restart_file_replace_an_output(run, system, tmp_path, flag):
    for before, name in names_of(tmp_path, "out"):
        deck = system.deck(f"run 1\n{before}write_restart {name}\n")
        assert "would write over" in refusal(run, system.app, deck, flag, "out")
        assert not (tmp_path / "out").exists()


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_no_output_replaces_an_input(run, tmp_path, ranks):
    copy_gases(tmp_path)
    os.link(tmp_path / "gas.vss", tmp_path / "twin")
    (tmp_path / "part").write_text("run 1\n")
    before = {name: (tmp_path / name).read_text() for name in ("gas.vss", "gas.species", "part")}
    for line, flags in [
        (GAS.dump.format("d", 1, "gas.vss"), []),
        ("write_restart twin\n", []),
        ("log gas.species\n", []),
        ("print 1 file gas.species\n", []),
        ("write_restart in.test\n", []),
        ("print 1 file in.test\n", []),
        ("write_restart part\n", []),
        ("", ["-log", "gas.vss"]),
        ("", ["--output", "part"]),
    ]:
        deck = GAS.deck("include part\n" + line)
        assert "would write over" in refusal(run, GAS.app, deck, *flags, ranks=ranks), line
    assert before == {name: (tmp_path / name).read_text() for name in before}


def test_no_output_replaces_a_file_of_snap(run, inputs, tmp_path):
    for name in "in.snap", "W_fs.snapcoeff", "W_fs.snapparam":
        shutil.copy(inputs / "md_comm" / name, tmp_path)
    for name in "W_fs.snapcoeff", "W_fs.snapparam":
        assert "would write over" in refusal(run, "md_comm", "include in.snap\n", "-log", name)


def test_a_numbered_output_stands_for_every_step(run, tmp_path):
    run("md_comm", MELT.deck("write_data melt.300\nwrite_data melt.cold\n"))
    deck = "pair_style lj/cut 2.5\nread_data melt.{}\nrestart 100 melt\n"
    assert "melt.300" in refusal(run, "md_comm", deck.format(300))
    run("md_comm", deck.format("cold"))
    deck = MELT.deck("restart 100 x\n" + MELT.dump.format("d", 1, "x.*"))
    assert "would write over" in refusal(run, "md_comm", deck)


def test_an_input_is_safe_beyond_what_can_be_foreseen(run, tmp_path):
    run("md_comm", MELT.deck("write_data start\n"))
    data = (tmp_path / "start").read_text()
    later = 'run 1\nif "$(temp) > 9" then "quit"\nclear\nread_data start nocoeff\n'
    for deck in MELT.deck(later), "bogus\nread_data start\n":
        refusal(run, "md_comm", deck, "-log", "start")
    deck = "read_data start nocoeff\nwrite_restart sta$(step:rt%.0f)\n"
    (tmp_path / "start0").symlink_to("start")
    assert "would write over the data file" in run("md_comm", deck, status=1).error
    assert (tmp_path / "start").read_text() == data


@pytest.mark.parametrize(
    ("app", "deck"),
    [("gram_schmidt", 'read_matrix "${m}"\nrun\n'), ("gemm_batched", "matrices file $m\nrun\n")],
)
def test_results_never_replace_the_matrices(run, tmp_path, app, deck):
    with h5py.File(tmp_path / "m.h5", "w") as file:
        file["A"] = file["B"] = np.eye(3)
    before = (tmp_path / "m.h5").read_bytes()
    assert "matrix file" in refusal(run, app, "variable m index m.h5\n" + deck, "--output", "m.h5")
    assert (tmp_path / "m.h5").read_bytes() == before


def test_a_file_may_be_rewritten_in_its_own_role(run, tmp_path):
    deck = 'print "run 1" file part\ninclude part\nprint "run 2" file part\ninclude part\n'
    deck += "write_restart r\nwrite_data d\nclear\nread_restart r\nwrite_restart r\n"
    deck += "clear\npair_style lj/cut 2.5\nread_data d\nwrite_data d\n"
    deck += "print remark append log.lammps\nprint title file t\n"
    deck += MELT.dump.format("d", 1, "t") + "dump_modify d append yes\nrun 0\nlog /dev/null\n"
    assert len(run("md_comm", MELT.deck(deck)).lines("Loop time")) == 3
    assert (tmp_path / "t").read_text().startswith("title\nITEM")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("write_restart missing/r", "missing/r: its folder does not exist"),
        ("restart 5 missing/r", "missing/r"),
        ("print 1 append missing/p", "missing/p"),
        ("log missing/l", "missing/l"),
        ("variable d index missing\nwrite_restart $d/r", "missing/r"),
        ("fix 2 ${all}hat", "unknown fix style 'hat'"),
        ('if "$(step) > 0" then "print a" else "print b"\nregion r cone', "region style 'cone'"),
        ("variable i loop 3\nlabel a\nrun 1\nnext i\njump SELF a\nrnu 1", "did you mean 'run'"),
        ("include part", "part:2: unknown command"),
    ],
)
def test_a_slip_after_a_run_is_found_before_it(run, system, tmp_path, line, cause):
    (tmp_path / "part").write_text("run 1\nbogus\n")
    deck = system.deck(f"run 1\n{line}\n")
    group = "all " if system is MELT else " "
    assert cause in refusal(run, system.app, deck, "-log", "log", vars={"all": group})
    assert cause in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    "lines",
    [
        'if "$(step) > 0" then "quit"\nbogus',
        'if "$(step) > 9" then "write_restart missing/r"',
        'if "1 > 2" then "bogus"',
        'variable d string missing\nif "$(step) > 0" then "variable d string ."\nwrite_restart $d/r',
        'variable s equal step\nif "$s == 1" then "jump SELF end"\nbogus\nlabel end',
        'print "quit" file part\ninclude part\nbogus',
    ],
)
def test_what_may_never_run_is_not_refused(run, system, tmp_path, lines):
    (tmp_path / "part").write_text("bogus\n")
    assert run(system.app, system.deck(f"run 1\n{lines}\n")).lines("Loop time")


@pytest.mark.parametrize(
    ("app", "line", "advice"),
    [
        ("md_comm", "pair_style meam", "is not supported"),
        ("md_comm", "pair_style eam/cd", "is not supported"),
        ("md_comm", "pair_style lj/cut/coul/long/kk 1", "is not supported"),
        ("md_comm", "fix 1 all npt", "is not supported"),
        ("md_comm", "bond_style morse", "is not supported"),
        ("md_comm", "pair_style lj/cutt 1", "did you mean 'lj/cut'"),
        ("md_comm", "fix 1 all nev", "did you mean 'nve'"),
        ("sparta_scan", "fix 1 move/surf", "is not supported"),
        ("sparta_scan", "compute 1 tvib/grid/kk", "is not supported"),
        ("sparta_scan", "fix 1 ave/grud", "did you mean 'ave/grid'"),
    ],
)
def test_a_peers_style_is_no_typing_error(run, app, line, advice):
    assert advice in refusal(run, app, line + "\n")
