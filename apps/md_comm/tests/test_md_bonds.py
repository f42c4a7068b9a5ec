"""Bonds, exclusions and the Nose-Hoover chain against LAMMPS, and bonds that go wrong."""

import pytest
from md_bonded_systems import BEADS, CHAINS, MIXTURE, MOLECULES, RECORD, SYSTEMS, write_files


@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 1), ("portable", 2)])
def test_systems_match_lammps(run, backend, variant, ranks):
    names = list(SYSTEMS)[ranks - 1 :: 2] if backend == "check" else SYSTEMS
    RECORD.assert_matched(run, names, "--variant", variant, backend=backend, ranks=ranks)


@pytest.mark.quick
def test_three_ranks_match_lammps(run):
    result = RECORD.assert_matched(run, SYSTEMS, ranks=3)
    assert result.checks["bond_count"].value == 0
    assert any("no bond style" in warning for warning in result.warnings)


def test_subdomains_thinner_than_a_bond(run):
    names = ["fene", "weights, stale lists", "deep ghosts", "network in a small box", "nvt"]
    RECORD.assert_matched(run, names, preamble="processors 5 1 1", ranks=5)


def two_beads(apart, bonds, lists="neighbor 0.3 bin"):
    """Atom 7 flies away from atom 4, among atoms that are in no bond."""
    return f"""
atom_style bond
region box block 0 12 0 12 0 12
create_box 1 box bond/types 1 extra/bond/per/atom 1
mass 1 1
create_atoms 1 single 1 1 1
create_atoms 1 single 1 1 4
create_atoms 1 single 1 1 7
create_atoms 1 single 3 6 6
create_atoms 1 single 1 4 1
create_atoms 1 single 1 4 4
create_atoms 1 single {3 + apart} 6 6
{BEADS}{bonds}
{lists}
create_bonds single/bond 1 4 7
group flier id 7
fix move all nve
"""


@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 3), ("portable", 3)])
def test_a_partner_out_of_reach_is_named(run, backend, variant, ranks):
    deck = "processors * 1 1\n" + two_beads(1, "bond_style harmonic\nbond_coeff 1 1e-3 1")
    deck += "velocity flier set 5 0 0\nrun 180\n"
    result = run("md_comm", deck, "--variant", variant, backend=backend, ranks=ranks, status=2)
    assert "Bond atoms 4 7 missing at step" in result.error
    assert not result.lines("Loop time")


def test_a_lost_partner_is_named(run):
    deck = "boundary f p p\n" + two_beads(1, "bond_style harmonic\nbond_coeff 1 1e-3 1")
    deck += "velocity flier set 40 0 0\nthermo_modify lost ignore\nrun 60\n"
    assert "Bond atoms 4 7 missing" in run("md_comm", deck, status=2).error


def test_a_fene_bond_warns_and_breaks(run, backend):
    fene = "bond_style fene\nbond_coeff 1 1e-3 1.5 1 1"
    (warning,) = run("md_comm", two_beads(1.45, fene) + "run 5\n", backend=backend).warnings
    assert "FENE bond too long: one of atom 4" in warning

    # The bond is too long only for a while between two outputs.
    deck = two_beads(2.99, fene.replace("1e-3", "3")) + "velocity flier set 3 0 0\nrun 20\n"
    assert "Bad FENE bond: one of atom 4" in run("md_comm", deck, backend=backend, status=2).error


@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("bond_style fene\n", "put `atom_style bond` first"),
        (MOLECULES + "bond_coeff 1 1 1\n", "put bond_style first"),
        (MOLECULES + BEADS + "bond_style harmonic\nbond_coeff 1 1 1\nrun 0\n", "bond_coeff 2"),
        (CHAINS + "bond_coeff 3 30 1.5 1 1\n", "3"),
        (CHAINS + "bond_coeff 1 30 0 1 1\n", "R0"),
        (CHAINS + "special_bonds lj 0 2 1\n", "weight"),
        (CHAINS + MIXTURE + "special_bonds lj 0 0.5 1\nrun 0\n", "cannot scale pairs"),
        (CHAINS + "fix bath all langevin 1 1 1 7 omega yes\n", "`omega yes` is not supported"),
        ("fix bath all nvt/sphere temp 1 1 1\n", "'nvt/sphere' is not supported"),
        (CHAINS + "bond_style morse\n", "morse"),
        (CHAINS + "neigh_modify exclude type 1 2\n" * 33, "at most 32 exclusions"),
    ],
)
def test_bad_decks_are_refused(run, deck, message):
    write_files(run.folder)
    assert message in run("md_comm", deck, status=1).error
