"""Checks, figures, tables, and the run record."""

import shlex
import socket
from pathlib import Path

import h5py
import numpy as np
import pytest

PROBE = "harness_probe"
RECORDED = Path(__file__).with_name("in.recorded")


@pytest.mark.quick
def test_a_figure_is_the_median_of_the_slowest_ranks(run):
    deck = """
        sample t 1 9 2
        sample t 4 3 3
        sample t 1 1 5
        median t
        check a 1 0.25 -0.5 0
        check a 1 0.1
        report
        sample t 1
        sample t 2
        median t
    """
    assert run(PROBE, deck, ranks=3).stdout.splitlines()[-5:-2] == [
        "FOM t 5 s",
        "CHECK a -0.5 1 PASS",
        "FOM t 1.5 s",
    ]


@pytest.mark.parametrize(
    ("check", "ranks", "line"),
    [
        ("check a 1 0 nan", 2, "CHECK a nan 1 FAIL"),
        ("check a 1 nan\ncheck a 1 0.5", 1, "CHECK a nan 1 FAIL"),
        ("check a 0 -1e-300", 1, "CHECK a -1e-300 0 FAIL"),
        ("check a inf 1", 1, "CHECK a 1 inf FAIL"),
    ],
)
def test_a_failed_check_gives_no_figure_and_replaces_no_file(run, tmp_path, check, ranks, line):
    (tmp_path / "out.h5").write_text("earlier")
    deck = f"sample t 1\nmedian t\ncheck b 1 0\n{check}\n"
    result = run(PROBE, deck, "--output", "out.h5", "-log", "none", ranks=ranks, status=2)
    assert result.lines("CHECK") == ["CHECK b 0 1 PASS", line]
    assert not result.foms
    assert (tmp_path / "out.h5").read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {
        ".runs",
        "in.test",
        "out.h5",
        "out.failed-1.h5",
    }


def test_tables_and_summaries_have_the_peers_layout(run):
    styles = ("aligned", "centred", "plain", "silent", "sweep")
    deck = "".join(f"table t {style}\nrow 10 ab 1.5\n" for style in styles)
    deck += "table t sweep\nrow 12345678 longer-word 2\nspread 1 2 6\ncheck a 1 0\n"
    lines = [line.rstrip() for line in run(PROBE, deck, ranks=3).stdout.splitlines()]
    assert lines[lines.index("  Step Kind   Temperature") : -3] == [
        "  Step Kind   Temperature",
        "    10 ab           1.500",
        " Step   Kind  Temperature",
        "    10 ab        1.500",
        "Step Kind Temperature",
        "    10 ab        1.500",
        "",
        "MPI task timing breakdown:",
        "Section |  min time  |  avg time  |  max time  |%varavg| %total",
        "---------------------------------------------------------------",
        "Pair    | 1          | 3          | 6          | 124.7 | 30.00",
        "Other   |            | 7          |            |       | 70.00",
        "Nlocal:    3 ave 6 max 1 min",
        "Histogram: 1 0 1 0 0 0 0 0 0 1",
        "CHECK a 0 1 PASS",
        "",
        "    Step Kind        Temperature",
        "      10 ab                1.500",
        "12345678 longer-word       2.000",
    ]


def assert_holds_the_recorded_deck(path):
    with h5py.File(path) as file:
        record = file["quern"]
        facts = {name: record.attrs[name] for name in ("format_version", "program", "ranks")}
        assert facts == {"format_version": 1, "program": PROBE, "ranks": 2}
        assert record["deck"].asstr()[()] == RECORDED.read_text()
        assert dict(record["variables"].attrs) == {"word": "it's<b>", "third": "1/3"}
        assert "it's<b>" in shlex.split(record.attrs["command_line"])
        assert len(record["machine/binding"]) == len(record["machine/hosts"]) == 2
        assert record["runs"].attrs["count"] == 2
        first = record["runs/0"]
        assert list(first["phases/t"]) == [2, 3]
        assert (first["phases/t"].attrs["bytes"], first["phases/t"].attrs["flops"]) == (
            800,
            200,
        )
        assert (first["foms/t"][()], first["foms/t"].attrs["unit"]) == (2.5, "s")
        assert (first["checks/a"][()], first["checks/a"].attrs["limit"]) == (1 / 3, 1)
        assert first["notes"].attrs["case"] == "median of t"
        table = record["tables/thermo/0"]
        assert list(table["columns"].asstr()) == ["Step", "Kind", "Temperature"]
        np.testing.assert_array_equal(table["values"], [[0, np.nan, 1 / 3], [1, np.nan, 2]])
        assert list(table["texts"].asstr()) == ["first", "it's<b>"]
        assert record["tables/thermo/1/values"].shape == (0, 3)
        assert record["tables/thermo/1"].attrs["run"] == 1
        assert "field" not in file


def layout(path):
    with h5py.File(path) as file:
        found = set()
        file.visititems(
            lambda name, item: found.update([name], (f"{name}@{a}" for a in item.attrs))
        )
        return found


@pytest.mark.quick
def test_the_record_holds_all_that_version_1_did(run):
    kept = RECORDED.with_name("version1.h5")
    result = run(PROBE, RECORDED, "--no-fields", vars={"word": "it's<b>"}, ranks=2, output=True)
    assert_holds_the_recorded_deck(result.output)
    assert_holds_the_recorded_deck(kept)
    assert layout(kept) <= layout(result.output)


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
def test_the_record_has_each_ranks_times_and_place(run, ranks):
    times = np.random.default_rng(ranks).integers(1, 99, (ranks, 3))
    lines = ("sample t", "sample t", "waited t")
    deck = "".join(f"{a} {' '.join(map(str, b))}\n" for a, b in zip(lines, times.T, strict=True))
    result = run(PROBE, deck + "check a 1 0\n", ranks=ranks, output=True)
    np.testing.assert_array_equal(result.dataset("quern/runs/0/rank_seconds/t"), times[:, :2])
    np.testing.assert_array_equal(
        result.dataset("quern/runs/0/rank_mpi_seconds/t"), times[:, 2] / 2
    )
    assert list(result.dataset("quern/machine/hosts")) == [socket.gethostname().encode()] * ranks
    assert list(result.dataset("quern/machine/gpus")) == [b""] * ranks


def test_ranks_write_texts_of_any_length(run):
    result = run(PROBE, 'texts ab "" longest-one\ncheck a 1 0\n', ranks=3, output=True)
    assert list(result.dataset("texts")) == [b"ab", b"", b"longest-one"]


def test_a_check_takes_the_worst_value_from_any_rank(run):
    rows = (" ".join(map(str, row)) for row in 0.25 - np.eye(5))
    deck = "".join(f"check on{rank} 1 {row}\n" for rank, row in enumerate(rows))
    assert [check.value for check in run(PROBE, deck, ranks=5).checks.values()] == [-0.75] * 5


def test_profile_counts_each_label(run, backend):
    (run.folder / "more").write_text("copy\n")
    result = run(PROBE, "copy\ncopy\ninclude more\n", "--profile", backend=backend, output=True)
    assert result.lines("label")
    assert result.tables("profile")[0]["calls"].sum() == 3
    assert result.dataset("quern/included/0") == b"copy\n"
    assert result.dataset("field").shape == (1 << 15,)
