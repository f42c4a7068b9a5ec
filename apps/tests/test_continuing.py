"""Restart files and dumps of jobs that are stopped and continued."""

import os
import re
import shutil
import signal
import zlib

import h5py
import numpy as np
import pytest

FOREVER = "run 100000000\n"


def started(run, system, deck, **options):
    job = run.start(system.app, deck, "-log", "none", **options)
    job.wait_for("     50 ")
    return job


def stop(*jobs):
    """Gives the restart file that each names."""
    for job in jobs:
        job.send(signal.SIGUSR1)
    return [re.search(r"read_restart ([^`']+)", job.finish(4).error)[1] for job in jobs]


def restarts(folder):
    return sorted(path.name for path in folder.glob("*restart*"))


def frames(path):
    """Each frame's text, by step."""
    parts = path.read_text().split("ITEM: TIMESTEP\n")[1:]
    return [(int(part.split()[0]), part) for part in parts]


def steps(path):
    return [step for step, _ in frames(path)]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_checkpoints_follow_their_schedule(run, system, tmp_path, backend, ranks):
    deck = "restart 4 at\nrun 10\nrestart 3 odd even\nrun 9\nrestart 0\nrun 3\n"
    (tmp_path / "at.100.old").touch()
    deck += "clear\nread_restart at.*\nprint step=$(step)\n"
    deck += "clear\nread_restart odd\nprint step=$(step)\n"
    deck += "clear\nread_restart even\nprint step=$(step)\n"
    result = run(system.app, system.deck(deck), ranks=ranks, backend=backend)
    assert sorted(path.name for path in tmp_path.glob("at.?")) == ["at.4", "at.8"]
    assert result.lines("step=") == ["step=8", "step=18", "step=15"]


def test_the_largest_step_is_by_number(run, system):
    deck = system.deck("restart 5 r*.h5\nrun 10\nclear\nread_restart r*.h5\nprint step=$(step)\n")
    assert run(system.app, deck).lines("step=") == ["step=10"]
    assert "'s.*'" in run(system.app, "read_restart s.*\n", status=1).error


def test_two_jobs_never_share_a_stops_file(run, system, tmp_path):
    usual = f"{system.app}.restart"
    names = stop(*[started(run, system, system.deck(FOREVER)) for _ in range(2)])
    assert sorted(names) == restarts(tmp_path)
    assert usual in names

    earlier = (tmp_path / usual).read_bytes()
    assert stop(started(run, system, system.deck(FOREVER))) != [usual]
    assert (tmp_path / usual).read_bytes() == earlier

    again = system.continued(usual, "reset_timestep 0\n" + FOREVER)
    assert stop(started(run, system, again, ranks=2)) == [usual]
    assert (tmp_path / usual).read_bytes() != earlier
    assert len(restarts(tmp_path)) == 3


def test_a_stop_takes_the_decks_name(run, system):
    assert stop(started(run, system, system.deck("restart 0 mine\n" + FOREVER))) == ["mine"]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_stop_saves_elsewhere_if_the_folder_takes_no_file(run, system, tmp_path, ranks):
    """Even root cannot write to a folder that has been removed."""
    (tmp_path / "gone").mkdir()
    (tmp_path / "home").mkdir()
    options = {"cwd": tmp_path / "gone", "env": {"HOME": tmp_path / "home"}, "ranks": ranks}
    job = started(run, system, system.deck(FOREVER), **options)
    (tmp_path / "gone").rmdir()
    (name,) = stop(job)
    assert name == f"{tmp_path}/home/{system.app}.restart"
    run(system.app, system.continued(name, "run 1\n"))


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_checksum_is_zlibs(run, system, tmp_path, ranks):
    run(system.app, system.deck("write_restart r\n"), ranks=ranks)
    with h5py.File(tmp_path / "r") as file:
        assert file[system.positions].attrs["crc32"] == zlib.crc32(file[system.positions][()])


def test_no_flipped_bit_changes_a_continuation(run, system, tmp_path):
    """Seeded places all over the file: each is refused, or lay in unused space."""
    run(system.app, system.deck("run 2\nwrite_restart good\n"))
    good = (tmp_path / "good").read_bytes()
    deck = system.continued("r", "run 2\nwrite_restart after\n")
    (tmp_path / "r").write_bytes(good)
    run(system.app, deck)
    wanted = (tmp_path / "after").read_bytes()
    texts = [good.index(system.app.encode()), good.index(b"GCOL") + 40]
    refused = 0
    for place in [*texts, *np.random.default_rng(1).integers(len(good), size=12)]:
        (tmp_path / "r").write_bytes(good[:place] + bytes([good[place] ^ 2]) + good[place + 1 :])
        result = run(system.app, deck, status=None)
        refused += result.status == 1
        assert result.status == 1 or (result.status == 0 and same_data(tmp_path / "after", wanted))
    assert refused > 7


def same_data(path, wanted):
    def contents(source):
        with h5py.File(source) as file:
            names = []
            file.visit(names.append)
            return {name: file[name].attrs["crc32"] for name in names}

    path.with_name("wanted").write_bytes(wanted)
    return contents(path) == contents(path.with_name("wanted"))


def test_damage_is_named_and_a_change_on_purpose_is_possible(run, system, tmp_path):
    run(system.app, system.deck("write_restart r\n"))
    with h5py.File(tmp_path / "r", "r+") as file:
        file[system.positions][7, 1] *= 0.99
    error = run(system.app, "read_restart r\n", status=1, ranks=3).error
    assert f"r is damaged: /{system.positions} does not match its checksum" in error
    with h5py.File(tmp_path / "r", "r+") as file:
        del file[system.positions].attrs["crc32"]
    run(system.app, system.continued("r", "run 1\n"))


