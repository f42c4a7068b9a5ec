"""The example for mpirun under Slurm, whose signal goes to the batch shell alone."""

import shlex
import shutil
import signal
from pathlib import Path

import pytest

from runtime.testing.programs import Job

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/examples/mpirun.sbatch"
pytestmark = pytest.mark.skipif(not shutil.which("pgrep"), reason="pgrep is missing")


def submit(run, inputs, folder, steps):
    """Under an mpirun that swallows SIGUSR1."""
    launcher = shlex.join([shutil.which(run.launcher[0]), *run.launcher[1:]])
    mpirun = folder / "mpirun"
    mpirun.write_text(f"#!/bin/sh\ntrap '' USR1\n{launcher} -n 2 \"$@\"\nexit $?\n")
    mpirun.chmod(0o755)
    environment = run.environment({"OMP_NUM_THREADS": 1})
    environment["PATH"] = f"{folder}:{run.bin_dir}:{environment['PATH']}"
    command = ["bash", str(SCRIPT), "md_comm", "-in", str(inputs / "md_comm/in.lj")]
    command += ["--backend", "serial"]
    for name, value in {"nx": 4, "ny": 4, "nz": 4, "steps": steps}.items():
        command += ["-var", name, str(value)]
    run.jobs.append(Job(run.find("md_comm"), command, environment, folder, folder / "job", b""))
    return run.jobs[-1]


def test_a_signal_to_the_shell_saves_the_run(run, inputs, tmp_path):
    assert "\n#SBATCH --signal=B:USR1@" in SCRIPT.read_text()
    job = submit(run, inputs, tmp_path, 100000000)
    job.wait_for("Step")
    try:
        job.process.send_signal(signal.SIGUSR1)
        job.process.wait(60)
    finally:
        if job.process.returncode is None:
            job.send(signal.SIGKILL)
    assert "read_restart md_comm.restart" in job.finish(4).error
    assert (tmp_path / "md_comm.restart").exists()


def test_without_a_signal_the_job_passes(run, inputs, tmp_path):
    assert submit(run, inputs, tmp_path, 10).finish(0).foms
