"""The physics, against kinetic theory and NumPy."""

import math

import numpy as np
import pytest
from scipy import stats

from apps.sparta_scan.tests.sparta_support import (
    ARGON,
    BOLTZMANN,
    HELIUM,
    NITROGEN,
    TREF,
    assert_count,
    assert_drawn_from,
    box,
    datasets,
    flux,
    particles,
    simulate,
    totals,
)

DT, CELL, DENSITY, FNUM = 7e-9, 1e-5, 7e22, 7e6


def mean_speed(gas, temp):
    return math.sqrt(8 * BOLTZMANN * temp / (math.pi * gas.mass))


def collision_frequency(gas, other, density, temp):
    """Of a molecule of `gas`, in `other` at that density."""
    diameter, omega = (gas.diameter + other.diameter) / 2, (gas.omega + other.omega) / 2
    reduced = gas.mass * other.mass / (gas.mass + other.mass)
    speed = math.sqrt(2 * math.pi * BOLTZMANN * TREF / reduced)
    return 2 * diameter**2 * density * speed * (temp / TREF) ** (1 - omega)


def test_collision_rate_and_wall_hits(run, backend):
    deck = (
        box((10, 10, 10), "r r p")
        + """
        collide vss all gas.vss
        collide_modify vremax 0 no
        create_particles all n 0
        compute T temp
        stats_style step np c_T
        run 20
        run 60
    """
    )
    result = simulate(run, deck, backend=backend)
    table = result.printed_tables()[1]
    count, temp = table["Np"][0], table["c_T"][0]
    assert count == 10000
    assert abs(temp - 273.15) < 4 * 273.15 * math.sqrt(2 / (3 * count))
    frequency = collision_frequency(ARGON, ARGON, DENSITY, temp)
    assert_count(totals(result, "Collide occurs")[1], 60 * count * frequency * DT / 2, bias=0.003)
    hits = 60 * count * mean_speed(ARGON, temp) / 2 * DT * 2 / (10 * CELL)
    assert_count(totals(result, "Boundary collides")[1], hits)
    assert {"energy_drift", "momentum_drift"} <= result.checks.keys()


@pytest.mark.parametrize("choice", ["all", "species", "all gas.vss\ncollide_modify remain no #"])
def test_collision_rate_of_a_mixture_however_it_is_grouped(run, choice):
    deck = (
        box((10, 10, 10), "p p p", "Ar He")
        + f"""
        collide vss {choice} gas.vss
        collide_modify vremax 0 no
        mixture all He frac 0.3
        create_particles all n 0
        compute T temp
        stats_style step c_T
        run 40
        run 150
    """
    )
    result = simulate(run, deck, output=True)
    counts = np.bincount(particles(result.output)["species"])
    assert_count(counts[1], 3000)
    temp = result.printed_tables()[1]["c_T"][0]
    gases = list(zip((ARGON, HELIUM), counts, strict=True))
    rate = sum(
        count * collision_frequency(gas, other, DENSITY * others / 10000, temp) / 2
        for gas, count in gases
        for other, others in gases
    )
    assert_count(totals(result, "Collide occurs")[1], 150 * rate * DT, bias=0.005)


def test_inflow_has_the_rate_and_the_speeds_of_a_stream(run, backend):
    deck = (
        box((20, 6, 5), "o p p", "Ar He")
        + """
        mixture all vstream 300 50 0 temp 400 nrho 7e24
        fix in emit/face all xlo
        stats_style step np f_in[2]
        run 2
    """
    )
    result = simulate(run, deck, backend=backend, output=True)
    state = particles(result.output)
    assert result.printed_tables()[0]["f_in[2]"][-1] == len(state["id"])
    for species, gas in enumerate((ARGON, HELIUM)):
        v = state["v"][state["species"] == species]
        expected = 2 * flux(gas, 300, 400) * 50 * DENSITY * 30 * CELL**2 * DT / FNUM
        assert abs(len(v) - expected) < 20  # each of the 60 counts is rounded at random
        spread = math.sqrt(BOLTZMANN * 400 / gas.mass)
        assert_drawn_from(v[:, 1], stats.norm(50, spread))
        speeds = np.linspace(0, 300 + 8 * spread, 4001)
        middles = (speeds[1:] + speeds[:-1]) / 2
        weights = middles * stats.norm(300, spread).pdf(middles)
        assert_drawn_from(v[:, 0], stats.rv_histogram((weights, speeds), density=True))
    assert_drawn_from(state["x"][:, 0] / state["v"][:, 0], stats.uniform(0, 2 * DT))
    assert_drawn_from(state["x"][:, 2], stats.uniform(0, 5 * CELL))


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_fixed_inflow_is_exact_and_even_over_its_region(run, ranks):
    deck = (
        box((3, 70, 1), "o r p", dimension=2)
        + """
        mixture all vstream 100 0 0 temp 0
        region part block INF INF 2.5e-5 60.2e-5 INF INF
        fix in emit/face all xlo n 37 region part
        timestep 1e-9
        run 100
    """
    )
    state = particles(simulate(run, deck, ranks=ranks, output=True).output)
    assert len(state["id"]) == 3700
    assert_drawn_from(state["x"][:, 1], stats.uniform(2.5e-5, 57.7e-5))


