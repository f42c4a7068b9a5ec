"""However a job ends, its output file keeps what was done, and replaces nothing."""

import os
import resource
import signal

import h5py
import pytest

PROBE = "harness_probe"
WORK = "table t plain\nrow 7 a 1.5\nsample s 2\nmedian s\ncheck a 1 0\nreport\n"


def files(folder):
    return {path.name for path in folder.iterdir()} - {".runs", "in.test", "log.probe"}


def assert_holds_the_work(path, status):
    with h5py.File(path) as file:
        assert file["quern"].attrs["status"] == status
        assert file["quern/runs"].attrs["count"] == 1
        assert file["quern/runs/0/foms/s"][()] == 2
        assert file["quern/deck"].asstr()[()].startswith(WORK)


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("ending", "flags", "status", "cause"),
    [
        ("row\n", [], 1, "step is missing"),
        ("sample s 9\nmedian s\ncheck b 1 5\nreport\n", [], 2, "the check b failed"),
        ("need 5\n", [], 3, "the probe needs"),
        ("", ["-log", "/dev/full"], 3, "cannot write /dev/full"),
    ],
)
def test_a_failure_keeps_the_finished_work(run, tmp_path, ranks, ending, flags, status, cause):
    (tmp_path / "out.h5").write_text("earlier")
    result = run(PROBE, WORK + ending, "--output", "out.h5", *flags, ranks=ranks, status=status)
    assert result.kept.name == "out.failed-1.h5"
    assert result.stdout.splitlines()[-1] == "VERIFY FAIL"
    assert files(tmp_path) == {"out.h5", "out.failed-1.h5"}
    assert (tmp_path / "out.h5").read_text() == "earlier"
    assert_holds_the_work(tmp_path / result.kept, status)
    with h5py.File(tmp_path / result.kept) as file:
        assert cause in file["quern"].attrs["message"]
        assert file["quern/tables/t/0/values"][0, 2] == 1.5
        assert "field" in file
        if status == 2:
            assert list(file["quern/failed_run"]) == ["checks", "notes"]
            assert file["quern/failed_run/checks/b"][()] == 5


@pytest.mark.parametrize("ranks", [1, 2])
def test_no_continuation_replaces_what_a_stop_kept(run, tmp_path, ranks):
    for number in (1, 2):
        job = run.start(PROBE, WORK + "spin\n", "--output", "out.vtkhdf", ranks=ranks)
        job.wait_for("spinning")
        job.send(signal.SIGUSR1)
        assert job.finish(4).kept.name == f"out.stopped-{number}.vtkhdf"
        assert f"KEPT: out.stopped-{number}.vtkhdf" in (tmp_path / "log.probe").read_text()
    run(PROBE, WORK, "--output", "out.vtkhdf", ranks=ranks)
    statuses = {"out.vtkhdf": 0, "out.stopped-1.vtkhdf": 4, "out.stopped-2.vtkhdf": 4}
    assert files(tmp_path) == set(statuses)
    for name, status in statuses.items():
        assert_holds_the_work(tmp_path / name, status)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_job_that_did_nothing_leaves_nothing(run, tmp_path, ranks):
    result = run(PROBE, "check\n", "--output", "out.h5", ranks=ranks, status=1)
    assert "KEPT" not in result.stderr
    assert files(tmp_path) == set()


def test_a_rank_that_fails_alone_keeps_what_was_flushed(run, tmp_path):
    result = run(PROBE, WORK + "fail 3 0 1 0\n", "--output", "out.h5", ranks=3, status=3)
    assert files(tmp_path) == {result.kept.name}
    assert_holds_the_work(tmp_path / result.kept, -1)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_kill_leaves_the_finished_runs_readable(run, tmp_path, ranks):
    (tmp_path / "out.h5").write_text("earlier")
    job = run.start(PROBE, WORK + "spin\n", "--output", "out.h5", ranks=ranks)
    job.wait_for("spinning")
    job.send(signal.SIGKILL)
    (line,) = job.finish(None).lines("Until the job ends, its output is in ")
    assert_holds_the_work(tmp_path / line.split()[-1], -1)
    assert (tmp_path / "out.h5").read_text() == "earlier"


def test_a_disk_that_fills_keeps_the_runs_before(run, tmp_path):
    (tmp_path / "out.h5").write_text("earlier")
    os.mkfifo(tmp_path / "pipe")  # holds the job until its files have a size limit
    job = run.start(PROBE, WORK + "print ready\ninclude pipe\n", "--output", "out.h5")
    job.wait_for("ready")
    resource.prlimit(job.process.pid, resource.RLIMIT_FSIZE, (250_000, 250_000))
    (tmp_path / "pipe").write_text("")
    result = job.finish(3)
    assert "cannot write out.h5" in result.error
    assert (tmp_path / "out.h5").read_text() == "earlier"
    assert_holds_the_work(tmp_path / result.kept, 3)
