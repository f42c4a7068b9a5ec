"""Regions, groups and the commands that edit atoms, against LAMMPS on one rank."""

import numpy as np
import pytest
from md_edits import (
    CHAINS,
    EDITS,
    chains,
    deck_of,
    fingerprint,
    plane,
    recorded_fingerprints,
    section,
    space,
)


def assert_matches_lammps(run, **options):
    run("md_comm", deck_of(EDITS, run.folder), **options)
    for name, wanted in recorded_fingerprints().items():
        assert fingerprint(name, run.folder) == pytest.approx(wanted, 1e-11, 1e-11), name


def test_edits_match_lammps(run, backend):
    assert_matches_lammps(run, backend=backend)


@pytest.mark.parametrize("ranks", [2, pytest.param(3, marks=pytest.mark.quick), 5])
def test_the_rank_count_leaves_no_trace(run, ranks):
    assert_matches_lammps(run, ranks=ranks)


def renumbered(ids, doomed):
    """The survivors' old IDs in their new order: the last atom fills each gap."""
    ids, place = sorted(ids), 0
    while place < len(ids):
        if ids[place] in doomed:
            ids[place] = ids[-1]
            ids.pop()
        else:
            place += 1
    return ids


def test_any_deletion_is_renumbered_as_on_one_rank(run):
    rng, deck, wanted = np.random.default_rng(17), "", []
    for n, share in enumerate([0.02, 0.5, 0.97, 1, 0.3, 0.7]):
        ids = rng.choice(10 ** (3 + 2 * n), 40, replace=False) + 1
        doomed = ids[rng.random(40) < share]
        rows = "".join(f"{i} 1 {k} {rng.uniform(0, 40)} 1\n" for k, i in enumerate(ids))
        box = "".join(f"0 40 {a}lo {a}hi\n" for a in "xyz")
        (run.folder / f"in{n}").write_text(f"\n40 atoms\n1 atom types\n{box}\nAtoms\n\n{rows}")
        deck += f"clear\nread_data in{n}\nmass 1 1\ngroup g id 0 {' '.join(map(str, doomed))}\n"
        deck += f"delete_atoms group g\nwrite_data out{n}\n"
        wanted.append([list(ids).index(i) for i in renumbered(ids, set(doomed))])
    run("md_comm", deck, ranks=3)
    for n, places in enumerate(wanted):
        atoms = section((run.folder / f"out{n}").read_text(), "Atoms", 8)
        assert list(atoms[:, 0]) == list(range(1, len(places) + 1))
        assert list(atoms[:, 2]) == places


def test_a_deleted_groups_number_is_free_also_after_a_restart(run):
    deck = space() + "".join(f"group g{n} id 1:{n}\n" for n in range(1, 32))
    deck += "group g7 delete\nwrite_restart r\nclear\nread_restart r\n"
    deck += "group new id 500\ngroup g31 id 1\ngroup one_too_many empty\n"
    result = run("md_comm", deck, status=1)
    assert result.stdout.splitlines().count("31 atoms in group g31") == 2
    assert result.lines("1 atoms in group new")
    assert "at most 32 groups" in result.error


def test_far_drops_need_only_their_own_memory(run):
    deck = space("sc 1", "0 250 0 250 0 250", fill="")
    deck += "region a sphere 3 3 3 2\nregion b sphere 246 246 246 2\nregion c union 2 a b\n"
    limit = ["sh", "-c", 'ulimit -v 2000000; exec "$@"', "sh"]
    assert run("md_comm", deck + "create_atoms 1 region c\n", prefix=limit).lines("Created 66 ")
    run("md_comm", deck + "create_atoms 1 box\n", prefix=limit, status=3)


def test_grains_keep_their_contacts_under_new_ids(run, inputs):
    deck = f"clear\ninclude {inputs}/md_comm/in.grains\nregion hole sphere 2 2 2 1.2\n"
    deck += "delete_atoms region hole compress {}\nrun 20\n"
    sizes = {"nx": 5, "ny": 4, "nz": 4, "steps": 40}
    result = run("md_comm", deck.format("yes") + deck.format("no"), vars=sizes, ranks=2)
    _, compressed, _, kept = result.printed_tables()
    assert kept["Atoms"][0] < 160
    for name, column in kept.items():
        assert compressed[name] == pytest.approx(column, 1e-7), name


REFUSED = [
    (space() + "group all clear", "all cannot"),
    (space() + "group g type 1\ncompute t g temp\ngroup g delete", "compute t uses it"),
    (space() + "group g type 1\ngroup g delete\nfix 1 g nve", "'g'"),
    (space() + "group g molecule 1", "atom_style bond"),
    (space() + "set group all diameter 2", "atom_style sphere"),
    (space() + "set atom 5*2 type 2", "M <= N"),
    (space() + "displace_atoms all move 1e300 0 0", "too far"),
    (space() + "delete_atoms overlap 1 all all", "not supported"),
    (space() + "compute k all ke\nvelocity all create 1 1 temp k", "temperature"),
    (space() + "velocity all ramp vx 0 1 y 2 2", "ends must differ"),
    (space() + "region r sphere 90 0 0 1\ncreate_atoms 1 random 5 1 r", "next to nothing"),
    (CHAINS + "group g id 10\ndelete_atoms group g", "atom 10 has a bond"),
    ("lattice hex 1", "dimension 2"),
    ("dimension 2\nlattice sq 1 origin 0 0 0.5", "z = 0"),
    (plane() + "velocity all set 0 0 1", "vz must be 0"),
    (plane() + "displace_atoms all rotate 0 0 0 1 0 0 10", "stay at z = 0"),
]


@pytest.mark.parametrize(("deck", "cause"), REFUSED, ids=[c for _, c in REFUSED])
def test_bad_edits_are_refused(run, deck, cause):
    (run.folder / "chains.data").write_text(chains())
    assert cause in run("md_comm", deck + "\n", status=1).error
