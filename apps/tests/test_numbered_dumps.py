"""Dumps with a % in their name, which have a file for each rank or for each few."""

import shutil
import subprocess

import pytest

from apps.tests.particle_decks import MELT


def frames(path):
    """Each frame's step and rows, held to the count in its header."""
    found = []
    for part in path.read_text().split("ITEM: TIMESTEP\n")[1:]:
        lines = part.splitlines()
        assert int(lines[2]) == len(lines) - 8
        found.append((int(lines[0]), lines[8:]))
    return found


def joined(paths):
    """The rows of all the files, in order of step and id."""
    rows = [(step, row) for path in paths for step, part in frames(path) for row in part]
    return sorted(rows, key=lambda pair: (pair[0], int(pair[1].split()[0])))


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 5])
def test_the_files_together_are_the_whole_dump(run, system, tmp_path, ranks):
    names = {"whole": "whole", "a": "a.%", "b": "b.%", "c": "c.%", "d": "d.%.*", "e": "in%/e"}
    deck = "".join(system.dump.format(key, 5, name) for key, name in names.items())
    deck += "dump_modify b fileper 2\ndump_modify c nfile 2\nrun 10\n"
    for rank in range(ranks):
        (tmp_path / f"in{rank}").mkdir()
    run(system.app, system.deck(deck), ranks=ranks)
    whole = joined([tmp_path / "whole"])
    assert {step for step, _ in whole} == {0, 5, 10}
    for pattern in "a.*", "b.*", "c.*", "d.*", "in?/e":
        assert joined(tmp_path.glob(pattern)) == whole
    assert len(list(tmp_path.glob("d.*"))) == 3 * ranks
    groups = {"b.0": [0, 1], "b.1": [2, 3], "b.2": [4], "c.0": [0, 1, 2], "c.1": [3, 4]}
    for name, members in groups.items() if ranks == 5 else ():
        in_order = [(step, row) for step, part in frames(tmp_path / name) for row in part]
        assert in_order == joined(tmp_path / f"a.{rank}" for rank in members)


@pytest.mark.skipif(not shutil.which("lmp"), reason="lmp is missing")
def test_the_files_are_those_of_lammps(run, tmp_path):
    """Without the IDs, which LAMMPS deals out rank by rank."""
    dumps = "dump a all custom 1 {0}.a.% x y z\ndump b all custom 1 {0}.b.% x y z\n"
    deck = MELT.deck(dumps + "dump_modify b nfile 2\nrun 0\n")
    (tmp_path / "in.lammps").write_text(deck.format("lmp"))
    command = [*run.launcher, "-n", "3", "lmp", "-in", "in.lammps", "-log", "none", "-nocite"]
    subprocess.run(command, cwd=tmp_path, env=run.environment(), check=True, timeout=120)
    run("md_comm", deck.format("ours"), ranks=3)
    theirs = sorted(tmp_path.glob("lmp.*"))
    assert len(theirs) == len(list(tmp_path.glob("ours.*"))) == 5
    for path in theirs:
        ours = path.with_name(path.name.replace("lmp", "ours"))
        assert ours.read_text().splitlines()[:9] == path.read_text().splitlines()[:9]
        assert sorted(frames(ours)[0][1]) == sorted(frames(path)[0][1])


@pytest.mark.parametrize("later", [2, 4])
def test_a_job_continues_on_other_ranks_with_each_frame_once(run, tmp_path, later):
    dumps = MELT.dump.format("a", 5, "part%.dump") + MELT.dump.format("b", 5, "whole.dump")
    run("md_comm", MELT.deck(dumps + "run 10\nwrite_restart r\nrun 5\n"), ranks=3)
    result = run("md_comm", MELT.continued("r", dumps + "run 10\n"), ranks=later)
    assert any("part%.dump" in warning for warning in result.warnings)
    whole = joined([tmp_path / "whole.dump"])
    assert {step for step, _ in whole} == {0, 5, 10, 15, 20}
    assert joined(tmp_path.glob("part?.dump")) == whole
    assert [step for step, _ in frames(tmp_path / "part2.superseded-1.dump")] == [15]


@pytest.mark.parametrize(
    ("name", "more", "message", "ranks"),
    [
        ("a", "dump_modify a nfile 2\n", "need a %", 1),
        ("a.%", "run 0\ndump_modify a fileper 2\n", "before the dump's first run", 1),
        ("a.%", "write_restart a.1\n", "would write over", 1),
        ("in%/a", "run 0\n", "cannot write in1/a", 2),
    ],
)
def test_faults_are_named(run, tmp_path, name, more, message, ranks):
    (tmp_path / "in0").mkdir()
    deck = MELT.deck(MELT.dump.format("a", 5, name) + more)
    assert message in run("md_comm", deck, status=1, ranks=ranks).error
