"""fix ave/grid: across restarts, off its schedule, and before it has an average."""

import shutil

import h5py
import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    assert_same_bits,
    box,
    datasets,
    disc,
    dump_frames,
    simulate,
    totals,
    write_surface,
)

START = box((5, 3, 2), "r p r", "Ar N2")
COLLIDE = "collide vss all gas.vss\n"
GAS = START + COLLIDE + "create_particles all n 0\n"
COUNT = "compute g grid all all n u\n"
FIXES = """
    compute g grid all species nrho
    compute t thermal/grid all all temp
    fix window ave/grid all 2 4 10 c_g[*] c_t[1]
    fix running ave/grid all 1 3 5 c_g[*] ave running
    compute path lambda/grid f_running[*] NULL lambda
    fix nested ave/grid all 5 2 10 c_path f_running[2] ave running
    fix even balance 3 1.0 rcb part
"""


def fields(result):
    return datasets(result.output, "VTKHDF/CellData")


@pytest.mark.parametrize(("step", "writers", "readers"), [(14, 3, 2), (20, 1, 5)])
def test_a_continued_job_gives_the_same_averages(run, backend, step, writers, readers):
    deck = GAS + FIXES + f"restart {step} state\nrun 23"
    whole = simulate(run, deck, ranks=writers, backend=backend, output=True)
    deck = f"read_restart state.{step}\nbalance_grid rcb part\n{COLLIDE}{FIXES}run 23 upto"
    rest = simulate(run, deck, ranks=readers, backend=backend, output=True)
    for name in ("f_window", "f_running", "f_nested"):
        assert np.isfinite(fields(whole)[name]).all()
        np.testing.assert_array_equal(fields(rest)[name], fields(whole)[name])
    assert len(rest.lines("Fix ")) == 3
    assert not rest.warnings


@pytest.mark.quick
def test_the_sums_survive_a_copy_of_the_file_and_an_empty_run(run):
    deck = f"""{GAS}{FIXES}restart 7 state
        run 10
        write_restart whole
        clear
        read_restart state.7
        write_restart copy
        clear
        read_restart copy
        {COLLIDE}collide_modify vremax 0 no
        run 0
        {FIXES}run 10 upto
        write_restart rest"""
    simulate(run, deck)
    for number in range(3):
        group = f"averages/{number}"
        assert_same_bits(
            datasets(run.folder / "rest", group), datasets(run.folder / "whole", group)
        )


@pytest.mark.parametrize(
    ("commands", "cause"),
    [
        (COUNT + "fix a ave/grid all 1 9 10 c_g[1]", "intervals or inputs"),
        (COUNT + "fix a ave/grid all 1 10 10 c_g[1] ave running", "intervals or inputs"),
        ("compute g grid all all u n\nfix a ave/grid all 1 10 10 c_g[1]", "intervals or inputs"),
        (
            "mixture m Ar\ncompute g grid all m n u\nfix a ave/grid all 1 10 10 c_g[1]",
            "intervals or inputs",
        ),
        (COUNT + "reset_timestep 14\nfix a ave/grid all 1 10 10 c_g[1]", "reset_timestep"),
    ],
)
def test_another_fix_starts_afresh_and_passes_off_no_zeros(run, commands, cause):
    deck = f"""{GAS}{COUNT}fix a ave/grid all 1 10 10 c_g[1]
        run 15
        write_restart state
        clear
        read_restart state
        {commands}
        dump d grid all 10 cells f_a
        dump_modify d first yes
        run 20 upto"""
    result = simulate(run, deck, output=True)
    afresh, left_out = result.warnings
    assert "fix a starts afresh" in afresh
    assert cause in afresh
    assert "f_a is left out" in left_out
    assert "f_a" not in fields(result)
    assert np.isnan(list(dump_frames(run.folder / "cells").values())).sum() == 2 * 30


def test_sums_that_no_fix_takes_up_are_mentioned(run):
    deck = f"""{GAS}{COUNT}fix a ave/grid all 1 10 10 c_g[1]
        restart 5 state
        run 6
        clear
        read_restart state.5
        {COUNT}fix b ave/grid all 1 10 10 c_g[1]
        run 1"""
    new, dropped = simulate(run, deck).warnings
    assert "fix b starts afresh" in new
    assert "fix a are dropped" in dropped


@pytest.mark.quick
def test_zeros_stand_only_on_the_step_of_the_definition(run, backend):
    deck = f"""{GAS}{COUNT}run 10
        fix a ave/grid all 1 10 10 c_g[1]
        fix slow ave/grid all 10 1 10 f_a ave running
        compute r reduce sum f_a f_slow
        stats_style step c_r[*]
        stats 10
        dump d grid all 10 cells f_a
        run 13
        reset_timestep 45
        run 15"""
    _, first, second = simulate(run, deck, backend=backend, output=True).tables("stats")
    np.testing.assert_allclose(first["c_r[1]"], [0, 300, 300])
    np.testing.assert_allclose(first["c_r[2]"], [0, 300, 300])
    np.testing.assert_allclose(second["c_r[1]"], [300, np.nan, 300])
    sums = [values.sum() for values in dump_frames(run.folder / "cells").values()]
    np.testing.assert_allclose(sums, [0, 300, np.nan, 300], rtol=1e-5)


