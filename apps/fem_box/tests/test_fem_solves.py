"""Solutions against miniFE's and FENL's figures, a SciPy model and the theory."""

import csv
import itertools
import random
from dataclasses import replace

import numpy as np
import pytest
from fem_decks import (
    DECOMPOSITIONS,
    OPERATORS,
    PRECONDITIONERS,
    Case,
    deck_of,
    solves_of,
)
from fem_model import cg_residuals, minife_system
from scipy.sparse.linalg import spsolve


def solve_all(run, cases, *flags, **options):
    solves = solves_of(run("fem_box", deck_of(cases), *flags, **options))
    return dict(zip(cases, solves, strict=True))


@pytest.mark.parametrize("ranks", [1, 3])
def test_cg_follows_minife(run, cases, ranks):
    lines = (cases / "fem/minife.tsv").read_text().splitlines()
    figures = {}
    for row in csv.DictReader((s for s in lines if s[0] != "#"), delimiter="\t"):
        if row["check_rtol"] != "-":
            size = tuple(int(row[name]) for name in ("nx", "ny", "nz"))
            figures.setdefault(size, []).append(row)
    assert sum(map(len, figures.values())) == 21
    runs = [
        Case("minife", size, 1, "elem", operator, "none", tol=1e-14)
        for size in figures
        for operator in OPERATORS
    ]
    for case, solve in solve_all(run, runs, ranks=ranks, backend=None).items():
        for row in figures[case.size]:
            updates = max(int(row["iteration"]) - 1, 0)
            ours = solve.residuals[updates] if row["quantity"] == "residual" else solve.norm
            assert ours == pytest.approx(float(row["value"]), rel=float(row["check_rtol"]))


@pytest.mark.quick
@pytest.mark.parametrize("variant", ["tuned", "portable"])
def test_early_residuals_and_solutions_match_scipy(run, backend, variant):
    meshes = [((11, 4, 3), 1), ((5, 2, 3), 2)]
    runs = [
        Case("minife", size, order, "node", operator, precond, tol=1e-13)
        for size, order in meshes
        for operator in OPERATORS
        for precond in ("none", "jacobi")
    ]
    for case, solve in solve_all(run, runs, "--variant", variant, backend=backend).items():
        matrix, load = minife_system(case.size, case.order)
        expected = cg_residuals(matrix, load, 5, case.precond == "jacobi")
        np.testing.assert_allclose(solve.residuals[:6], expected, rtol=1e-9)
        assert solve.norm == pytest.approx(np.linalg.norm(spsolve(matrix, load)), rel=1e-10)


@pytest.mark.parametrize(("ranks", "decompose"), [(1, "node"), (2, "elem"), (5, "node")])
def test_output_holds_the_solution_by_global_id(run, inputs, ranks, decompose):
    given = {"nx": 9, "ny": 6, "nz": 7, "tol": 1e-13, "decompose": decompose}
    deck = inputs / "fem_box/in.minife"
    result = run("fem_box", deck, ranks=ranks, backend=None, vars=given, output=True)
    matrix, load = minife_system((9, 6, 7))
    np.testing.assert_allclose(result.dataset("/solution"), spsolve(matrix, load), atol=1e-11)
    residuals = result.dataset("/residuals")
    assert len(residuals) == solves_of(result)[0].iterations + 1
    assert residuals[0] == pytest.approx(np.linalg.norm(load), rel=1e-13)
    assert residuals[-1] <= 1e-13 * residuals[0] < residuals[-2]


def test_fenl_reaches_the_converged_errors(run):
    errors = {
        Case("fenl", (8, 8, 8), operator="csr", precond="none"): 1.5543e-4,
        Case("fenl", (16, 16, 16), precond="jacobi"): 3.8832e-5,
        Case("fenl", (32, 32, 32), operator="stored"): 9.7072e-6,
        Case("fenl", (10, 12, 14), decompose="elem"): 5.0465e-5,
        Case("fenl", (4, 4, 4), 2, "elem", "csr", "jacobi"): 2.1159e-5,
        Case("fenl", (8, 8, 8), 2, operator="stored"): 4.6822e-6,
        Case("fenl", (16, 16, 16), 2): 4.7046e-7,
    }
    for case, solve in solve_all(run, errors, ranks=2, backend=None).items():
        assert solve.error == pytest.approx(errors[case], rel=5e-5)
        assert len(solve.residuals) <= 5, "with the right Jacobian, Newton needs four steps"


