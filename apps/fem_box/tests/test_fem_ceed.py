"""The bake-off problems against libCEED's values, a dense model and theory."""

import random
import re
from dataclasses import replace

import fem_ceed_model
import numpy as np
import pytest
from fem_decks import BakeOff, deck_of, solves_of

# eps, order, N; L2 errors of BP1, BP3 and BP5; b'u and iterations to 1e-6 of BP3 and BP5.
LIBCEED = np.loadtxt(
    """
    0.3 1  6 5.523519e-2 1.290972e-1 1.917218e-1 2.458656864257 1.981426434889   26   33
    0.3 1 12 1.498938e-2 6.748615e-2 1.082738e-1 3.087932659511 2.747803530884   86  113
    0.3 2  6 9.797497e-3 2.078234e-2 2.504533e-2 3.604524367314 3.584804374441  116  139
    0.3 2 12 1.759042e-3 6.285137e-3 8.965058e-3 3.679817447198 3.669548894811  320  368
    0.3 4  6 4.395937e-4 1.062125e-3 1.263962e-3 3.700419802381 3.700309834458  402  443
    1   2  6 4.054084e-4 5.004872e-4 5.160756e-4 3.700713382322 3.701296358001    4    4
    1   2 12 5.723789e-5 6.303634e-5 6.352577e-5 3.701077471764 3.701113748619    4    4
    0.3 4 12 1.975275e-5 4.795256e-5 6.442349e-5 3.701090563278 3.701083432749 1028 1114
    0.3 6  6 1.188347e-5 3.048982e-5 3.723987e-5 3.701100418946 3.701100196728  777  825
    """.strip().splitlines()
)


@pytest.mark.parametrize(
    "rows",
    [LIBCEED[:-2], pytest.param(LIBCEED[-2:], marks=pytest.mark.slow)],
    ids=["small", "large"],
)
def test_libceeds_values_are_reproduced(run, rows):
    cases = [
        BakeOff(bp, int(order), (int(n),) * 3, eps, "jacobi" if bp == 1 else "none")
        for eps, order, n in rows[:, :3]
        for bp in (1, 3, 5)
    ]
    solves = solves_of(run("fem_box", deck_of(cases), backend="serial"))
    for number, row in enumerate(rows):
        mass, *laplacians = solves[3 * number : 3 * number + 3]
        assert [s.error for s in (mass, *laplacians)] == pytest.approx(row[3:6], rel=1e-6)
        assert [s.work[0] for s in laplacians] == pytest.approx(row[6:8], abs=2e-11)
        # With exact quadrature, a projection's error and b'u make up the square of u.
        assert mass.work[0] + mass.error**2 == pytest.approx(1 / 8, abs=1e-4)
        counts = [np.argmax(s.residuals <= 1e-6 * s.residuals[0]) for s in laplacians]
        assert counts == pytest.approx(row[8:], rel=0.02)  # rounding moves them by a few


def assert_like_the_model(cases, solves):
    for case, solve in zip(cases, solves, strict=True):
        error, work = fem_ceed_model.solve(case.bp, case.order, case.size, case.eps)
        assert solve.error == pytest.approx(error, rel=2e-6), case
        assert solve.work == pytest.approx([work] * (1 if case.bp % 2 else 3), abs=1e-10), case


@pytest.mark.parametrize("variant", ["tuned", "portable"])
def test_every_order_agrees_with_a_dense_model(run, backend, variant):
    """The meshes do not follow the kinks."""
    sizes = [(7, 3, 2), (5, 2, 3), (3, 2, 2), (3, 1, 2), (2, 2, 1), (2, 1, 1), (1, 1, 1), (1, 1, 1)]
    first = 0 if variant == "tuned" else 3
    cases = [
        BakeOff((first + n) % 6 + 1, n + 1, size, geometry="stored" if n % 3 else "recomputed")
        for n, size in enumerate(sizes)
    ]
    result = run("fem_box", deck_of(cases), "--variant", variant, backend=backend)
    assert_like_the_model(cases, solves_of(result))


@pytest.mark.parametrize(
    ("ranks", "on"),
    [pytest.param(2, "check", marks=pytest.mark.quick), (3, "serial"), (5, "serial")],
)
def test_ranks_and_numberings_leave_the_answer_alone(run, ranks, on):
    """Some ranks have nothing of the last two meshes."""
    cases = [
        replace(case, decompose=decompose, shuffle=shuffle)
        for case in (BakeOff(6, 1, (5, 3, 2)), BakeOff(3, 2, (2, 2, 1)), BakeOff(2, 1, (1, 1, 1)))
        for decompose, shuffle in (("node", ranks == 3), ("elem", ranks != 3))
    ]
    assert_like_the_model(cases, solves_of(run("fem_box", deck_of(cases), ranks=ranks, backend=on)))


