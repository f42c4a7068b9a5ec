"""Stopping rules, reports and refusals."""

import re

import pytest
from fem_decks import OPERATORS, BakeOff, Case, deck_of, runs_of, solves_of


@pytest.mark.quick
def test_tol_zero_takes_exactly_maxit_iterations(run, backend):
    """The second goes on long after its residual has vanished."""
    cases = [
        Case("minife", (12, 9, 7), precond="none", tol=0, maxit=3),
        Case("minife", (2, 2, 2), precond="jacobi", tol=0, maxit=200),
        Case("manufactured", (1, 1, 1), tol=0, maxit=4),
    ]
    solves = solves_of(run("fem_box", deck_of(cases), backend=backend))
    assert [len(solve.residuals) - 1 for solve in solves] == [3, 200, 4]


@pytest.mark.parametrize(
    ("deck", "check"),
    [
        (deck_of([Case("minife", (9, 9, 9), precond="none", maxit=5)]), "residual"),
        ("newton maxit 1\n" + deck_of([Case("fenl", (3, 3, 3))]), "newton_residual"),
    ],
    ids=["cg", "newton"],
)
def test_missing_a_tolerance_fails_without_figures(run, deck, check):
    result = run("fem_box", deck, ranks=2, status=2)
    assert not result.checks[check].passed
    assert not result.foms
    assert not result.lines("Phase times")


def test_reports_keep_stored_and_matrix_free_figures_apart(run):
    cases = [Case("minife", (20,) * 3, 1, "node", name, "none", 0, 65) for name in OPERATORS]
    csr, sliced, stored, free = runs_of(run("fem_box", deck_of(cases)))
    times = {"setup_time", "assembly_time", "product_time", "iteration_time", "solve_time"}
    for part in (csr, sliced, stored):
        assert set(part.foms) == times | {"minife_mflops"}
        flops = 1e6 * part.foms["minife_mflops"] * part.foms["solve_time"]
        assert flops == pytest.approx(3.67695e7, rel=1e-4)
        assert "226981 non-zeros" in part.stdout
    assert set(free.foms) == times | {"minife_equivalent_mflops"}
    for phase in ("mesh", "graph", "assembly", "boundary", "operator", "halo", "solve"):
        assert float(free.lines(f"  {phase} ")[0].split()[1]) >= 0


@pytest.mark.parametrize("name", ["in.fenl", "in.manufactured"])
def test_shipped_decks_write_their_results(run, inputs, name):
    given = {"nx": 3, "ny": 4, "nz": 5, "order": 2, "precond": "jacobi"}
    result = run("fem_box", inputs / "fem_box" / name, "--repeat", 2, vars=given, output=True)
    assert result.dataset("/solution").shape == (7 * 9 * 11,)
    residuals = result.dataset("/residuals")
    assert residuals[-1] < 1e-6 * residuals[0]


def test_many_runs_hold_the_same_memory(run):
    cases = [Case("fenl", (6, 5, 4), operator=name) for name in OPERATORS]
    lines = run("fem_box", deck_of([*cases, Case("fixture", (9, 9, 9))] * 3)).lines("Memory")
    assert lines[4:8] == lines[8:12]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("deck", "message"),
    [
        ("run", "there is no mesh"),
        ("mesh 4 0 4", "ny"),
        ("mesh 4 4 99999999999999999999", "nz"),
        ("mesh 4 4 4 order 9", "order"),
        ("mesh 4 4 4 order 3\nrun", "order 3 is for bp1"),
        ("problem bp3\nmesh 4 4 4\noperator csr\nrun", "matrix-free"),
        ("mesh 4 4 4 bubble 0 6 0", "bubble"),
        ("operator crs", "csr"),
        ("cg tol nan", "tol"),
        ("cg maxit -1", "maxit"),
        ("mesh 1 1 1 order 2 bubble 0 0 5.19\nrun", "inside out along z"),
    ],
)
def test_bad_input_is_named(run, deck, message):
    assert message in run("fem_box", deck + "\n", status=1).error


@pytest.mark.parametrize(
    ("size", "ranks"), [((10**6,) * 3, 1), ((9000, 9000, 9000), 3)], ids=["largest", "large"]
)
def test_a_mesh_too_large_for_the_memory_is_refused(run, size, ranks):
    result = run(
        "fem_box", deck_of([Case("minife", size, 2, operator="csr")]), ranks=ranks, status=3
    )
    assert re.search(r"needs .* available", result.error)
    assert not result.lines("Problem")


@pytest.mark.parametrize(
    ("case", "ranks"),
    [
        (BakeOff(5, 3, (341, 341, 85)), 1),
        (BakeOff(4, 8, (10**6,) * 3, precond="multigrid"), 2),
    ],
    ids=["first", "largest"],
)
def test_too_many_nodes_for_the_tensor_operator_are_refused(run, case, ranks):
    """The first has exactly 2^28."""
    result = run("fem_box", case.commands(), ranks=ranks, status=1)
    assert f"the limit is {2**28 - 1}" in result.error
    assert not result.lines("Problem")