@pytest.mark.parametrize(
    "reader",
    [
        "compute r reduce ave f_a\nstats_style step c_r\nstats 3",
        "compute r reduce ave f_a\nvariable r equal c_r\nfix h halt 3 v_r > 1e9",
        "dump d grid all 3 cells f_a",
        "fix b ave/grid all 3 1 30 f_a",
    ],
)
def test_averages_read_off_their_schedule_are_refused(run, reader):
    deck = f"{GAS}{COUNT}fix a ave/grid all 1 10 10 c_g[1]\n{reader}\nrun 9"
    assert "only on multiples of 10" in simulate(run, deck, status=1).error


def test_a_fix_follows_its_compute_from_run_to_run(run):
    deck = f"{GAS}{COUNT}fix a ave/grid all 1 2 2 c_g[1] ave running\nrun 2\nuncompute g\n"
    assert "c_g[1] names no compute" in simulate(run, deck + "run 2", status=1).error
    result = simulate(run, deck + "compute g grid all all mass\nrun 2", output=True)
    assert "its inputs have changed" in result.warnings[0]
    assert 4.6e-26 < fields(result)["f_a"].mean() < 6.7e-26


def test_damaged_counts_are_refused(run, tmp_path):
    simulate(run, f"{GAS}{COUNT}fix a ave/grid all 1 10 10 c_g[1]\nrun 5\nwrite_restart good")
    for counts in ([-1, -1, 5, 2], [5, 6, 5, 2], [5, 5, 6, 2], [5, 5, 5, 3]):
        shutil.copy(tmp_path / "good", tmp_path / "bad")
        with h5py.File(tmp_path / "bad", "r+") as file:
            file["averages/0"].attrs["counts"] = counts
        assert "bad is damaged" in run("sparta_scan", "read_restart bad", status=1).error


BODY = f"""{box((5, 4, 1), "r r p", "Ar N2", dimension=2)}
    read_surf body scale 1.2e-5 1.2e-5 1 trans 1.9e-5 2e-5 0
    surf_collide wall diffuse 600 1
    surf_modify all collide wall
    group some surf id 2:4
    create_particles all n 2000
    compute s surf all all n press
    """


@pytest.mark.quick
def test_an_average_over_elements_is_the_mean_of_its_samples(run, tmp_path, backend):
    write_surface(tmp_path / "body", disc(7))
    deck = f"""{BODY}fix one ave/surf some 2 3 10 c_s[*]
        fix running ave/surf all 2 3 10 c_s[2] ave running
        compute force reduce sum-area f_running
        compute mean reduce ave-area f_running subset some
        stats_style step c_force c_mean
        stats 10
        dump each surf all 1 each area c_s[*]
        dump mean surf all 10 mean f_one[*] f_running
        dump_modify each format float %.17g
        dump_modify mean format float %.17g
        run 20"""
    table = simulate(run, deck, ranks=3, backend=backend, output=True).tables("stats")[0]
    each, mean = dump_frames(tmp_path / "each"), dump_frames(tmp_path / "mean")[20]
    samples = np.array([each[step] for step in (6, 8, 10, 16, 18, 20)])
    chosen = np.isin(np.arange(7), [1, 2, 3])
    assert samples[:, :, 1].sum(axis=0).all()
    np.testing.assert_allclose(mean[:, :2], chosen[:, None] * samples[3:, :, 1:].mean(axis=0))
    areas, _, pressures = samples.mean(axis=0).T
    np.testing.assert_allclose(mean[:, 2], pressures)
    np.testing.assert_allclose(table["c_force"][-1], areas @ pressures)
    np.testing.assert_allclose(table["c_mean"][-1], np.average(pressures, weights=areas * chosen))


