"""`accept`, and its files of reference values."""

import tomllib
from pathlib import Path

import pytest

NAME = 'a "b" \\ é'


@pytest.fixture
def measure(quern, suite):
    def into(folder, seconds=2, rate=100, status=0, **keys):
        scripts = {NAME: f"echo FOM t {seconds} s", "rate": f"echo FOM r {rate} GB/s"}
        cases = ({"name": n, "command": ["sh", "-c", s], **keys} for n, s in scripts.items())
        quern("run", "--no-limits", *suite(*cases), "--out", folder, status=status)
        return folder

    quern("accept", into("good"), "--write", "good.toml")
    return into


def test_a_run_is_held_to_the_file_that_a_good_one_wrote(quern, measure):
    def rejected(status, *values, **keys):
        folder = measure(f"run{len(list(Path().glob('run*')))}", *values, **keys)
        printed = quern("accept", folder, "--reference", "good.toml", status=status).out
        return [line for line in printed.splitlines() if line.startswith("REJECTED")]

    written = tomllib.loads(Path("good.toml").read_text())
    values = [(one["case"], one["value"], one["unit"]) for one in written["reference"]]
    assert (written["tolerance"], values) == (10, [(NAME, 2, "s"), ("rate", 100, "GB/s")])
    assert rejected(0, 2.19, 90.5) == rejected(0, 1, 200) == []
    assert rejected(1, 2.21, 100)[0].startswith(f"REJECTED {NAME}, t: 10.5% worse")
    assert rejected(1, 2, 89)[0].startswith("REJECTED rate, r: 11.0% worse")
    assert "serial 1x2, not serial 1x1" in rejected(1, threads=2)[0]


def test_a_failed_absent_or_other_problem_is_rejected(quern, measure):
    measure("bad", verify="right", status=1)
    assert "FAIL: 0 of 2" in quern("accept", "bad", "--reference", "good.toml", status=1).out
    assert "a good run" in quern("accept", "bad", "--write", "bad.toml", status=2).err
    assert "exists" in quern("accept", "good", "--write", "good.toml", status=2).err
    good = Path("good.toml").read_text()
    for text, fault in (
        (good.replace('"rate"', '"other"'), "the run lacks it"),
        (good + 'problem = "n=8"\n', "not 'n=8'"),
        (good.replace("GB/s", "MB/s"), "its unit is GB/s"),
        (good.replace("100.0", "102") + "tolerance = 1\n", "1% is allowed"),
    ):
        Path("own.toml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
        assert fault in quern("accept", "good", "--reference", "own.toml", status=1).out


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("100.0", "100,5", "decimal comma"),
        ("100.0", "nan", "positive number"),
        ("tolerance = 10", 'tolerance = "10%"', "positive number"),
        ("tolerance = 10", "", "'tolerance'"),
        ("figure =", "figur =", "did you mean 'figure'"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(quern, measure, old, new, cause):
    Path("own.toml").write_text(Path("good.toml").read_text().replace(old, new))
    error = quern("accept", "good", "--reference", "own.toml", status=2).err
    assert "own.toml" in error
    assert cause in error
