"""The program, as users run it. NumPy says what the answers are."""

import itertools
import time

import h5py
import numpy as np
import pytest

LAYOUTS = ["right", "left", "interleaved"]


@pytest.fixture
def gemm(run, inputs):
    """Runs a shipped deck by its name, or else the text of one."""

    def start(deck, *flags, **options):
        if deck.startswith("in."):
            deck = inputs / "gemm_batched" / deck
        return run("gemm_batched", deck, "--repeat", 1, *flags, **options)

    return start


def save(path, **arrays):
    with h5py.File(path, "w") as file:
        for name, array in arrays.items():
            file[name] = array
    return path


def random(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape)


def every_form(layouts):
    """A deck of many runs, each of which checks itself, and their number."""
    forms = itertools.product(
        layouts,
        ["double", "single"],
        ["n n", "n t", "t n", "t t"],
        [
            "size 7 13 5\nalpha 1\nbeta 1\nleading auto auto auto\nstride auto auto auto",
            "alpha -0.7\nbeta 0\nleading 14 15 16\nstride 0 auto auto",
            "size 3 1 40\nbeta 2.5\nleading auto auto auto\nstride auto 0 auto",
            "size 1 2 1\nstride auto auto auto",
            "alpha 0",
        ],
    )
    runs = [f"layout {a}\nprecision {b}\ntranspose {c}\n{d}\nrun\n" for a, b, c, d in forms]
    return "batch 37\n" + "".join(runs), len(runs)


@pytest.mark.quick
@pytest.mark.parametrize("variant", ["tuned", "portable"])
def test_every_form_verifies(gemm, backend, variant):
    deck, count = every_form(LAYOUTS)
    result = gemm(deck, "--variant", variant, backend=backend)
    assert len(result.lines("CHECK residual")) == count


def skip_without(gemm, variant, layout="right"):
    result = gemm(f"layout {layout}\nrun\n", "--variant", variant, status=None)
    if result.status == 1 and "variant is not available in" in result.error:
        pytest.skip(result.error)


def routines_of(result):
    return {line.split(": ")[1] for line in result.stdout.splitlines() if "Routine of" in line}


@pytest.mark.parametrize(
    ("variant", "routines"),
    [
        ("xsmm", {"gemm", "gemm with prefetch"}),
        ("blas", {"gemm"}),
        ("mkl", {"jit", "batch", "batch on MKL's threads"}),
    ],
)
def test_peers_verify_and_name_their_routine(gemm, variant, routines):
    skip_without(gemm, variant)
    deck, count = every_form(["right"])
    deck += (
        "alpha 2\nbatch 1\nsize 40 30 20\nrun\nbatch 0\nrun\nbatch 5\nstride 900 700 1300\nrun\n"
    )
    result = gemm(deck, "--variant", variant)
    assert len(result.lines("CHECK residual")) == count + 3
    assert {"none"} < routines_of(result) <= {"none", *routines}


@pytest.mark.parametrize(
    ("variant", "layout", "routine", "more"),
    [
        ("mkl", "interleaved", "compact", "transpose t n\nalpha -0.7\nrun\ntranspose n t\nrun\n"),
        ("xsmm", "interleaved", "packed", ""),
        ("xsmm", "left", "packed", ""),
    ],
)
def test_peers_take_packed_layouts(gemm, variant, layout, routine, more):
    skip_without(gemm, variant, layout)
    forms = ["size 3 1 40", "size 7 13 5", "beta 0\nleading 14 15 16", "precision single\nbeta 1"]
    deck = f"layout {layout}\nbatch 37\n" + "".join(f"{form}\nrun\n" for form in forms) + more
    result = gemm(deck, "--variant", variant)
    assert len(result.lines("CHECK residual")) == deck.count("run")
    assert routines_of(result) == {routine}
    refused = gemm(deck + "stride 0 auto auto\nrun\n", "--variant", variant, status=1)
    assert "not available for this problem" in refused.error
    assert "shared operand" in refused.error


@pytest.mark.parametrize("variant", ["blas", "mkl"])
def test_a_peer_refuses_a_layout_that_it_lacks(gemm, variant):
    skip_without(gemm, variant)
    error = gemm("layout left\nrun\n", "--variant", variant, status=1).error
    assert "not available in layout left; it needs layout right" in error


