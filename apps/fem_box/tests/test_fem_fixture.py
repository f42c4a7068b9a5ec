"""The fixture's partition, lists and mesh file."""

import csv

import numpy as np
import pytest
from fem_decks import DECOMPOSITIONS, Case, deck_of, runs_of

COLUMNS = "rank owned_nodes used_nodes used_elems send_nodes owned_box recv_list send_list"


def listed_ranks(run):
    rows = [line.split() for line in run.stdout.splitlines()]
    first = rows.index(COLUMNS.split()) + 1
    return [row for row in rows[first:] if row and row[0].isdigit()]


@pytest.mark.parametrize("ranks", [1, 2, 3, 5, 7, 8])
def test_partition_matches_the_original(run, cases, ranks):
    lines = (cases / "fem/partition.tsv").read_text().splitlines()
    rows = list(csv.DictReader((s for s in lines if s[0] != "#"), delimiter="\t"))
    assert len(rows) == 416
    expected = {}
    for row in rows:
        if int(row["ranks"]) == ranks:
            size = tuple(int(row[name]) for name in ("nx", "ny", "nz"))
            case = Case("fixture", size, int(row["order"]), row["decompose"])
            expected.setdefault(case, []).append([row[c] for c in COLUMNS.split()])
    assert len(expected) == 16
    result = run("fem_box", "list_ranks yes\n" + deck_of(expected), ranks=ranks)
    assert [listed_ranks(part) for part in runs_of(result)] == list(expected.values())


@pytest.mark.quick
def test_fixture_checks_pass_with_empty_ranks(run, backend):
    cases = [
        Case("fixture", size, order, decompose)
        for size in [(1, 1, 1), (4, 4, 4), (7, 2, 5)]
        for order in (1, 2)
        for decompose in DECOMPOSITIONS
    ]
    ranks = 2 if backend == "cuda" else 5
    result = run("fem_box", deck_of(cases), ranks=ranks, backend=backend)
    assert len(result.lines("CHECK halo")) == len(cases)
    assert set(result.foms) == {"setup_time", "halo_time"}


@pytest.mark.parametrize(("order", "decompose", "ranks"), [(1, "node", 3), (2, "elem", 5)])
def test_mesh_file_is_the_bubble_mapped_grid(run, inputs, order, decompose, ranks):
    size = np.array([3, 2, 4])
    given = dict(zip(("nx", "ny", "nz"), size, strict=True), order=order, decompose=decompose)
    result = run("fem_box", inputs / "fem_box/in.fixture", ranks=ranks, vars=given, output=True)

    grid = np.indices(order * size[::-1] + 1).reshape(3, -1)[::-1].T
    s = grid / (order * size)
    points = s + np.float32([1.1, 1.2, 1.3]) * s**2 * (1 - s) ** 2
    np.testing.assert_allclose(result.dataset("/VTKHDF/Points"), points, rtol=0, atol=1e-15)
    ids = result.dataset("/VTKHDF/PointData/global_id")
    np.testing.assert_array_equal(ids, np.arange(len(grid)))

    cells = grid[result.dataset("/VTKHDF/Connectivity").reshape(size.prod(), -1)]
    first = order * np.indices(size[::-1]).reshape(3, -1)[::-1].T
    corners = [
        [int(c) for c in word] for word in ["000", "100", "110", "010", "001", "101", "111", "011"]
    ]
    np.testing.assert_array_equal(cells[:, :8], first[:, None] + order * np.array(corners))


@pytest.mark.parametrize("order", [1, 2])
def test_vtk_reads_the_solution_with_nodes_in_its_order(run, order):
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    to_numpy = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    result = run("fem_box", deck_of([Case("minife", (3, 2, 4), order)]), output=True)
    reader.SetFileName(str(result.output))
    reader.Update()
    mesh = reader.GetOutputDataObject(0)
    mesh = mesh.GetPartition(0) if mesh.IsA("vtkPartitionedDataSet") else mesh

    assert mesh.GetNumberOfCells() == 24
    solution = to_numpy(mesh.GetPointData().GetArray("solution"))
    np.testing.assert_array_equal(solution, result.dataset("/solution"))
    for number in range(24):
        cell = mesh.GetCell(number)
        points = to_numpy(cell.GetPoints().GetData())
        assert len(points) == (order + 1) ** 3
        places = np.reshape(cell.GetParametricCoords(), (-1, 3))
        np.testing.assert_allclose(points, points[0] + places / [3, 2, 4], atol=1e-14)
