"""Every check can fail, and none does on a sound run."""

import re

import pytest
from md_bonded_systems import CHAINS, write_files
from md_potentials import write_potentials
from md_systems import CHECKED, HOT, LJ, copper, crystal, moving

READY = crystal() + LJ + moving()


@pytest.mark.parametrize(
    ("fault", "command", "check"),
    [
        ("rounded forces", "run 20", "force_error"),
        ("no reverse", "run 20", "force_error"),
        ("no forward", "run 20", "force_error"),
        ("idle advance", "run 20", "step_error"),
        ("free flight", "run 3", "step_error"),
        ("kicked lane", "run 20", "step_error"),
        ("moved lane", "run 20", "step_error"),
        ("idle drift", "run 20", "step_error"),
        ("idle kick", "run 20", "step_error"),
        ("kick", "run 20", "momentum_drift"),
        ("overflow", "run 20", "finite_energy"),
        ("vanishing atom", "run 20", "atom_count"),
        ("vanishing atom", "halo_benchmark 1", "atom_count"),
        ("no reverse", "halo_benchmark 1", "reverse_sum"),
        ("thin slab", "halo_benchmark 1", "send_list_mismatches"),
    ],
)
def test_each_check_finds_its_fault(run, fault, command, check):
    deck = f"{READY}{command}\n"
    result = run("md_comm_spoiled", deck, status=2, env={"MD_FAULT": fault})
    assert not result.checks[check].passed
    assert not result.foms
    assert not result.lines("Loop time")


@pytest.mark.parametrize("fault", ["idle advance", "free flight", "no forward", "short lists"])
@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 1), ("portable", 2)])
def test_faults_are_found_on_every_back_end(run, backend, variant, ranks, fault):
    options = {"backend": backend, "ranks": ranks, "env": {"MD_FAULT": fault}}
    run("md_comm_spoiled", READY + "run 22\n", "--variant", variant, status=2, **options)


@pytest.mark.parametrize(
    ("variant", "fault"),
    [
        ("tuned", "idle md_cluster_forces"),
        ("tuned", "idle md_sum_densities"),
        ("tuned", "idle md_embed_columns"),
        ("tuned", "short md_kick_and_drift"),
        ("tuned", "idle md_fill_send_list"),
        ("portable", "idle md_advance_bricks_eam"),
        ("portable", "short md_advance_bricks_eam"),
        ("portable", "halo"),
    ],
)
def test_a_spoiled_kernel_fails_the_run(run, tmp_path, variant, fault):
    write_potentials(tmp_path)
    deck = copper() + "pair_style eam\npair_coeff 1 1 a.eam\n" + HOT + "run 12\n"
    run("md_comm_spoiled", deck, "--variant", variant, env={"QUERN_SPOIL": fault}, status=2)


@pytest.mark.parametrize(
    ("fault", "bath", "check"),
    [
        ("stiff bonds", "", "force_error"),
        ("dropped bond", "", "bond_count"),
        ("kicked lane", "fix bath all langevin 1 1 1 3", "step_error"),
        ("idle md_sum_work", "fix bath all langevin 9 9 0.1 3", "energy_drift"),
        ("short md_kicked_kinetic", "unfix move\nfix bath all nvt temp 1 1 1", "thermostat_error"),
    ],
)
def test_faults_of_chains_and_thermostats_are_found(run, fault, bath, check):
    write_files(run.folder)
    deck = CHAINS + f"comm_modify cutoff 3\n{bath}\nrun 40\n"
    deck = deck.replace(CHAINS, READY) if check == "energy_drift" else deck
    env = {"QUERN_SPOIL" if "md_" in fault else "MD_FAULT": fault}
    assert not run("md_comm_spoiled", deck, status=2, env=env).checks[check].passed


def test_lists_that_should_have_been_rebuilt_are_found(run):
    deck = crystal() + LJ + moving(lists=CHECKED) + "run 60\n"
    result = run("md_comm_spoiled", deck, env={"MD_FAULT": "no watch"}, status=2)
    assert not result.checks["force_error"].passed


@pytest.mark.parametrize(
    "rest",
    ["timestep 0.05\nrun 5\n", "neigh_modify once yes\nvelocity all scale 3\nrun 600\n"],
    ids=["long step", "stale lists"],
)
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_breakdown_fails_whatever_thermo_shows(run, backend, ranks, rest):
    deck = crystal("0 3 0 3 0 3") + LJ + moving()
    sound = run("md_comm", deck + "run 5\n").checks["energy_drift"]
    broken = run("md_comm", deck + rest, status=2, backend=backend, ranks=ranks)
    assert not broken.checks["energy_drift"].passed
    assert broken.checks["energy_drift"].limit < 20 * sound.limit


def test_a_slow_drift_is_reported_with_its_size(run):
    deck = crystal() + LJ + "pair_modify shift yes\n" + moving(3, lists=CHECKED)
    result = run("md_comm", deck + "timestep 0.016\nrun 2000\n", output=True)
    first, last = result.tables("thermo")[0]["TotEng"]
    assert result.checks["energy_drift"].value == pytest.approx(last - first, 1e-5)
    (warning,) = result.warnings
    assert float(re.search(r"drifted by (\S+)", warning)[1]) == pytest.approx(last - first, 1e-2)


@pytest.mark.parametrize(
    "deck",
    [
        crystal() + LJ.replace("2.5", "1.12246") + moving(lists=CHECKED) + "run 500\n",
        crystal() + LJ + "fix 1 all nve\nrun 200\n",
        crystal(lattice="sc 0.07") + LJ + moving(1e-6, lists=CHECKED) + "run 4000\n",
        crystal(lattice="fcc 1.4") + LJ + moving(500, lists=CHECKED) + "timestep 2e-4\nrun 300\n",
        crystal() + LJ + moving() + "run 20000\n",
    ],
    ids=["jump at the cutoff", "at rest", "cold gas", "hot and dense", "long"],
)
def test_sound_runs_keep_far_within_the_limit(run, deck):
    drift = run("md_comm", deck).checks["energy_drift"]
    assert abs(drift.value) < drift.limit / 5


def test_the_checks_leave_a_run_as_it_was(run, backend):
    deck = crystal() + LJ + moving(lists="every 5 delay 0 check no")
    whole, cut = (
        run("md_comm", deck + runs, backend=backend, output=True).tables("thermo")[-1]["Temp"][-1]
        for runs in ("run 20\n", "run 5\nrun 15\n")
    )
    assert cut == pytest.approx(whole, 1e-12)
