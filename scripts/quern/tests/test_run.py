"""Launches, sampling, and the studies that are made of them."""

import re
import shlex
from pathlib import Path

import pytest

from quern.tests.folders import RUN, launches
from runtime.testing.fixtures import bin_dir


def test_a_failed_case_is_recorded_and_the_rest_go_on(quern, suite):
    Path("in.spin").write_text("spin\n")
    flags = suite(
        {"name": "wrong", "variables": {"wrong": 1}},
        {"name": "bad", "variables": {"seconds": "x"}},
        {"name": "endless", "deck": "in.spin", "time_limit": 0.5},
        {"name": "good", "variables": {"seconds": 0.25}, "repeats": 2},
    )
    rows = {
        line.split()[0]: line for line in quern(*RUN, *flags, status=1).out.splitlines() if line
    }
    assert launches() == {
        "wrong": ["FAIL"],
        "bad": ["ERROR"],
        "endless": ["TIMEOUT"],
        "good": ["PASS", "PASS"],
    }
    assert "250 ms" in rows["good"]
    assert "solve" not in rows["wrong"]


def test_a_dry_run_prints_filtered_commands_for_any_launcher(quern, suite):
    word = "it's; $(touch x)"
    flags = suite({"name": "a", "sweep": {"n": [1, 2]}, "ranks": 4, "variables": {"w": word}})
    printed = quern(*RUN, *flags, "--launcher", "srun -p x", "--filter", "n=2", "--dry-run").out
    name, command = printed.splitlines()
    assert name == "# a/n=2"
    assert "srun -p x -n 4 -c 1" in command
    assert word in shlex.split(command)
    assert not Path("out").exists()


@pytest.mark.parametrize("mode", ["strong", "weak"])
def test_scaling_gives_the_efficiency(quern, suite, mode):
    """The time is `seconds`, which weak scaling doubles with the count."""
    flags = suite(
        {"name": "a", "backend": "openmp", "variables": {"seconds": 1}, "grow": "seconds"}
    )
    options = ["--mode", mode, "--over", "threads", "--counts", "1,2", "--repeats", 1]
    rows = quern("scale", *RUN[1:], *flags, *options).out.splitlines()
    assert "100%" in rows[2]
    assert "50%" in rows[3]


def test_a_peers_time_is_set_against_ours(quern):
    Path("lmp").write_text("#!/bin/sh\necho Loop time of 9000 on 1 procs for 5 steps with 256\n")
    Path("lmp").chmod(0o755)
    flags = ["--prefix", bin_dir().parent, "--filter", "md/lj", "--lammps", "./lmp"]
    flags += ["--backend", "serial", "--ranks", 1, "--launcher", "none", "--repeats", 1]
    small = [f"--var={setting}" for setting in ("nx=4", "ny=4", "nz=4", "steps=5")]
    rows = [line.split() for line in quern("peers", *RUN[1:], *flags, *small).out.splitlines()]
    assert [row[2] for row in rows[2:4]] == ["lammps", "lammps-opt"]
    assert float(rows[2][-2]) > 9000
    other = quern("peers", "--no-limits", "--out", "other", *flags, *small, "--var=steps=6").out
    assert "No ratio for md/lj" in other


def test_a_peer_may_set_variables_for_itself(quern):
    case = '[[case]]\nname = "qr"\ndeck = "gram_schmidt/in.qr"\nbackend = "serial"\nranks = 1\n'
    case += 'repeats = 1\nvariables = { rows = 64, cols = 4, method = "auto" }\n'
    Path("race.toml").write_text(case + 'peers = ["portable method=mgs", "cublas method=cgs2"]')
    flags = ["--prefix", bin_dir().parent, "--suite", "race.toml", "--launcher", "none"]
    planned = quern("peers", *flags, "--no-limits", "--dry-run").out
    assert re.findall(r"-var method (\w+)", planned) == ["auto", "mgs", "cgs2"]
    out = quern("peers", *RUN[1:], *flags).out
    assert re.search(r"^qr .* portable method=mgs +\d", out, re.MULTILINE)
    assert "No ratio for qr against cublas method=cgs2: SKIPPED" in out

    Path("race.toml").write_text(case + 'peers = ["portable mgs"]')
    assert "NAME=VALUE" in quern("peers", *flags, "--dry-run", status=2).err


