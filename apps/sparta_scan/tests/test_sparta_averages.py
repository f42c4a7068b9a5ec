"""fix ave/grid: across restarts, off its schedule, and before it has an average."""

import shutil

import h5py
import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_support import (
    assert_same_bits,
    box,
    datasets,
    dump_frames,
    simulate,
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
