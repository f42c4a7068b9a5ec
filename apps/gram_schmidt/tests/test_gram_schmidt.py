"""The program as a user runs it, judged by NumPy."""

import re

import h5py
import numpy as np
import pytest

METHODS = ["mgs", "cgs2", "dcgs2", "cholqr2", "scholqr3", "tsqr", "auto"]


@pytest.fixture
def qr(run, inputs):
    def start(deck, *flags, **options):
        shipped = deck.startswith("in.")
        deck = inputs / "gram_schmidt" / deck if shipped else deck
        return run("gram_schmidt", deck, "--repeat", 1, *flags, **options)

    return start


@pytest.fixture
def save(tmp_path):
    def write(a, name="matrix.h5", dataset="A", **options):
        with h5py.File(tmp_path / name, "w") as file:
            file.create_dataset(dataset, data=a, **options)
        return tmp_path / name

    return write


def conditioned(rows, cols, cond):
    random = np.random.default_rng(5)
    u = np.linalg.qr(random.standard_normal((rows, cols)))[0]
    v = np.linalg.qr(random.standard_normal((cols, cols)))[0]
    return u * np.geomspace(1, 1 / cond, cols) @ v.T


def loss_of(q):
    return np.linalg.norm(np.eye(q.shape[1]) - q.T @ q, 2)


def assert_numpys_factors(result, a):
    q, r = np.linalg.qr(a)
    signs = np.sign(np.diag(r))
    np.testing.assert_allclose(result.dataset("Q"), q * signs, rtol=0, atol=1e-12)
    np.testing.assert_allclose(
        result.dataset("R"), (r.T * signs).T, rtol=0, atol=1e-13 * np.abs(r).max()
    )


def product(result):
    return result.dataset("Q") @ result.dataset("R")


def cost(result):
    return [int(n) for n in re.findall(r"\d+", result.lines("Cost:")[-1])[:4]]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_users_matrix_gets_numpys_factors(qr, save, backend, ranks):
    a = np.random.default_rng(1).integers(-99, 99, (1203, 7), dtype=np.int16)
    path = save(a, "my matrix.h5", chunks=(100, 3), compression="gzip")
    result = qr("in.file", vars={"input": path}, backend=backend, ranks=ranks, output=True)
    assert_numpys_factors(result, a.astype(float))
    assert result.lines("Method:") == ["Method: cholqr2 (chosen by auto)"]
    assert result.foms["time"] > 0
    assert set(result.checks) == {"orthogonality", "residual"}


@pytest.mark.parametrize("ranks", [2, 5, 7])
def test_any_number_of_ranks_gives_the_one_rank_answer(qr, save, ranks):
    """With 27 ranks some have no rows, and from 5 all have fewer rows than columns."""
    a = conditioned(23, 6, 100)
    save(a)
    runs = "".join(f"method {method}\nrun\n" for method in [*METHODS, "tsqr"])
    deck = f"matrix prescribed 20011 3 cond 1e5\n{runs}read_matrix matrix.h5\n{runs}"
    assert_numpys_factors(qr(deck, ranks=ranks, backend="serial", output=True), a)


@pytest.mark.parametrize("matrix", ["random", "prescribed", "krylov"])
def test_generated_matrices_ignore_the_rank_count(qr, backend, matrix):
    if backend not in ("check", "cuda"):
        pytest.skip("the reference runs on a host back end")
    sizes = {"rows": 1031, "cols": 5, "matrix": matrix}
    one = qr("in.qr", vars=sizes, output=True)
    three = qr("in.qr", vars=sizes, output=True, ranks=3, backend=backend)
    np.testing.assert_allclose(product(three), product(one), rtol=0, atol=1e-14)


@pytest.mark.parametrize("rows", [12, 5003])
def test_the_prescribed_matrix_has_its_singular_values(qr, rows):
    result = qr("in.qr", vars={"rows": rows, "cols": 12, "cond": 1e8}, output=True)
    values = np.linalg.svd(product(result), compute_uv=False)
    np.testing.assert_allclose(values, np.geomspace(1, 1e-8, 12), rtol=1e-6)
    assert result.lines("Rank:") == ["Rank: 12 of 12, condition number 1e+08"]


