"""Faces, uneven systems, balancing, and the halo benchmark on tiles."""

import re

import numpy as np
import pytest
from md_domains import RECORD, SYSTEMS, TILED, drops, flying
from md_potentials import write_potentials
from md_record import assert_same_rows, thermo_rows
from md_systems import LJ, crystal, moving
from md_systems import run as steps


@pytest.mark.parametrize("ranks", [1, 2])
def test_uneven_systems_match_lammps(run, backend, ranks):
    few = ["faces of every kind", "a flat disc", "far drops and vapour"]
    names = few if backend in ("check", "openmp") else SYSTEMS
    RECORD.assert_matched(run, names, backend=backend, ranks=ranks)


@pytest.mark.parametrize(
    ("ranks", "variant"),
    [
        pytest.param(3, "tuned", marks=pytest.mark.quick),
        (5, "portable"),
        pytest.param(12, "tuned", marks=pytest.mark.slow),
    ],
)
def test_uneven_systems_match_lammps_on_more_ranks(run, ranks, variant):
    RECORD.assert_matched(run, SYSTEMS, "--variant", variant, ranks=ranks)


def test_a_balanced_run_gives_the_same_bits_again(run):
    deck = RECORD.deck(["a drop through the corner"]).replace("%.15g", "%.17g")
    first, second = (thermo_rows(run("md_comm", deck, ranks=3).stdout) for _ in range(2))
    assert all(np.array_equal(first[name], second[name]) for name in first)


def loads_and_cuts(printed):
    loads = re.findall(r"maximal load/proc = (\S+) (\S+)", printed)
    return np.array(loads, float), re.findall(r"x cuts: (.*)", printed)


def test_loads_are_those_of_the_atoms_between_the_cuts(run):
    x = np.random.default_rng(1).uniform(0, 1, 90) ** 2 * 100
    deck = "processors * 1 1\nregion cells block 0 100 0 9 0 9\ncreate_box 1 cells\n"
    deck += "".join(f"create_atoms 1 single {at} 1 1\n" for at in x)
    deck += "region left block 0 20 INF INF INF INF\ngroup left region left\n"
    deck += "balance 5 shift x 4 1\nbalance 1 x 0.1 0.25\nbalance 1 shift x 4 1\n"
    deck += f"balance 1 shift x 4 1 weight group 2 left 2 all 1.5\n{TILED}balance 1 rcb\n"
    deck += "comm_style brick\nbalance 5 x 0.5 0.6\n"
    loads, cuts = loads_and_cuts(run("md_comm", deck, ranks=3).stdout)

    def largest(line, weights=None):
        return np.histogram(x / 100, np.array(line.split(), float), weights=weights)[0].max()

    even = largest("0 0.33333333 0.66666667 1")
    weights = np.where(x <= 20, 3, 1.5)
    assert cuts[1] == "0 0.1 0.25 1"
    assert list(loads[:3].flat) == [even, even, even, largest(cuts[1]), largest(cuts[1]), 30]
    assert largest(cuts[2]) == 30
    assert loads[3, 0] == largest(cuts[2], weights)
    assert loads[3, 1] == largest(cuts[3], weights) <= weights.sum() / 3 + 3
    assert list(loads[4:].flat) == [largest(cuts[3]), 30, even, even]


@pytest.mark.parametrize("ranks", [5, pytest.param(16, marks=pytest.mark.slow)])
def test_a_drop_is_shared_evenly(run, ranks):
    deck = drops("0 60 0 60 0 60", "11 14 9 3.6") + LJ + flying("3 1 0") + TILED
    deck += 'fix even all balance 10 1.0 rcb\nprint "SYSTEM drop"\n'
    result = run("md_comm", deck + steps(20, "step atoms f_even f_even[*]"), ranks=ranks)
    _, atoms, after, largest, _, before = thermo_rows(result.stdout)["drop"].T
    assert before[0] > 0.7 * ranks
    assert np.allclose(after, largest * ranks / atoms)
    assert after[-1] < 1.05
    assert float(re.search(r"Nlocal:.* ave +(\S+) max", result.stdout)[1]) == largest[-1]


