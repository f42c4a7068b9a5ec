"""The sweep of the bake-off problems, and the figures of its curves."""

import csv
import io
import math
import re
from dataclasses import replace
from pathlib import Path
from statistics import median

import h5py
import pytest

from quern.analysis.rates import rate_charts
from quern.case import Case
from quern.output.rate_tables import figures_table
from quern.results.folder import Launch, Outcome
from quern.results.measurements import Measurement, Results
from quern.results.record import Figure, Record, Run, Seat
from quern.suite.bake_off import box_of, size_cases
from quern.tests.folders import launches
from runtime.testing.fixtures import bin_dir

CURVE = Case("ceed/order=2", "fem_box", "in.sweep", {"bp": ["3"], "order": ["2"]})


def swept(rates, seats=(("a", ""),), backend="openmp"):
    """`rates` has, by the job's DoF, each launch's rate; or None for a size that failed."""
    seats = [Seat(*seat, "") for seat in seats]
    facts = {"nodes": str(len({seat.node for seat in seats}))}
    record = Record("", "", "", backend, "", len(seats), 1, "", "", {}, facts, seats, [])
    case, found = replace(CURVE, study="sizes", problem=CURVE.name, backend=backend), []
    for dofs, values in rates.items():
        foms = [dict.fromkeys(("dof_rate", "operator_rate"), Figure(v, "")) for v in values or []]
        runs = [Run({}, one, {"dofs": str(dofs)}) for one in foms]
        launch = Launch(Outcome.PASS if runs else Outcome.FAIL)
        found.append(Measurement(case, f"{dofs}x1x1", [launch], runs, [record] * len(runs)))
    (chart,) = rate_charts(Results(Path(), "", "", found))
    return chart


@pytest.mark.parametrize(
    ("seats", "backend", "units"),
    [
        ([("a", "")] * 4, "openmp", 1),
        ([("a", ""), ("b", "")] * 2, "openmp", 2),
        ([("a", "0"), ("a", "1"), ("a", "2"), ("a", "2")], "cuda", 3),
    ],
)
def test_a_latency_and_a_bandwidth_give_the_figures_of_theory(seats, backend, units):
    """With t = L + n / R, the rate is 0.8 R at n = 4 L R, where t = 5 L."""
    latency, best = 1e-5, 1e9
    sizes = [round(1000 * 1.01**k) for k in [*range(500), 1499, 1500]]
    rates = {units * n: [units * n / (latency + n / best)] for n in sizes}
    (curve,) = swept(rates, seats, backend).curves
    assert curve.peak.rate == pytest.approx(best, rel=1e-4)
    assert curve.knee.dofs == pytest.approx(4 * latency * best, rel=0.01)
    assert curve.knee_seconds == pytest.approx(5 * latency, rel=0.01)
    assert not curve.doubts


def test_a_peak_in_the_cache_stands_beside_the_largest_size():
    chart = swept({1000: [1e6], 2000: [7e6, 99e6, 7.9e6], 4000: [8e6], 8000: [1e7], 16000: [3e6]})
    assert figures_table(chart).rows == [
        ["2", "10.0 MDoF/s", "8000", "16000", "3.00 MDoF/s", "4000", "500 us", "yes"]
    ]


@pytest.mark.parametrize(
    ("rates", "said"),
    [
        ([9], "no: starts too large"),
        ([9, 10, 5], "no: starts too large"),
        ([1, 2, 4], "no: still rising"),
        ([1, None, 10, 10], "no: sizes missing"),
        ([1, 10, 5, 6], "yes"),
    ],
)
def test_a_sweep_that_does_not_bracket_the_knee_says_why(rates, said):
    chart = swept({1000 << k: rate and [rate] for k, rate in enumerate(rates)})
    assert figures_table(chart).rows[0][-1] == said


