"""The tuned lists and kernels where they leave their usual paths, against the portable ones."""

import re

import pytest
from md_potentials import funcfl, setfl
from md_record import assert_same_rows, thermo_rows
from md_systems import HOT, LJ, crystal, moving
from md_systems import run as steps

SHAKEN = "displace_atoms all random 0.6 0.6 0.6 7\ntimestep 0.0002\n"


def metal(style, file, types=1, cells="0 3 0 3 0 4"):
    atoms = "basis 2 2" if types == 2 else ""
    box = crystal(cells, "fcc 3.6", types, "metal", atoms)
    return f"{box}pair_style {style}\npair_coeff * * {file}\n{HOT}"


def write_tables(folder):
    for points in 400, 5000, 16000:
        (folder / f"{points}.eam").write_text(funcfl(points=points))
    (folder / "900.fs").write_text(setfl(900, finnis_sinclair=True))
    (folder / "cut.alloy").write_text(setfl(cutoff=4.4).replace(" 4.4\n", " 4.9\n", 1))


SMALL = {
    "pairs closer than most": metal("eam", "5000.eam") + SHAKEN,
    "long tables": metal("eam", "16000.eam") + SHAKEN,
    "many tables": metal("eam/fs", "900.fs Cc Aa", 2) + SHAKEN,
    "tables that end before the cutoff": metal("eam/alloy", "cut.alloy Bb Aa", 2),
    "long lists": crystal("0 4 0 4 0 5") + LJ.replace("2.5", "5.2") + moving(),
    "a costly pair, by type": crystal("0 4 0 4 0 5", types=2, atoms="basis 2 2")
    + "mass * 1\npair_style morse 2.9\npair_coeff * * 1 2 1.2\npair_coeff 1 2 1 2 1.1 1.9\n"
    + moving(),
}
LARGE = {
    "many tiles": metal("eam", "400.eam", cells="0 37 0 33 0 29"),
    "many tiles of an alloy": metal("eam/fs", "900.fs Cc Aa", 2, "0 23 0 33 0 29"),
    "a long rod": crystal("0 3 0 4 0 900") + LJ + moving(),
}


def script(decks):
    return "".join(f'clear\nprint "SYSTEM {n}"\n{deck}{steps(8)}' for n, deck in decks.items())


def pair_counts(result):
    return re.findall(r"Total # of neighbors = (\d+)", result.stdout)


@pytest.mark.parametrize(
    "decks", [SMALL, pytest.param(LARGE, marks=pytest.mark.slow)], ids=["small", "large"]
)
def test_the_variants_list_the_same_pairs_and_find_the_same_forces(run, backend, decks):
    if backend in ("openmp", "check"):
        pytest.skip("no lists of its own")
    write_tables(run.folder)
    tuned, portable = (
        run("md_comm", script(decks), "--variant", variant, backend=backend)
        for variant in ("tuned", "portable")
    )
    assert len(pair_counts(tuned)) == len(decks)
    assert pair_counts(tuned) == pair_counts(portable)
    assert_same_rows(thermo_rows(tuned.stdout), thermo_rows(portable.stdout))


def test_a_pair_is_found_in_a_vast_box(run, backend):
    """Its atoms lie in one column, which is far wider than the cutoff, with others between them."""
    deck = f"region all block 0 1e9 0 1e9 0 1e9\ncreate_box 1 all\n{LJ}"
    places = [(1e5, 1e5)] + [(2e5 + 10 * n, 1e5) for n in range(20)] + [(1e5 + 1.5, 1e5)]
    deck += "".join(f"create_atoms 1 single {x} {y} 1e5\n" for x, y in places)
    assert pair_counts(run("md_comm", deck + "run 0\n", backend=backend)) == ["1"]


@pytest.mark.parametrize(("skin", "neighbours"), [(0.3 + 1e-11, 32), (0.3 - 1e-11, 26)])
def test_the_range_of_a_list_is_exact(run, backend, skin, neighbours):
    """Six of an atom's neighbours in a cubic lattice are two spacings away."""
    deck = crystal("0 9 0 9 0 9", "sc 1") + LJ.replace("2.5", "1.7")
    result = run("md_comm", f"{deck}neighbor {skin!r} bin\nrun 0\n", backend=backend)
    assert pair_counts(result) == [str(9**3 * neighbours // 2)]
