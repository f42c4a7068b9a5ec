"""Old launches are never taken for new or mixed with others, and a bad file costs one launch."""

import json
import os
import shutil
import signal
import socket
from pathlib import Path

import h5py
import pytest

from quern.results import guard
from quern.tests.folders import RUN, launches


@pytest.fixture
def flags(suite):
    return [*RUN, *suite({"name": "a", "repeats": 1})]


def test_a_run_resumes_but_never_mixes_problems(quern, suite, flags):
    quern(*flags)
    (first,) = Path("out").rglob("0.h5")
    written = first.stat().st_mtime_ns
    reply = quern(*flags, "--repeats", 3)
    assert "Resuming: 1 launches are done" in reply.err
    assert "1 of the 3 launches are from the run of 20" in reply.out
    assert (launches(), first.stat().st_mtime_ns) == ({"a": ["PASS"] * 3}, written)
    changed = suite({"name": "a", "variables": {"seconds": 2}})
    assert "choose a new --out" in quern(*RUN, *changed, status=2).err


def test_a_finished_run_is_neither_passed_again_nor_relabelled(quern, flags):
    quern(*flags, "--label", "before")
    index = Path("out/quern.json").read_text()
    reply = quern(*flags, status=2)
    assert "nothing was launched" in reply.err
    assert not reply.out
    assert "'before'" in quern(*flags, "--label", "after", "--repeats", 2, status=2).err
    assert Path("out/quern.json").read_text() == index


def test_another_environment_or_machine_is_refused_before_a_launch(quern, flags, monkeypatch):
    quern(*flags)
    os.environ["UCX_TLS"] = "tcp"
    assert "UCX_TLS was not set and is tcp" in quern(*flags, "--repeats", 2, status=2).err
    del os.environ["UCX_TLS"]
    monkeypatch.setattr(socket, "gethostname", lambda: "elsewhere")
    assert "elsewhere" in quern(*flags, "--repeats", 2, status=2).err
    assert not list(Path("out").rglob("1.log"))


@pytest.mark.parametrize("case", ["a", "b"])
def test_what_only_the_ranks_can_see_is_not_mixed_either(quern, suite, flags, case):
    quern(*flags)
    with h5py.File(next(Path("out").rglob("0.h5")), "r+") as file:
        rows = [row.rpartition(b" ")[0] + b" 0123" for row in file["quern/machine/libraries"]]
        del file["quern/machine/libraries"]
        file["quern/machine/libraries"] = rows
    index = Path("out/quern.json").read_text()
    assert "(0123) and is /" in quern(*RUN, *suite({"name": case}), status=2).err
    assert Path("out/quern.json").read_text() == index
    assert len(list(Path("out").rglob("*.h5"))) == 1


@pytest.mark.parametrize(
    "ending",
    [
        "kill -KILL $$",
        "echo 'STOPPED: SIGTERM came'; exit 4",
        "echo 'slurmstepd: error: *** STEP 7.1 ON n1 CANCELLED AT 2026 DUE TO TIME LIMIT ***'; exit 1",
    ],
)
def test_a_killed_launch_is_made_again_on_resuming(quern, flags, ending):
    Path("start").write_text(f'if [ -e ../../../kill -a -e 0.h5 ]; then {ending}; fi; shift; "$@"')
    Path("kill").touch()
    flags += ["--launcher", "sh start {ranks}", "--repeats", 2]
    quern(*flags, status=1)
    assert launches() == {"a": ["PASS", "STOPPED"]}
    assert "out was interrupted" in quern("compare", "out", "out", status=125).out
    Path("kill").unlink()
    quern(*flags)
    assert launches() == {"a": ["PASS", "PASS"]}


def test_a_run_that_is_stopped_while_it_samples_is_marked_and_resumes(quern, suite):
    script = (
        "echo >>count; [ $(wc -l <count) != 4 ] || { kill -INT $PPID; sleep 9; }; echo FOM t 1 s"
    )
    flags = [*RUN, *suite({"name": "a", "command": ["sh", "-c", script]}), "--max-time", 600]
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    assert "To resume" in quern(*flags, status=130).err
    signal.signal(signal.SIGINT, usual)
    assert "out was interrupted" in quern("compare", "out", "out").out
    assert "3 of the 5 launches" in quern(*flags).out
    assert "interrupted" not in quern("compare", "out", "out").out


