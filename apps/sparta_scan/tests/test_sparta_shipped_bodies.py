"""The shipped decks with a body, against SPARTA's runs of the same decks."""

import subprocess
import sys

import pytest

from apps.sparta_scan.tests.sparta_support import DECKS


# The mean and the standard deviation of the last line of stats, over 40 of SPARTA's seeds.
@pytest.mark.parametrize(
    ("deck", "sizes", "wanted"),
    [
        (
            "in.sphere",
            {"x": 20, "y": 15, "z": 15, "steps": 400},
            {"Np": (23298, 100), "c_drag": (0.02411, 0.00021), "c_heat": (12.41, 0.10)},
        ),
        (
            "in.cylinder",
            {"x": 50, "y": 40, "steps": 1000},
            {"c_force[1]": (1.090, 0.0081), "c_force[2]": (0, 0.0069), "c_heat": (246.6, 3.3)},
        ),
    ],
)
def test_the_loads_are_spartas(run, deck, sizes, wanted):
    result = run("sparta_scan", DECKS / deck, vars={**sizes, "ppc": 5}, backend="serial")
    assert not result.warnings
    for column, (mean, deviation) in wanted.items():
        assert result.printed_tables()[-1][column][-1] == pytest.approx(mean, abs=4 * deviation)


@pytest.mark.parametrize(("shape", "size"), [("sphere", "3"), ("circle", "360")])
def test_the_script_makes_the_shipped_surfaces(shape, size):
    command = [sys.executable, DECKS.parents[1] / "scripts/make_bodies.py", shape, size]
    assert subprocess.check_output(command) == (DECKS / f"{shape}.surf").read_bytes()
