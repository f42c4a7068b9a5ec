"""`compare`, `ab` and the files that they read."""

import json
import os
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
    assert quern("compare", base, base).out.splitlines()[-1] == "PASS: 2 same"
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


def test_what_differs_between_the_builds_is_shown(quern, measure):
    shutil.copytree(measure("base"), "new")
    for path in Path("new").rglob("*.h5"):
        with h5py.File(path, "r+") as file:
            file["quern/build"].attrs["compiler"] = "Other 9"
    assert "Other 9" in quern("compare", "base", "new").out


def test_ab_suits_git_bisect(quern, suite, install):
    flags = ["ab", *suite({"name": "a"}), "--base", install("base")]
    assert "Up to 5 launches" in quern(*flags, "--new", install("same"), "--out", "1").out
    slow = install("slow", "-var", "seconds", 1.15)
    assert "REGRESSION a, phase solve" in quern(*flags, "--new", slow, "--out", "2", status=1).out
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


def test_damaged_foreign_and_newer_files_are_named(quern, measure):
    def refusal():
        return quern("compare", "base", "base", status=2).err

    record = next(Path(measure("base")).rglob("0.h5"))
    whole = record.read_bytes()
    with h5py.File(record, "r+") as file:
        file["quern"].attrs["format_version"] = 2
    assert str(record) in refusal()
    h5py.File(record, "w").close()
    assert str(record) in refusal()
    record.write_bytes(whole[: len(whole) // 2])
    assert str(record) in refusal()

    index = Path("base/quern.json")
    saved = json.loads(index.read_text())
    for text in (
        "{",
        "[]",
        *(json.dumps(saved | c) for c in ({"format_version": 2}, {"cases": 1})),
    ):
        index.write_text(text)
        assert str(index) in refusal()


def test_results_of_format_version_1_still_open(quern):
    kept = Path(__file__).with_name("version1")
    assert quern("compare", kept, kept).out.splitlines()[-1] == "PASS: 2 same"
    assert "solve" in quern("export", "--format", "csv", kept).out
    lone = ROOT / "runtime/harness/tests/version1.h5"
    assert "harness_probe" in quern("export", "--format", "csv", lone).out
