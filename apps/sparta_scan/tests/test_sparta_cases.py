"""SPARTA's own decks, against the means and deviations of SPARTA's runs."""

import csv
import math
import shutil

import pytest

from apps.sparta_scan.tests.sparta_support import totals
from runtime.testing.fixtures import backends

ONE_STEP_COUNTS = {"Np", "Natt", "Ncoll"}
RELAXATION = ["relax_const/in.relax_const", "relax_variable/in.relax_variable"]
SHOCK_TUBE = "shock_tube/in.shocktube"


def run_case(run, cases, deck, setting="-", shorten=None, **options):
    source = cases / "sparta" / deck
    shutil.copytree(source.parent, run.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    run.folder.chmod(0o700)
    text = source.read_text()
    if shorten:
        text = text[: text.rindex("\nrun")] + f"\nrun {shorten}\n"
    variables = dict(pair.split("=") for pair in setting.split(",") if pair != "-")
    return run("sparta_scan", text, vars=variables, timeout=900, **options)


def assert_agrees(result, cases, deck, setting="-", last_step=math.inf):
    with (cases / "sparta/expected.tsv").open() as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t")
            if (row["deck"], row["vars"]) == (deck, setting)
            and row["column"] != "Cells_touched"
            and (math.inf if row["step"] == "total" else int(row["step"])) <= last_step
        ]
    assert len(rows) >= 10
    tables = result.printed_tables()
    for row in rows:
        mean, number = float(row["mean"]), int(row["run"]) - 1
        allowed = 4 * float(row["std_dev"]) + 0.01 * abs(mean)
        if row["step"] == "total":
            value = totals(result, row["column"].replace("_", " "))[number]
        else:
            table = tables[number]
            (value,) = table[row["column"]][table["Step"] == int(row["step"])]
            allowed += 4 * math.sqrt(mean) if row["column"] in ONE_STEP_COUNTS else 0
        assert abs(value - mean) <= allowed, (row, value)


@pytest.mark.parametrize(
    ("deck", "setting", "ranks"),
    [
        ("bench/in.free", "-", 2),
        ("bench/in.free", "x=20,y=20,z=25", 1),
        ("bench/in.collide", "-", 1),
        ("bench/in.collide", "x=20,y=20,z=25", 2),
        ("bench/in.collide", "x=7,y=13,z=3", 3),
        ("free/in.free", "-", 1),
        ("collide/in.collide", "-", 1),
        ("collide/in.collideInterspecies", "-", 1),
        ("thermostat/in.thermostat", "-", 1),
        ("thermostat/in.thermostat_ave", "-", 1),
        ("mfp_mct/in.mfp_mct", "-", 1),
        ("channel/in.inflow", "-", 2),
        ("channel/in.couette", "-", 1),
        *(pytest.param(deck, "-", 2, marks=pytest.mark.slow) for deck in RELAXATION),
    ],
)
def test_an_unchanged_deck_agrees_with_sparta(run, cases, backend_for_cases, deck, setting, ranks):
    result = run_case(run, cases, deck, setting, ranks=ranks, threads=1, backend=backend_for_cases)
    assert_agrees(result, cases, deck, setting)
    assert not result.warnings


@pytest.mark.parametrize(
    ("deck", "steps"), [*((deck, 1) for deck in RELAXATION), (SHOCK_TUBE, 300)]
)
def test_the_start_of_a_long_deck_agrees_with_sparta(run, cases, backend_for_cases, deck, steps):
    result = run_case(run, cases, deck, shorten=steps, threads=1, backend=backend_for_cases)
    assert_agrees(result, cases, deck, last_step=steps)


@pytest.mark.slow
def test_the_whole_shock_tube(run, cases, backend_for_cases):
    result = run_case(run, cases, SHOCK_TUBE, ranks=2, backend=backend_for_cases)
    assert_agrees(result, cases, SHOCK_TUBE)


def test_a_deck_with_a_body_is_refused_by_name(run, cases):
    error = run_case(run, cases, "bench/in.sphere", status=1).error
    assert "read_surf" in error
    assert "support" in error


@pytest.fixture
def backend_for_cases():
    """The fastest of those under test, as all give the same bits."""
    return "cuda" if "cuda" in backends() else "openmp"
