"""What holds for all five apps, on their own decks."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

from runtime.testing.fixtures import ROOT
from runtime.testing.programs import Runner

# A small problem, its answer, and how far another order of sums may move that.
APPS = {
    "gemm_batched": ("in.gemm", {"m": 5, "n": 3, "k": 7, "batch": 20}, "C", 0),
    "gram_schmidt": ("in.qr", {"rows": 100, "cols": 6, "cond": 10}, "Q", 1e-13),
    "fem_box": ("in.minife", {"nx": 7, "ny": 5, "nz": 6, "tol": 1e-13}, "solution", 1e-11),
    "md_comm": (
        "in.lj",
        {"nx": 4, "ny": 5, "nz": 4, "steps": 25},
        "particles/trajectory/velocity/value",
        1e-10,
    ),
    "sparta_scan": ("in.collide", {"x": 5, "y": 4, "z": 3, "steps": 5}, "particles/v", 0),
}
each_app = pytest.mark.parametrize("app", APPS)


def solve(run, app, **options):
    deck, variables, _, _ = APPS[app]
    path = ROOT / "inputs" / app / deck
    return run(app, path, "--repeat", 1, vars=variables, output=True, **options)


def assert_one_rank_answer(run, app, result):
    _, _, answer, tolerance = APPS[app]
    alone = solve(run, app).dataset(answer)
    np.testing.assert_allclose(result.dataset(answer), alone, rtol=0, atol=tolerance)


@each_app
@pytest.mark.parametrize("ranks", [7, 13, 27])
def test_many_ranks_give_the_one_rank_answer(run, app, ranks):
    assert_one_rank_answer(run, app, solve(run, app, ranks=ranks))


@each_app
@pytest.mark.quick
def test_two_ranks_verify_on_every_back_end(run, app, backend):
    assert solve(run, app, ranks=2, backend=backend).checks


def can_make_networks():
    if os.geteuid() != 0 or not shutil.which("ip"):
        return False
    trial = ["unshare", "--net", "--uts", "ip", "link", "add", "type", "veth"]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


@each_app
@pytest.mark.skipif(not can_make_networks(), reason="needs network namespaces")
def test_two_nodes_over_tcp_give_the_one_rank_answer(run, app, tmp_path):
    version = subprocess.run([*run.launcher, "--version"], capture_output=True, check=False)
    if not re.search(rb"\((OpenRTE|Open MPI)\) 4\.", version.stdout):
        pytest.skip("needs a build with Open MPI 4")
    (tmp_path / "nodes").mkdir()
    launcher = [str(Path(__file__).with_name("two_networks.sh")), *run.launcher]
    with Runner(run.bin_dir, launcher, tmp_path / "nodes") as two_nodes:
        result = solve(two_nodes, app, ranks=3)
    with h5py.File(result.output) as file:
        assert file["quern"].attrs["nodes"] == 2
    assert_one_rank_answer(run, app, result)


@each_app
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_slip_gives_one_message_and_status_1(run, app, ranks):
    def error(deck, **options):
        return run(app, deck, ranks=ranks, status=1, timeout=30, **options).error

    deck, variables, _, _ = APPS[app]
    assert "in.test:1: unknown command 'rnu'; did you mean 'run'?" in error("rnu\n")
    assert "4x" in error(ROOT / "inputs" / app / deck, vars={next(iter(variables)): "4x"})
    assert "in.absent" in error(Path("in.absent"))
