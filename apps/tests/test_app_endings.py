"""Every program obeys a stop in its long phases, and keeps what it had finished."""

import signal

import h5py
import pytest

from apps.tests.particle_decks import GAS, MELT, copy_gases

# A short run, a dataset of its results, and work without end.
WORK = {
    "gemm": ("gemm_batched", "batch 50\nrun\n", "C", "run calls 2000000000\n"),
    "qr": (
        "gram_schmidt",
        "matrix random 500 4\nrun\n",
        "Q",
        "label a\nmatrix random 200000 16\nrun\njump SELF a\n",
    ),
    "cg": (
        "fem_box",
        "mesh 5 5 5\nproblem minife\nrun\n",
        "solution",
        "mesh 20 20 20\ncg tol 0 maxit 10000000\nrun\n",
    ),
    "bench": ("runtime_bench", "size 9999\nrun triad\n", None, "label a\nrun all\njump SELF a\n"),
    "md": ("md_comm", MELT.deck("run 5\n"), "particles/trajectory", "run 100000000\n"),
    "halo": ("md_comm", MELT.deck("run 5\n"), "particles/trajectory", "halo_benchmark 1000000\n"),
    "dsmc": ("sparta_scan", GAS.deck("run 5\n"), "VTKHDF/CellData/temp", "run 100000000\n"),
    "scan": (
        "sparta_scan",
        GAS.deck("run 5\n"),
        "particles/v",
        "label a\ntime_scan 1000000 even\njump SELF a\n",
    ),
}
SIGNALS = [signal.SIGTERM, signal.SIGUSR1, signal.SIGXCPU, signal.SIGINT, signal.SIGHUP]


def assert_kept(folder, result, status, dataset):
    assert (folder / "out.h5").read_text() == "earlier"
    with h5py.File(folder / result.kept) as file:
        assert file["quern"].attrs["status"] == status
        assert file["quern/runs"].attrs["count"] >= 1
        assert dataset is None or dataset in file


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("name", WORK)
def test_a_long_phase_obeys_a_stop(run, tmp_path, name, ranks):
    app, first, dataset, endless = WORK[name]
    copy_gases(tmp_path)
    (tmp_path / "out.h5").write_text("earlier")
    deck = f"{first}print begun\n{endless}"
    default_signals = ["env", "--default-signal"]
    job = run.start(app, deck, "--output", "out.h5", ranks=ranks, prefix=default_signals)
    job.wait_for("begun\n")
    job.send(SIGNALS[(list(WORK).index(name) + ranks) % len(SIGNALS)])
    result = job.finish(4, timeout=30)
    has_state = app in ("md_comm", "sparta_scan")
    assert_kept(tmp_path, result, 4, dataset if has_state else None)
    assert (tmp_path / f"{app}.restart").exists() == has_state


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", ["gemm", "qr", "cg", "bench", "md", "dsmc"])
def test_a_late_error_keeps_the_results(run, tmp_path, name, ranks):
    app, first, dataset, _ = WORK[name]
    copy_gases(tmp_path)
    (tmp_path / "out.h5").write_text("earlier")
    slip = "compute c grid all all n nonsense\n" if name == "dsmc" else "run -5 x\n"
    result = run(app, first + slip, "--output", "out.h5", ranks=ranks, status=1)
    assert_kept(tmp_path, result, 1, dataset)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_kill_leaves_the_frames_readable(run, tmp_path, ranks):
    deck = MELT.deck("trajectory 10\nrun 100000000\n")
    job = run.start("md_comm", deck, "--output", "out.h5", ranks=ranks)
    job.wait_for("    500 ")
    job.send(signal.SIGKILL)
    job.finish(None)
    (partial,) = tmp_path.glob("out.h5.*.partial")
    with h5py.File(partial) as file:
        assert file["quern"].attrs["status"] == -1
        position = file["particles/trajectory/position"]
        steps = position["step"][()]
        assert list(steps) == list(range(0, 10 * len(steps), 10))
        assert position["value"].shape == (len(steps), 256, 3)
        assert position["value"][-1].std() > 1


@pytest.mark.parametrize(("app", "name"), [("md_comm", "LAMMPS"), ("sparta_scan", "SPARTA")])
def test_log_parsers_find_their_lines(run, tmp_path, app, name):
    copy_gases(tmp_path)
    deck = (MELT if app == "md_comm" else GAS).deck("run 0\n")
    result = run(app, deck, "-log", "log", "-sf", "kk", "-pk", "kokkos", "newton", "on", ranks=2)
    log = (tmp_path / "log").read_text()
    assert log.startswith(f"{name} (")
    assert app == "md_comm" or ("Running on 2 MPI task(s)" in log and "Particle moves" in log)
    assert [line.split()[1] for line in result.lines("NOTE:")] == ["-sf", "-pk"]