def test_sizes_double_with_x_first_and_are_for_each_gpu():
    assert box_of(16) == (64, 32, 32)
    assert box_of(17) == (64, 64, 32)
    vector = {"bp": ["4"], "order": ["2"]}
    case = replace(CURVE, variables=vector, backend="cuda", ranks=24, nodes=6, gpus_per_node=4)
    cases = size_cases(case, 1, None)
    sides = [zip(*(map(int, one.variables[n]) for n in ("nx", "ny", "nz"))) for one in cases]
    boxes = [box for launch in sides for box in launch]
    assert [math.prod(box) for box in boxes] == [1 << s for s in range(5, 26)]
    assert 20e6 < 3 * math.prod(2 * side + 1 for side in boxes[-1]) / 24 < 40e6
    assert [one.name.rpartition("/")[2] for one in cases] == ["s=5-22", "s=23", "s=24", "s=25"]


@pytest.fixture
def ceed(quern):
    flags = ["--prefix", bin_dir().parent, "--backend", "serial", "--ranks", 1, "--no-limits"]
    flags += ["--launcher", "none", "--var", "maxit=5", "--smallest", "1k", "--out", "out"]
    return lambda *words, **options: quern("ceed", *flags, *words, **options)


def test_a_real_sweep_reaches_the_terminal_the_page_and_the_export(quern, ceed):
    printed = ceed("--bp", 4, "--orders", 3, "--largest", "6k").out
    assert launches() == {"ceed/bp=4/order=3/s=3-5": ["PASS"] * 3}
    rows = list(csv.DictReader(io.StringIO(quern("export", "--format", "curves", "out").out)))
    assert [float(row["n"]) for row in rows] == [3 * 7 * 7 * 7, 3 * 13 * 7 * 7, 3 * 13 * 13 * 7]
    files = [h5py.File(path) for path in Path("out/cases").glob("*/*.h5")]
    for number, row in enumerate(rows):
        seconds = median(f[f"quern/runs/{number}/foms/iteration_time"][()] for f in files)
        assert float(row["iteration_time"]) == pytest.approx(seconds)
        assert float(row["rate"]) == pytest.approx(float(row["n"]) / seconds)
    best = max(float(row["rate"]) for row in rows)
    knee = next(float(row["n"]) for row in rows if float(row["rate"]) >= 0.8 * best)
    assert float(rows[0]["t_0.8"]) == pytest.approx(knee / (0.8 * best))
    assert re.search(rf" 3549 +\S+ \S+ +{knee:.0f} ", printed)
    advice = quern("compare", "out", "out", "--threshold", "1e-6", status=125).out
    assert "quern ceed" in advice
    assert "quern ab" not in advice
    quern("report", "out")
    page = Path("report.html").read_text()
    assert 'alt="Rate against size: ceed/bp=4"' in page
    assert f">{knee:.0f}<" in page


def test_a_size_that_does_not_fit_is_skipped_and_an_error_is_not(ceed):
    flags = ["--bp", 1, "--orders", 8, "--repeats", 1]
    reply = ceed(*flags, "--smallest", "400G", "--largest", "1000G", status=2)
    assert launches() == {"ceed/bp=1/order=8/s=30": ["SKIPPED"]}
    assert "Skipped from ceed/bp=1/order=8/s=30 on: a mesh of 1024 x 1024 x 1024" in reply.out
    assert "no size fits" in reply.err
    printed = ceed(*flags, "--largest", "3k", "--var", "eps=7", status=1).out
    assert "ERROR ceed/bp=1/order=8/s=1-2" in printed
    assert "MDoF/s" not in printed


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--bp", 7], "from 1 to 6"),
        (["--var", "order=9"], "order must be from 1 to 8"),
        (["--largest", "2 million"], "such as 50000"),
        (["--smallest", "2M", "--largest", "1M"], "widen --smallest"),
        (["--var", "nx=4"], "sets nx itself"),
        (["--suite", "smoke"], "its variable order"),
    ],
)
def test_a_sweep_that_cannot_be_made_is_refused(ceed, flags, cause):
    assert cause in ceed(*flags, status=2).err
    assert not Path("out").exists()