def test_a_lammps_on_the_path_is_not_expected_to_have_snap(quern, monkeypatch):
    Path("lmp").touch(0o755)
    monkeypatch.setenv("PATH", str(Path.cwd()), prepend=":")
    flags = ["peers", "--prefix", bin_dir().parent, "--filter", "md/", "--backend", "serial"]
    found = quern(*flags, "--dry-run")
    assert "in.grains" in found.out
    assert "in.snap" not in found.out
    assert "ML-SNAP" in found.err
    assert "in.snap" in quern(*flags, "--dry-run", "--lammps", "./lmp").out


def test_sampling_goes_on_for_the_cases_that_are_not_precise(quern, suite, scripted):
    noisy = scripted("noisy", [1, 1.5, 1.2, 1.4] * 250)
    steady = scripted("steady", [1] * 9)
    flags = [*RUN, *suite(noisy, steady)]
    quern(*flags, "--max-time", 600, "--precision", 10)
    counts = {name: len(made) for name, made in launches().items()}
    assert counts["steady"] == 5 < counts["noisy"] < 50
    assert "finished run" in quern(*flags, "--max-time", 600, "--precision", 10, status=2).err


def test_sampling_ends_with_its_budget(quern, suite, scripted):
    flags = [*RUN, *suite(scripted("noisy", [1, 1.5] * 500)), "--precision", 1e-6]
    quern(*flags, "--max-time", 1e-6)
    assert launches() == {"noisy": ["PASS"] * 3}


@pytest.mark.parametrize(
    ("script", "keys", "outcome", "text"),
    [
        ("echo FOM rate 50 GB/s; echo FOM steps 7 x", {}, "PASS", "50.0 GB/s"),
        (
            "echo took 1.5D+01 of {n}",
            {"pattern": r"took (\S+) of 4", "unit": "ms"},
            "PASS",
            "15.0 ms",
        ),
        ("echo right", {"verify": "^right"}, "PASS", "wall_time"),
        ("echo wrong", {"verify": "^right"}, "FAIL", "nothing that matches"),
        ("echo VERIFY FAIL", {}, "FAIL", "VERIFY FAIL"),
        ("echo took nan", {"pattern": r"took (\S+)"}, "ERROR", "'nan' for a figure"),
        ("echo FOM t 0 s", {}, "ERROR", "neither a positive time"),
        ("echo cannot open x; exit 2", {}, "ERROR", "status 2: cannot open x"),
    ],
)
def test_a_users_own_program_is_a_case(quern, suite, script, keys, outcome, text):
    case = {"name": "own", "command": ["sh", "-c", script], "variables": {"n": 4}, "repeats": 1}
    printed = quern(*RUN, *suite(case | keys), status=outcome != "PASS").out
    assert launches() == {"own": [outcome]}
    assert text in printed


def test_relative_paths_in_a_suite_and_a_launcher_hold(quern, suite):
    Path("my/data").mkdir(parents=True)
    Path("my/data/in.more").write_text("sample solve 0.125\nmedian solve\ncheck e 0 0\nreport\n")
    Path("my/in.probe").write_text("include ${more}\n")
    Path("my/app").symlink_to(Path("usual/bin/probe").absolute())
    Path("wrapper.sh").write_text('shift; exec "$@"\n')
    case = {"name": "a", "program": "./app", "variables": {"more": "data/in.more"}, "repeats": 1}
    flags = [*suite(case, file="my/suite.toml"), "--launcher", "sh wrapper.sh {ranks}"]
    assert "125 ms" in quern(*RUN, *flags).out


def test_a_file_beside_the_suite_is_not_replaced_by_an_output_of_its_name(quern, suite):
    Path("in.probe").write_text("log ${to}\n" + Path("in.probe").read_text())
    Path("mine.log").write_text("mine")
    quern(*RUN, *suite({"name": "a", "variables": {"to": "mine.log"}, "repeats": 1}))
    assert Path("mine.log").read_text() == "mine"
    assert list(Path("out").rglob("mine.log"))


def test_a_cases_environment_reaches_its_program(quern, suite):
    case = {"name": "a", "command": ["sh", "-c", "echo FOM t $T$U s"], "repeats": 1}
    rows = quern(*RUN, *suite(case | {"environment": {"T": [1, 2]}}), "--env", "U=5").out
    assert re.findall(r"^a/T=(.) .* (\S+) s ", rows, re.MULTILINE) == [("1", "15.0"), ("2", "25.0")]
