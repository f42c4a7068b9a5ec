"""LAMMPS's own decks against what it prints for them on one rank."""

import pytest
from md_stock import (
    BALANCED,
    DECKS,
    EXAMPLES,
    GRAINS,
    NOISY,
    PLAIN,
    SHAPED,
    SNAP,
    expected_values,
    joined,
    printed_values,
)

# The standard deviations of in.chain at step 100, over eight seeds in LAMMPS.
NOISE = {"Temp": 0.0025, "E_pair": 0.0032, "E_mol": 0.003, "TotEng": 0.0043, "Press": 0.08}


def assert_matches_lammps(run, cases, names, **options):
    if not (EXAMPLES / "crack").is_dir() and any("/" in name for name in names):
        pytest.skip("install lammps-examples, or set QUERN_LAMMPS_EXAMPLES")
    found = printed_values(run("md_comm", joined(names, cases, run.folder), timeout=900, **options))
    wanted = {deck: v for deck, v in expected_values(cases).items() if deck.split(":")[0] in names}
    assert set(found) == set(wanted) >= set(names)
    for deck, columns in wanted.items():
        for column, rows in columns.items():
            if deck in NOISY:
                assert abs(found[deck][column][100] - rows[100]) < 6 * NOISE[column], (deck, column)
            exact = [0] if deck in NOISY else rows
            ours, theirs = ([values[s] for s in exact] for values in (found[deck][column], rows))
            assert ours == pytest.approx(theirs, rel=1e-9, abs=1e-13), (deck, column)


# Each deck once. test_md_thermo.py has the first three at their full length.
@pytest.mark.parametrize(
    ("names", "ranks"),
    [
        ([*PLAIN[3:], *SNAP[:2], NOISY[0], *SHAPED[:3], GRAINS[0]], 1),
        ([*NOISY[1:], *GRAINS[1:], SNAP[2], *SHAPED[3:6], *BALANCED[4:]], 2),
        (["in.chain.nve", SNAP[3], *SHAPED[6:], *BALANCED[:4]], 3),
    ],
    ids=["1", "2", "3"],
)
def test_stock_decks(run, cases, backend, names, ranks):
    if backend in ("serial", "check"):
        pytest.skip("the slow test covers this back end")
    assert_matches_lammps(run, cases, names, backend=backend, ranks=ranks)


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [1, 2, 3, 5])
@pytest.mark.parametrize("name", DECKS)
def test_every_stock_deck_on_every_rank_count(run, cases, backend, name, ranks):
    if backend == "check" and ranks != 2:
        pytest.skip("this back end is too slow for every count")
    assert_matches_lammps(run, cases, [name], backend=backend, ranks=ranks)
