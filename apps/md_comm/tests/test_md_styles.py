"""What styles add to the atoms migrates, is dumped, comes back from a restart, and is balanced."""

import numpy as np
import pytest
from md_record import assert_same_rows, thermo_rows
from md_systems import (
    CHECKED,
    DISPLACEMENTS,
    GROUPS,
    HOT,
    LJ,
    MORSE,
    MORSE_ALLOY,
    THREE_TYPES,
    copper,
    crystal,
    moving,
)
from md_systems import run as steps


def last_row(result):
    return {"last": thermo_rows("SYSTEM all\n" + result.stdout)["all"][-1:]}


def frames(path):
    for frame in path.read_text().split("ITEM: TIMESTEP")[1:]:
        yield np.loadtxt(frame.split("ITEM: ATOMS")[1].splitlines()[1:])


@pytest.mark.quick
def test_a_groups_dump_shows_the_change_of_unwrapped_positions(run, backend):
    dump = (
        "dump 1 heavy custom 200 atoms id type xu yu zu c_moved[*]\n"
        "dump_modify 1 format float %.17g\n"
    )
    deck = THREE_TYPES + GROUPS + moving(6, lists="delay 0") + DISPLACEMENTS + dump
    run("md_comm", deck + "timestep 0.003\nrun 200\n", ranks=3, backend=backend)
    first, last = frames(run.folder / "atoms")
    assert len(last) == 128
    assert set(last[:, 1]) == {2, 3}
    moved = last[:, 2:5] - first[:, 2:5]
    assert np.abs(moved).max() > 0.5
    np.testing.assert_allclose(last[:, 5:8], moved, rtol=0, atol=1e-13)
    np.testing.assert_allclose(last[:, 8], np.linalg.norm(moved, axis=1), rtol=0, atol=1e-13)


def test_morse_groups_and_origins_outlast_a_restart(run, backend):
    after = DISPLACEMENTS + steps(20, "step pe press c_far[*] c_mean c_left c_others[*] c_spread")
    start = MORSE_ALLOY + "pair_modify shift yes\n" + GROUPS + HOT + after + "write_restart half\n"
    whole = run("md_comm", start + "run 20\n", ranks=2)
    resume = "read_restart half\nneighbor 0.8 bin\nneigh_modify delay 0\nfix 1 all nve\n"
    resumed = run("md_comm", resume + after, ranks=3, backend=backend)
    assert_same_rows(last_row(resumed), last_row(whole))


@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
@pytest.mark.parametrize(
    ("system", "gamma"),
    [(crystal() + LJ + moving(3, lists=CHECKED), 8), (copper() + MORSE + HOT, 0.1)],
    ids=["lj", "metal"],
)
def test_what_a_fix_takes_away_is_in_the_balance(run, backend, system, gamma, ranks):
    drag = f"fix 2 odd viscous {gamma}\nfix 3 all viscous {gamma / 8}\nrun 0\nrun 1\n"
    deck = system + "pair_modify shift yes\ngroup odd id 1:256:2\n" + drag
    deck += steps(40, "step etotal", "norm yes")
    result = run("md_comm", deck, ranks=ranks, backend=backend, output=True)
    energy = result.tables("thermo")[-1]["TotEng"]
    taken = energy[0] - energy[-1]
    assert taken > result.checks["energy_drift"].limit
    assert abs(result.checks["energy_drift"].value) < 0.01 * taken
    assert result.checks["momentum_drift"].passed


@pytest.mark.parametrize(
    ("deck", "cause"),
    [
        (
            copper(2) + "mass * 1\npair_style morse 6\npair_coeff 1 1 1 1 3\n"
            "pair_coeff 2 2 1 1 3\nrun 0",
            "pair_coeff 1 2",
        ),
        (copper() + "pair_style morse 6\npair_coeff 1 1 1 1", "r0"),
        (crystal() + "fix 1 all viscous", "gamma"),
        (crystal() + "fix 1 all viscous 1 scale 2 1", "type"),
        (crystal() + "group few union none", "none"),
        (crystal() + "".join(f"group g{n} id 1\n" for n in range(32)), "at most 32 groups"),
        (crystal() + "compute d all displace/atom\nreplicate 2 1 1", "compute"),
        (crystal() + LJ + "compute d all displace/atom\n" + steps(0, "step c_d[1]"), "c_d[1]"),
        (crystal() + LJ + "compute s all reduce sum c_gone[1]\n" + steps(0, "step c_s"), "gone"),
    ],
)
def test_a_misused_style_is_named(run, deck, cause):
    assert cause in run("md_comm", deck + "\n", status=1).error