def test_a_crash_stays_on_record_until_it_is_retried(quern, flags):
    Path("start").write_text('[ -e ../../../mended ] || kill -SEGV $$; shift; "$@"')
    flags += ["--launcher", "sh start {ranks}"]
    quern(*flags, status=1)
    Path("mended").touch()
    assert "--retry" in quern(*flags, status=2).err
    quern(*flags, "--retry")


def spoil(path, how):
    whole = path.read_bytes()
    path.unlink()
    if how == "foreign":
        h5py.File(path, "w").close()
    elif how != "missing":
        path.write_bytes(whole[: len(whole) // 2 * (how == "cut")])


def test_one_bad_file_costs_one_launch_in_every_command(quern, flags):
    flags += ["--repeats", 4]
    quern(*flags)
    quern("accept", "out", "--write", "reference.toml")
    for number, how in enumerate(["missing", "cut", "empty", "foreign"]):
        (record,) = Path("out").rglob(f"{number}.h5")
        spoil(record, how)
        for command in (
            ["compare", "out", "out"],
            ["compare", record.parent, record.parent],
            ["export", "--format=csv", "out"],
            ["accept", "out", "--reference=reference.toml"],
            *[["report", "out"]] * (number == 0),
        ):
            warned = str(record) in quern(*command).err
            assert warned or (how, command[1]) == ("missing", record.parent)
        assert ",PASS,3," in quern("export", "--format=csv", "out").out
        assert "3 of the 4 launches" in quern(*flags).out
        assert not quern("compare", "out", "out").err


def test_damage_that_hdf5_never_gets_through_costs_one_launch(quern, flags, monkeypatch):
    """It loops on a heap of strings whose first entry is zeros."""
    monkeypatch.setattr(guard, "CPU_SECONDS", 0.5)
    quern(*flags, "--repeats", 4)
    (record,) = Path("out").rglob("2.h5")
    data = bytearray(record.read_bytes())
    start = data.index(b"GCOL") + 16
    data[start : start + 64] = bytes(64)
    record.write_bytes(data)
    assert f"{record}: the result file is damaged" in quern("compare", "out", "out").err


def test_a_case_whose_only_file_is_lost_is_missing(quern, flags):
    quern(*flags)
    shutil.copytree("out", "base")
    next(Path("out").rglob("0.h5")).unlink()
    assert "MISSING a" in quern("compare", "base", "out", status=1).out


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"format": "quern results", "format_version": 1}', ""]
)
def test_a_damaged_index_costs_nothing(quern, suite, scripted, text):
    flags = [*RUN, *suite(scripted("a", [1] * 4))]
    quern(*flags)
    index = Path("out/quern.json")
    index.write_text(text) if text else index.unlink()
    assert str(index) in quern("compare", "out", "out").err
    quern(*flags, "--repeats", 4)
    assert not quern("compare", "out", "out").err
    for path in Path("out").rglob("*.json"):
        path.write_text(text)
    assert "json" in quern("compare", "out", "out", status=2).err


def test_newer_files_and_wrong_answers_are_never_passed_over(quern, flags, run):
    quern(*flags, "--repeats", 2)
    record, index = next(Path("out").rglob("0.h5")), Path("out/quern.json")
    deck = Path("in.probe").read_text()
    run("harness_probe", deck, "--output", "late.h5", vars={"wrong": 1}, status=2).kept.replace(
        record
    )
    assert "not a pass" in quern("compare", "out", "out", status=2).err
    with h5py.File(record, "r+") as file:
        file["quern"].attrs["format_version"] = 2
    assert "newer" in quern(*flags, status=2).err
    index.write_text(json.dumps(json.loads(index.read_text()) | {"format_version": 2}))
    assert f"{index}: format version 2" in quern("compare", "out", "out", status=2).err
