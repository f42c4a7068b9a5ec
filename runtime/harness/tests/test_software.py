"""The record of the software that a job ran on."""

import re
import subprocess
from pathlib import Path

import h5py
import pytest

from quern.running.setting import recorded_variables

KEPT = {"UCX_TLS": "self, sm=1", "OMP_STACKSIZE": "8M", "LOADEDMODULES": "a/1:b/2", "CUDA_X": ""}
WITHHELD = ["HOME_ADDRESS", "UCX_AUTH_KEY", "QUERN_Token", "MY_OMP_X", "LD_PRELOADED", "I_MPI_UUID"]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_the_record_has_what_an_upgrade_changes_and_no_secret(run, ranks):
    env = (
        KEPT | dict.fromkeys(WITHHELD, "hush-hush") | {"PBS_JOBID": "17.hub", "SLURM_JOB_ID": None}
    )
    result = run("harness_probe", "check a 1 0\n", ranks=ranks, env=env, output=True)
    assert b"hush-hush" not in result.output.read_bytes()
    with h5py.File(result.output) as file:
        machine = file["quern/machine"]
        recorded = dict(row.split("=", 1) for row in machine["environment"].asstr())
        libraries = dict(row.rsplit(" ", 1) for row in machine["libraries"].asstr())
        assert (machine.attrs["job_id"], file["quern"].attrs["program_version"]) == (
            "17.hub",
            "7.1",
        )
        assert ranks == 1 or machine.attrs["launcher"] in ("Open MPI", "Hydra")
        build = dict(file["quern/build"].attrs)

    assert KEPT.items() <= recorded.items()
    assert not [name for name in recorded if "orte_" in name]
    assert recorded_variables(run.environment(env) | recorded) == recorded
    assert build["arch"] != "native" or build["march"] not in ("", "native")
    (mpi,) = (path for path in libraries if re.search(r"/libmpi(ch)?\.so", path))
    assert not Path(mpi).is_symlink()
    for path, build_id in ((mpi, libraries[mpi]), (run.find("harness_probe"), build["id"])):
        notes = subprocess.check_output(["readelf", "--notes", path], text=True)
        assert "".join(re.findall(r"Build ID: (\w+)", notes)) == build_id