def test_a_repacked_restart_file_still_opens(run, system, tmp_path):
    run(system.app, system.deck("write_restart r\n"))
    with h5py.File(tmp_path / "r", "r+") as file:
        values, attributes = file[system.positions][()], dict(file[system.positions].attrs)
        del file[system.positions]
        file.create_dataset(system.positions, data=values, compression="gzip").attrs.update(
            attributes
        )
    run(system.app, system.continued("r", "run 1\n"), ranks=2)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_continued_dump_keeps_the_earlier_frames(run, system, tmp_path, ranks):
    dump, path = system.dump.format("d", 5, "t.dump"), tmp_path / "t.dump"
    run(system.app, system.deck(dump + "run 10\nwrite_restart r\n"), ranks=ranks)
    earlier = frames(path)
    result = run(system.app, system.continued("r", dump + "run 10\n"), ranks=ranks)
    assert steps(path) == [0, 5, 10, 15, 20]
    assert frames(path)[:3] == earlier
    assert not result.warnings

    # A job that was killed inside a frame, well after its last checkpoint.
    whole = path.read_text()
    path.write_text(whole[:-300])
    (warning,) = run(system.app, system.continued("r", dump + "run 5\n"), ranks=ranks).warnings
    assert "t.superseded-1.dump" in warning
    assert steps(path) == [0, 5, 10, 15]
    kept = "".join("ITEM: TIMESTEP\n" + text for _, text in earlier)
    assert kept + (tmp_path / "t.superseded-1.dump").read_text() == whole[:-300]


@pytest.mark.parametrize("change", ["reset_timestep 0\n", "other columns"])
def test_frames_that_a_job_does_not_continue_move_aside(run, system, tmp_path, change):
    dump, path = system.dump.format("d", 5, "t.dump"), tmp_path / "t.dump"
    run(system.app, system.deck(dump + "run 10\nwrite_restart r\n"))
    earlier = path.read_text()
    again = dump.replace("vx", "vy") if change == "other columns" else change + dump
    run(system.app, system.continued("r", again + "run 5\n"))
    assert len(steps(path)) == 2
    assert (tmp_path / "t.superseded-1.dump").read_text() == earlier


def test_a_dump_without_a_frame_leaves_no_older_one(run, system, tmp_path):
    (tmp_path / "t.dump").write_text("an older job's")
    run(system.app, system.deck("run 1\n" + system.dump.format("d", 100, "t.dump") + "run 2\n"))
    assert (tmp_path / "t.dump").read_text() == ""


def test_a_dump_goes_on_after_reset_timestep(run, system, tmp_path):
    deck = system.dump.format("d", 5, "t.dump") + "run 5\nreset_timestep 0\nrun 5\n"
    run(system.app, system.deck(deck))
    assert steps(tmp_path / "t.dump") == [0, 5, 0, 5]


@pytest.mark.parametrize("second", ["t.dump", "./t.dump"])
def test_two_dumps_cannot_share_a_file(run, system, second):
    deck = system.dump.format("a", 1, "t.dump") + system.dump.format("b", 2, second) + "run 1\n"
    assert "both write" in run(system.app, system.deck(deck), status=1).error


def test_output_in_pieces_is_the_same_on_any_ranks(run, system, tmp_path, backend):
    large = system.start.replace("0 4 0 4 0 4", "0 22 0 22 0 22").replace("fnum 7e6", "fnum 1e5")
    deck = large + system.settings + system.dump.format("d", 1, "t.dump")
    results = []
    for ranks in 1, 3:
        run(system.app, deck + "write_restart r\nrun 0\n", ranks=ranks, backend=backend)
        with h5py.File(tmp_path / "r") as file:
            results.append(file[system.positions][()])
        rows = np.loadtxt(tmp_path / "t.dump", skiprows=9)
        assert (rows[:, 0] == 1 + np.arange(len(rows))).all()
        np.testing.assert_allclose(rows[:, 1], results[-1][:, 0], rtol=1e-5)
    assert len(results[0]) > 40000
    assert (results[0] == results[1]).all()


@pytest.mark.skipif(not shutil.which("prlimit") or "ASAN_OPTIONS" in os.environ, reason="no limits")
def test_a_job_that_is_admitted_can_save(run, system):
    """Raises the limit by what each refusal lacks, to the least at which the job is admitted."""
    large = system.start.replace("0 4 0 4 0 4", "0 40 0 40 0 40").replace("fnum 7e6", "fnum 2e3")
    deck = large + system.settings.replace("collide", "#") + "run 1\nwrite_restart r\n"
    small = run.start(system.app, system.deck(FOREVER), backend="serial", output=True)
    small.wait_for("     50 ")
    with open(f"/proc/{small.process.pid}/status") as status:
        limit = 1024 * int(re.search(r"VmSize:\s*(\d+)", status.read())[1]) + 20e6
    small.kill()
    for refusals in range(40):
        prefix = ["prlimit", f"--as={limit:.0f}"]
        result = run(system.app, deck, backend="serial", output=True, prefix=prefix, status=None)
        if result.status == 0:
            assert refusals > 0
            return
        assert not result.lines("Step")
        sizes = re.search(r"needs ([\d.]+) MB of host memory, and ([\d.]+) MB", result.error)
        limit += 1e6 * (float(sizes[1]) - float(sizes[2]) + 1 if sizes else 4)
    pytest.fail("the job was never admitted")