def test_errors_and_their_limits_fall_with_order_plus_one(run):
    orders = [(1, 5), (3, 3), (5, 1), (5, 4)]
    cases = [BakeOff(bp, order, (n,) * 3, eps=1) for bp, order in orders for n in (4, 8)]
    solves = solves_of(run("fem_box", deck_of(cases), backend="serial"))
    for (_, order), coarse, fine in zip(orders, solves[::2], solves[1::2], strict=True):
        assert np.log2(coarse.error / fine.error) == pytest.approx(order + 1, abs=0.2)
        assert fine.printed.checks["l2_error"].limit < 12 * fine.error


@pytest.mark.parametrize("count", [40, pytest.param(1000, marks=pytest.mark.slow)])
def test_right_runs_pass_on_any_mesh_converged_or_not(run, count):
    pick = random.Random(count).choice
    # On one element, symmetry makes the interpolant unusually good.
    cases = [BakeOff(5, 2, (1, 1, 1)), BakeOff(3, 1, (1, 1, 1)), BakeOff(5, 1, (7, 2, 3), 0.001)]
    # Lobatto's rule misjudges the energy of u, and hex8 has no unknown for multigrid.
    cases += [BakeOff(5, 6, (13, 1, 1), tol=0, maxit=15), BakeOff(3, 3, (1, 40, 4), 1, "multigrid")]
    while len(cases) < count:
        order, size = pick(range(1, 9)), tuple(pick([1, 2, 2, 3, 5, 12, 40]) for _ in range(3))
        if np.prod(size) * (order + 1) ** 3 > 6000:
            continue
        tol, maxit = pick([(1e-12, 20000), (1e-2, 20000), (0, 1), (0, 20), (0, 300)])
        eps, precond = pick([1, 0.9, 0.3, 0.05, 0.001]), pick(["none", "jacobi", "multigrid"])
        cases.append(BakeOff(pick(range(1, 7)), order, size, eps, precond, tol, maxit))
    solves = solves_of(run("fem_box", deck_of(cases), backend="serial"))
    for case, solve in zip(cases, solves, strict=True):
        assert case.tol > 0 or solve.iterations == case.maxit
        assert solve.error < 1, case


def test_threads_leave_the_bits_alone(run):
    deck = deck_of([BakeOff(4, 3, (6, 5, 4), tol=0, maxit=10)])
    one, three = (run("fem_box", deck, threads=threads) for threads in (1, 3))
    assert one.checks == three.checks


def test_the_deck_reports_rates_of_all_nodes_and_components(run, inputs):
    deck = inputs / "fem_box" / "in.ceed"
    given = {"bp": 6, "order": 3, "nx": 4, "geometry": "recomputed", "tol": 0, "maxit": 7}
    result = run("fem_box", deck, "--repeat", 2, vars=given)
    foms, dofs = result.foms, 3 * 13 * 19 * 19
    assert result.lines(f"DoFs {dofs}:")
    assert "geometry recomputed" in result.lines("Laplacian")[0]
    assert foms["dof_rate"] * foms["solve_time"] == pytest.approx(7 * dofs, rel=1e-4)
    assert foms["dof_rate"] * foms["iteration_time"] == pytest.approx(dofs, rel=1e-4)
    product = float(result.lines("  operator ")[0].split()[1])
    assert foms["operator_rate"] * product == pytest.approx(dofs, rel=1e-3)
    assert "solve_rate" not in foms
    assert not run("fem_box", deck, "-skiprun").foms


def test_the_default_run_takes_under_300_bytes_a_dof(run, inputs):
    result = run("fem_box", inputs / "fem_box" / "in.ceed", backend="serial")
    held, peak = map(float, re.findall(r"(\S+) bytes a DoF", result.lines("Memory")[0]))
    factors = 6**3 * 48 * 6**3 / 25**3
    assert factors < held <= peak < 300
    assert result.foms["solve_rate"] * result.foms["solve_time"] == pytest.approx(25**3, rel=1e-4)


def test_a_missed_tolerance_fails_only_that_check(run):
    result = run("fem_box", BakeOff(3, 2, (6, 2, 2), maxit=3).commands(), status=2)
    assert [name for name, check in result.checks.items() if not check.passed] == ["residual"]
    assert not result.foms