@pytest.mark.quick
def test_flight_over_many_ranks_and_laps_matches_numpy(run, tmp_path, backend):
    deck = (
        box((10, 3, 2), "p r p")
        + """
        create_particles all n 0
        write_restart start
        timestep 3e-7
        run 7
    """
    )
    result = simulate(run, deck, ranks=5, backend=backend, output=True)
    start, end = particles(tmp_path / "start"), particles(result.output)
    size = np.array([10, 3, 2]) * CELL
    laps, x = np.divmod(start["x"] + start["v"] * 7 * 3e-7, size)
    mirrored = (laps % 2 == 1) & [False, True, False]
    np.testing.assert_allclose(end["x"], np.where(mirrored, size - x, x), atol=1e-16, rtol=0)
    np.testing.assert_array_equal(end["v"], np.where(mirrored, -start["v"], start["v"]))
    assert totals(result, "Boundary collides") == [np.abs(laps[:, 1]).sum()]


def test_exactly_those_that_cross_an_open_face_leave(run, tmp_path, backend):
    deck = (
        box((5, 4, 1), "o ro p", dimension=2)
        + """
        create_particles all n 1500
        write_restart start
        run 12
    """
    )
    result = simulate(run, deck, ranks=2, backend=backend, output=True)
    start = particles(tmp_path / "start")
    x, y, _ = (start["x"] + start["v"] * 12 * DT).T
    stay = (x > 0) & (x < 5 * CELL) & (np.abs(y) < 4 * CELL)
    end = particles(result.output)
    np.testing.assert_array_equal(end["id"], start["id"][stay])
    assert totals(result, "Boundary exits") == [(~stay).sum()]
    assert not end["x"][:, 2].any()


def test_diffuse_walls_give_a_gas_their_temperature_and_velocity(run, backend):
    deck = (
        box((2, 2, 1), "p p s", "N2")
        + """
        global nrho 1 fnum 1
        collide vss all gas.vss
        surf_collide wall diffuse 900 0.8 translate 250 0 0
        bound_modify zlo zhi collide wall
        create_particles all n 4000
        timestep 1e-6
        run 20
    """
    )
    state = particles(simulate(run, deck, backend=backend, output=True).output)
    spread = math.sqrt(BOLTZMANN * 900 / NITROGEN.mass)
    for axis, stream in enumerate((250, 0, 0)):
        assert_drawn_from(state["v"][:, axis], stats.norm(stream, spread))
    assert_drawn_from(state["erot"], stats.expon(scale=BOLTZMANN * 900))


@pytest.mark.parametrize(("rot_dof", "vib_dof"), [(2, 2), (3, 4)])
def test_collisions_share_energy_equally_among_the_modes(run, tmp_path, rot_dof, vib_dof):
    row = f"N2 28 {NITROGEN.mass} {rot_dof} 0.5 {vib_dof} 0.5 3371 1 0\n"
    (tmp_path / "gas.species").write_text(row)
    deck = (
        box((10, 10, 10), species="N2")
        + """
        collide vss all gas.vss
        collide_modify vibrate smooth
        mixture all temp 3000 trot 100 tvib 0
        create_particles all n 0
        timestep 7e-8
        run 40
    """
    )
    state = particles(simulate(run, deck, output=True).output)
    kinetic = NITROGEN.mass / 2 * (state["v"] ** 2).sum(axis=1)
    energies = [(kinetic, 3), (state["erot"], rot_dof), (state["evib"], vib_dof)]
    kt = 2 * sum(energy.mean() for energy, _ in energies) / (3 + rot_dof + vib_dof)
    for energy, dof in energies:
        assert_drawn_from(energy, stats.gamma(dof / 2, scale=kt))


def test_discrete_vibration_fills_its_levels_as_boltzmann_says(run, tmp_path):
    (tmp_path / "gas.species").write_text(f"N2 28 {NITROGEN.mass} 0 0 2 0.5 3371 1 0\n")
    deck = (
        box((10, 10, 10), species="N2")
        + """
        collide vss all gas.vss
        collide_modify vibrate discrete
        mixture all temp 6000 tvib 0
        create_particles all n 0
        timestep 7e-8
        run 40
    """
    )
    state = particles(simulate(run, deck, output=True).output)
    levels = state["evib"] / (BOLTZMANN * 3371)
    np.testing.assert_allclose(levels, levels.round(), atol=1e-9)
    temp = NITROGEN.mass * (state["v"] ** 2).mean() / BOLTZMANN
    assert levels.mean() == pytest.approx(1 / math.expm1(3371 / temp), rel=0.06)


