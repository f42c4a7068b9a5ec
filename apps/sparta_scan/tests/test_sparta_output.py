"""What a run prints and writes."""

import re

import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import DECKS, box, datasets, particles, simulate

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
