"""The vendors' products inside CG, and the sliced format's bytes."""

import itertools

import pytest
from fem_decks import PRECONDITIONERS, Case, deck_of, solves_of
from test_fem_unstructured import PROBLEMS, Deformed, assert_solves_match_the_model

FORMATS = {"mkl": ("csr",), "cusparse": ("csr", "sliced")}


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_vendor_s_product_matches_the_model(run, backend, ranks):
    """FENL's matrix changes at each step, and the smallest mesh leaves a rank with nothing."""
    if backend not in ("openmp", "cuda"):
        pytest.skip("one back end serves for each vendor")
    variant = "cusparse" if backend == "cuda" else "mkl"
    probe = run("fem_box", "", "--variant", variant, backend=backend, status=None)
    if probe.status == 1 and "not available in this build" in probe.error:
        pytest.skip(f"built without {variant}")
    meshes = [((6, 4, 3), 1, "node"), ((3, 2, 2), 2, "elem"), ((1, 1, 2), 1, "elem")]
    methods = itertools.product(PROBLEMS, meshes, FORMATS[variant], ("no", "yes"))
    cases = [
        Deformed(problem, *mesh, operator, PRECONDITIONERS[n % 3], 1e-12, eps=0.3, shuffle=shuffle)
        for n, (problem, mesh, operator, shuffle) in enumerate(methods)
    ]
    assert_solves_match_the_model(run, cases, "--variant", variant, ranks=ranks, backend=backend)


@pytest.mark.parametrize(
    ("variant", "backend", "deck", "message"),
    [
        ("cusparse", "serial", "", "not available on this back end"),
        ("mkl", "check", "", "not available on this back end"),
        ("mkl", "serial", "mesh 2 2 2\noperator sliced\nrun\n", "not available for operator"),
        ("mkl", "serial", "mesh 430 430 430\noperator csr\nrun\n", f"limit is {2**31 - 1}"),
    ],
)
def test_what_a_vendor_cannot_do_is_refused(run, variant, backend, deck, message):
    error = run("fem_box", deck, "--variant", variant, backend=backend, status=1).error
    assert message in error or (backend != "check" and "not available in this build" in error)


def test_slices_in_order_keep_almost_no_columns(run):
    cases = [Case("minife", (30,) * 3, 1, "node", name, "none", 0, 1) for name in ("csr", "sliced")]
    csr, sliced = (
        float(solve.printed.lines("Memory")[0].split()[3])
        for solve in solves_of(run("fem_box", deck_of(cases)))
    )
    assert csr - sliced > 4 * 24