@pytest.mark.quick
def test_averages_of_global_values_and_their_files(run, tmp_path):
    deck = f"""{GAS}variable square equal step*step
        variable step equal step
        compute b boundary all n press
        fix one ave/time 2 3 10 v_square v_step off 2 file one
        fix running ave/time 2 3 10 v_square ave running start 11 file running title1 "# Mine"
        fix window ave/time 2 3 10 v_square ave window 2
        fix faces ave/time 1 10 10 c_b[*] mode vector file faces
        stats_style step f_one[1] f_running f_window f_faces[2][1]
        stats 10
        run 30"""
    result = simulate(run, deck, ranks=2, output=True)
    table = result.tables("stats")[0]
    means = (np.array([[6, 8, 10], [16, 18, 20], [26, 28, 30]]) ** 2).mean(axis=1)
    np.testing.assert_allclose(table["f_one[1]"][1:], means)
    np.testing.assert_allclose(table["f_running"][2:], [means[1], means[1:].mean()])
    np.testing.assert_allclose(table["f_window"][1:], [means[0], *(means[1:] + means[:-1]) / 2])
    assert (tmp_path / "one").read_text().splitlines() == [
        "# Time-averaged data for fix one",
        "# TimeStep v_square v_step",
        *(f"{step} {mean:g} {step}" for step, mean in zip((10, 20, 30), means, strict=True)),
    ]
    assert (tmp_path / "running").read_text().startswith("# Mine\n# TimeStep v_square\n20 ")
    lines = (tmp_path / "faces").read_text().splitlines()
    assert lines[1:3] == ["# TimeStep Number-of-rows", "# Row c_b[1] c_b[2]"]
    assert lines[3::7] == ["10 6", "20 6", "30 6"]
    hits = np.loadtxt([line for line in lines[3:] if len(line.split()) == 3])[:, 1].reshape(3, 6)
    np.testing.assert_allclose(hits[:, 1], table["f_faces[2][1]"][1:])
    np.testing.assert_allclose(
        10 * hits[:, [0, 1, 4, 5]].sum(), totals(result, "Boundary collides")
    )


def test_a_continued_job_adds_to_the_file_of_averages(run, tmp_path):
    fix = "compute T temp\nfix t ave/time 1 4 5 c_T ave running file means\n"
    simulate(run, f"{GAS}{fix}restart 13 state\nrun 25")
    whole = np.loadtxt(tmp_path / "means")
    simulate(run, f"{GAS}{fix}run 13")
    simulate(run, f"read_restart state.13\n{COLLIDE}{fix}run 25 upto", ranks=2)
    assert whole[:, 0].tolist() == [5, 10, 15, 20, 25]
    np.testing.assert_array_equal(np.loadtxt(tmp_path / "means"), whole)


@pytest.mark.quick
def test_averages_start_afresh_on_new_cells_and_elements(run, tmp_path, backend):
    write_surface(tmp_path / "body", disc(7))
    deck = f"""{BODY}{COUNT}fix s ave/surf all 1 5 5 c_s[1] ave running
        fix g ave/grid all 1 5 5 c_g[1] ave running
        compute hits reduce sum f_s
        compute held reduce sum f_g
        stats_style step np c_hits c_held
        stats 5
        run 5
        read_surf body scale 0.4e-5 0.4e-5 1 trans 4.2e-5 2e-5 0 particle check
        surf_modify all collide wall
        run 5
        adapt_grid all refine surf all 0
        balance_grid rcb part
        run 5"""
    result = simulate(run, deck, ranks=3, backend=backend, output=True)
    assert [warning.split(maxsplit=1)[1].split(" (")[0] for warning in result.warnings] == [
        "fix s starts afresh: its elements have changed",
        "fix g starts afresh: its cells have changed",
        "fix g starts afresh: its cells have changed",
    ]
    tables, hits = result.tables("stats"), np.array(totals(result, "SurfColl occurs")) / 5
    np.testing.assert_allclose([t["c_hits"][-1] for t in tables], [*hits[:2], hits[1:].mean()])
    np.testing.assert_allclose([t["c_held"][-1] for t in tables], [t["Np"][-1] for t in tables])


def test_averages_of_other_cells_and_elements_are_neither_written_nor_continued(run, tmp_path):
    write_surface(tmp_path / "body", disc(7))
    fixes = f"""{COUNT}fix s ave/surf all 1 2 2 c_s[1] ave running
        fix g ave/grid all 1 2 2 c_g[1] ave running
        """
    deck = f"""{BODY}{fixes}run 2
        read_surf body scale 0.4e-5 0.4e-5 1 trans 4.2e-5 2e-5 0 particle check
        surf_modify all collide wall
        adapt_grid all refine surf all 0
        write_restart state
        """
    asking = "compute r reduce sum f_s\nvariable r equal c_r\nprint 'Sum $r'"
    assert "c_r is not finite" in simulate(run, deck + asking, status=2).error
    stopped = simulate(run, deck, output=True)
    assert ["is left out" in warning for warning in stopped.warnings] == [True, True]
    whole = simulate(run, deck + "run 2", output=True)
    deck = "read_restart state\nsurf_collide wall diffuse 600 1\nsurf_modify all collide wall\n"
    rest = simulate(run, f"{deck}compute s surf all all n press\n{fixes}run 2", output=True)
    for path in ("VTKHDF/grid/CellData/f_g", "VTKHDF/surface/CellData/f_s"):
        assert whole.dataset(path).any()
        np.testing.assert_array_equal(rest.dataset(path), whole.dataset(path))
