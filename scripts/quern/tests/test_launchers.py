"""Plans for a cluster, from a login node whose launchers and Slurm commands are stand-ins."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from quern.case import Case
from quern.results.record import Seat, read_record
from quern.running import host
from quern.running.endings import first_error
from quern.running.inspection import placement_fault
from quern.tests.folders import RUN, launches
from runtime.testing.fixtures import ROOT

REPLIES = {
    "mpirun": "echo open-mpi",
    "mpiexec.hydra": "echo HYDRA",
    "srun": "exit 1",
    "scontrol": """case $* in
        *hostnames*) printf 'n1\\nn2\\nn3\\n' ;;
        *) echo '  Nodes=n[1-3] CPU_IDs=0-127 Mem=0 GRES=gpu:a100:4(IDX:0-3),mps:9' ;; esac""",
    "sinfo": """case $* in
        *partition=gpu*) echo 'gpu 128 2 gpu:h100_80:4(S:0-1)' ;;
        *%P*) printf 'cpu* 96 1 (null)\\ngpu 128 2 gpu:4\\n' ;;
        *) echo 2 ;; esac""",
}
JOB = {
    "SLURM_JOB_ID": "7",
    "SLURM_JOB_NUM_NODES": "3",
    "SLURM_JOB_NODELIST": "n[1-3]",
    "SLURM_JOB_CPUS_PER_NODE": "128(x3)",
}


@pytest.fixture
def plan(quern, suite, tmp_path, monkeypatch):
    """Gives the command lines for a case, on a login node with a CPU quota and no GPU."""
    for name, script in {**REPLIES, "md_comm": "echo CUDA: 13"}.items():
        (tmp_path / "usual/bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "usual/bin" / name).chmod(0o755)
    os.environ["PATH"] = f"{tmp_path}/usual/bin:{os.environ['PATH']}"
    monkeypatch.setattr(host, "cpu_quota", lambda: 0.5)
    monkeypatch.setattr(host, "count_gpus", lambda: 0)

    def lines(launcher, *flags, command="run", **keys):
        case = suite({"name": "a", "ranks": "auto", "backend": "auto"} | keys)
        words = [command, *RUN[1:], *case, "--launcher", launcher, *flags, "--dry-run"]
        return "\n".join(quern(*words).out.splitlines()[1::2])

    return lines


@pytest.mark.parametrize(
    ("keys", "ranks", "nodes", "each", "cores"),
    [
        ({}, 12, 3, 4, 16),
        ({"gpus_per_node": 2}, 6, 3, 2, 32),
        ({"ranks": 8}, 8, 2, 4, 16),
        ({"backend": "openmp"}, 192, 3, 64, 1),
        ({"backend": "openmp", "threads": 8, "nodes": 2}, 16, 2, 8, 8),
        ({"backend": "openmp", "ranks_per_node": 2}, 6, 3, 2, 32),
        ({"backend": "openmp", "ranks": 5}, 5, 3, 2, 32),
        ({"backend": "serial", "ranks": 5}, 5, 1, 5, 1),
        ({"backend": "serial", "ranks": 2, "nodes": "auto"}, 2, 2, 1, 1),
    ],
)
def test_three_launchers_get_the_same_placement(plan, keys, ranks, nodes, each, cores):
    os.environ |= JOB
    srun = f"-n {ranks} -c {cores} --nodes={nodes} --ntasks-per-node={each} "
    assert re.search(f"{srun}.*--cpu-bind=threads", plan("srun", **keys))
    assert f"-n {ranks} --map-by ppr:{each}:node:PE={cores} --bind-to core" in plan(
        "mpirun", **keys
    )
    assert f"-n {ranks} -ppn {each} -bind-to core:{cores}" in plan("mpiexec.hydra", **keys)


def test_a_case_that_needs_more_nodes_is_refused_unless_it_is_left_out(quern, suite):
    flags = [*RUN, *suite({"name": "a", "ranks": 4, "nodes": [2, 4]}), "--nodes", 2, "--dry-run"]
    flags += ["--launcher", "go {ranks}"]
    assert "a/nodes=4 needs 4 nodes" in quern(*flags, status=2).err
    assert "a/nodes=2" in quern(*flags, "--exclude", "nodes=4").out


def test_outside_a_job_the_partition_is_asked(plan):
    assert re.search(r"-n 96 -c 1 --nodes=1 .* openmp", plan("srun"))
    assert re.search(
        r"-n 8 -c 16 --nodes=2 .*gres=gpu:4 .* cuda", plan("srun -p gpu", "--nodes", 2)
    )


def test_variables_and_files_reach_the_other_nodes(plan, tmp_path):
    os.environ |= {"UCX_TLS": "rc", "DIARY": "private"}
    for name in ("hosts", "gpu"):
        Path(name).touch()
    line = plan("mpirun --hostfile hosts", "--nodes", 2, environment={"OWN": 1})
    assert f"--hostfile {tmp_path}/hosts" in line
    assert {"UCX_TLS", "OWN", "OMP_NUM_THREADS"} <= set(re.findall(r"-x (\w+)", line))
    assert "DIARY" not in line
    assert "srun -p gpu -n" in plan("srun -p gpu")
    line = plan("go {ranks} {nodes} {ranks_per_node} {hosts}", "--hosts", "a,b", "--cores", 3)
    assert " go 6 2 3 a,b " in line


@pytest.mark.parametrize(("mode", "sizes"), [("strong", [64] * 3), ("weak", [64, 128, 192])])
def test_scaling_on_several_nodes_fills_each(plan, mode, sizes):
    os.environ |= JOB
    keys = {"backend": "serial", "variables": {"n": 1}, "grow": "n"}
    lines = plan("srun", "--mode", mode, command="scale", **keys)
    found = re.findall(r"-n (\d+) .*--nodes=(\d) .*-var n (\d+)", lines)
    assert found == [(str(64 * n), str(n), str(size)) for n, size in enumerate(sizes, 1)]


@pytest.mark.parametrize(
    ("seats", "fault"),
    [
        ("a:G1:0-1 a:G2:2,3 b:G3:0-1 b:G4:2-3", ""),
        ("a:G1:0 a:G2:1 a:G3:2 a:G4:3", "put 4 on a"),
        ("a:G1:0 a:G2:1 a:G3:2 b:G4:3", "put 3 on a, 1 on b"),
        ("a:G1:0 b:G3:0 a:G2:1 b:G4:1", "not in blocks"),
        ("a:G1:0 a:G2:1 b:G3:0-2 b:G4:2-3", "on b were to have cores of their own"),
        ("a:G1:0 a:G1:1 b:G3:0 b:G4:1", "were to use 2 GPUs"),
        ("a:G1:0", "on 1 rank(s), not 4"),
    ],
)
def test_the_record_is_held_to_the_plan(seats, fault):
    seats = [Seat(*seat.split(":")) for seat in seats.split()]
    record = read_record(ROOT / "runtime/harness/tests/version1.h5")
    case = Case("a", "", "", backend="cuda", ranks=4, nodes=2, gpus_per_node=2)
    found = placement_fault(case, replace(record, ranks=len(seats), seats=seats), True, True)
    assert fault in found
    assert bool(found) == bool(fault)


def test_a_launcher_that_puts_two_nodes_ranks_on_one_is_found_out(quern, suite, run):
    flags = suite({"name": "a", "ranks": 2, "nodes": 2})
    launcher = f"env N={{nodes}} {' '.join(run.launcher)} -n {{ranks}}"
    assert "launcher put 2 on" in quern(*RUN, *flags, "--launcher", launcher, status=1).out
    assert launches() == {"a": ["ERROR"]}


RULE = "-" * 74


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("srun: error: no such partition\nsrun: error: task 0: Exited\n", "srun: error: no such"),
        (
            f"{RULE}\nWARNING: cannot use x\n{RULE}\n{RULE}\nWe could not\nopen:\n\n  hosts\n{RULE}\n",
            "We could not open: hosts",
        ),
        ("CHECK force_error 0 1 PASS\napp: error while loading libx\nfailed\n", "app: error while"),
    ],
)
def test_a_launchers_first_error_is_quoted(log, cause):
    assert first_error(log).startswith(cause)
