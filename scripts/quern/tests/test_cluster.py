"""Real jobs: under a private Slurm, and with a node or the messages really slowed."""

import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from quern.results.reader import load
from quern.tests.private_slurm import NETWORK, is_possible, private_slurm, wait_until
from runtime.testing.fixtures import ROOT, bin_dir

pytestmark = pytest.mark.slow

JOB = ["salloc", "--quiet", "--nodes=2", "--exclusive"]
MELT = """
[[case]]
name = "melt"
deck = "md_comm/in.lj"
backend = "openmp"
variables = { nx = 6, ny = 6, nz = 6, steps = 20 }
repeats = 1
"""


def hindrance():
    return f"LD_PRELOAD={bin_dir().parent / 'tests/libhindrance.so'}"


@pytest.fixture(scope="module")
def cluster():
    if not is_possible():
        pytest.skip("needs root, two cores, slurmctld, slurmd, slurm-client, munge and iproute2")
    with private_slurm() as started:
        yield started


@pytest.fixture
def login(cluster, run, tmp_path, monkeypatch):
    """Runs a command on the login node."""
    monkeypatch.chdir(tmp_path)
    Path("melt.toml").write_text(MELT)
    env = run.environment({"OMPI_MCA_btl": "self,vader,tcp", "OMPI_MCA_orte_tmpdir_base": None})
    env["PATH"] = f"{bin_dir()}:{env['PATH']}"

    def call(*words, status=0, **more):
        command = [*cluster.on("login"), *map(str, words)]
        reply = subprocess.run(
            command, env=env | more, capture_output=True, text=True, timeout=300, check=False
        )
        assert reply.returncode == status, reply.stdout + reply.stderr
        return reply.stdout

    return call


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_ranks_are_placed_and_bound_as_planned(login, launcher):
    plans = {
        "": "n1:0 n1:1 n2:0 n2:1",
        "ranks_per_node = 1": "n1:0-1 n2:0-1",
        "ranks = 3\nthreads = 1": "n1:0 n1:1 n2:0",
        "ranks = 2\nthreads = 1": "n1:0 n1:1",
        'ranks = 2\nthreads = 1\nnodes = "auto"': "n1:0 n2:0",
    }
    cases = (MELT.replace("melt", str(n)) + keys + "\n" for n, keys in enumerate(plans))
    Path("all.toml").write_text("".join(cases))
    login(
        *JOB, "quern", "run", "--suite=all.toml", "--no-limits", "--launcher", launcher, "--out=o"
    )
    seats = [one.record.seats for one in load(Path("o")).measurements]
    assert [" ".join(f"{s.node}:{s.binding}" for s in own) for own in seats] == [*plans.values()]
    row = next(csv.DictReader(io.StringIO(login("quern", "export", "--format=csv", "o"))))
    assert (row["nodes"], row["hosts"]) == ("2", "n1 n2")


@pytest.mark.parametrize("launcher", ["srun", "mpirun", f"mpiexec.hydra -localhost {NETWORK}.254"])
def test_every_launcher_binds_and_passes_variables_on_alike(login, launcher):
    if not shutil.which(launcher.split()[0]):
        pytest.skip(f"needs {launcher}")
    script = "echo $(hostname) $(taskset -cp $$ | cut -d: -f2) $OWN $UCX_TLS"
    case = f'command = ["sh", "-c", "{script}"]\nbackend = "serial"\nenvironment.OWN = "x"'
    Path("own.toml").write_text(f"[[case]]\n{case}\nrepeats = 1\n")
    flags = ["--suite=own.toml", "--launcher", launcher, "--time-limit=30", "--out=o"]
    login(*JOB, "quern", "run", *flags, UCX_TLS="tcp")
    lines = sorted(next(Path("o").rglob("0.log")).read_text().splitlines())
    assert lines == [f"{node} {cpu} x tcp" for node in ("n1", "n2") for cpu in (0, 1)]


def test_srun_from_outside_a_job_and_its_first_error(login):
    flags = ["quern", "scale", "--suite=melt.toml", "--no-limits", "--nodes=2"]
    assert "strong, nodes" in login(*flags, "--launcher=srun", "--out=o")
    printed = login(*flags, "--launcher=srun --qos=x --mem=900G", "--out=p", status=1)
    assert "srun: error: Memory specification can not be satisfied" in printed


def test_a_step_that_slurm_cancels_is_made_again_by_the_next_job(login):
    Path("melt.toml").write_text(MELT.replace("steps = 20", "steps = 6000"))
    script = [ROOT / "scripts/examples/quern.sbatch", "o"]
    submit = ["sbatch", "--parsable", "--nodes=2", *script]
    job = login(*submit, QUERN_SUITE="melt.toml").strip()
    wait_until(lambda: any("Step" in log.read_text() for log in Path().glob("o/*/melt*/0.log")))
    step = login("squeue", "--steps", "--noheader", "--format=%i", "--sort=i", f"--job={job}")
    login("scancel", re.search(r"\d+\.\d+", step)[0])
    wait_until(lambda: not login("squeue", "--noheader"))
    assert "STOPPED melt" in Path("o/report.html").read_text()
    login("sbatch", "--wait", *submit[1:], QUERN_SUITE="melt.toml")
    cases = json.loads(Path("o/quern.json").read_text())["cases"]
    assert {one["outcome"] for case in cases for one in case["launches"]} == {"PASS"}


@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_a_screen_finds_the_node_that_was_slowed(login, launcher):
    """The nodes share two cores, so each uses one, wherever the kernel puts it."""
    flags = ["--launcher", launcher, "--cores=1", "--no-bind", "--backend=serial", "--threshold=50"]
    flags += [f"--env={one}" for one in (hindrance(), "HINDER_FACTOR=3", "HINDER_NODE=n2")]
    printed = login(*JOB, "quern", "screen", *flags, status=1)
    assert printed.splitlines()[-1] == "FAIL: node n2", printed


def test_the_network_suite_names_the_sizes_that_a_library_delays(quern):
    flags = ["run", "--prefix", bin_dir().parent, "--suite=network", "--filter=pair", "--no-limits"]
    flags += ["--backend=serial", "--var=largest=2097152"]
    quern(*flags, "--out=base")
    quern(*flags, "--out=new", "--env", hindrance(), "--env=HINDER_BYTES=8192 524288")
    printed = quern("compare", "base", "new", "--threshold=100", status=1).out
    assert "REGRESSION pair, latency at 8 KiB to 512 KiB:" in printed
    quern("report", "base", "new", "--threshold=100")
    assert "latency at 8 KiB to 512 KiB:" in Path("report.html").read_text()
