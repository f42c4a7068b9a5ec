"""Where few cells collide in a step, `tuned` lists only those, and must get the same bits."""

import pytest

from apps.sparta_scan.tests.sparta_support import (
    assert_same_bits,
    box,
    datasets,
    disc,
    simulate,
    totals,
    write_surface,
)

# The crowds are above the sizes at which a CPU and a GPU change their way of sorting a cell.
CROWDS = """collide vss all gas.vss
    create_particles all n 0
    region one block 0 1e-5 0 1e-5 INF INF
    region two block 1e-5 2e-5 0 1e-5 INF INF
    create_particles all n 200 region one
    create_particles all n 70 region two
    timestep 3e-10
"""
ATOMS = box((19, 17, 1), "r p p") + CROWDS
MOLECULES = (
    box((19, 17, 1), "o r p", "N2 Ar", dimension=2)
    + """read_surf disc.surf scale 4e-5 4e-5 1 trans 1e-4 9e-5 0
    surf_collide wall diffuse 500 1
    surf_modify all collide wall
    adapt_grid all refine surf all 1e-7 iterate 2
    fix in emit/face all xlo
    """
    + CROWDS
    + "collide_modify nearcp yes 7\n"
)
DECKS = pytest.mark.parametrize(
    ("deck", "kernel"),
    [(ATOMS, "collide_due_atoms"), (MOLECULES, "collide_due")],
    ids=["atoms", "molecules"],
)


@pytest.fixture(autouse=True)
def body(tmp_path):
    write_surface(tmp_path / "disc.surf", disc(23))


@DECKS
@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.quick), 3])
def test_due_cells_give_the_bits_of_the_full_sort(run, backend, ranks, deck, kernel):
    deck += "run 40\nwrite_restart saved"
    wanted = simulate(run, deck, "--variant", "portable", backend="serial")
    state = datasets(run.folder / "saved", "particles", "cells")
    result = simulate(run, deck, "--profile", backend=backend, ranks=ranks)
    assert result.lines(f"{kernel} " if backend in ("check", "cuda") else "list_due")
    assert totals(result, "Collide occurs") == totals(wanted, "Collide occurs") != [0]
    assert_same_bits(datasets(run.folder / "saved", "particles", "cells"), state)


@DECKS
def test_idle_due_cells_fail_the_run(run, backend, deck, kernel):
    spoilt = kernel if backend in ("check", "cuda") else "list_due"
    options = {"program": "sparta_saboteur", "env": {"QUERN_SPOIL": f"idle {spoilt}"}, "status": 2}
    result = simulate(run, deck + "run 40", backend=backend, **options)
    assert not result.checks["collision_attempts"].passed