@pytest.mark.parametrize(("order", "sizes"), [(1, (4, 8, 16)), (2, (4, 8, 16))])
def test_manufactured_solution_converges_at_the_elements_order(run, order, sizes):
    runs = [Case("manufactured", (2 * n, 3 * n // 2, n), order, tol=1e-12) for n in sizes]
    solves = solve_all(run, runs, backend=None).values()
    errors = np.array([solve.printed.checks["l2_error"].value for solve in solves])
    rates = np.log2(errors[:-1] / errors[1:])
    assert rates[-1] == pytest.approx(order + 1, abs=0.1)
    assert rates[0] > order + 0.7


def random_cases(seed, count, largest):
    """Every problem with every operator in turn, and the rest by chance."""
    chance = random.Random(seed)
    kinds = itertools.product(("minife", "fenl", "manufactured"), OPERATORS, (1, 2))
    return [
        Case(
            problem,
            tuple(chance.randint(1, largest // order) for _ in "xyz"),
            order,
            chance.choice(DECOMPOSITIONS),
            operator,
            chance.choice((*PRECONDITIONERS, "multigrid")),
            tol=1e-12,
        )
        for problem, operator, order in itertools.islice(itertools.cycle(kinds), count)
    ]


def assert_same_answers(run, cases, **options):
    """The plainest method on one rank is the reference."""
    plain = [replace(case, operator="csr", decompose="node") for case in cases]
    expected = solves_of(run("fem_box", deck_of(plain), "--variant", "portable", backend="serial"))
    solves = solves_of(run("fem_box", deck_of(cases), **options))
    for case, solve, reference in zip(cases, solves, expected, strict=True):
        assert solve.norm == pytest.approx(reference.norm, rel=1e-9), case
        assert solve.error == pytest.approx(reference.error, rel=1e-4, abs=1e-9), case
        first = reference.residuals[:3]
        np.testing.assert_allclose(solve.residuals[:3], first, rtol=1e-7, atol=1e-9 * first[0])
        if case.precond == "multigrid":
            assert abs(solve.iterations - reference.iterations) <= 1, case


@pytest.mark.parametrize(
    ("ranks", "largest"), [(1, 19), (2, 19), pytest.param(2, 10, marks=pytest.mark.quick)]
)
def test_back_ends_give_the_same_answers(run, backend, ranks, largest):
    largest = 5 if backend == "check" else largest
    assert_same_answers(run, random_cases(ranks, 24, largest), ranks=ranks, backend=backend)


@pytest.mark.parametrize("ranks", [3, 5, 7, 13, 27])
def test_rank_counts_give_the_same_answers(run, ranks):
    cases = random_cases(ranks, 24, 9)
    if ranks > 5:
        cases = [replace(case, precond="multigrid") for case in cases[ranks % 5 :: 5]]
    tiny = [Case("fenl", (1, 1, 2), decompose=decompose) for decompose in DECOMPOSITIONS]
    assert_same_answers(run, cases + tiny, ranks=ranks)


def test_gathering_coarse_levels_changes_no_residual(run, backend):
    """Even sizes carry the correction to the ghosts, and odd ones exchange it."""
    ranks, scale = {"check": (7, 1), "serial": (5, 2), "openmp": (3, 2), "cuda": (4, 12)}[backend]
    even, odd = (16 * scale,) * 3, (15 * scale + 1 - scale % 2, 13 * scale, 9 * scale)
    cases = [
        Case("minife", even, tol=0, maxit=3),
        Case("minife", odd, 1, "elem", "csr", tol=0, maxit=3),
        Case("manufactured", (4 * scale, 5 * scale, 3 * scale), 2, "elem", tol=0, maxit=3),
        Case("manufactured", (8 * scale, 2 * scale, 3), 2, "node", "stored", tol=0, maxit=3),
    ]
    alone = solve_all(run, cases, backend="cuda" if backend == "cuda" else "serial")
    shared = solve_all(run, cases, ranks=ranks, backend=backend)
    for case in cases:
        np.testing.assert_allclose(shared[case].residuals, alone[case].residuals, rtol=1e-9)
    (line,) = shared[cases[0]].printed.lines("Ranks with nodes on each level")
    listed = [int(word) for word in line.split(":")[1].split()]
    assert listed[0] == ranks
    assert listed[-1] == 1
    if backend == "check":
        assert listed == [7, 7, 2, 1]


@pytest.mark.parametrize("operator", OPERATORS)
def test_threads_do_not_change_a_bit(run, operator):
    problem = "minife" if operator == "free" else "manufactured"
    deck = deck_of([Case(problem, (20, 35, 19), operator=operator)])
    one, three = (
        run("fem_box", deck, backend=None, threads=threads, output=True) for threads in (1, 3)
    )
    for name in ("/solution", "/residuals"):
        np.testing.assert_array_equal(one.dataset(name), three.dataset(name))


def test_multigrid_iterations_stay_level_on_any_box(run):
    cubes = [(n, n, n) for n in (8, 13, 17, 31, 33, 50, 65)]
    others = [(30, 20, 10), (200, 3, 3), (5, 97, 61), (43, 43, 2), (2, 2, 700), (700, 3, 2)]
    limits = {Case("minife", size, tol=1e-9): 9 for size in cubes}
    limits |= {Case("minife", size, tol=1e-9): 14 for size in others}
    for order, sizes in ((1, (7, 18, 41)), (2, (3, 8, 17))):
        limits |= {Case("manufactured", (n, n, n), order, tol=1e-9): 14 for n in sizes}
    for case, solve in solve_all(run, limits, backend=None).items():
        assert solve.iterations <= limits[case], case
