"""Grids of several levels: their cells, their fields, their balance, and near partners."""

import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    ARGON,
    NITROGEN,
    box,
    disc,
    dump_frames,
    particles,
    simulate,
    write_surface,
)

PLANE = box((7, 5, 1), "r r p", "Ar N2", dimension=2)
CHANGES = """region rod cylinder z 1.4e-5 1.4e-5 1.2e-5 INF INF
    create_grid 7 5 1 levels 3 subset 2 2*3 *2 * 3 2 1 region 3 rod 2 2 1
    write_grid 0
    read_surf body scale 1.7e-5 1.3e-5 1 trans 4.7e-5 2.6e-5 0
    surf_collide wall specular
    surf_modify all collide wall
    group half surf id <= 6
    adapt_grid all refine surf half 1e-6 iterate 3 dir 1 0 0
    write_grid 1
    region side plane 3e-5 2e-5 0 1 1 0
    adapt_grid all coarsen random 0 1 region side all
    write_grid 2
    adapt_grid all refine random 1 0 region rod one maxlevel 3
    write_grid 3
    adapt_grid all refine random 1 0 region side center maxlevel 2
    write_grid 4
    adapt_grid all coarsen particle 0 1 minlevel 2 iterate 2
    write_grid 5
"""
# The count of the ids and their sum, from SPARTA's files for the same deck.
SPARTA_GRIDS = [
    (112, 116039),
    (170, 185888),
    (146, 140917),
    (171, 147922),
    (256, 172795),
    (190, 45119),
]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_the_leaves_have_spartas_ids(run, tmp_path, ranks):
    write_surface(tmp_path / "body", disc(11))
    simulate(run, PLANE.replace("create_grid 7 5 1", CHANGES), ranks=ranks)
    for number, wanted in enumerate(SPARTA_GRIDS):
        header, listed = (tmp_path / str(number)).read_text().split("\nCells\n\n")
        ids = [int(word) for word in listed.split()]
        assert (len(ids), sum(ids)) == wanted
        assert header.splitlines()[2] == f"{len(ids)} cells"
        assert header.splitlines()[4:6] == ["7 5 1 level-1", "3 2 1 level-2"]


def test_an_id_can_need_more_bits_than_a_double_has(run, tmp_path):
    deck = box((2, 2, 1), "r r p", dimension=2).replace(
        "2 2 1", "2 2 1 levels 15 subset 2 2 2 1 3 3 1 subset 3*15 3 3 1 3 3 1"
    )
    simulate(run, deck + "dump c grid all 1 cells id idstr\nrun 0")
    rows = dict(line.split() for line in (tmp_path / "cells").read_text().splitlines()[9:])
    assert len(rows) == 4 + 14 * 8
    assert rows[str(4 + sum(9 << 3 + 4 * n for n in range(14)))] == "4" + "-9" * 14


@pytest.mark.parametrize("style", ["particle", "value c_g[1]"])
def test_cells_are_refined_and_coarsened_by_their_particles(run, tmp_path, style):
    deck = f"""{PLANE}create_particles all n 0
        compute g grid all all n
        dump c grid all 1 cells id c_g[1]
        run 1
        adapt_grid all refine {style} 10 0
        run 1
        adapt_grid all coarsen {style} 0 13
        run 1"""
    simulate(run, deck, ranks=2)
    _, first, second, third = dump_frames(tmp_path / "cells").values()
    crowded = first[first[:, 1] > 10, 0]
    children = {root + 64 * child for root in crowded for child in (1, 2, 3, 4)}
    assert set(second[:, 0]) == set(first[:, 0]) - set(crowded) | children
    kept = {root for root in crowded if second[second[:, 0] % 64 == root, 1].sum() >= 13}
    assert 0 < len(kept) < len(crowded)
    assert set(third[third[:, 0] > 64, 0] % 64) == kept
    assert third[:, 1].sum() == 350


