"""What a run prints and writes."""

import re

import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    DECKS,
    ball,
    box,
    datasets,
    disc,
    dump_frames,
    normals_and_areas,
    particles,
    simulate,
    write_surface,
)

GAS = "collide vss all gas.vss\ncreate_particles all n 0\n"


@pytest.mark.parametrize(
    ("deck", "sizes"),
    [
        ("in.collide", {"x": 5, "y": 4, "z": 3}),
        ("in.free", {"x": 5, "y": 4, "z": 3}),
        ("in.inflow", {"x": 20, "y": 5}),
        ("in.couette", {"x": 2, "y": 2, "z": 10}),
    ],
)
def test_a_shipped_deck_runs(run, deck, sizes):
    result = run("sparta_scan", DECKS / deck, vars={**sizes, "steps": 20})
    assert result.foms["particle_steps"] > 0
    assert result.printed_tables()[-1]["Np"][-1] > 100
    assert not result.warnings


@pytest.mark.parametrize(("steps", "ranks"), [(10, 1), (0, 2)])
def test_the_log_has_the_lines_that_scripts_read(run, tmp_path, steps, ranks):
    simulate(run, "clear\n" + box() + GAS + f"run {steps}", "-log", "log", ranks=ranks)
    log = (tmp_path / "log").read_text()
    for pattern in (
        r"SPARTA \(24 Sep 2025\) .*Quern.*",
        rf"Running on {ranks} MPI task\(s\)",
        r"Memory usage per proc in Mbytes:",
        r"  particles \(ave,min,max\) = \S+ \S+ \S+",
        rf"Loop time of \S+ on {ranks} procs for {steps} steps with 640 particles",
        *(rf"{row} +\|.*" for row in ("Move", "Coll", "Sort", "Comm", "Modify", "Output", "Other")),
        rf"Particle moves    = {640 * steps} \({0.64 * steps:g}K\)",
        r"Gas reactions     = 0 \(0K\)",
        r"Particle-moves/CPUsec/proc: [\d.e+]+",
        rf"Particle-moves/step: {640 if steps else 0}",
        rf"Particles: +{640 // ranks} ave {640 // ranks} max {640 // ranks} min",
        r"GhostCell: 0 ave 0 max 0 min",
    ):
        assert len(re.findall(f"^{pattern}$", log, re.MULTILINE)) == 1, pattern
    speed = r"^Performance: [\d.]+ timesteps/s, [\d.]+ [kMG]?particle-step/s$"
    assert bool(re.search(speed, log, re.MULTILINE)) == (steps > 0)
    # Scripts take all from the first "Step" to "Loop time of" for the table.
    heading, *rows = log[log.index("Step") : log.index("Loop time of")].splitlines()
    assert heading == "Step CPU Np "
    assert np.loadtxt(rows, ndmin=2)[-1, ::2].tolist() == [steps, 640]
    particles_held, grid, _, total = map(float, re.findall(r"max\) = (\S+)", log))
    assert 57 * 640 / ranks <= particles_held * 2**20
    assert 0 < grid < total


@pytest.mark.quick
def test_stats_rows_columns_and_formats(run):
    deck = (
        box()
        + GAS
        + """
        variable twice equal 2*np
        stats_style step elapsed dt time ncoll ncollave ngrid maxlevel vol v_twice
        stats 1
        run 4
        reset_timestep 98
        timestep 1e-9
        stats 5
        stats_modify flush yes format 3 %.2e
        run 110 upto
        run 0
    """
    )
    result = simulate(run, deck, output=True)
    first, second, third = result.tables("stats")
    np.testing.assert_allclose(first["Ncollave"][1:], first["Ncoll"][1:].cumsum() / [1, 2, 3, 4])
    assert second["Step"].tolist() == [98, 100, 105, 110]
    assert second["Elapsed"].tolist() == [0, 2, 7, 12]
    np.testing.assert_allclose(second["Time"], 1e-9 * second["Step"])
    row = [third[name][0] for name in ("Ngrid", "Maxlevel", "Volume", "v_twice")]
    np.testing.assert_allclose(row, [64, 1, 64e-15, 1280])
    assert result.lines("     100        2 1.00e-09 ")


