"""Every check can fail, and counts and memory stay sound at the extremes."""

import re

import pytest

from apps.sparta_scan.tests.sparta_shapes import cuboid, surface_text
from apps.sparta_scan.tests.sparta_support import DECKS, box, simulate, totals

GAS = "collide vss all gas.vss\ncreate_particles all n 0\n"


@pytest.fixture(autouse=True)
def cube(tmp_path):
    (tmp_path / "cube.surf").write_text(surface_text(cuboid([0.7, 0.9, 0.8], [3.2, 3.1, 3.4])))


def failed_checks(result):
    assert not result.foms
    assert not result.lines("Loop time")
    return {name for name, check in result.checks.items() if not check.passed}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("harm", "check"),
    [
        ("lose", "particle_balance"),
        ("misplace", "misplaced_particles"),
        ("heat", "energy_drift"),
        ("kick", "momentum_drift"),
    ],
)
def test_a_spoiled_run_fails_its_check(run, harm, check):
    deck = box(boundary="p p p") + f"create_particles all n 0\nsabotage {harm}\nrun 5"
    result = simulate(run, deck, program="sparta_saboteur", status=2)
    assert check in failed_checks(result)


WALLS = """surf_collide w diffuse 600 0.7 translate 0 300 0
    bound_modify xlo xhi collide w
"""
INLET = "mixture all vstream 400 0 0\nfix in emit/face all xlo\n"
BODY = """read_surf cube.surf scale 1e-5 1e-5 1e-5
    surf_collide skin diffuse 600 0.7
    surf_modify all collide skin
"""
OPEN = {
    "body": box(species="N2 Ar") + BODY + GAS,
    "emitting body": box(boundary="o o o") + BODY + "fix out emit/surf all all\n" + GAS,
    "absorbing body": box() + BODY.replace("diffuse 600 0.7", "vanish") + GAS,
    "mirrors": box(species="N2 Ar") + GAS,
    "walls": box(boundary="s r p", species="N2 He") + WALLS + GAS,
    "inflow": box(boundary="o r p", species="N2 Ar") + INLET + GAS,
    "thermostat": box() + GAS + "fix t temp/rescale 2 300 900\n",
    "sparse thermostat": box() + "create_particles all n 40\nfix t temp/rescale 1 9 900 ave yes\n",
}


@pytest.mark.parametrize("name", OPEN)
def test_the_books_balance_on_every_deck(run, backend, name):
    deck = OPEN[name] + "run 30\nrun 7\n"
    alone, shared = (simulate(run, deck, backend=backend, ranks=n).checks for n in (1, 3))
    for check in "energy_drift", "momentum_drift":
        assert alone[check].limit < 1e-11
        assert alone[check] == shared[check]


@pytest.mark.parametrize("name", OPEN)
@pytest.mark.parametrize(("harm", "check"), [("heat", "energy_drift"), ("kick", "momentum_drift")])
def test_no_deck_hides_a_spoiled_particle(run, name, harm, check):
    deck = OPEN[name] + f"sabotage {harm}\nrun 6"
    assert check in failed_checks(simulate(run, deck, program="sparta_saboteur", status=2))


@pytest.mark.parametrize(
    ("name", "variant", "fault", "check"),
    [
        ("mirrors", "tuned", "idle sp_fly", "flight_faults"),
        ("mirrors", "tuned", "idle sp_collide", "collision_attempts"),
        ("mirrors", "portable", "short sp_collide", "collision_faults"),
        ("walls", "portable", "short sp_fly", "flight_faults"),
        ("body", "tuned", "idle sp_fly", "flight_faults"),
        ("body", "portable", "short sp_fly_among_bodies", "flight_faults"),
        ("emitting body", "tuned", "idle count_inflow", "inflow_count"),
        ("inflow", "tuned", "idle count_inflow", "inflow_count"),
        ("inflow", "tuned", "idle sp_fly_detours", "energy_drift"),
        ("thermostat", "tuned", "idle rescale_velocities", "energy_drift"),
        ("sparse thermostat", "tuned", "short rescale_velocities", "momentum_drift"),
    ],
)
def test_a_spoiled_kernel_fails_the_run(run, name, variant, fault, check):
    deck = OPEN[name] + "run 4"
    if fault == "idle count_inflow":
        deck = deck.replace("create_particles", "#").replace("7e22", "7e23")
    options = {"program": "sparta_saboteur", "env": {"QUERN_SPOIL": fault}, "status": 2}
    assert check in failed_checks(simulate(run, deck, "--variant", variant, **options))