def test_cublas_verifies_on_a_gpu_and_is_refused_elsewhere(gemm, backend):
    deck, _ = every_form(["right"])
    result = gemm(deck, "--variant", "cublas", backend=backend, status=int(backend != "cuda"))
    assert backend == "cuda" or "not available without a GPU" in result.error


@pytest.mark.quick
@pytest.mark.parametrize(
    ("layout", "transa", "transb", "ranks"),
    [("right", "n", "t", 2), ("left", "t", "n", 1), ("interleaved", "t", "t", 1)],
)
def test_file_gives_numpys_product(gemm, tmp_path, backend, layout, transa, transb, ranks):
    a, b, c = random(41, 7, 5), random(41, 5, 13), random(41, 7, 13)
    path = save(
        tmp_path / "my matrices #1.h5",
        A=a.transpose(0, 2, 1) if transa == "t" else a,
        B=b.transpose(0, 2, 1) if transb == "t" else b,
        C=c,
    )
    settings = {
        "layout": layout,
        "transa": transa,
        "transb": transb,
        "alpha": 1.5,
        "beta": -2,
    }
    result = gemm(
        "in.file",
        vars={"input": path, **settings},
        backend=backend,
        ranks=ranks,
        output=True,
    )
    np.testing.assert_allclose(result.dataset("/C"), 1.5 * a @ b - 2 * c, rtol=0, atol=1e-14)


def test_file_of_other_types_with_a_shared_matrix(gemm, tmp_path):
    a, b = (100 * random(3, 4)).astype(">i2"), random(3, 4, 6).astype(np.float16)
    with h5py.File(tmp_path / "matrices.h5", "w") as file:
        file["A"] = a
        file.create_dataset("B", data=b, chunks=(2, 3, 3), compression="gzip", shuffle=True)
    c = gemm("in.file", vars={"precision": "single"}, ranks=5, output=True).dataset("/C")
    assert c.dtype == np.float32
    np.testing.assert_allclose(c, a.astype(float) @ b.astype(float), rtol=0, atol=1e-4)


@pytest.mark.parametrize("unread", ["alpha", "beta"])
def test_a_zero_factor_hides_nan(gemm, tmp_path, unread):
    a, c, nan = random(3, 4, 4), random(3, 4, 4) + 1, np.full((3, 4, 4), np.nan)
    save(
        tmp_path / "matrices.h5",
        A=nan if unread == "alpha" else a,
        B=a,
        C=nan if unread == "beta" else c,
    )
    result = gemm("in.file", vars={unread: 0}, output=True)
    np.testing.assert_allclose(result.dataset("/C"), c if unread == "alpha" else a @ a, atol=1e-15)


def test_hard_entries_verify(gemm, tmp_path):
    """Sums whose roundings all go one way, products that underflow, and zeros."""
    a, b = np.full((3, 2, 3000), 0.1), np.full((3, 3000, 2), 0.7)
    a[1], b[1], a[2] = 1e-22, 3e-22, 0
    save(tmp_path / "matrices.h5", A=a, B=b)
    for variant in ["tuned", "portable"]:
        assert (
            gemm("in.file", "--variant", variant, vars={"precision": "single"})
            .checks["residual"]
            .passed
        )


@pytest.mark.quick
def test_a_product_that_overflows_fails_and_prints_no_speed(gemm, tmp_path):
    a = np.ones((4, 2, 2))
    a[3] = 1e30
    save(tmp_path / "matrices.h5", A=a, B=a)
    result = gemm("in.file", vars={"precision": "single"}, ranks=2, status=2)
    assert not result.checks["residual"].passed
    assert not result.foms
    assert "GFLOP" not in result.stdout


SMALL = {"m": 5, "n": 3, "k": 4, "batch": 23, "alpha": 0.3, "beta": 0.7}


