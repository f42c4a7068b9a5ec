"""Multigrid's lattice levels on stretched and skewed meshes."""

import random

import numpy as np
import pytest
from fem_decks import DECOMPOSITIONS, OPERATORS, solves_of

STRONGEST = "bubble 5.19 -5.19 5.19"


def commands(size, shape, problem="manufactured", operator="stored", cg="tol 1e-9 maxit 100"):
    size = " ".join(map(str, [size] * 3 if isinstance(size, int) else size))
    return f"problem {problem}\nmesh {size} {shape}\noperator {operator}\ncg {cg} print 1\nrun\n"


def iterations(run, decks):
    """Of each run's longest linear solve."""
    counts = []
    for solve in solves_of(run("fem_box", "".join(decks), backend="serial")):
        steps = solve.printed.printed_tables("Newton")
        counts.append(int(max(steps[0]["Iterations"])) if steps else solve.iterations)
    assert len(counts) == len(decks)
    return counts


def test_stretching_costs_no_iterations(run):
    """The uniform mesh takes 6 to 8."""
    decks = [commands(n, STRONGEST, "minife", "free") for n in (8, 17, 32, 48)]
    decks += [commands(n, STRONGEST, "fenl") for n in (9, 20)]
    decks += [commands(18, STRONGEST, operator=operator) for operator in OPERATORS]
    decks += [commands(24, f"bubble {factors}") for factors in ("5.19 0 0", "0 -5.19 3", "3 3 3")]
    decks += [commands(size, STRONGEST, "minife") for size in ((90, 9, 4), (2, 40, 33))]
    assert max(iterations(run, decks)) <= 9


def test_bent_and_long_quadratic_elements(run):
    """At 12 elements the flattest one is not the one with the largest eigenvalue."""
    bent = "order 2 bubble 5 -5 5"
    decks = [commands(n, bent, "minife", "free") for n in (8, 16)] + [commands(12, bent, "fenl")]
    decks += [commands(size, "order 2", "minife", "free") for size in ((40, 3, 3), (2, 2, 100))]
    assert max(iterations(run, decks)) <= 12


@pytest.mark.parametrize(("eps", "most"), [(0.8, 8), (0.3, 8), (0.05, 14)])
def test_iterations_stay_level_on_the_kershaw_mesh(run, eps, most):
    """Only multiples of 6 resolve the kinks."""
    shape = f"kershaw {eps}"
    decks = [commands(size, shape) for size in (12, 17, 20, 36, (25, 30, 9))]
    decks += [commands(12, shape, "fenl", "csr"), commands(8, f"order 2 {shape}")]
    *linear, newton, quadratic = iterations(run, decks)
    assert max(linear) <= most
    assert linear[3] <= linear[0] + 1
    assert quadratic <= most + 1
    assert newton <= 2 * most  # without Dirichlet values on its sides, it has smoother modes


@pytest.mark.slow
def test_iterations_stay_level_on_large_meshes(run):
    shapes = (STRONGEST, "kershaw 0.3", "kershaw 0.05")
    assert max(iterations(run, [commands(96, shape) for shape in shapes])) <= 10


def assert_same_residuals(run, seed, largest, rounds=2, **options):
    chance = random.Random(seed)
    shapes = [(1, STRONGEST), (2, "bubble 3.5 -3.5 3"), (1, "kershaw 0.05"), (2, "kershaw 0.3")]
    decks = []
    for order, shape in rounds * shapes:
        size = [chance.randint(largest // 2, largest) // order for _ in range(3)]
        mesh = f"{shape} order {order} decompose {chance.choice(DECOMPOSITIONS)}"
        operator = chance.choice(OPERATORS if "bubble" in shape else ("csr", "stored"))
        decks.append(commands(size, mesh, operator=operator, cg="tol 0 maxit 2"))
    decks += [commands(size, "kershaw 0.3") for size in (1, (1, 2, 5), (7, 1, 2))]
    expected = solves_of(run("fem_box", "".join(decks), backend="serial"))
    solves = solves_of(run("fem_box", "".join(decks), **options))
    for deck, solve, alone in zip(decks, solves, expected, strict=True):
        floor = 1e-12 * alone.residuals[0]
        np.testing.assert_allclose(solve.residuals, alone.residuals, 1e-7, floor, err_msg=deck)


@pytest.mark.parametrize(
    ("ranks", "largest"), [pytest.param(2, 8, marks=pytest.mark.quick), (3, 22), (5, 18)]
)
def test_ranks_change_no_residual(run, ranks, largest):
    assert_same_residuals(run, ranks, largest, ranks=ranks, backend="serial")


def test_back_ends_change_no_residual(run, backend):
    assert_same_residuals(run, 0, 6 if backend == "check" else 14, rounds=1, backend=backend)


@pytest.mark.parametrize("kernel", ["fused_sweep", "last_fused_sweep", "lanczos_step"])
def test_a_spoiled_smoother_fails_the_run(run, kernel):
    deck = commands(12, "kershaw 0.3", cg="tol 1e-9 maxit 20")
    run("fem_box_spoiled", deck, env={"QUERN_SPOIL": f"idle {kernel}"}, status=2)
