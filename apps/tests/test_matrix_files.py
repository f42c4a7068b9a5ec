"""Matrices as MATLAB, Octave and netCDF save them give the right result, or a refusal."""

import h5py
import numpy as np
import pytest

RNG = np.random.default_rng(3)
MULTIPLY = "matrices file m\nrun\n"


def save_as_matlab(path, **arrays):
    """What `save -v7.3` writes: a header of 512 bytes, reversed axes, and a class."""
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file[name] = array.T
            file[name].attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def multiply(run, **options):
    return run("gemm_batched", MULTIPLY, "--repeat", 1, output=True, **options)


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_matlabs_pages_are_multiplied_in_matlabs_order(run, tmp_path, backend, ranks):
    a, b = RNG.normal(size=(4, 4, 5)), RNG.normal(size=(4, 4, 5))
    save_as_matlab(tmp_path / "m", A=a, B=b)
    found = multiply(run, ranks=ranks, backend=backend).dataset("C")
    np.testing.assert_allclose(found, np.einsum("ikp,kjp->pij", a, b), atol=1e-14)


@pytest.mark.parametrize("ranks", [1, 2, 5])
@pytest.mark.parametrize("writer", ["matlab", "octave"])
def test_a_tall_matrix_is_factorised_as_it_was_saved(run, tmp_path, backend, ranks, writer):
    a = RNG.normal(size=(41, 4))
    if writer == "matlab":
        save_as_matlab(tmp_path / "m", A=a)
    else:
        with h5py.File(tmp_path / "m", "w") as file:
            file["A/value"] = a.T
            file["A"].attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
    result = run("gram_schmidt", "read_matrix m\nrun\n", output=True, ranks=ranks, backend=backend)
    np.testing.assert_allclose(result.dataset("Q") @ result.dataset("R"), a, atol=1e-14)


def test_a_large_chunked_matrix_is_read_in_pieces(run, tmp_path):
    a = RNG.normal(size=(400_003, 3))
    with h5py.File(tmp_path / "m", "w") as file:
        file.create_dataset("A", data=a, chunks=(70, 2))
    result = run("gram_schmidt", "read_matrix m\nrun\n", "--repeat", 1, output=True, ranks=3)
    np.testing.assert_allclose(result.dataset("Q") @ result.dataset("R"), a, atol=1e-12)


def save_packed(path, stored, **attributes):
    with h5py.File(path, "w") as file:
        file["A"], file["B"] = stored, np.eye(2)
        file["A"].attrs.update(attributes)


def test_packed_values_are_unpacked(run, tmp_path):
    stored = np.int16([[1000, 2000], [3000, -4000]])
    save_packed(tmp_path / "m", stored, scale_factor=1e-3, add_offset=5.0, _FillValue=np.int16(-1))
    np.testing.assert_allclose(multiply(run).dataset("C")[0], [[6, 7], [8, 1]])
    save_packed(tmp_path / "m", np.int8([[1, 2], [3, -1]]), _Unsigned="true")
    assert multiply(run).dataset("C")[0, 1, 1] == 255


@pytest.mark.parametrize(
    "mark", [{"_FillValue": -9.0}, {"missing_value": [7.0, -9.0]}, {"valid_range": [0.0, 5.0]}]
)
def test_a_missing_value_is_refused_with_its_place(run, tmp_path, mark):
    save_packed(tmp_path / "m", np.array([[1.0, 2], [-9, 3]]), **mark)
    assert "/A[1, 0] is missing" in multiply(run, status=1, ranks=2).error


def test_what_cannot_be_read_is_named(run, tmp_path):
    def error():
        return run("gram_schmidt", "read_matrix m\n", status=1).error

    path = tmp_path / "m"
    path.write_bytes(b"MATLAB 5.0 MAT-file".ljust(200))
    assert "-v7.3" in error()
    path.write_bytes(b"CDF\1".ljust(200))
    assert "classic netCDF" in error()
    with h5py.File(path, "w") as file:
        file.create_dataset("A", data=np.eye(400, 4), compression="lzf")
    assert "compressed with lzf" in error()
    for attribute, cause in ("MATLAB_sparse", "is sparse"), ("MATLAB_class", "class char"):
        save_as_matlab(path, A=np.eye(3))
        with h5py.File(path, "r+") as file:
            file["A"].attrs[attribute] = np.bytes_("char")
        assert cause in error()