@pytest.mark.parametrize(
    ("ranks", "layout"),
    [
        (2, "left"),
        (3, "interleaved"),
        (5, "right"),
        pytest.param(7, "right", marks=pytest.mark.slow),
        pytest.param(13, "left", marks=pytest.mark.slow),
        pytest.param(27, "interleaved", marks=pytest.mark.slow),
    ],
)
def test_bits_depend_on_neither_ranks_nor_layout(gemm, ranks, layout):
    alone = gemm("in.gemm", vars=SMALL, backend="serial", output=True).dataset("/C")
    split = gemm("in.gemm", vars={**SMALL, "layout": layout}, ranks=ranks, output=True)
    assert alone.shape == (23, 5, 3)
    assert len(np.unique(alone)) == alone.size
    np.testing.assert_array_equal(split.dataset("/C"), alone)


def test_back_ends_agree_and_repeats_do_not_pile_up(gemm, backend):
    once = gemm("in.gemm", vars=SMALL, output=True)
    often = gemm(
        "in.gemm",
        "--repeat",
        3,
        vars={**SMALL, "calls": 2},
        backend=backend,
        output=True,
    )
    np.testing.assert_allclose(often.dataset("/C"), once.dataset("/C"), rtol=0, atol=1e-15)


@pytest.mark.quick
def test_any_size_may_be_zero(gemm, backend):
    sizes = ["0 3 3", "3 0 3", "0 0 0", "3 3 0"]
    deck = "batch 5\n" + "".join(f"layout {a}\nsize {b}\nrun\n" for a in LAYOUTS for b in sizes)
    result = gemm(deck + "batch 0\nsize 2 3 4\nrun\n", backend=backend, output=True)
    assert result.foms["gflops"] == 0
    assert result.dataset("/C").shape == (0, 2, 3)


def test_sweep_prints_one_table_whose_rates_follow_from_the_time(gemm):
    result = gemm("in.sweep", vars={"n": [3, 8, 20], "entries": 4000}, output=True)
    assert sum("GFLOP/s" in line and "GB/s" in line for line in result.stdout.splitlines()) == 1
    (table,) = result.tables("sweep")
    n, entries = table["n"], table["batch"] * table["n"] ** 2
    assert list(table["batch"]) == [445, 63, 10]
    np.testing.assert_allclose(table["GFLOP/s"] * table["time"] * 1e9, 2 * n * entries)
    np.testing.assert_allclose(table["GB/s"] * table["time"] * 1e9, 32 * entries)
    assert result.foms["time"] == pytest.approx(table["time"][-1], rel=1e-4)


def test_bytes_count_only_what_must_move(gemm):
    deck = "size 2 3 5\nbatch 10\nprecision single\nbeta 0\nstride 0 auto auto\nrun\n"
    foms = gemm(deck).foms
    assert foms["bandwidth"] * foms["time"] * 1e9 == pytest.approx(4 * (10 + 150 + 60), rel=1e-4)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("deck", "status", "text"),
    [
        ("size 3 -1 3", 1, "in.test:1:"),
        ("size 3 3 2147483648", 1, "2147483647"),
        ("layout rihgt", 1, "right"),
        ("precision single\nalpha 1e39", 1, "too large for single precision"),
        (
            "leading auto 7 auto",
            1,
            "leading dimension of B is 7; it must be at least 8",
        ),
        ("stride auto auto 63", 1, "stride of C is 63; it must be at least 64"),
        ("stride auto auto 0", 1, "only A and B can be shared"),
        ("layout left\nstride 100 auto auto", 1, "must be 0 or auto"),
        ("matrices file absent.h5", 1, "absent.h5"),
        ("batch 1000000000000", 3, "available"),
        (
            "size 2147483647 2147483647 2147483647\nbatch 281474976710656",
            3,
            "available",
        ),
    ],
)
def test_bad_settings_are_refused_at_once(gemm, deck, status, text):
    start = time.monotonic()
    assert text in gemm(deck + "\nrun\n", status=status).error
    assert time.monotonic() - start < 10


