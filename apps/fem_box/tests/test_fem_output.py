"""The cells that VTK reads from the results, and what writing them costs."""

import os
import sys

import h5py
import numpy as np
import pytest
from scipy.interpolate import BarycentricInterpolator

PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""
EPS = 0.3
MESH = ("Points", "Connectivity", "Offsets", "Types")


def solved(run, problem, size, order, more="", **options):
    mesh = f"{' '.join(map(str, size))} order {order} kershaw {EPS} {more}"
    deck = f"problem {problem}\nmesh {mesh}\nprecond jacobi\ncg tol 1e-12\nrun\n"
    return run("fem_box", deck, output=True, **{"backend": "serial"} | options)


def kershaw(x, y, z):
    middle = EPS / 2 + (1 - EPS) * np.interp(6 * x, [0, 1, 2, 4, 5, 6], [0, 0, 1, 0, 1, 1])
    return [x, *(np.interp(s, [0, 0.5, 1], [0, middle, 1]) for s in (y, z))]


def interpolated(values, nodes, place):
    """Of values [z, y, x, ...] at the nodes, at a place (x, y, z) in the unit cube."""
    for t in place[::-1]:
        values = BarycentricInterpolator(nodes, values)(t)
    return values


def assert_vtk_draws_the_nodal_solution(result, size, order):
    """Returns places inside the cells, and the field that VTK finds there."""
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    sizes = pytest.importorskip("vtkmodules.vtkFiltersVerdict").vtkCellSizeFilter()
    reference = pytest.importorskip("vtkmodules.vtkCommonCore").reference
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    reader.SetFileName(str(result.output))
    sizes.SetInputConnection(reader.GetOutputPort())
    sizes.Update()
    mesh = sizes.GetOutputDataObject(0)
    mesh = mesh.GetPartition(0) if mesh.IsA("vtkPartitionedDataSet") else mesh
    volumes = to_numpy(mesh.GetCellData().GetArray("Volume"))
    assert len(volumes) == np.prod(size)
    assert volumes.min() > 0
    assert volumes.sum() == pytest.approx(1, abs=1e-12)

    field = to_numpy(mesh.GetPointData().GetArray("solution"))
    nodal = result.dataset("/solution")
    assert nodal.shape == field.shape
    nodal = nodal.reshape(*(order * n + 1 for n in size[::-1]), *nodal.shape[1:])
    lobatto = (np.r_[-1, np.polynomial.Legendre.basis(order).deriv().roots().real, 1] + 1) / 2
    random, points, values = np.random.default_rng(1), [], []
    for number, (k, j, i) in enumerate(np.ndindex(*size[::-1])):
        cell, place = mesh.GetCell(number), random.random(3)
        assert cell.GetCellType() == {1: 12, 2: 29}.get(order, 72)
        point, weights = np.empty(3), np.empty((order + 1) ** 3)
        cell.EvaluateLocation(reference(0), place, point, weights)
        ids = [cell.GetPointId(n) for n in range(len(weights))]
        corners = [kershaw(*np.add((i, j, k), step[::-1]) / size) for step in np.ndindex(2, 2, 2)]
        expected = interpolated(np.reshape(corners, (2, 2, 2, 3)), [0, 1], place)
        np.testing.assert_allclose(point, expected, rtol=0, atol=1e-12)
        own = nodal[tuple(slice(order * e, order * (e + 1) + 1) for e in (k, j, i))]
        points.append(point)
        values.append(weights @ field[ids])
        np.testing.assert_allclose(values[-1], interpolated(own, lobatto, place), atol=1e-11)
    return np.array(points), np.array(values)


@pytest.mark.parametrize(("problem", "order"), [("bp1", 8), ("bp6", 7)])
def test_vtk_finds_the_exact_solution_inside_lagrange_cells(run, problem, order):
    result = solved(run, problem, (6, 2, 2), order)
    points, values = assert_vtk_draws_the_nodal_solution(result, (6, 2, 2), order)
    assert np.abs(values.T - np.sin(np.pi * points).prod(axis=1)).max() < 1e-3
    assert len(result.dataset("/residuals")) > 1


@pytest.mark.quick
def test_three_components_are_one_field(run, backend):
    result = solved(run, "bp4", (3, 2, 1), 4, "shuffle yes", backend=backend)
    assert result.dataset("/solution").shape == (13 * 9 * 5, 3)
    assert_vtk_draws_the_nodal_solution(result, (3, 2, 1), 4)


@pytest.mark.parametrize(
    ("problem", "size", "order", "others"),
    [
        ("bp2", (2, 1, 2), 3, {5: "decompose elem shuffle yes", 3: "decompose node"}),
        ("manufactured", (3, 2, 2), 2, {2: "decompose elem shuffle yes"}),
    ],
)
def test_the_file_ignores_the_ranks_and_the_numbering(run, problem, size, order, others):
    first = solved(run, problem, size, order)
    assert_vtk_draws_the_nodal_solution(first, size, order)
    for ranks, more in others.items():
        other = solved(run, problem, size, order, more, ranks=ranks)
        for path in (f"/VTKHDF/{name}" for name in MESH):
            np.testing.assert_array_equal(other.dataset(path), first.dataset(path))
        for path in ("/solution", "/VTKHDF/PointData/solution"):
            np.testing.assert_allclose(other.dataset(path), first.dataset(path), atol=1e-8)


def test_a_skipped_run_leaves_the_mesh_and_no_solution(run):
    result = run(
        "fem_box", "problem bp6\nmesh 1 1 1 order 3\nprecond none\nrun\n", "-skiprun", output=True
    )
    with h5py.File(result.output) as file:
        assert list(file["VTKHDF/Types"]) == [72]
        assert "solution" not in file


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="freed memory is held back")
def test_writing_takes_little_more_memory_than_solving(run, inputs):
    given = {"nx": 80, "ny": 80, "nz": 80, "tol": 0, "maxit": 1}
    options = {"vars": given, "backend": "serial", "prefix": [sys.executable, "-c", PEAK]}
    without, written = (
        int(run("fem_box", inputs / "fem_box/in.minife", output=output, **options).stderr)
        for output in (False, True)
    )
    assert written < 1.25 * without
