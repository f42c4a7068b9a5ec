"""SPARTA's own decks, against the means and deviations of SPARTA's runs."""

import csv
import math
import re
import shutil
import statistics

import pytest

from apps.sparta_scan.tests.sparta_support import totals
from runtime.testing.fixtures import backends

ONE_STEP_COUNTS = {"Np", "Natt", "Ncoll", "Nscoll"}
RELAXATION = ["relax_const/in.relax_const", "relax_variable/in.relax_variable"]
SHOCK_TUBE = "shock_tube/in.shocktube"
WALLS = ("adiabatic", "cll", "diffuse", "impulsive", "specular", "td")
EMITTERS = ("boundary", "flow", "flow.region", "normal", "normal.region")

# With the ranks that each runs on.
QUICK_BODIES = {"bench/in.sphere": 2, "step/in.step": 1, "emit/in.emit.surf.normal.region": 1}
BODIES = {
    "circle/in.circle": 1,
    "circle/in.circle.distributed": 3,
    "cylinder/in.cylinder.small": 2,
    "emit/in.emit.face": 1,
    "emit/in.emit.face.region": 2,
    "flowfile/in.flowfile": 1,  # It prints the most particles on a rank.
    "sphere/in.sphere": 1,
    "spiky/in.spiky": 3,
    **{f"emit/in.emit.surf.{name}": 1 + n % 2 for n, name in enumerate(EMITTERS)},
    **{f"surf_collide/in.{shape}.{wall}": 1 for shape in ("beam", "circle") for wall in WALLS},
} | QUICK_BODIES


def run_case(run, cases, deck, setting="-", shorten=None, *, empty=False, seed=None, **options):
    source = cases / "sparta" / deck
    shutil.copytree(source.parent, run.folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    run.folder.chmod(0o700)
    text = source.read_text()
    if shorten:
        text = text[: text.rindex("\nrun")] + f"\nrun {shorten}\n"
    if seed:
        text = re.sub(r"\nseed\s+\d+", f"\nseed {seed}", text)
    if empty:
        text = re.split(r"\nrun\s", text)[0]
        text = re.sub(r"\n(?:create_particles|fix\s+in\s).*", "", text)
    variables = dict(pair.split("=") for pair in setting.split(",") if pair != "-")
    return run("sparta_scan", text, vars=variables, timeout=900, **options)


def expected_rows(cases, deck, setting):
    rows = []
    for name in ("expected.tsv", "expected-surfaces.tsv"):
        with (cases / "sparta" / name).open() as file:
            rows += csv.DictReader(file, delimiter="\t")
    return [row for row in rows if (row["deck"], row["vars"]) == (deck, setting)]


def geometry_before(result, number):
    """The last report before the run with this number."""
    log = "\n".join(result.stdout.split("Loop time of")[: number + 1])
    (outside, inside, cut), (_, *split), (volume, _) = (
        map(float, re.findall(f"(.*) = {label}", log)[-1].split())
        for label in ("cells outside", "surf cells with", "cell-wise and global")
    )
    return {
        "Cells_outside": outside,
        "Cells_inside": inside,
        "Cells_cut": cut,
        "Cells_split": sum(split),
        "Sub_cells": sum(pieces * count for pieces, count in enumerate(split, 2)),
        "Flow_volume": pytest.approx(volume, rel=1e-10, abs=0),
    }


def assert_same_geometry(result, cases, deck, setting="-"):
    rows = [row for row in expected_rows(cases, deck, setting) if row["step"] == "geometry"]
    for row in rows:
        assert geometry_before(result, int(row["run"]) - 1)[row["column"]] == float(row["mean"]), (
            row
        )
    return len(rows)


def printed_value(result, row):
    number = int(row["run"]) - 1
    if row["step"] == "total":
        return totals(result, row["column"].replace("_", " "))[number]
    table = result.printed_tables()[number]
    (value,) = table[row["column"]][table["Step"] == int(row["step"])]
    return value


def assert_agrees(result, cases, deck, setting="-", last_step=math.inf, repeats=()):
    compared = assert_same_geometry(result, cases, deck, setting)
    rows = [
        row
        for row in expected_rows(cases, deck, setting)
        if row["step"] != "geometry"
        and row["column"] != "Cells_touched"
        and (math.inf if row["step"] == "total" else int(row["step"])) <= last_step
    ]
    assert compared + len(rows) >= 10
    for row in rows:
        mean = float(row["mean"])
        allowed = 4 * float(row["std_dev"]) + 0.01 * abs(mean)
        allowed += 4 * math.sqrt(mean + 1) if row["column"] in ONE_STEP_COUNTS else 0
        value = statistics.fmean(printed_value(each, row) for each in (result, *repeats))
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


@pytest.mark.parametrize(
    ("deck", "setting", "ranks"),
    [
        *(
            pytest.param(deck, "-", ranks, marks=() if deck in QUICK_BODIES else pytest.mark.slow)
            for deck, ranks in BODIES.items()
        ),
        pytest.param("bench/in.sphere", "x=20,y=20,z=20", 1, marks=pytest.mark.slow),
    ],
)
def test_a_deck_with_walls_agrees_with_sparta(run, cases, backend_for_cases, deck, setting, ranks):
    result = run_case(run, cases, deck, setting, ranks=ranks, threads=1, backend=backend_for_cases)
    assert_agrees(result, cases, deck, setting)
    assert not any(totals(result, "Particles stuck"))


@pytest.mark.slow
def test_the_deck_with_transparent_planes_agrees_with_sparta(run, cases, backend_for_cases):
    """By the mean of three seeds. SPARTA's three for the last row lie 1.7 % above the mean of its
    next twelve, and vary less than counts of that size do."""
    deck = "circle/in.circle.transparent"
    first, *repeats = (
        run_case(run, cases, deck, seed=seed, ranks=2, threads=1, backend=backend_for_cases)
        for seed in (None, 1, 2)
    )
    assert_agrees(first, cases, deck, repeats=repeats)


@pytest.mark.slow
def test_the_start_of_the_jagged_deck_agrees_with_sparta(run, cases, backend_for_cases):
    deck = "jagged/in.jagged.2d"
    result = run_case(run, cases, deck, shorten=200, threads=1, backend=backend_for_cases)
    assert_agrees(result, cases, deck)


@pytest.mark.parametrize(
    ("deck", "setting"),
    [
        ("jagged/in.jagged.2d.distributed", "-"),
        ("sphere/in.sphere.distributed", "-"),
        ("spiky/in.spiky", "-"),
        ("bench/in.sphere", "x=40,y=50,z=50"),
        pytest.param("cylinder/in.cylinder", "-", marks=pytest.mark.slow),
    ],
)
def test_the_grid_of_a_deck_is_cut_as_sparta_cuts_it(run, cases, deck, setting):
    result = run_case(run, cases, deck, setting, empty=True, threads=1)
    assert assert_same_geometry(result, cases, deck, setting) >= 6


@pytest.mark.parametrize(
    ("deck", "name"),
    [
        ("adapt/in.adapt.static", "adapt"),
        ("axi/in.axi", "axisymmetry"),
        ("chem/in.chem", "react"),
        ("surf/in.surf.slide", "move/surf"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(run, cases, deck, name):
    error = run_case(run, cases, deck, status=1).error
    assert name in error
    assert "support" in error


@pytest.fixture
def backend_for_cases():
    """The fastest of those under test, as all give the same bits."""
    return "cuda" if "cuda" in backends() else "openmp"
