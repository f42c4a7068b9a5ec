"""Wall models and the walls' tallies, against kinetic theory and NumPy."""

import math

import numpy as np
import pytest
from scipy import special, stats

from apps.sparta_scan.tests.sparta_support import (
    BOLTZMANN,
    NITROGEN,
    assert_drawn_from,
    ball,
    box,
    disc,
    dump_frames,
    flux,
    normals_and_areas,
    outline,
    particles,
    simulate,
    write_surface,
)

MASS = NITROGEN.mass
DT, DENSITY = 7e-9, 7e22

# ---- A beam hits a wall once ----

MODELS = {
    "specular": "specular",
    "noslip": "specular noslip",
    "diffuse": "diffuse 500 0.7",
    "sliding": "diffuse 500 1 translate 0 0 300",
    "turning": "diffuse 500 1 rotate 0 0 0 2e6 3e6 1e7",
    "adiabatic": "adiabatic",
    "cll": "cll 500 0.3 0.6 0.4 0.8",
    "belt": "cll 500 0.3 0.6 0.4 0.8 translate 0 0 300",
    "td": "td 500 barrier 300 bond 100 200 400 initenergy 0.1 0.2 0.3",
    "tempvar": "impulsive 500 tempvar 0.4 300 150 40 3 6",
    "softsphere": "impulsive 500 softsphere 0.2 50 150 40 3 6",
    "transparent": "transparent",
    "vanish": "vanish",
}
VALUES = "n nflux nflux_incident mflux mflux_incident fx fy fz tx ty tz press px py pz shx shy shz"
VALUES += " ke erot evib etot"
TILT = math.radians(20)
FRAME = np.array(
    [[math.cos(TILT), math.sin(TILT), 0], [-math.sin(TILT), math.cos(TILT), 0], [0, 0, 1]]
)
ALONG, AWAY, ACROSS = FRAME
BEAM = 600 * ALONG - 800 * AWAY
ON_WALL = np.array([5e-5, 5e-5, 0])


@pytest.fixture(scope="module")
def beams(module_run):
    """Leaves the particles before and after the step, and the tallies, for each model."""
    plate = 1e-5 * outline((-3, 0), (3, 0), (3, -1), (-3, -1))
    write_surface(module_run.folder / "plate", plate)
    deck = ""
    for name, model in MODELS.items():
        deck += f"""clear
            {box((10, 10, 1), "o o p", "N2", dimension=2)}
            collide vss all gas.vss
            collide_modify vibrate smooth
            global fnum 1e-9
            mixture all temp 1e-12 trot 900 tvib 1200 vstream {BEAM[0]} {BEAM[1]} 0
            read_surf plate rotate 20 0 0 1 trans 5e-5 5e-5 0 {name * (name == "transparent")}
            surf_collide wall {model}
            surf_modify all collide wall
            region start block 4.8e-5 5e-5 5.1e-5 5.3e-5 INF INF
            create_particles all n 10000 region start
            compute s surf all all {VALUES} com 1e-5 2e-5 3e-5
            dump s surf all 1 {name}.tally c_s[*]
            dump_modify s format float %.17g
            write_restart {name}.before
            run 1
            write_restart {name}.after
            """
    simulate(module_run, deck)
    return module_run.folder


def beam(folder, name):
    """Before and after, with the velocities in the wall's frame and the points that are hit."""
    before, after = (particles(folder / f"{name}.{when}") for when in ("before", "after"))
    time = (ON_WALL - before["x"]) @ AWAY / (before["v"] @ AWAY)
    before["hit"] = before["x"] + time[:, None] * before["v"]
    after["along"], after["away"], after["across"] = FRAME @ after["v"].T
    return before, after


def spread(temp):
    return math.sqrt(BOLTZMANN * temp / MASS)


def assert_thermal(after, tangential, normal, rotation, vibration):
    assert_drawn_from(after["along"], stats.norm(0, spread(tangential)))
    assert_drawn_from(after["across"], stats.norm(0, spread(tangential)))
    assert_drawn_from(after["away"], stats.rayleigh(0, spread(normal)))
    assert_drawn_from(after["erot"], stats.expon(0, BOLTZMANN * rotation))
    assert_drawn_from(after["evib"], stats.expon(0, BOLTZMANN * vibration))


