"""A job that cannot go on ends soon, on every rank, with one message."""

import ctypes.util
import os
import platform
import re
import shutil
import signal
from pathlib import Path

import pytest

PROBE = "harness_probe"
PASSES = "check a 1 0\nreport\n"


@pytest.mark.quick
def test_an_error_on_some_ranks_ends_those_that_wait(run, tmp_path):
    result = run(PROBE, "\nfail 3 0 1 0 1\n", "--output", "out.h5", ranks=4, status=3, timeout=30)
    assert result.error == "ERROR: in.test:2: rank 1 gives up"
    assert result.lines("VERIFY") == ["VERIFY FAIL"]
    assert result.error in (tmp_path / "log.probe").read_text()
    assert {path.name for path in tmp_path.iterdir()} == {
        ".runs",
        "in.test",
        "log.probe",
    }


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        ("reprot", "in.test:2: unknown command 'reprot'; did you mean 'report'?"),
        ("minimize", "in.test:2: the command 'minimize' is not supported"),
        ("include in.test", "in.test:2: in.test includes itself"),
    ],
)
def test_a_slip_after_a_long_run_is_found_before_it(run, ending, message):
    assert message in run(PROBE, f"spin\n{ending}\n", status=1, timeout=30).error


def test_an_endless_deck_is_refused(run):
    assert "limit of 16 MiB" in run(PROBE, None, stdin=b"#\n" * 9_000_000, status=1).error


def test_memory_is_added_up_over_the_ranks_that_share_it(run, backend):
    result = run(PROBE, "need 0.1\nneed 0.7\n", ranks=2, backend=backend, status=3)
    sizes = r"needs [\d.]+ [kMGT]B of (host|GPU) memory, and [\d.]+ [kMGT]B is available"
    assert re.search(f"in.test:2: the probe {sizes}", result.error)


def test_a_limit_on_each_process_is_held_against_its_own_need(run):
    limited = {"ranks": 3, "prefix": ["prlimit", "--as=1000000000"]}
    run(PROBE, "need 0.7\n", **limited)
    assert "ulimit" in run(PROBE, "need 0.1 1.1 0.1\n", status=3, **limited).error


@pytest.mark.parametrize("flag", ["--output", "-log", "-screen"])
def test_an_unwritable_path_is_found_before_the_run(run, flag):
    result = run(PROBE, "spin\n", flag, "missing/file", ranks=2, status=1, timeout=30)
    assert "missing/file" in result.error


def test_a_default_log_that_cannot_be_written_is_only_a_warning(run, tmp_path):
    (tmp_path / "log.probe").mkdir()
    assert "going on without a log" in run(PROBE, PASSES).warnings[0]


def test_a_full_disk_under_the_log_stops_the_job(run):
    result = run(PROBE, PASSES + "spin\n", "-log", "/dev/full", status=3, timeout=30)
    assert "cannot write /dev/full: No space left" in result.error


def test_a_signal_to_one_rank_stops_all_at_the_same_step(run):
    job = run.start(PROBE, "spin\n", ranks=3)
    job.wait_for("spinning")
    os.kill(job.ranks()[-1], signal.SIGTERM)
    result = job.finish(4, timeout=30)
    assert result.error.startswith("STOPPED: in.test:1: together")
    assert not result.lines("VERIFY")


def test_a_signal_stops_a_deck_that_loops_without_running(run):
    job = run.start(PROBE, "print looping\nlabel a\njump SELF a\n", "-log", "none")
    job.wait_for("looping")
    job.send(signal.SIGUSR1)
    assert "no restart file" in job.finish(4, timeout=30).error


@pytest.mark.parametrize("name", ["TERM", "USR1", "INT", "HUP", "XCPU", "PIPE"])
def test_each_signal_is_a_stop(run, name):
    job = run.start(PROBE, "idle\n", prefix=["env", "--default-signal"])
    job.wait_for("idling")
    job.send(signal.Signals[f"SIG{name}"])
    assert job.finish(4, timeout=30).error == "STOPPED: in.test:1: stopped by a signal"


@pytest.mark.parametrize("deck", ["idle\n", "idle phases\n"])
def test_loops_and_phases_obey_a_signal_to_one_rank(run, deck):
    job = run.start(PROBE, deck, ranks=2)
    job.wait_for("idling")
    os.kill(job.ranks()[-1], signal.SIGUSR1)
    assert "stopped by a signal" in job.finish(4, timeout=30).error


UCX = ctypes.util.find_library("ucs")
WITH_UCX = pytest.mark.skipif(not UCX, reason="UCX, which takes SIGHUP, is not installed")


@pytest.mark.parametrize(
    "env",
    [
        pytest.param({}, id="as installed"),
        pytest.param({"OMPI_MCA_osc": "ucx,sm"}, id="UCX loaded by MPI", marks=WITH_UCX),
        pytest.param({"LD_PRELOAD": UCX}, id="UCX linked", marks=WITH_UCX),
    ],
)
def test_a_job_under_nohup_outlives_its_terminal(run, tmp_path, env):
    os.mkfifo(tmp_path / "pipe")
    job = run.start(PROBE, "print ready\ninclude pipe\n", prefix=["nohup"], env=env)
    job.wait_for("ready")
    job.send(signal.SIGHUP)
    (tmp_path / "pipe").write_text("spread 1\n" + PASSES + "label a\n" * 3000)
    assert job.finish(0).lines("VERIFY") == ["VERIFY PASS"]


def test_a_missing_gpu_is_named(run):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    result = run(PROBE, PASSES, backend="cuda", env=hidden, ranks=2, status=None)
    assert result.status in (1, 3)
    assert re.search("GPU|CUDA", result.error)
    assert run(PROBE, PASSES, backend="auto", env=hidden).lines("  back end: openmp")


@pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
    reason="needs qemu-x86_64",
)
def test_too_old_a_cpu_is_named(run):
    built_for = run(PROBE, None, "--version").lines("Build:")[0]
    if not built_for.endswith("native") or "avx" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this build may need nothing that the old CPU lacks")
    result = run(PROBE, PASSES, prefix=["qemu-x86_64", "-cpu", "Nehalem"], status=3)
    assert "this CPU lacks avx" in result.error