def test_the_lauchli_matrix_defeats_only_cholqr2(qr):
    sizes = {"rows": 40, "cols": 16, "matrix": "lauchli", "cond": 4e10}
    methods = ["mgs", "cgs2", "dcgs2", "scholqr3", "tsqr", "auto"]
    result = qr("in.methods", vars={**sizes, "method": methods}, output=True)
    expected = np.vstack([np.ones(16), 1e-10 * np.eye(39, 16)])
    np.testing.assert_allclose(product(result), expected, rtol=1e-14, atol=1e-24)
    losses = result.tables("sweep")[0]["loss"]
    assert 9e-11 < losses[0] < 1e-10
    assert max(losses[1:]) < 2e-15
    failed = qr("in.qr", vars={**sizes, "method": "cholqr2"}, status=2, ranks=2)
    assert "cholqr2 cannot go on: column 1 " in failed.error


def test_the_krylov_matrix_holds_powers_of_a_diagonal(qr):
    sizes = {"rows": 91, "cols": 6, "matrix": "krylov", "block": 4}
    a = product(qr("in.qr", vars=sizes, output=True))
    d = np.linspace(0.1, 1, 91)[:, None]
    expected = np.hstack([a[:, :1] * d ** np.arange(4), a[:, 4:5] * d ** np.arange(2)])
    np.testing.assert_allclose(a, expected, rtol=0, atol=1e-14)
    assert abs(np.corrcoef(a[:, 0], a[:, 4])[0, 1]) < 0.5


@pytest.mark.parametrize("rows", [10000, 70000])
def test_auto_is_accurate_at_every_condition_number(qr, backend, rows):
    if backend in ("serial", "check"):
        pytest.skip("the same kernels run on openmp")
    result = qr("in.conditions", vars={"rows": rows}, backend=backend, output=True)
    table = result.tables("sweep")[0]
    assert len(table["loss"]) == 9
    assert max(*table["loss"], *table["residual"], loss_of(result.dataset("Q"))) < 1e-14


@pytest.mark.parametrize("variant", ["tuned", "portable"])
def test_mgs_loses_what_is_expected_of_it(qr, variant):
    expected = {1e2: 9.6e-15, 1e6: 5.3e-11, 1e10: 4.9e-7, 1e14: 3.3e-3}
    sizes = {"rows": 10000, "method": "mgs", "cond": list(expected)}
    result = qr("in.conditions", "--variant", variant, vars=sizes, output=True)
    losses = result.tables("sweep")[0]["loss"]
    assert np.all(np.abs(np.log10(losses / list(expected.values()))) < 1)
    assert losses[-1] == pytest.approx(loss_of(result.dataset("Q")), rel=0.02)


def test_costs_follow_the_methods(qr):
    m, n = 1000, 32
    sizes = {"rows": m, "cols": n}
    classic = qr("in.qr", "--variant", "portable", vars={**sizes, "method": "mgs"})
    assert cost(classic) == [
        n * (n + 1) // 2,
        2 * m * n * n,
        m * n * (n + 1) // 2 + n * n,
        2 * m * n * n + m * n + 2 * n,
    ]
    table = qr("in.methods", vars=sizes, output=True).tables("sweep")[0]
    assert list(table["reductions"]) == [n, 2 * n - 1, n, 2, 3, 2, 2]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("variant", ["blas", "mkl", "lapack", "cublas", "cusolver"])
def test_the_vendors_variants_give_the_same_factors(qr, save, backend, variant, ranks):
    if backend != ("cuda" if variant.startswith("cu") else "openmp"):
        pytest.skip("not this variant's back end")
    a = conditioned(26, 9, 10)  # the last of three ranks has fewer rows than columns
    save(a)
    runs = "".join(f"method {method}\nrun\n" for method in ["auto", "dcgs2", "cgs2", "cholqr2"])
    deck = f"matrix random 2 2\n{runs}read_matrix matrix.h5\n{runs}"  # and here it has none
    options = {"backend": backend, "ranks": ranks, "output": True, "status": None}
    result = qr(deck, "--variant", variant, **options)
    if result.errors and re.search("not available in this build|cannot load", result.error):
        pytest.skip(result.error)
    assert result.status == 0
    assert_numpys_factors(result, a)
    ran = ["tsqr"] * 4 if variant in ("lapack", "cusolver") else ["mgs", "mgs", "cgs2", "cholqr2"]
    assert [line.split()[1] for line in result.lines("Method:")] == 2 * ran
    assert "in place of dcgs2" in result.warnings[0]


@pytest.mark.quick
def test_a_deficient_matrix_gets_an_orthonormal_q_and_its_rank(qr, save, backend):
    a = conditioned(9, 7, 10)
    a[:, 0], a[:, 3], a[:, 6] = 0, a[:, 1], a[:, 2] - 3 * a[:, 4]
    save(a)
    result = qr("in.file", ranks=5, backend=backend, output=True)
    assert loss_of(result.dataset("Q")) < 2e-15
    np.testing.assert_allclose(product(result), a, rtol=0, atol=2e-15)
    assert result.lines("Method:") == ["Method: tsqr (chosen by auto)"]
    assert result.lines("Rank:")[0].startswith("Rank: 4 of 7")