def assert_uniform(shares):
    assert_drawn_from(shares, stats.uniform())


def assert_keeps_internal_energy(before, after):
    np.testing.assert_array_equal([after["erot"], after["evib"]], [before["erot"], before["evib"]])


@pytest.mark.parametrize(
    ("name", "velocity"),
    [("specular", 600 * ALONG + 800 * AWAY), ("noslip", -BEAM), ("transparent", BEAM)],
)
def test_a_wall_without_chance_sends_the_beam_on(beams, name, velocity):
    before, after = beam(beams, name)
    np.testing.assert_allclose(after["v"] - velocity, 0, atol=1e-3)
    time_left = DT - np.linalg.norm(before["hit"] - before["x"], axis=1) / 1000
    wanted = before["hit"] + time_left[:, None] * velocity
    np.testing.assert_allclose(after["x"][:, :2], wanted[:, :2], atol=1e-11)
    assert_keeps_internal_energy(before, after)


def test_a_diffuse_wall_accommodates_its_share(beams):
    _, after = beam(beams, "diffuse")
    mirrored = np.hypot(after["along"] - 600, after["away"] - 800) < 1e-3
    assert stats.binomtest(mirrored.sum(), 10000, 0.3).pvalue > 1e-4
    assert_thermal({k: v[~mirrored] for k, v in after.items() if len(v) > 1}, 500, 500, 500, 500)


@pytest.mark.parametrize("name", ["sliding", "turning"])
def test_a_moving_wall_adds_its_tangential_velocity(beams, name):
    before, after = beam(beams, name)
    wall = np.cross([2e6, 3e6, 1e7], before["hit"]) if name == "turning" else [0, 0, 300]
    after["along"] -= wall @ ALONG
    after["across"] -= wall @ ACROSS
    assert_thermal(after, 500, 500, 500, 500)


def test_an_adiabatic_wall_keeps_the_speed(beams):
    before, after = beam(beams, "adiabatic")
    np.testing.assert_allclose(np.linalg.norm(after["v"], axis=1), 1000, rtol=1e-6)
    assert_uniform((after["away"] / 1000) ** 2)
    assert_uniform(np.arctan2(after["across"], after["along"]) / (2 * np.pi) + 0.5)
    assert_keeps_internal_energy(before, after)


@pytest.mark.parametrize(("name", "speed"), [("cll", 0), ("belt", 300)])
def test_a_cll_wall_follows_its_kernel_in_its_own_frame(beams, name, speed):
    before, after = beam(beams, name)
    assert_drawn_from(after["along"], stats.norm(600 * math.sqrt(0.4), spread(0.6 * 500)))
    assert_drawn_from(after["across"], stats.norm(speed * (1 - math.sqrt(0.4)), spread(0.6 * 500)))
    width = spread(0.3 * 500)
    assert_drawn_from(after["away"], stats.rice(800 * math.sqrt(0.7) / width, 0, width))
    for mode, share in (("erot", 0.4), ("evib", 0.8)):
        unit = share * BOLTZMANN * 500 / 2
        assert_uniform(stats.ncx2.cdf(after[mode] / unit, 2, (1 - share) * before[mode] / unit))


def test_a_desorbing_wall_has_a_temperature_for_each_mode(beams):
    _, after = beam(beams, "td")
    heat = 0.5 * MASS * 1000**2 / BOLTZMANN
    assert_thermal(after, 600 + 0.1 * heat, 900 + 0.1 * heat, 700 + 0.2 * heat, 900 + 0.3 * heat)


def shares_below(values, lo, hi, density):
    """The distribution function at each value, where the limits may differ between them."""
    nodes, weights = special.roots_sh_legendre(40)
    below, whole = (
        (end - lo) * (weights @ density(lo + nodes[:, None] * (end - lo))) for end in (values, hi)
    )
    return below / whole


