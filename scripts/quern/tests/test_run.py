"""Suites, launches and resuming."""

import json
import shlex
from pathlib import Path

import pytest

from runtime.testing.fixtures import bin_dir

RUN = ["run", "--no-limits", "--out", "out"]


def launches():
    cases = json.loads(Path("out/quern.json").read_text())["cases"]
    return {c["case"]["name"]: [one["outcome"] for one in c["launches"]] for c in cases}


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


def test_a_run_resumes_but_never_mixes_problems(quern, suite):
    quern(*RUN, *suite({"name": "a", "repeats": 1}))
    (first,) = Path("out").rglob("0.h5")
    written = first.stat().st_mtime_ns
    assert "Resuming: 1 launches are done" in quern(*RUN, *suite({"name": "a"})).err
    assert (launches(), first.stat().st_mtime_ns) == ({"a": ["PASS"] * 3}, written)
    changed = suite({"name": "a", "variables": {"seconds": 2}})
    assert "choose a new --out" in quern(*RUN, *changed, status=2).err


def test_a_dry_run_prints_filtered_commands_for_any_launcher(quern, suite):
    word = "it's; $(touch x)"
    flags = suite({"name": "a", "sweep": {"n": [1, 2]}, "ranks": 4, "variables": {"w": word}})
    printed = quern(*RUN, *flags, "--launcher", "srun -p x", "--filter", "n=2", "--dry-run").out
    name, command = printed.splitlines()
    assert name == "# a/n=2"
    assert "srun -p x -n 4 -c 1" in command
    assert word in shlex.split(command)
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["smoke", "standard", "large", "scaling", "peers"])
def test_a_shipped_suite_expands(quern, name):
    printed = quern(*RUN, "--suite", name, "--prefix", bin_dir().parent, "--dry-run").out
    for app in ("gemm_batched", "gram_schmidt", "fem_box", "md_comm", "sparta_scan"):
        assert f"/bin/{app} " in printed


def test_a_suite_as_people_save_it_gives_the_same_commands(quern, suite):
    flags = [*RUN, *suite({"name": "a", "variables": {"seconds": 0.5}}), "--dry-run"]
    clean = quern(*flags).out
    text = Path("suite.toml").read_text().replace(" = ", "\t=\t").replace("\n", " \r\n\r\n")
    Path("suite.toml").write_bytes(text.rstrip().encode("utf-8-sig"))
    assert quern(*flags).out == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[case]]\ndeck = "in.probe"\n'.encode("utf-16"), "UTF-16"),
        (b"[[case]]\ntime_limit = 1,5\n", "decimal comma"),
        ("[[case]]\nranks = \u22121\n".encode(), "typographic minus"),
        (b'[[case]]\ndeck = "in.probe"\nrank = 2\n', "'ranks'"),
        (b'[[case]]\ndeck = "in.probe"\nranks = 0\n', "ranks"),
        (b'[[case]]\ndeck = "in.absent"\n', "in.absent"),
        (b'[[case]]\ndeck = "in.probe"\nvariables = { a = "-log" }\n', "taken for a flag"),
        (b"#" * (2 << 20), "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_suite_is_named_with_its_cause(quern, text, cause):
    Path("bad.toml").write_bytes(text)
    error = quern(*RUN, "--suite", "bad.toml", status=2).err
    assert "bad.toml" in error
    assert cause in error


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


def test_a_kept_file_is_no_pass(quern, suite, run, tmp_path):
    quern("run", *suite({"name": "a", "repeats": 1}), "--no-limits", "--out", "out")
    (record,) = tmp_path.glob("out/cases/*/0.h5")
    deck = (tmp_path / "in.probe").read_text() + "check\n"
    failed = run("harness_probe", deck, "--output", "late.h5", status=1)
    (tmp_path / failed.kept).replace(record)
    assert "not a pass" in quern("compare", "out", "out", status=2).err
