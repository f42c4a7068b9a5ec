"""Multigrid for numbered spaces: its answers, its iteration counts, and what must not change them."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from fem_decks import DECOMPOSITIONS, BakeOff, deck_of, solves_of


def bps(bp, order, size, eps, **changes):
    size = (size,) * 3 if isinstance(size, int) else size
    return replace(BakeOff(bp, order, size, eps, "multigrid", tol=1e-8, maxit=60), **changes)


def solve_all(run, decks, *flags, **options):
    deck = "".join(case if isinstance(case, str) else case.commands() for case in decks)
    solves = solves_of(run("fem_box", deck, *flags, **{"backend": "serial", **options}))
    assert len(solves) == len(decks)
    return solves


def iterations(run, cases):
    return [solve.iterations for solve in solve_all(run, cases)]


def older(problem, size, shape, operator, cg="tol 1e-10 maxit 60"):
    return (
        f"problem {problem}\nmesh {' '.join(map(str, size))} {shape}\noperator {operator}\n"
        f"geometry stored\nprecond multigrid\ncg {cg} print 1\nrun\n"
    )


def test_it_reaches_libceeds_errors(run):
    errors = {1: 4.395937e-4, 3: 1.062125e-3, 5: 1.263962e-3}
    solves = solve_all(run, [bps(bp, 4, 6, 0.3, tol=1e-12) for bp in errors])
    assert [solve.error for solve in solves] == pytest.approx(list(errors.values()), rel=1e-6)


def test_every_order_takes_few_iterations(run):
    cases = [bps(bp, order, (6, 2, 2), 0.8) for bp in (1, 3, 5) for order in range(1, 9)]
    cases += [bps(bp, bp, (3, 3, 2), 1) for bp in (2, 4, 6)]
    assert max(iterations(run, cases)) <= 12


def test_long_and_flat_elements(run):
    cases = [bps(3, 4, size, 1) for size in (1, (40, 2, 2), (1, 12, 12), (2, 5, 20))]
    assert max(iterations(run, cases)) <= 12


@pytest.mark.parametrize(
    ("order", "sizes"), [(2, (6, 12)), pytest.param(3, (6, 12, 24), marks=pytest.mark.slow)]
)
def test_iterations_stay_level(run, order, sizes):
    series = [(3, 1, 7), (5, 0.3, 13), (3, 0.3, 13), (5, 0.05, 16)]
    counts = iterations(run, [bps(bp, order, n, eps) for bp, eps, _ in series for n in sizes])
    for (_, _, most), row in zip(series, np.reshape(counts, (len(series), -1)), strict=True):
        assert max(row) <= min(most, row[0] + 2)


def test_the_longest_polynomial_is_stable(run):
    (solve,) = solve_all(run, [bps(5, 2, (48, 4, 2), 0.001)])
    assert "64 Schwarz sweep(s) at order 2" in solve.printed.stdout
    assert solve.iterations <= 20


def test_the_older_problems_converge_as_in_lattice_order(run):
    """miniFE has a load on its Dirichlet rows, and FENL a new matrix at each step."""
    forms = (("no", "stored"), ("no", "tensor"), ("yes", "csr"))
    problems = (("minife", ""), ("fenl", "bubble 1 2 3"), ("manufactured", "kershaw 0.5"))
    decks = [
        older(problem, (6, 4, 5), f"order {order} {shape} shuffle {shuffle}", operator)
        for problem, shape in problems
        for order in (1, 2)
        for shuffle, operator in forms
    ]
    solves = solve_all(run, decks)
    for first in range(0, len(solves), len(forms)):
        lattice, *numbered = solves[first : first + len(forms)]
        for solve in numbered:
            assert solve.norm == pytest.approx(lattice.norm, rel=1e-8)
            assert solve.iterations <= 2 * lattice.iterations


def assert_same_residuals(run, chance, cases, **options):
    """The cases, with any decomposition and numbering, against one rank's."""
    cases = [replace(case, tol=0, maxit=2) for case in cases]
    varied = [
        replace(case, decompose=chance.choice(DECOMPOSITIONS), shuffle=chance.random() < 0.5)
        for case in cases
    ]
    expected = solve_all(run, cases)
    for case, solve, alone in zip(varied, solve_all(run, varied, **options), expected, strict=True):
        floor = 1e-12 * alone.residuals[0]
        np.testing.assert_allclose(solve.residuals, alone.residuals, 1e-6, floor, err_msg=str(case))


@pytest.mark.parametrize("ranks", [pytest.param(2, marks=pytest.mark.slow), 3, 5])
def test_ranks_and_numbering_change_no_residual(run, ranks):
    """The smallest meshes leave some ranks empty."""
    chance = random.Random(ranks)
    sizes = [(1, 1, 1), (2, 1, 1), (1, 3, 2), (3, 2, 2), (4, 3, 3), (6, 2, 3), (5, 4, 2), (7, 3, 4)]
    cases = [bps(chance.randint(1, 6), 8 - n, size, 0.4) for n, size in enumerate(sizes)]
    assert_same_residuals(run, chance, cases, ranks=ranks)


@pytest.mark.quick
def test_back_ends_change_no_residual(run, backend):
    cases = [bps(4, 2, (5, 2, 2), 0.7), bps(5, 5, (2, 1, 1), 1)]
    assert_same_residuals(run, random.Random(1), cases, backend=backend, ranks=2)


@pytest.mark.parametrize("kernel", ["schwarz_order_3", "schwarz_shared", "p_restrict", "p_prolong"])
def test_a_spoiled_cycle_fails_the_run(run, kernel):
    deck = deck_of([bps(5, 3, 6, 1)])
    spoil = {"QUERN_SPOIL": f"idle {kernel}"}
    result = run("fem_box_spoiled", deck, env=spoil, status=2, backend="serial")
    assert not result.checks["cycle_error"].passed


def test_the_levels_are_known_before_the_solve(run):
    deck = deck_of([bps(3, 7, 2, 1), bps(1, 5, 2, 1)])
    laplacian, mass = run("fem_box", deck, "-skiprun").lines("Preconditioner")
    assert re.findall(r"at order (\d)", laplacian) == ["7", "3"]
    assert "hex8 in lattice order" in laplacian
    assert mass.endswith("2 Schwarz sweep(s) at order 5")


@pytest.mark.slow
def test_order_4_stays_under_300_bytes_a_dof(run):
    (solve,) = solve_all(run, [bps(3, 4, 16, 1, tol=0, maxit=1)])
    (line,) = solve.printed.lines("Memory")
    held, peak = map(float, re.findall(r"([\d.]+) bytes a DoF", line))
    assert held <= peak < 300