@pytest.mark.parametrize(
    ("harm", "check", "ranks"),
    [
        ("bury", "particles_in_bodies", 1),
        ("bury", "particles_in_bodies", 3),
        ("hide", "particles_in_bodies", 1),
        ("shrink", "gas_volume", 1),
        ("shrink", "gas_volume", 2),
        ("lose", "particle_balance", 1),
    ],
)
def test_a_spoiled_run_with_a_body_fails_its_check(run, harm, check, ranks):
    deck = OPEN["absorbing body"] + f"sabotage {harm}\nrun 3"
    result = simulate(run, deck, program="sparta_saboteur", ranks=ranks, status=2)
    assert check in failed_checks(result)


@pytest.mark.parametrize(
    ("harm", "response", "finding"),
    [
        ("bury", "error", "0 particles are in the wrong cell and 1 in a body"),
        ("misplace", "error", "1 particles are in the wrong cell and 0 in a body"),
        ("hide", "error outside yes", "1 in a body"),
        ("bury", "warn", "1 in a body"),
        ("bury", "silent", ""),
    ],
)
def test_fix_grid_check_finds_a_spoiled_particle(run, harm, response, finding):
    deck = f"""sabotage {harm}
        fix look grid/check 2 {response}
        stats 2
        stats_style step f_look
        run 4
    """
    result = simulate(run, OPEN["body"] + deck, program="sparta_saboteur", status=2)
    if response.startswith("error"):
        assert "on step 4" in result.error
        assert finding in result.error
    else:
        assert list(result.printed_tables()[0]["f_look"]) == [0, 0, 1]
        assert [finding in line for line in result.warnings] == [True] * (response == "warn")


def test_idle_collisions_fail_on_every_back_end(run, backend):
    kernel = "sp_collide_atom_chains" if backend in ("check", "cuda") else "sp_collide_chains"
    options = {"program": "sparta_saboteur", "env": {"QUERN_SPOIL": f"idle {kernel}"}, "status": 2}
    result = simulate(run, box((12, 12, 12)) + GAS + "run 3", backend=backend, **options)
    assert failed_checks(result) >= {"collision_attempts", "collision_count", "collision_faults"}


@pytest.mark.parametrize(
    "deck",
    [
        box((2, 2, 2)) + GAS + "global fnum 7e9\nrun 3",
        box(species="Ar He")
        + "mixture a Ar temp 0 vstream 900 0 0\nmixture b He temp 0 vstream -900 0 0\n"
        + "collide vss species gas.vss\ncreate_particles a n 9000\ncreate_particles b n 9000\nrun 3",
        box() + GAS + "collide_modify remain no vremax 2 no\nglobal fnum 7e3\nrun 50",
        box() + "mixture cold Ar temp 1e-9 vstream 8000 0 0\ncollide vss all gas.vss\n"
        "create_particles cold n 0\nfix t temp/rescale 1 300 300\nrun 9",
        box(boundary="o o o") + GAS + "run 400",
        box(boundary="s p p") + WALLS.replace("600", "1e7") + GAS + "timestep 1e-11\nrun 300",
        box((3, 3, 3), "s r p", "N2") + WALLS + GAS + "run 20000",
    ],
    ids=["long step", "cold beams", "rarefied", "cold stream", "emptied", "hot wall", "long"],
)
def test_extreme_gases_raise_no_false_alarm(run, deck):
    assert simulate(run, deck).checks["collision_attempts"].passed


def test_a_nan_on_one_rank_fails_the_run(run):
    deck = box() + GAS + "sabotage poison\nrun 5"
    result = simulate(run, deck, program="sparta_saboteur", ranks=3, status=2)
    assert "not finite" in result.error