def spoiled(array, value):
    array[2, 1, 0] = value
    return array


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arrays", "text"),
    [
        ({"A": random(3, 2, 4)}, "/B"),
        (
            {"A": random(3, 2, 4), "B": random(3, 5, 2)},
            "/A [3, 2, 4] has 4 columns, but /B [3, 5, 2] has 5",
        ),
        ({"A": random(3, 2, 4), "B": random(2, 4, 2)}, "differ in batch size"),
        (
            {"A": random(3, 2, 4), "B": random(4, 2), "C": random(2, 2)},
            "/C [2, 2] does not fit",
        ),
        ({"A": random(4), "B": random(4, 2)}, "/A has 1 dimension;"),
        ({"A": random(2, 2) * 1j, "B": random(2, 2)}, "/A"),
        (
            {"A": random(2, 2), "B": spoiled(random(3, 2, 2), np.inf)},
            "/B[2, 1, 0] is inf",
        ),
    ],
)
def test_arrays_that_do_not_fit_are_named(gemm, tmp_path, arrays, text):
    save(tmp_path / "matrices.h5", **arrays)
    error = gemm("in.file", status=1).error
    assert "matrices.h5" in error
    assert text in error


def test_damaged_files_are_named(gemm, tmp_path):
    path = tmp_path / "matrices.h5"
    with h5py.File(path, "w") as file:
        file["A"] = random(8, 8)
        b = file.create_dataset("B", data=random(6, 8, 8), chunks=(1, 8, 8), compression="gzip")
        last_chunk = b.id.get_chunk_info(5).byte_offset
    whole = path.read_bytes()
    only_the_last_rank_sees = whole[: last_chunk + 9] + bytes(50) + whole[last_chunk + 59 :]
    for content, ranks in [
        (whole[:-100], 1),
        (b"1,2\n3,4\n", 1),
        (only_the_last_rank_sees, 3),
    ]:
        path.write_bytes(content)
        assert "matrices.h5" in gemm("in.file", ranks=ranks, status=1).error


def test_a_file_too_large_for_memory_is_refused_before_it_is_read(gemm, tmp_path):
    with h5py.File(tmp_path / "matrices.h5", "w") as file:
        for name in "AB":
            file.create_dataset(name, (2**40, 8, 8), "f8", chunks=(1, 8, 8))
    assert "available" in gemm("in.file", status=3).error


@pytest.mark.parametrize("allocation", [1, 4, 5])
def test_a_failed_allocation_ends_the_run(gemm, allocation):
    result = gemm("in.gemm", vars=SMALL, env={"QUERN_FAIL_ALLOCATION": allocation}, status=3)
    assert not result.foms


@pytest.mark.parametrize("fault", ["idle", "last matrix", "last column", "last term"])
@pytest.mark.parametrize("precision", ["double", "single"])
def test_a_spoiled_product_fails(run, fault, precision):
    deck = f"precision {precision}\nsize 5 9 300\nbatch 33\nrun\n"
    result = run("gemm_spoiled", deck, env={"GEMM_FAULT": fault}, status=2)
    assert not result.checks["residual"].passed


def test_the_longest_random_sum_can_fail(run):
    deck = "precision single\nsize 1 1 8000000\nbeta 1\nrun\n"
    assert run("gemm_spoiled", deck, "--repeat", 1).checks["residual"].limit < 1e-5
    run("gemm_spoiled", deck, "--repeat", 1, env={"GEMM_FAULT": "idle"}, status=2)


def test_a_sum_that_rounding_has_ruined_fails(gemm, tmp_path):
    with h5py.File(tmp_path / "matrices.h5", "w") as file:
        for name, shape in ("A", (1, 20_000_000)), ("B", (20_000_000, 1)):
            file.create_dataset(name, shape, "f4", fillvalue=1)
    result = gemm("in.file", "--variant", "portable", vars={"precision": "single"}, status=2)
    assert result.checks["residual"].value == pytest.approx(1 - 2**24 / 2e7, rel=1e-4)


@pytest.mark.parametrize(("a", "b"), [(1, 1e307), (1e300, 1e-320)])
def test_extreme_scales_raise_no_false_alarm(gemm, tmp_path, backend, a, b):
    save(tmp_path / "matrices.h5", A=a * np.eye(64), B=np.full((64, 64), b))
    assert (gemm("in.file", output=True, backend=backend).dataset("C") == a * b).all()


def test_a_factor_may_round_to_zero(gemm, backend):
    result = gemm("precision single\nalpha 1e-50\nbeta 1e-60\nrun\n", output=True, backend=backend)
    assert not result.dataset("C").any()
