"""Every transport gives the same bits, is named, and leaves no rank waiting for a lost one."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

PROBE = "harness_probe"
PASSES = "check a 1 0\nreport\n"

CASES = {
    "lj": ("md_comm/in.lj", {"nx": 7, "ny": 4, "nz": 5, "steps": 25}),
    "eam": ("md_comm/in.eam", {"nx": 7, "ny": 4, "nz": 4, "steps": 12}),
    "collide": ("sparta_scan/in.collide", {"x": 9, "y": 7, "z": 5, "steps": 15}),
    "multigrid": ("fem_box/in.minife", {"nx": 13, "ny": 11, "nz": 9, "decompose": "elem"}),
    "qr": ("gram_schmidt/in.qr", {"rows": 1001, "cols": 9}),
}
# Large enough for a GPU to work on the interior while the halo travels.
OVERLAPPING = {
    "lj": ("md_comm/in.lj", {"nx": 60, "ny": 58, "nz": 56, "steps": 25}),
    "eam": ("md_comm/in.eam", {"nx": 60, "ny": 58, "nz": 56, "steps": 12}),
    "multigrid": ("fem_box/in.minife", {"nx": 140, "ny": 130, "nz": 120, "operator": "csr"}),
}
AGENT = """#!/bin/sh
host=$1
shift
export TMPDIR="$(dirname "$0")/$host"
mkdir -p "$TMPDIR"
exec unshare --uts sh -c "hostname $host; $*"
"""


def messages(result):
    (line,) = result.lines("  messages: ")
    return line.partition(": ")[2]


def transports(run, backend):
    if backend != "cuda":
        return ["direct", "staged" if backend == "check" else "mpi"]
    aware = run(PROBE, PASSES, "--transport", "gpu-aware", ranks=2, backend=backend, status=None)
    return ["direct", "staged", *["gpu-aware"] * (aware.status == 0)]


def require_open_mpi_4(run):
    version = subprocess.run([run.launcher[0], "--version"], capture_output=True, check=False)
    if b"OpenRTE" not in version.stdout:
        pytest.skip("it uses settings of Open MPI 4")


def results_in(path):
    """All datasets but those of the record, which hold times."""
    found = {}

    def keep(name, node):
        if isinstance(node, h5py.Dataset) and not name.startswith("quern/"):
            found[name] = np.asarray(node[()]).tobytes()

    with h5py.File(path) as file:
        file.visititems(keep)
    return found


def assert_same_bits(run, inputs, backend, case, ranks):
    deck, variables = case
    outcomes = []
    for transport in transports(run, backend):
        program = Path(deck).parent.name
        options = {"ranks": ranks, "backend": backend, "vars": variables, "output": True}
        result = run(program, inputs / deck, "--transport", transport, "--repeat", 1, **options)
        assert messages(result) == transport
        with h5py.File(result.output) as file:
            assert file["quern/machine"].attrs["transport"] == transport
        outcomes.append((results_in(result.output), result.lines("CHECK")))
        result.output.unlink()
    assert outcomes[0][0]
    differing = [n for n, outcome in enumerate(outcomes) if outcome != outcomes[0]]
    assert not differing


@pytest.mark.parametrize("case", CASES)
def test_every_transport_gives_the_same_bits(run, inputs, backend, case):
    if backend == "openmp":
        pytest.skip("serial has the same transports")
    assert_same_bits(run, inputs, backend, CASES[case], ranks=5 if backend == "cuda" else 3)


@pytest.mark.parametrize("case", OVERLAPPING)
def test_overlapping_gives_the_same_bits_on_every_transport(run, inputs, backend, case):
    if backend != "cuda":
        pytest.skip("only a GPU splits its work from these sizes on")
    assert_same_bits(run, inputs, backend, OVERLAPPING[case], ranks=2)


@pytest.mark.parametrize("case", ["collide", "multigrid"])
def test_two_mock_nodes_mix_transports_and_keep_the_bits(run, inputs, tmp_path, case):
    """Open MPI starts a daemon for each here, under a host name of its own."""
    require_open_mpi_4(run)
    agent = tmp_path / "agent"
    agent.write_text(AGENT)
    agent.chmod(0o755)
    nodes = {
        "OMPI_MCA_plm_rsh_agent": agent,
        "OMPI_MCA_plm_rsh_no_tree_spawn": 1,
        "OMPI_MCA_orte_tmpdir_base": None,
        "OMPI_MCA_btl": "self,tcp",
        "OMPI_MCA_btl_tcp_if_include": "lo",
        "OMPI_MCA_if_base_do_not_resolve": 1,
        "OMPI_MCA_oob_tcp_if_include": "lo",
    }
    on_two = [*run.launcher, "--host", "mock-a:2,mock-b:3"]
    trial = [*on_two, "-n", "5", "true"]
    if subprocess.run(trial, env=run.environment(nodes), check=False, timeout=60).returncode:
        pytest.skip("the launcher cannot start mock nodes here, which takes root's rights")
    deck, variables = CASES[case]
    options = {"ranks": 5, "backend": "check", "vars": variables, "output": True}
    one = run(Path(deck).parent.name, inputs / deck, **options)
    run.launcher = on_two
    two = run(Path(deck).parent.name, inputs / deck, env=nodes, **options)
    assert (messages(one), messages(two)) == ("direct", "staged, direct")
    assert results_in(one.output) == results_in(two.output)


def test_a_node_gets_the_direct_transport_unless_its_ranks_take_turns(run, backend):
    result = run(PROBE, PASSES, "--transport", "auto", ranks=3, backend=backend)
    warnings = [line for line in result.lines("WARNING: ") if "without MPS" in line]
    assert len(warnings) == (messages(result) != "direct")
    assert backend == "cuda" or not warnings
    assert not run(PROBE, PASSES, backend=backend).lines("  messages: ")


def test_ranks_that_share_a_gpu_without_mps_get_one_warning(run, backend, tmp_path):
    if backend != "cuda":
        pytest.skip("it needs a GPU")
    one_gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(",")[0]
    env = {"CUDA_MPS_PIPE_DIRECTORY": tmp_path, "CUDA_VISIBLE_DEVICES": one_gpu}
    result = run(PROBE, PASSES, "--transport", "auto", ranks=3, backend=backend, env=env)
    assert result.stdout.count("without MPS") == 1
    assert "direct" not in messages(result)


def test_ranks_that_cannot_share_memory_use_mpi(run):
    require_open_mpi_4(run)
    small_files = {"ranks": 2, "prefix": ["prlimit", "--fsize=60000"]}
    tcp = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_btl_tcp_if_include": "lo", "PMIX_MCA_gds": "hash"}
    assert messages(run(PROBE, PASSES, env=tcp, **small_files)) == "mpi"
    refused = run(PROBE, PASSES, "--transport", "direct", env=tcp, status=3, **small_files)
    assert "cannot share memory" in refused.error


@pytest.mark.quick
def test_a_transport_that_is_not_there_is_refused(run):
    result = run(PROBE, PASSES, "--transport", "gpu-aware", ranks=2, status=1)
    assert "the openmp back end has no gpu-aware transport" in result.error
    assert "did you mean 'staged'" in run(PROBE, PASSES, "--transport", "stagd", status=1).error


def test_gpu_aware_mpi_is_refused_or_used(run, backend):
    on_two = {"ranks": 2, "backend": backend}
    lacking = backend == "cuda" and "gpu-aware" not in transports(run, backend)
    result = run(PROBE, PASSES, "--gpu-aware-mpi", status=3 if lacking else 0, **on_two)
    assert lacking == ("does not report support for CUDA memory" in result.stderr)
    result = run(PROBE, PASSES, "-pk", "kokkos", "gpu/aware", "on", **on_two)
    assert lacking == any("gpu/aware is off" in line for line in result.warnings)
    assert not result.lines("NOTE")
    result = run(PROBE, PASSES, "-pk", "kokkos", "gpu/aware", "off", output=True, **on_two)
    with h5py.File(result.output) as file:
        assert not file["quern/machine"].attrs["gpu_aware_mpi"]


@pytest.mark.parametrize("way", ["fails", "all_fail"])
def test_a_rank_that_fails_frees_its_neighbours(run, backend, way):
    if backend == "openmp" or (way == "all_fail" and backend != "cuda"):
        pytest.skip("another case takes the same path")
    direct = ("--transport", "direct")
    result = run(PROBE, f"desert {way}\n", *direct, ranks=3, backend=backend, status=2, timeout=30)
    assert "a rank gives up" in result.error
    assert "went on" not in result.stderr


def test_a_rank_that_is_killed_frees_its_neighbours(run, backend):
    """The shell hides the death from the launcher, so the others must notice by themselves."""
    if backend == "openmp":
        pytest.skip("serial takes the same path")
    hidden = ["sh", "-c", '"$@"; s=$?; [ $s != 137 ] || sleep 20; exit $s', "sh"]
    options = {"ranks": 4, "backend": backend, "prefix": hidden, "status": None, "timeout": 18}
    result = run(PROBE, "desert dies\n", "--transport", "direct", **options)
    assert result.status != 0
    assert "another rank of this node has died" in result.error
    assert "went on" not in result.stderr
