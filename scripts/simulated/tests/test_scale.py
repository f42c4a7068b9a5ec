"""Nothing that a rank sends or holds grows faster than the logarithm of the number of ranks."""

import re
import subprocess
from dataclasses import replace

import pytest

from runtime.testing.fixtures import bin_dir
from simulated.bounds import BOUNDS, SERIES, Bounds, excesses, growing_sites
from simulated.cases import CASES, count
from simulated.counts import Counts, Traffic, simulate
from simulated.model import Link, Step, efficiency


@pytest.fixture
def build():
    if not (bin_dir().parent / "tests/ring_simulated").is_file():
        pytest.skip("SimGrid was not found when this build was configured")
    return bin_dir().parent


@pytest.mark.parametrize("ranks", [64, pytest.param(512, marks=pytest.mark.slow)])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_nothing_grows_beyond_a_logarithm(build, case, ranks):
    found = excesses([count(case, build, side) for side in SERIES[ranks]], BOUNDS[case.name])
    assert not found, "\n".join(found)


def test_nothing_grows_while_a_line_of_ranks_balances(build):
    """The planes across a rod are as many as its cells."""
    (case,) = (case for case in CASES if case.name == "collide")
    rod = replace(case, sizes=lambda side: {"x": 64 * side**3, "y": 1, "z": 1, "steps": 1}, step="")
    found = list(growing_sites([count(rod, build, side) for side in SERIES[64]]))
    assert not found, "\n".join(found)


def test_a_multigrid_iteration_makes_few_sends(build):
    (case,) = (case for case in CASES if case.name == "multigrid")
    assert case.sizes(4)["nx"] == 32
    assert 26 < count(case, build, 4).step.sends <= 220


def test_no_call_that_communicates_escapes_the_count(build):
    communicates = (
        "send|put|get$|accumulate|start|bcast|reduce|gather|scatter|alltoall|scan|barrier"
    )
    for program in (build / "tests").glob("*_simulated"):
        imported = subprocess.check_output(["nm", "--undefined-only", program], text=True)
        calls = re.findall(r" (MPI_\w+)", imported)
        assert "MPI_Comm_rank" in calls
        assert not [call for call in calls if re.search(communicates, call.lower())]


RING_BOUNDS = Bounds(Traffic(2, 2, 2, 2000, 9, 12), Traffic(2, 6, 6, 6000, 99, 99), 2e6)


def ring(build, ranks, fault):
    program = build / "tests/ring_simulated"
    (short, _), (long, _) = (simulate(program, ranks, [steps, fault]) for steps in (1, 3))
    return Counts(program, ranks, long.traffic(short, 2), long)


def test_a_known_program_is_counted_exactly(build):
    counts = ring(build, 64, "none")
    assert counts.step == Traffic(1, 1, 1, 1000, rounds=6, collective_bytes=8)
    assert 2**20 <= counts.job.memory < 1.01 * 2**20


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ("peers", "peers of a step"),
        ("listener", "peers of a job"),
        ("messages", "sends of a step"),
        ("gather", "collective_bytes of a step"),
        ("gather", "collective in "),
        ("table", "allocation in main"),
        ("hoard", "memory"),
    ],
)
def test_each_kind_of_growth_is_found(build, fault, named):
    found = excesses([ring(build, side**3, fault) for side in SERIES[64]], RING_BOUNDS)
    assert any(one.startswith(named) for one in found)


def test_the_model_follows_its_formula():
    few = Counts(None, 8, Traffic(26, 2, 52, 1000, 6, 0), None)
    many = Counts(None, 64, Traffic(26, 3, 78, 1000, 12, 0), None)
    # On 512 ranks with 8 times the share: 5 exchanges, 4000 bytes and 18 rounds.
    link = Link(halo=2e-6, round=1e-6, bandwidth=2)
    assert efficiency(few, many, 8, Step(64, 70e-6), link, 512) == pytest.approx(0.7)
    ghosts = (6**3 - 4**3) / (4**3 - 2**3)
    deep = efficiency(few, many, 8, Step(64, 70e-6, depth=1), link, 512)
    assert deep == pytest.approx(70 / (98 + ghosts / 2))