@pytest.mark.parametrize("name", ["tempvar", "softsphere"])
def test_an_impulsive_wall_scatters_into_its_lobe(beams, name):
    before, after = beam(beams, name)
    speed = np.linalg.norm(after["v"], axis=1)
    polar, azimuth = np.arccos(after["away"] / speed), np.arctan2(after["across"], after["along"])
    peak = math.radians(40)
    assert_uniform(shares_below(polar, 0, np.pi / 2, lambda a: np.cos(a - peak) ** 3 * np.sin(a)))
    assert_uniform(shares_below(azimuth, -np.pi, np.pi, lambda a: np.cos(a / 2) ** 6))
    drift = 0.4 * 500 + 300
    if name == "softsphere":
        ratio, turn = 28.015 / 50, np.pi - math.atan2(600, 800) - polar
        sine, lost = np.sin(turn) ** 2, 0.2 * (1 + ratio)
        loss = 1 + ratio * sine + lost / (2 * ratio)
        loss -= np.cos(turn) * np.sqrt(1 - ratio**2 * sine - lost)
        mean = 1000 * np.sqrt(1 - 2 * ratio / (1 + ratio) ** 2 * loss)
        drift = mean - 150**2 / mean
    likeliest = (drift + np.sqrt(drift**2 + 6 * 150**2)) / 2
    limits = np.maximum(likeliest - 450, 0), likeliest + 450
    assert_uniform(
        shares_below(speed, *limits, lambda s: s**3 * np.exp(-(((s - drift) / 150) ** 2)))
    )
    assert_keeps_internal_energy(before, after)


@pytest.mark.parametrize("name", ["diffuse", "cll", "transparent", "vanish"])
def test_the_tallies_are_what_the_particles_lost(beams, name):
    before, after = beam(beams, name)
    assert len(after["id"]) == (0 if name == "vanish" else 10000)
    stays = name not in ("transparent", "vanish")
    momentum = MASS * (before["v"] - (0 if name == "vanish" else after["v"]))
    force = momentum.sum(axis=0)
    torque = np.cross(before["hit"] - [1e-5, 2e-5, 3e-5], momentum).sum(axis=0)
    brought, taken = (
        np.array([0.5 * MASS * (p["v"] ** 2).sum(), p["erot"].sum(), p["evib"].sum()])
        for p in (before, after)
    )
    energies = brought - stays * taken
    numbers = 10000 * np.array([not stays, 1])
    normal = force @ AWAY * AWAY
    rate, area = 1e-9 / DT, 6e-5
    stresses = [-force @ AWAY, *normal, *(force - normal)]
    wanted = [
        10000,
        *(rate / area * np.array([*numbers, *MASS * numbers])),
        *(rate * np.array([*force, *torque])),
        *(rate / area * np.array([*stresses, *energies, energies.sum()])),
    ]
    tallies = dump_frames(beams / f"{name}.tally")[1]
    np.testing.assert_allclose(tallies[0], wanted, rtol=1e-6)
    assert not tallies[1:].any()


# ---- Free-molecular flow ----


def free_molecular_loads(normals, stream, accommodation):
    """Arrivals, pressure, shear and heat for nitrogen at 300 K on a wall at 500 K."""
    beta = math.sqrt(2) * spread(300)
    inward = -normals @ stream
    s, thermal = inward / beta, DENSITY * BOLTZMANN * 300
    arrivals = DENSITY * np.array([flux(NITROGEN, u, 300) for u in inward])
    bell = np.exp(-s * s) / math.sqrt(math.pi)
    incident = thermal * (s * bell + (0.5 + s * s) * special.erfc(-s))
    emitted = arrivals * MASS * math.sqrt(math.pi / 2) * spread(500)
    shear = MASS * arrivals[:, None] * (stream + inward[:, None] * normals)
    each = MASS * (stream @ stream) / 2 + BOLTZMANN * (3.5 * 300 - 3 * 500)
    heat = arrivals * each - thermal * beta * bell / 4
    pressure = (2 - accommodation) * incident + accommodation * emitted
    return arrivals, pressure, accommodation * shear, accommodation * heat


STREAM = np.array([900.0, -300, 0])
FREE_FLOW = """mixture all temp 300 vstream 900 -300 0
    collide vss all gas.vss
    global nrho 7e10 fnum {fnum}
    surf_collide wall diffuse 500 0.8
    create_particles all n 0
    timestep 2e-8
    """