def test_fix_halt_and_unfix(run):
    deck = (
        box(boundary="o o o")
        + """
        create_particles all n 0
        variable left equal np
        fix stop halt 2 v_left < 320 error continue
        stats 2
        run 1000
        unfix stop
        run 5
        fix stop halt 3 tlimit > 0 message no
        run 1000
        run 1000
    """
    )
    result = simulate(run, deck, ranks=2, output=True)
    halted, free, timed = result.tables("stats")
    assert halted["Np"][-1] < 320 <= halted["Np"][-2]
    assert free["Step"][-1] == halted["Step"][-1] + 5
    assert timed["Step"][-1] == (free["Step"][-1] // 3 + 1) * 3
    assert len(result.lines("Fix halt condition")) == 1


@pytest.mark.quick
def test_dumps_hold_the_state_in_order_of_id(run, tmp_path, backend):
    deck = (
        box((3, 2, 2), species="Ar N2")
        + GAS
        + """
        mixture nitrogen N2
        compute g grid all all n
        dump p particle nitrogen 4 particles.* id type x vz erot
        dump_modify p format float %.17g pad 3
        dump c grid all 4 cells id xc yhi vol c_g[*]
        run 8
    """
    )
    result = simulate(run, deck, ranks=2, backend=backend, output=True)
    state = particles(result.output)
    columns = [state["id"], state["species"] + 1, state["x"][:, 0], state["v"][:, 2], state["erot"]]
    wanted = np.transpose(columns)[state["species"] == 1]
    lines = (tmp_path / "particles.008").read_text().splitlines()
    assert lines[:4] == ["ITEM: TIMESTEP", "8", "ITEM: NUMBER OF ATOMS", str(len(wanted))]
    assert lines[8].split() == ["ITEM:", "ATOMS", "id", "type", "x", "vz", "erot"]
    np.testing.assert_array_equal(np.loadtxt(lines[9:]), wanted)

    lines = (tmp_path / "cells").read_text().splitlines()
    assert lines[1::21] == ["0", "4", "8"]
    cell = np.arange(12)
    counts = datasets(result.output, "VTKHDF/CellData")["n"].ravel()
    columns = [cell + 1, (cell % 3 + 0.5) * 1e-5, (cell // 3 % 2 + 1) * 1e-5, [1e-15] * 12, counts]
    np.testing.assert_allclose(np.loadtxt(lines[-12:]).T, columns)


@pytest.mark.parametrize("dimension", [2, 3])
def test_vtk_reads_the_grid(run, dimension):
    reading = pytest.importorskip("vtkmodules.vtkIOHDF")
    deck = box((4, 3, dimension - 1), "r r p", dimension=dimension) + GAS + "run 9"
    result = simulate(run, deck, output=True)
    reader = reading.vtkHDFReader()
    reader.SetFileName(str(result.output))
    reader.Update()
    image = reader.GetOutput()
    assert image.GetBounds()[:4] == pytest.approx([0, 4e-5, 0, 3e-5])
    counts = image.GetCellData().GetArray("n")
    cells = (particles(result.output)["x"] // 1e-5).astype(int) @ [1, 4, 12]
    got = [counts.GetValue(cell) for cell in range(image.GetNumberOfCells())]
    assert got == np.bincount(cells).tolist()


def read_blocks(path):
    """The size of each cell as VTK measures it, its centre and its fields, for each block."""
    reader = pytest.importorskip("vtkmodules.vtkIOHDF").vtkHDFReader()
    sizes = pytest.importorskip("vtkmodules.vtkFiltersVerdict").vtkCellSizeFilter()
    as_array = pytest.importorskip("vtkmodules.util.numpy_support").vtk_to_numpy
    reader.SetFileName(str(path))
    reader.Update()
    whole, blocks = reader.GetOutputDataObject(0), {}
    for number in range(whole.GetNumberOfBlocks()):
        sizes.SetInputData(whole.GetBlock(number))
        sizes.Update()
        block = sizes.GetOutput()
        data = block.GetCellData()
        arrays = map(data.GetArray, range(data.GetNumberOfArrays()))
        fields = {array.GetName(): as_array(array).copy() for array in arrays}
        nodes = as_array(block.GetCells().GetConnectivityArray())
        points = as_array(block.GetPoints().GetData())[nodes]
        fields["corners"] = points.reshape(block.GetNumberOfCells(), -1, 3)
        blocks[whole.GetMetaData(number).Get(whole.NAME())] = fields
    return blocks


@pytest.mark.quick
@pytest.mark.parametrize(("dimension", "ranks"), [(2, 3), (3, 1)])
def test_vtk_reads_a_refined_grid_and_the_surface_with_its_loads(run, tmp_path, dimension, ranks):
    solid = dimension == 3
    body = 1.3e-5 * (ball(1) if solid else disc(9)) + 2.1e-5
    write_surface(tmp_path / "body", body)
    deck = box((5, 4, 4 if solid else 1), "r r p", dimension=dimension)
    deck += f"""read_surf body
        surf_collide wall diffuse 900 1
        surf_modify all collide wall
        adapt_grid all refine surf all 0
        {GAS}run 3
        compute s surf all all press shx shy shz etot
        fix mean ave/surf all 1 20 23 c_s[*]
        dump c grid all 23 cells id xc yc vol
        dump_modify c format float %.17g
        run 20"""
    result = simulate(run, deck, ranks=ranks, output=True)
    blocks = read_blocks(result.output)
    assert list(blocks) == ["grid", "surface"]
    grid, surface = blocks.values()

    listed = dump_frames(tmp_path / "cells")[23]
    np.testing.assert_array_equal(grid["id"], listed[:, 0])
    np.testing.assert_allclose(grid["corners"].mean(axis=1)[:, :2], listed[:, 1:3], rtol=1e-14)
    np.testing.assert_array_equal(grid["volume"], listed[:, 3])
    whole = 80e-15 if solid else 20e-10
    normals, areas = normals_and_areas(body)
    enclosed = areas @ (normals[:, :dimension] * body[:, 0]).sum(axis=1) / dimension
    # Each piece of a split cell is drawn as the whole cell.
    _, leaves, leaf_of = np.unique(grid["id"], return_index=True, return_inverse=True)
    np.testing.assert_allclose(grid["Volume" if solid else "Area"][leaves].sum(), whole, rtol=1e-12)
    np.testing.assert_allclose(grid["volume"].sum(), whole - enclosed, rtol=1e-12)
    x = particles(result.output)["x"][:, None]
    inside = (x >= grid["corners"].min(axis=1)) & (x <= grid["corners"].max(axis=1))
    np.testing.assert_array_equal(
        np.bincount(leaf_of, grid["n"]), inside.all(axis=2).sum(axis=0)[leaves]
    )

    np.testing.assert_array_equal(surface["corners"][:, :, :dimension], body)
    np.testing.assert_allclose(surface["Area" if solid else "Length"], areas, rtol=1e-12)
    loads = np.column_stack([surface["press"], surface["shear"], surface["heat"]])
    np.testing.assert_allclose(loads, surface["f_mean"], rtol=1e-9, atol=1e-9)
    assert surface["press"].mean() > 0 > surface["heat"].mean()


def test_vtk_reads_a_refined_grid_without_a_surface(run):
    deck = box((2, 2, 1)).replace("2 2 1", "2 2 1 levels 2 subset 2 1 2 1 3 1 2") + GAS
    blocks = read_blocks(simulate(run, deck + "run 1", ranks=2, output=True).output)
    assert list(blocks) == ["grid"]
    assert sorted(blocks["grid"]["id"]) == [1, 2, 4, *(3 + 8 * n for n in range(1, 7))]
    np.testing.assert_allclose(blocks["grid"]["Volume"], blocks["grid"]["volume"], rtol=1e-12)
