"""The same bits however the work is shared, and across a restart."""

import signal
from pathlib import Path

import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    DECKS,
    assert_same_bits,
    box,
    datasets,
    particles,
    simulate,
    totals,
)

FLOW_SETTINGS = """
    collide vss species gas.vss relax variable
    collide_modify vibrate smooth vremax 7 no
    surf_collide wall diffuse 600 0.7 translate 100 0 0
    bound_modify ylo collide wall
    fix in emit/face stream xlo
    fix heat temp/rescale 5 400 400 ave yes
    fix even balance 4 1.0 rcb part
"""
FLOW = (
    box((7, 5, 3), "o sr p", "Ar N2 He")
    + "mixture stream Ar N2 He vstream 400 0 0 temp 2000\n"
    + FLOW_SETTINGS
    + """region part block 0 3.3e-5 INF INF 1e-5 INF
    create_particles stream n 0 region part
    """
)
GAS = "collide vss all gas.vss\ncreate_particles all n 0\n"
ROD = box((300, 1, 1), "r p p") + GAS
# Rare reordering lets a device keep its particles on chains.
LEAPS = "global particle/reorder 100\ntimestep 4e-6\nrun 6\ntimestep 7e-9\nrun 4"

# Each leaves a restart file, from which the particles and the cells' collision fields are compared.
CASES = {
    "flow": FLOW + "compute g grid all species n u\nfix mean ave/grid all 1 5 10 c_g[*]\nrun 22",
    "closed": box((9, 7, 5), "r p r") + GAS + "timestep 7e-8\nrun 3\ntimestep 7e-9\nrun 31",
    "mixed": box((6, 5, 4), "o r p", "Ar N2") + GAS + "fix in emit/face all xhi\nrun 25",
    "plane": box((13, 11, 1), "p r p", dimension=2) + GAS + "run 25",
    "free": box((9, 7, 5), "r p ro") + "create_particles all n 0\nstats 7\nrun 25",
    "one_cell": box((1, 1, 1)) + "global fnum 2e4\n" + GAS + "run 3",
    "crowd": box((8, 8, 4))
    + "region r block 0 1e-5 0 1e-5 0 1e-5\ncollide vss all gas.vss\n"
    + "create_particles all n 1500 region r\ntimestep 2e-9\nrun 12",
    # A cold slab crosses between ranks and then leaves, hundreds at once after steps with none.
    "slab": box((8, 6, 6), "o p p")
    + "mixture cold Ar temp 1 vstream 1000 0 0\nregion r block 0 1e-5 INF INF INF INF\n"
    + "collide vss all gas.vss\nglobal particle/reorder 100\n"
    + "create_particles cold n 1500 region r\nrun 11",
    # Particles cross many ranks in a step, and most ranks know only the way towards their cells.
    "rod": ROD + "balance_grid rcb cell\n" + LEAPS,
    "empty": box((2, 1, 1)) + "collide vss all gas.vss\nrun 3",
}
COLUMNS = "compute T temp\nstats_style step np nattempt ncoll nbound nexit c_T\n"
EVERY_CASE = "".join(
    f"clear\n{COLUMNS}{deck}\nwrite_restart {name}\n" for name, deck in reversed(CASES.items())
)


def outcome(run, *flags, **options):
    result = simulate(run, EVERY_CASE, *flags, output=True, **options)
    found = datasets(result.output, "VTKHDF/CellData")
    for case in CASES:
        groups = ["particles"] if case == "free" else ["particles", "cells"]
        found |= {f"{case} {k}": v for k, v in datasets(run.folder / case, *groups).items()}
    for number, table in enumerate(result.tables("stats")):
        found |= {f"run {number} {name}": column for name, column in table.items()}
    for label in ("Particle moves", "Boundary collides", "Boundary exits", "Collide occurs"):
        found[label] = np.array(totals(result, label))
    return found


@pytest.fixture(scope="module")
def reference(module_run):
    return outcome(module_run, "--variant", "portable", backend="serial")


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_every_back_end_gives_the_same_bits(run, reference, backend, ranks):
    assert_same_bits(outcome(run, backend=backend, ranks=ranks), reference)


def test_the_portable_variant_gives_the_same_bits(run, reference, backend):
    assert_same_bits(outcome(run, "--variant", "portable", backend=backend), reference)