# Molecules rotate only under a collision model, so the gas is thinned until it has no collisions.
THINNED = 1e-12


@pytest.mark.parametrize(
    "shape", ["sphere", "plate", pytest.param("cylinder", marks=pytest.mark.slow)]
)
def test_free_molecular_drag_and_heat(run, tmp_path, shape):
    """No element of a convex body sees another, so each has the loads of a flat plate."""
    plate = outline((-1, -0.2), (0.6, 1), (0.61, 0.99), (-0.99, -0.21))
    body = 2e-5 + 1.8e-5 * {"sphere": ball(3), "cylinder": disc(40), "plate": plate}[shape]
    write_surface(tmp_path / "body", body)
    dimension = body.shape[1]
    deck = box((4, 4, 4), "o o o", "N2") if dimension == 3 else box((4, 4, 1), "o o p", "N2", 2)
    deck += "read_surf body\n" + FREE_FLOW.format(fnum=7e-7 if dimension == 3 else 0.03)
    deck += """surf_modify all collide wall
        fix in emit/face all all
        compute s surf all all nflux_incident fx fy etot norm flow
        fix mean ave/surf all 1 100 100 c_s[*]
        compute sum reduce sum f_mean[*]
        stats_style step c_sum[*]
        stats 100
        run 100"""
    result = simulate(run, deck, output=True)
    table = result.tables("stats")[0]
    got = [table[f"c_sum[{n}]"][-1] / THINNED for n in (1, 2, 3, 4)]
    normals, areas = normals_and_areas(body)
    arrivals, pressure, shear, heat = free_molecular_loads(normals, STREAM, 0.8)
    force = areas @ (shear - pressure[:, None] * normals)
    np.testing.assert_allclose(got[0], areas @ arrivals, rtol=0.01)
    np.testing.assert_allclose(got[1:3], force[:2], atol=0.01 * np.linalg.norm(force))
    np.testing.assert_allclose(got[3], areas @ heat, rtol=0.02)
    written = result.dataset("VTKHDF/surface/CellData/press") / THINNED
    assert areas @ abs(written - pressure) < 0.06 * areas @ pressure
    if shape == "sphere":
        s = np.linalg.norm(STREAM) / (math.sqrt(2) * spread(300))
        coefficient = (2 * s * s + 1) * math.exp(-s * s) / (math.sqrt(math.pi) * s**3)
        coefficient += (4 * s**4 + 4 * s * s - 1) * math.erf(s) / (2 * s**4)
        coefficient += 0.8 * 2 / (3 * s) * math.sqrt(math.pi * 500 / 300)
        drag = coefficient * 0.5 * DENSITY * MASS * (STREAM @ STREAM) * areas.sum() / 4
        assert math.hypot(*got[1:3]) == pytest.approx(drag, rel=0.01)


def test_free_molecular_loads_on_a_face_of_the_box(run, tmp_path):
    deck = box((2, 2, 3), "p so p", "N2") + FREE_FLOW.format(fnum=1.5e-7)
    deck += """bound_modify ylo collide wall
        fix in emit/face all yhi
        compute b boundary all n nflux press shx shz etot
        fix mean ave/time 1 100 100 c_b[*] mode vector file means
        run 100"""
    simulate(run, deck)
    rows = np.loadtxt(tmp_path / "means", skiprows=4)
    assert rows[:, 0].tolist() == [1, 2, 3, 4, 5, 6]
    _, hits, net, *got = rows[2]
    loads = free_molecular_loads(np.array([[0, 1, 0]]), STREAM, 0.8)
    (arrivals,), (pressure,), (shear,), (heat,) = (THINNED * load for load in loads)
    assert hits * 1.5e-7 / (2e-8 * 6e-10) == pytest.approx(arrivals, rel=0.01)
    assert net == 0
    np.testing.assert_allclose(got[:3], [pressure, shear[0], 0], atol=0.01 * pressure)
    assert got[3] == pytest.approx(heat, rel=0.02)
    assert rows[[0, 1, 4, 5], 1].all()
    assert not rows[[0, 1, 4, 5], 2:].any()