def test_the_orthogonality_check_can_fail(qr, save):
    """Kahan's triangle is singular to rounding, though no pivot is small."""
    n, angle = 100, 1.0
    kahan = np.sin(angle) ** np.arange(n)[:, None] * (
        np.eye(n) - np.cos(angle) * np.triu(np.ones((n, n)), 1)
    )
    save(conditioned(150, n, 1) @ kahan)
    result = qr("in.file", vars={"method": "mgs"}, status=2)
    assert not result.checks["orthogonality"].passed
    assert result.checks["residual"].passed
    assert not result.foms


@pytest.mark.parametrize(
    ("fault", "method", "check"),
    [
        ("idle", "auto", "residual"),
        ("wrong lane", "auto", "residual"),
        ("last row", "cholqr2", "residual"),
        ("no reduction", "cholqr2", "orthogonality"),
        ("no reduction", "mgs", "orthogonality"),
        ("no update", "dcgs2", "orthogonality"),
    ],
)
def test_a_spoiled_factorisation_fails(run, fault, method, check):
    deck = f"matrix random 1000 6\nmethod {method}\nrun\n"
    result = run("gram_schmidt_spoiled", deck, env={"QR_FAULT": fault}, ranks=2, status=2)
    assert not result.checks[check].passed
    assert not result.foms


@pytest.mark.parametrize("scale", [1e-311, 1e-316])
def test_subnormal_numbers_have_the_digits_they_have(qr, save, backend, scale):
    a = conditioned(100, 4, 10) * scale
    save(a)
    result = qr("in.file", backend=backend, output=True)
    assert result.checks["residual"].limit < 1000 * 5e-324 / scale
    assert np.abs(result.dataset("Q") @ result.dataset("R") - a).max() <= 8 * 5e-324


@pytest.mark.parametrize("variant", ["tuned", "blas"])
def test_a_long_constant_column_raises_no_false_alarm(qr, save, variant):
    save(np.full((3_000_001, 1), 0.1))
    result = qr("in.file", "--variant", variant, status=None)
    if result.status == 1 and "not available" in result.error:
        pytest.skip(result.error)
    assert result.status == 0
    assert result.checks["orthogonality"].limit < 1e-9


@pytest.mark.parametrize(
    ("deck", "status", "message"),
    [
        ("matrix random 3 4", 1, "at least as many rows as columns"),
        ("matrix random 0 4", 1, "row count"),
        ("matrix random 9223372036854775807 4", 1, "row count"),
        ("matrix random 9999 4097", 1, "4096"),
        ("matrix prescribed 9 4 cond 0.5", 1, "condition number"),
        ("matrix lauchli 4 4", 1, "more rows than columns"),
        ("matrix random 1099511627776 4096", 3, "available"),
        ("method cholqr", 1, "cholqr2"),
        ("run", 1, "no matrix yet"),
    ],
)
def test_a_bad_deck_is_refused(qr, deck, status, message):
    assert message in qr(f"{deck}\n", status=status).error


@pytest.mark.parametrize(
    ("damage", "status", "message"),
    [
        ("missing", 1, "matrix.h5"),
        ("foreign", 1, "matrix.h5"),
        ("truncated", 1, "matrix.h5"),
        ("misnamed", 1, "/A"),
        ("text", 1, "/A"),
        ("vector", 1, "[rows, cols]"),
        ("wide", 1, "as many rows"),
        ("empty", 1, "0 columns"),
        ("nan", 1, "/A[97, 2] is"),
        ("huge", 3, "available"),
    ],
)
def test_a_bad_file_is_named(qr, save, damage, status, message):
    a = np.ones((100, 4))
    a[97, 2] = np.nan
    arrays = {"text": np.full((3, 2), b"x"), "vector": a[0], "wide": a[:3]}
    path = save({**arrays, "empty": a[:, :0]}.get(damage, a))
    if damage == "missing":
        path.unlink()
    elif damage == "foreign":
        path.write_text("1,2\n3,4\n")
    elif damage == "truncated":
        path.write_bytes(path.read_bytes()[:-1000])
    elif damage == "misnamed":
        save(a, dataset="B")
    elif damage == "huge":
        save(None, shape=(2**50, 8), chunks=(8, 8), dtype="f8")
    ranks = 3 if damage in ("nan", "truncated") else 1
    assert message in qr("in.file", ranks=ranks, status=status).error