def test_deflections_follow_the_soft_sphere_law(run, tmp_path):
    deck = (
        box((30, 30, 30), "p p p")
        + """
        collide vss all gas.vss
        create_particles all n 54000
        write_restart start
        global fnum 8e24
        collide_modify remain no
        timestep 1e-25
        run 1
    """
    )
    result = simulate(run, deck, output=True)
    start, end = particles(tmp_path / "start"), particles(result.output)
    before, after = (state["v"][0::2] - state["v"][1::2] for state in (start, end))
    met = (before != after).any(axis=1)
    assert met.sum() == totals(result, "Collide occurs")[0] > 5000
    cosine = (before * after).sum(axis=1)[met] / (before**2).sum(axis=1)[met]
    assert_drawn_from(((cosine + 1) / 2) ** ARGON.alpha, stats.uniform())


@pytest.mark.quick
def test_cell_quantities_match_numpy(run, backend):
    deck = (
        box((3, 2, 2), species="Ar N2")
        + """
        collide vss all gas.vss
        mixture all vstream 200 0 -100
        create_particles all n 400
        compute g grid all species n nrho nfrac massrho v wsq ke temp trot pxrho
        compute t thermal/grid all all temp press
        compute d grid all species nrho
        compute l lambda/grid c_d[*] c_t[1] tau
        compute most reduce max c_g[1] c_l
        compute mean reduce ave c_t[1]
        stats_style step c_most[*] c_mean
        run 3
    """
    )
    result = simulate(run, deck, ranks=2, backend=backend, output=True)
    state = particles(result.output)
    fields = datasets(result.output, "VTKHDF/CellData")
    cells = (state["x"] // CELL).astype(int) @ [1, 3, 6]
    mass, v = np.array([ARGON.mass, NITROGEN.mass])[state["species"]], state["v"]
    motion, scale = mass * (v**2).sum(axis=1), FNUM / CELL**3

    def summed(values, chosen=True):
        return np.bincount(cells, values * chosen * np.ones(400), minlength=12)

    wanted = []
    for species in range(2):
        own = state["species"] == species
        n, m = summed(1, own), summed(mass, own)
        wanted += [n, n * scale, n / summed(1), m * scale, summed(mass * v[:, 1], own) / m]
        wanted += [summed(mass * v[:, 2] ** 2, own) / m, summed(motion, own) / (2 * n)]
        wanted += [summed(motion, own) / (3 * BOLTZMANN * n)]
        wanted += [
            summed(state["erot"], own) / (BOLTZMANN * n),
            summed(mass * v[:, 0], own) * scale,
        ]
    np.testing.assert_allclose(fields["c_g"].reshape(12, -1).T, wanted, rtol=1e-11)

    thermal = summed(motion) - sum(summed(mass * u) ** 2 for u in v.T) / summed(mass)
    temp = thermal / (3 * BOLTZMANN * summed(1))
    np.testing.assert_allclose(
        fields["c_t"].reshape(12, 2).T, [temp, thermal * scale / 3], rtol=1e-11
    )
    np.testing.assert_allclose(fields["temp"].ravel(), temp, rtol=1e-11)

    gases = [(ARGON, wanted[1]), (NITROGEN, wanted[11])]
    tau = sum(
        density / sum(collision_frequency(gas, other, n, temp) for other, n in gases)
        for gas, density in gases
    ) / (wanted[1] + wanted[11])
    (table,) = result.tables("stats")
    got = [table[name][-1] for name in ("c_most[1]", "c_most[2]", "c_mean")]
    np.testing.assert_allclose(got, [wanted[0].max(), tau.max(), temp.mean()], rtol=1e-11)


def test_time_averages_weigh_every_sampled_particle_alike(run, tmp_path):
    deck = (
        box((3, 1, 1))
        + """
        create_particles all n 0
        compute g grid all all n u
        fix one ave/grid all 2 3 10 c_g[*]
        fix all ave/grid all 2 3 10 c_g[*] ave running
        restart 2 state
        run 20
    """
    )
    fields = datasets(simulate(run, deck, output=True).output, "VTKHDF/CellData")
    for name, steps in (("f_one", [16, 18, 20]), ("f_all", [6, 8, 10, 16, 18, 20])):
        states = [particles(tmp_path / f"state.{step}") for step in steps]
        cells = np.concatenate([state["x"][:, 0] // CELL for state in states]).astype(int)
        u = np.concatenate([state["v"][:, 0] for state in states])
        wanted = [np.bincount(cells) / len(steps), np.bincount(cells, u) / np.bincount(cells)]
        np.testing.assert_allclose(fields[name].reshape(3, 2).T, wanted, rtol=1e-11)


def test_the_thermostat_follows_its_ramp_in_every_cell(run, backend):
    deck = (
        box((2, 2, 2))
        + """
        create_particles all n 400
        compute t thermal/grid all all temp
        compute low reduce min c_t[1]
        compute high reduce max c_t[1]
        fix heat temp/rescale 2 300 700
        stats_style step c_low c_high
        stats 2
        run 8
    """
    )
    (table,) = simulate(run, deck, backend=backend).printed_tables()
    for column in ("c_low", "c_high"):
        np.testing.assert_allclose(table[column][1:], [400, 500, 600, 700])