@pytest.mark.parametrize("wrong", ["scan", "compaction", "sort"])
def test_a_wrong_primitive_fails_its_check(run, wrong):
    result = run("sparta_saboteur", f"check_trial none\ncheck_trial {wrong}", status=2)
    assert failed_checks(result) == {f"{wrong}_faults"}


@pytest.mark.quick
def test_the_primitives_at_awkward_sizes(run, backend):
    result = run("sparta_scan", DECKS / "in.scan", "--repeat", 1, backend=backend, vars={"n": 4099})
    assert result.foms["scan_time"] > 0
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["even", "4099", "40990"] in [row[:3] for row in rows]
    assert ["single", "41", str(2 * (2**31 - 1))] in [row[:3] for row in rows]


@pytest.mark.parametrize("ranks", [2, 3, 5])
def test_ranks_stay_in_step_over_many_reports(run, ranks):
    result = run("sparta_scan", DECKS / "in.scan", vars={"n": 2000}, ranks=ranks)
    assert len(result.lines("CHECK sort_faults")) == 12


def test_the_primitives_with_ranks_that_have_no_items(run):
    assert run("sparta_scan", "time_scan 2 random", ranks=3).checks["sort_faults"].passed


def test_counters_pass_32_bits(run, backend):
    deck = (
        box((1, 1, 1), "r p p")
        + """
        mixture all temp 0 vstream 1000 0 0
        create_particles all n 100
        timestep 1
        stats_style step nbound
        run 2
    """
    )
    result = simulate(run, deck, backend=backend)
    assert result.printed_tables()[0]["Nbound"][-1] == pytest.approx(1e10, abs=100)
    assert totals(result, "Boundary collides")[0] == pytest.approx(2e10, abs=200)


@pytest.mark.parametrize("setting", ["timestep 1e9", "global fnum 1e30"])
def test_a_step_that_would_overflow_is_stopped(run, backend, setting):
    result = simulate(run, box() + GAS + f"{setting}\nrun 2", backend=backend, status=2)
    assert "far too long" in result.error


def memory(result):
    """Megabytes in use, and bytes for each particle at the peak, after each run."""
    found = [re.findall(r"[\d.]+(?:e[-+]\d+)?", line) for line in result.lines("Memory:")]
    return [(float(numbers[0]), float(numbers[2])) for numbers in found]


def test_memory_is_flat_over_many_runs(run):
    deck = (
        box()
        + GAS
        + """
        compute g grid all all n
        compute most reduce max c_g[1]
        stats_style step c_most
        variable turn loop 40
        label again
        fix mean ave/grid all 1 2 4 c_g[1]
        run 8
        next turn
        jump SELF again
    """
    )
    in_use = [megabytes for megabytes, _ in memory(simulate(run, deck, threads=1))]
    assert len(in_use) == 40
    assert set(in_use[5:]) == {in_use[5]}


@pytest.mark.parametrize("crowded", [False, True])
def test_memory_goes_with_the_particles_even_in_one_cell(run, crowded):
    deck = (
        box((30, 30, 30))
        + f"""
        region corner block 0 1e-5 0 1e-5 0 1e-5
        collide vss all gas.vss
        create_particles all n 270000 {"region corner" if crowded else ""}
        timestep {1e-14 if crowded else 7e-8}
        run 3
    """
    )
    assert memory(simulate(run, deck))[0][1] < 96


@pytest.mark.slow
def test_a_rank_holds_more_than_2_gib_of_particles(run):
    options = {"vars": {"x": 150, "y": 150, "z": 150, "steps": 1}, "timeout": 600}
    result = run("sparta_scan", DECKS / "in.collide", **options)
    assert result.printed_tables()[1]["Np"][-1] == 33750000
    assert memory(result)[-1][1] < 96


@pytest.mark.parametrize("allocation", [3, 17, 26, 31])
def test_a_failed_allocation_ends_all_ranks_with_one_message(run, allocation):
    env = {"QUERN_FAIL_ALLOCATION": allocation}
    result = simulate(run, box() + GAS + "run 20", ranks=2, env=env, status=3, timeout=20)
    assert "memory" in result.error