def test_dear_atoms_weigh_more(run):
    """A dense half and a thin one have as many atoms each, but not as many neighbours."""
    deck = "processors 2 1 1\n" + crystal("0 3 0 4 0 4").replace("0 3 0 4", "0 30 0 4")
    deck += "region rest block 2.9 INF INF INF INF INF\ndelete_atoms region rest\n"
    deck += "lattice sc 0.2\nregion thin block 8 19.5 INF INF INF INF\ncreate_atoms 1 region thin\n"
    deck += LJ + "balance 1 shift x 9 1\nrun 0\nbalance 1 shift x 9 1 weight neigh 1\nrun 0\n"
    printed = run("md_comm", deck, ranks=2).stdout
    before, after = (float(line.split()[1]) for line in loads_and_cuts(printed)[1])
    most = [float(pairs) for pairs in re.findall(r"Neighs:.* ave +(\S+) max", printed)]
    assert after < before
    assert most[1] < 0.9 * most[0]


BOX = "region cells block 0 9 0 9 -1 1\ncreate_box 1 cells\n"
ESCAPING = "boundary p f p\n" + BOX + "create_atoms 1 single 1 8.9 0\n" + LJ
ESCAPING += "velocity all set 0 9 0\nfix move all nve\n"


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("boundary pf p p", "both faces along x"),
        ("boundary p q p", "one or two of p, f, s and m"),
        ("dimension 2\nboundary p p f\n" + BOX, "along z must be p"),
        ("dimension 2\n" + BOX.replace("-1 1", "0 1"), "straddle"),
        (BOX + "balance 1 rcb", "comm_style tiled"),
        (BOX + "balance 1 x 0.5", "0 cuts, not 1"),
        (BOX + "balance 1 shift xx 5 1", "each once"),
        (BOX + "balance 1 shift x 5 1 weight var w", "var"),
        (
            BOX
            + LJ
            + "fix a all balance 1 1 shift x 1 1\nfix b all balance 1 1 shift y 1 1\nrun 0",
            "only one",
        ),
    ],
)
def test_bad_settings_are_refused(run, deck, message):
    assert message in run("md_comm", deck + "\n", status=1).stderr


@pytest.mark.parametrize("ranks", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_an_atom_is_lost_through_a_fixed_face(run, ranks):
    """But not before the lists are rebuilt, and the checks' own rebuilding does not count."""
    deck = ESCAPING + 'run 3\nprint "LEFT $(atoms)"\nrun 1\n'
    result = run("md_comm", deck, ranks=ranks, status=2)
    assert result.lines("LEFT") == ["LEFT 1"]
    assert "atom 1 is outside the box at step 3" in result.stderr


def test_spins_and_velocities_share_the_messages_of_tiles(run, inputs, backend):
    options = {"nx": 4, "ny": 4, "nz": 4, "steps": 2, "tiled": "yes", "drop": "yes"}
    deck = inputs / "md_comm/in.sendlist"
    result = run(
        "md_comm", deck, vars=options | {"sends": "spins"}, ranks=2, backend=backend, output=True
    )
    (table,) = result.tables("halo")
    rows = [name for name in result.foms if name.endswith("_time")]
    halo, motion = rows.index("halo_time"), rows.index("motion_time")
    assert table["Bytes"][motion] == 3 * table["Bytes"][halo] > 0
    assert table["Messages"][motion] == table["Messages"][halo] == 2


def test_the_halo_benchmark_takes_any_system_and_leaves_it_as_it_was(run):
    names = ["a flat disc", "a bonded net with deep ghosts", "a metal cluster"]
    deck = re.sub(r"^run ", "halo_benchmark 3\nrun ", RECORD.deck(names), flags=re.MULTILINE)
    deck += "clear\natom_style sphere\ncomm_modify vel yes\n" + crystal(lattice="sc 1.1")
    deck += (
        "pair_style gran/hooke/history 200 NULL 5 NULL 0.5 0\npair_coeff * *\nhalo_benchmark 3\n"
    )
    write_potentials(run.folder)
    result = run("md_comm", deck, ranks=2)
    assert_same_rows(thermo_rows(result.stdout), RECORD.rows())
    assert result.checks["motion_digest"].passed


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        ("no forward", "position_digest"),
        ("idle qn_pack_messages", "motion_digest"),
        ("short md_wrap_atoms", "misplaced_atoms"),
    ],
)
def test_the_halo_benchmark_finds_its_faults(run, fault, check):
    deck = crystal() + LJ + moving() + "comm_modify vel yes\nhalo_benchmark 2\n"
    result = run("md_comm_spoiled", deck, status=2, env={"MD_FAULT": fault, "QUERN_SPOIL": fault})
    assert not result.checks[check].passed
