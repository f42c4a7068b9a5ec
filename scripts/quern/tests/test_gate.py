"""`compare`, `ab` and the files that they read."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import h5py
import pytest

from runtime.testing.fixtures import ROOT, bin_dir


@pytest.fixture
def measure(quern, suite, install):
    def into(folder, *flags, names=("a",), repeats=3, status=0):
        cases = suite(*({"name": name, "repeats": repeats} for name in names))
        prefix = install(f"{folder}.install", *flags)
        quern("run", "--no-limits", *cases, "--prefix", prefix, "--out", folder, status=status)
        return folder

    return into


def test_a_slow_phase_is_named(quern, measure):
    base, slow = measure("base"), measure("slow", "-var", "seconds", 1.15)
    assert quern("compare", base, base).out.splitlines()[-1] == "PASS: 1 same"
    assert "REGRESSION a, phase solve: 15.0% slower" in quern("compare", base, slow, status=1).out
    assert "1 faster" in quern("compare", slow, base).out
    quern("compare", base, slow, "--threshold", "20%")


def test_failed_missing_and_thin_results_never_pass(quern, measure):
    base = measure("base", names=("a", "b"))
    assert "MISSING b" in quern("compare", base, measure("fewer"), status=1).out
    wrong = measure("wrong", "-var", "wrong", 1, names=("a", "b"), status=1)
    assert "FAILED a" in quern("compare", base, wrong, status=1).out
    thin = measure("thin", names=("a", "b"), repeats=2)
    assert "INCONCLUSIVE" in quern("compare", base, thin, status=125).out


def test_what_an_upgrade_changed_is_shown(quern, measure):
    os.environ["LOADEDMODULES"] = "gcc/12:mpi/4"
    measure("base")
    os.environ |= {"LOADEDMODULES": "gcc/12:mpi/5", "UCX_TLS": "tcp", "DIARY": "private"}
    os.environ["LD_PRELOAD"] = str(bin_dir().parent / "tests/libhindrance.so")
    for path in Path(measure("new")).rglob("*.h5"):
        with h5py.File(path, "r+") as file:
            file["quern/build"].attrs["compiler"] = "Other 9"
    printed = quern("compare", "base", "new").out
    rows = [line.split() for line in printed.splitlines()]
    assert ["modules", "mpi/4", "mpi/5"] in rows
    assert ["$UCX_TLS", "(not", "set)", "tcp"] in rows
    assert "library libhindrance" in printed
    assert "Other 9" in printed
    assert "private" not in printed + Path("new/quern.json").read_text()


def test_an_edited_deck_is_another_problem_unless_its_work_is_the_same(quern, measure):
    shutil.copytree(measure("base"), "new")

    def edit(deck, flops):
        for path in Path("new").rglob("*.h5"):
            with h5py.File(path, "r+") as file:
                del file["quern/deck"]
                file.create_dataset("quern/deck", data=deck).attrs["name"] = "in.probe"
                file["quern/runs/0/phases/solve"].attrs["flops"] = flops

    edit(Path("in.probe").read_text() + "print more", 200)
    assert "deck of a" in quern("compare", "base", "new").out
    edit(Path("in.probe").read_text() + "print more", 100)
    assert "the problems differ" in quern("compare", "base", "new", status=125).out


def test_the_advice_on_an_open_comparison_is_a_command_that_settles_it(quern, suite, scripted):
    times = [1, 1.06, 1.03] * 300
    for folder in ("base", "new"):
        quern("run", "--no-limits", *suite(scripted("a", times)), "--out", folder)
    printed = quern("compare", "base", "new", "--threshold", 2, status=125).out
    assert re.search(r"a slowdown over \d+% is ruled out", printed)
    assert "quern ab --base OLD --new NEW --suite suite.toml --launcher none --filter a" in printed
    commands = re.findall(r"still there: quern (.*)", printed)
    for command in commands:
        quern(*shlex.split(command))
    assert len(commands) == 2
    quern("compare", "base", "new", "--threshold", 2)


def test_ab_suits_git_bisect(quern, suite, install):
    flags = ["ab", *suite({"name": "a"}), "--base", install("base")]
    assert "Up to 5 launches" in quern(*flags, "--new", install("same"), "--out", "1").out
    slow = install("slow", "-var", "seconds", 1.15)
    assert "REGRESSION a, phase solve" in quern(*flags, "--new", slow, "--out", "2", status=1).out
    quern("report", "2")
    assert "REGRESSION a, phase solve: 15.0% slower" in Path("report.html").read_text()
    quern(*flags, "--new", slow, "--out", "3", "--max-time", 0.001, status=125)
    quern(*flags, "--new", "unbuilt", status=125)
    quern(*flags, "--new", slow, "--suite", "absent", status=128)


def test_the_perf_gate_stores_a_baseline_and_then_holds_to_it(quern, suite, install):
    def gate(prefix):
        options = [*suite({"name": "a"}), "--no-limits", "--repeats", "3", "--prefix", prefix]
        env = {**os.environ, "PATH": f"{bin_dir()}:{os.environ['PATH']}"}
        command = [ROOT / "scripts/gate", "baseline", "perf", *options]
        return subprocess.run(command, env=env, check=False).returncode

    usual, slow = install("first"), install("slow", "-var", "seconds", 2)
    assert [gate(usual), gate(usual), gate(slow)] == [125, 0, 1]


def test_results_of_format_version_1_still_open(quern):
    kept = Path(__file__).with_name("version1")
    assert quern("compare", kept, kept).out.splitlines()[-1] == "PASS: 1 same"
    assert "solve" in quern("export", "--format", "csv", kept).out
    lone = ROOT / "runtime/harness/tests/version1.h5"
    assert "harness_probe" in quern("export", "--format", "csv", lone).out
