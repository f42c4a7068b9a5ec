"""in.arnoldi as a user runs it, judged by NumPy."""

import re

import numpy as np
import pytest


@pytest.fixture
def arnoldi(run, inputs):
    def start(variables, *flags, **options):
        deck = inputs / "gram_schmidt" / "in.arnoldi"
        return run("gram_schmidt", deck, "--repeat", 1, *flags, vars=variables, **options)

    return start


def assert_numpys_basis(result, block):
    """Householder QR of [Q, DQ], block by block, from the same first block."""
    q, r = result.dataset("Q"), result.dataset("R")
    rows, cols = q.shape
    d = np.linspace(0.1, 1, rows)[:, None]
    expected = q[:, :block]
    while expected.shape[1] < cols:
        expected, triangle = np.linalg.qr(np.hstack([expected, d * expected[:, -block:]])[:, :cols])
        expected *= np.sign(np.diag(triangle))
    np.testing.assert_allclose(q, expected, rtol=0, atol=1e-13)
    np.testing.assert_allclose(r[:, block:], q.T @ (d * q[:, :-block]), rtol=0, atol=1e-14)


def reductions(result):
    return int(result.lines("Cost:")[0].split()[1])


@pytest.mark.quick
def test_the_default_step_takes_one_reduction(arnoldi, backend):
    result = arnoldi({"rows": 1203, "cols": 7}, backend=backend, output=True)
    assert result.dataset("Q").shape == (1203, 7)
    assert_numpys_basis(result, 1)
    assert result.lines("Method:") == ["Method: dcgs2 (chosen by auto)"]
    assert reductions(result) == 7
    assert result.foms["time"] > 0
    assert set(result.checks) == {"orthogonality", "arnoldi_relation"}


@pytest.mark.parametrize(("ranks", "block", "expected"), [(2, 1, 27), (3, 4, 7)])
def test_a_plain_step_takes_two(arnoldi, ranks, block, expected):
    sizes = {"rows": 1203, "cols": 14, "block": block, "method": "cgs2"}
    result = arnoldi(sizes, ranks=ranks, output=True)
    assert_numpys_basis(result, block)
    assert reductions(result) == expected


def test_ranks_without_rows_and_a_block_wider_than_the_basis(run):
    deck = "".join(f"arnoldi 4 4 block {block}\nrun\n" for block in (9, 2, 1))
    result = run("gram_schmidt", deck, ranks=5, backend="serial", output=True)
    assert result.lines("Basis:") == ["Basis: 4 of 4 columns"] * 3
    assert_numpys_basis(result, 1)


@pytest.mark.parametrize("variant", ["blas", "mkl", "cublas"])
def test_the_vendors_take_the_same_steps_with_gemv(run, backend, variant):
    if backend != ("cuda" if variant == "cublas" else "openmp"):
        pytest.skip("not this variant's back end")
    deck = "arnoldi 50 4 cond 1\nrun\narnoldi 50 7 block 3\nrun\narnoldi 1203 9\nrun\n"
    options = {"backend": backend, "ranks": 2, "output": True, "status": None}
    result = run("gram_schmidt", deck, "--variant", variant, **options)
    if result.errors and re.search("not available in this build|cannot load", result.error):
        pytest.skip(result.error)
    assert result.status == 0
    assert_numpys_basis(result, 1)
    assert [line.split()[1] for line in result.lines("Basis:")] == ["1", "7", "9"]
    assert result.lines("Method:")[-1] == "Method: cgs2 (chosen by auto)"


@pytest.mark.parametrize("block", [1, 3])
def test_the_identity_breaks_down_after_the_first_block(arnoldi, block):
    result = arnoldi({"rows": 100, "cols": 8, "block": block, "cond": 1}, output=True)
    q = result.dataset("Q")
    np.testing.assert_allclose(q.T @ q, np.diag(np.arange(8) < block), rtol=0, atol=1e-15)
    assert result.lines("Basis:")[0].startswith(f"Basis: {block} of 8 columns; the others")


@pytest.mark.parametrize(
    ("fault", "check", "other"),
    [
        ("no reduction", "orthogonality", None),
        ("wrong coefficient", "arnoldi_relation", "orthogonality"),
    ],
)
def test_a_spoiled_process_fails(run, fault, check, other):
    deck = "arnoldi 1000 6\nrun\n"
    result = run("gram_schmidt_spoiled", deck, env={"QR_FAULT": fault}, ranks=2, status=2)
    assert not result.checks[check].passed
    assert other is None or result.checks[other].passed
    assert not result.foms


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"method": "tsqr"}, "auto, cgs2 or dcgs2, not tsqr"),
        ({"method": "dcgs2", "block": 2}, "one column at a time"),
        ({"block": 0}, "block width"),
        ({"rows": 5}, "as many rows"),
    ],
)
def test_a_bad_deck_is_refused(arnoldi, variables, message):
    assert message in arnoldi(variables, status=1).error