@pytest.mark.parametrize(
    ("ranks", "threads"),
    [
        (1, 3),
        (1, 7),
        (3, 2),
        (5, 1),
        *(pytest.param(n, 1, marks=pytest.mark.slow) for n in (7, 13, 27)),
    ],
)
def test_any_ranks_and_threads_give_the_same_bits(run, reference, ranks, threads):
    assert_same_bits(outcome(run, ranks=ranks, threads=threads), reference)


def test_another_seed_gives_another_gas(run, reference):
    result = simulate(run, CASES["plane"].replace("seed 77", "seed 78"), output=True)
    assert not (particles(result.output)["v"] == reference["plane v"]).any()


def test_a_restart_continues_bit_for_bit_on_other_ranks(run, reference, backend):
    simulate(run, FLOW + "run 9\nwrite_restart half", ranks=3, backend=backend)
    deck = "read_restart half\n" + FLOW_SETTINGS + "run 22 upto"
    state = particles(simulate(run, deck, ranks=2, backend=backend, output=True).output)
    assert_same_bits(state, {name: reference[f"flow {name}"] for name in state})


@pytest.mark.parametrize("balance", ["", "balance rcb part"])
def test_forwarded_particles_keep_their_bits(run, reference, backend, balance):
    """Seven ranks are the fewest whose first partition is pruned."""
    simulate(run, ROD + "write_restart start")
    deck = f"read_restart start {balance}\ncollide vss all gas.vss\n{LEAPS}\nwrite_restart end"
    simulate(run, deck, ranks=7, threads=1, backend=backend)
    state = datasets(run.folder / "end", "particles", "cells")
    assert_same_bits(state, {name: reference[f"rod {name}"] for name in state})


def test_empty_ranks_forward_particles(run):
    deck = box((12, 1, 1), "p p p") + "region r block 0 1e-5 INF INF INF INF\n"
    deck += "collide vss all gas.vss\ncreate_particles all n 400 region r\n"
    deck += "balance_grid rcb part\ntimestep 2e-7\nrun 3\nfix even balance 2 1.0 rcb part\nrun 5"
    alone = particles(simulate(run, deck, output=True).output)
    shared = simulate(run, deck, ranks=9, threads=1, output=True)
    assert shared.lines("Cells:")[0].split()[-2:] == ["0", "min"]
    assert_same_bits(particles(shared.output), alone)


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGTERM), (2, signal.SIGUSR1)])
def test_a_signal_leaves_a_restart_file_that_continues_the_run(run, tmp_path, ranks, number):
    start = box((2, 2, 2)) + GAS
    simulate(run, start)
    job = run.start("sparta_scan", start + "run 1000000000", ranks=ranks, threads=1)
    job.wait_for("Step")
    job.send(number)
    stopped = job.finish(4)
    assert "read_restart sparta_scan.restart" in stopped.error
    last = int(stopped.printed_tables()[0]["Step"][-1]) + 10
    deck = f"read_restart sparta_scan.restart\ncollide vss all gas.vss\nrun {last} upto"
    resumed = simulate(run, deck, threads=1, output=True)
    whole = simulate(run, start + f"run {last}", threads=1, output=True)
    assert_same_bits(particles(resumed.output), particles(whole.output))


@pytest.mark.quick
def test_a_restart_file_of_format_version_1_still_opens(run):
    saved = Path(__file__).with_name("version1.restart")
    deck = f"read_restart {saved}\nwrite_restart copy\n{FLOW_SETTINGS}run 3"
    assert simulate(run, deck).printed_tables()[0]["Step"].tolist() == [2, 5]
    copy = datasets(run.folder / "copy", "particles", "cells")
    assert_same_bits(copy, datasets(saved, "particles", "cells"))
    assert len(copy["id"]) > 20


def test_balancing_evens_out_a_shock_tube(run):
    deck = (DECKS / "in.shock").read_text()
    options = {"ranks": 3, "vars": {"x": 400, "steps": 100}}
    uneven = simulate(run, deck.replace("rcb part", "rcb cell"), **options)
    even = simulate(run, deck, **options)
    assert uneven.printed_tables()[0]["f_even"][0] > 1.7
    assert even.printed_tables()[0]["f_even"].max() < 1.05
    _, mean, _, most, *_ = even.lines("Particles:")[0].split()
    assert float(most) < 1.05 * float(mean)