def test_fluxes_of_momentum_and_heat_in_refined_and_split_cells(run, tmp_path, backend):
    """A wall from face to face, with a different gas on either side."""
    wall = [[(3.1e-5, 0), (3.1e-5, 5e-5)], [(3.3e-5, 5e-5), (3.3e-5, 0)]]
    write_surface(tmp_path / "wall", wall)
    deck = PLANE.replace("7 5 1", "7 5 1 levels 2 subset 2 3*4 2 1 2 3 1")
    deck += """global fnum 7e10
        read_surf wall
        surf_collide wall diffuse 900 1
        surf_modify all collide wall
        mixture all vstream 300 -200 100
        collide vss all gas.vss
        create_particles all n 0
        compute p pflux/grid all all momxx momyy momzz momxy momyz momxz
        compute q eflux/grid all all heatx heaty heatz
        fix mean ave/grid all 1 1 5 c_p[*] c_q[*]
        dump c grid all 5 cells split xlo ylo xhi yhi vol c_p[*] c_q[*] f_mean[*]
        dump_modify c format float %.17g
        run 5"""
    state = particles(simulate(run, deck, ranks=2, backend=backend, output=True).output)
    rows = dump_frames(tmp_path / "cells")[5]
    assert np.bincount(rows[:, 0].astype(int)).tolist() == [38, 7, 7]
    x = state["x"][:, :2]
    for row in rows:
        piece, lo, hi, volume = row[0], row[1:3], row[3:5], row[5]
        here = ((x >= lo) & (x < hi)).all(axis=1)
        if piece:
            is_left = volume == pytest.approx((3.1e-5 - lo[0]) * (hi[1] - lo[1]), rel=1e-9, abs=0)
            here &= (x[:, 0] < 3.2e-5) == is_left
        mass = np.where(state["species"][here], NITROGEN.mass, ARGON.mass)
        c = state["v"][here] - mass @ state["v"][here] / mass.sum()
        stress = (c.T * mass) @ c
        energy = mass * (c * c).sum(axis=1) / 2
        wanted = (
            7e10 / volume * np.array([*stress[[0, 1, 2, 0, 1, 0], [0, 1, 2, 1, 2, 2]], *energy @ c])
        )
        np.testing.assert_allclose(row[6:], np.tile(wanted, 2), rtol=1e-7)


def test_balancing_evens_out_a_refined_grid(run):
    grid = "40 30 1 levels 3 subset 2 *9 *8 1 2 2 1 subset 3 * * 1 2 2 1"
    deck = box((40, 30, 1), "r r p", dimension=2).replace("40 30 1", grid)
    deck += "run 0\nbalance_grid rcb cell\nrun 0"
    result = simulate(run, deck, ranks=3, threads=1)
    before, after = (
        [float(word) for word in line.split()[1:4:2]] for line in result.lines("Cells:")
    )
    assert before[1] > 1.5 * before[0]
    assert after[1] < 1.15 * after[0]


def test_near_partners_are_nearer(run, tmp_path):
    """Pairs are told by their momentum, in a step with few collisions."""
    start = box((1, 1, 1), "p p p") + "global fnum 3.5e3\ncollide vss all gas.vss\n"
    start += "create_particles all n 0\ntimestep 2e-9\n"
    modes = {"any": "no 1", "two": "yes 2", "ten": "yes 10"}
    deck = "".join(
        f"clear\n{start}collide_modify nearcp {mode}\nwrite_restart start\n"
        f"run 1\nwrite_restart {name}\n"
        for name, mode in modes.items()
    )
    simulate(run, deck)
    points = np.random.default_rng(2).uniform(0, 1e-5, (11, 20000, 3))
    distances = np.linalg.norm(points[1:] - points[0], axis=2)
    for name, tries in zip(modes, (1, 2, 10), strict=True):
        after = particles(tmp_path / name)
        change = after["v"] - particles(tmp_path / "start")["v"]
        x, change = after["x"][change.any(axis=1)], change[change.any(axis=1)]
        first, second = np.nonzero(np.triu(abs(change[:, None] + change).max(axis=2) < 1e-6))
        found, wanted = np.linalg.norm(x[first] - x[second], axis=1), distances[:tries].min(axis=0)
        assert len(found) > 200
        assert abs(found.mean() - wanted.mean()) < 4 * wanted.std() / np.sqrt(len(found))
