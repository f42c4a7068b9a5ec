"""Gas that comes from elements, profiles and subsonic faces, and regions of every shape."""

import math

import numpy as np
import pytest
from scipy import stats

from apps.sparta_scan.tests.sparta_support import (
    ARGON,
    BOLTZMANN,
    NITROGEN,
    assert_count,
    assert_drawn_from,
    assert_same_bits,
    ball,
    box,
    disc,
    dump_frames,
    flux,
    normals_and_areas,
    particles,
    simulate,
    write_surface,
)

DT, DENSITY = 7e-9, 7e22


@pytest.mark.parametrize(("dimension", "normal"), [(2, "no"), (3, "no"), (3, "yes")])
def test_each_element_emits_the_flux_of_its_gas(run, tmp_path, dimension, normal):
    body = 2e-5 + 1.5e-5 * (ball(0) if dimension == 3 else disc(7))
    write_surface(tmp_path / "body", body)
    fnum = 2e3 if dimension == 3 else 1e8
    deck = box((4, 4, 4 if dimension == 3 else 1), "p p p", "Ar N2", dimension)
    deck += f"""global fnum {fnum}
        mixture all vstream 120 -160 0 temp 400
        mixture all Ar frac 0.3
        read_surf body
        surf_collide wall specular
        surf_modify all collide wall
        group some surf id 2:7
        fix out emit/surf all some normal {normal}
        compute s surf all species nflux etot norm flow
        dump s surf all 1 tally c_s[*]
        timestep 2e-9
        run 1"""
    state = particles(simulate(run, deck, ranks=2, output=True).output)
    tally = -dump_frames(tmp_path / "tally")[1] * 2e-9 / fnum
    normals, areas = normals_and_areas(body)
    for element, (area, outward) in enumerate(zip(areas, normals, strict=True)):
        speed = 200 if normal == "yes" else outward @ [120, -160, 0]
        for column, gas, share in ((0, ARGON, 0.3), (2, NITROGEN, 0.7)):
            expected = share * DENSITY * flux(gas, speed, 400) * area * 2e-9 / fnum
            assert tally[element, column] == pytest.approx(expected * (1 <= element < 7), abs=1.01)
    assert round(tally[:, ::2].sum()) == len(state["id"]) > 10000
    masses = np.where(state["species"], NITROGEN.mass, ARGON.mass)
    energy = masses @ (state["v"] ** 2).sum(axis=1) / 2
    np.testing.assert_allclose(tally[:, 1::2].sum(), energy, rtol=1e-5)


def test_a_count_is_shared_by_the_elements_areas(run, tmp_path):
    write_surface(tmp_path / "body", 2e-5 + disc(5) * [1.5e-5, 0.3e-5])
    deck = box((4, 4, 1), "p p p", dimension=2)
    deck += """read_surf body
        surf_collide wall specular
        surf_modify all collide wall
        fix out emit/surf all all n 5000 perspecies no
        compute s surf all all n
        dump s surf all 1 tally area c_s[1]
        timestep 1e-9
        run 1"""
    simulate(run, deck, ranks=3)
    areas, counts = dump_frames(tmp_path / "tally")[1].T
    assert counts.sum() == 5000
    np.testing.assert_allclose(counts, 5000 * areas / areas.sum(), atol=1.1)


PROFILE = """# The density doubles along y, and the stream gains along z.
OTHER
NIJ 2 2
NV 1
VALUES vx
IMESH 0 1
JMESH 0 1

1 1 0
1 2 0
2 1 0
2 2 0

WEST
NIJ 2 2
NV 4
VALUES nrho vx temp N2
IMESH 0.5e-5 3e-5
JMESH 0 2e-5

1 1 4e10 100 900 0.8
1 2 4e10 500 900 0.8
2 1 8e10 100 900 0.8
2 2 8e10 500 900 0.8
"""


def test_a_face_emits_the_gas_of_its_profile(run, tmp_path):
    (tmp_path / "profile").write_text(PROFILE)
    deck = box((1, 4, 2), "o p p", "Ar N2")
    deck += """global fnum 1e-14
        mixture all temp 200
        collide vss all gas.vss
        fix in emit/face/file all xlo profile WEST frac 0.5
        timestep 1e-15
        run 1"""
    state = particles(simulate(run, deck, ranks=2, output=True).output)
    _, y, z = state["x"].T / 1e-5
    nitrogen = state["species"] == 1
    for lo, hi in ((0.5, 1), (1, 2), (2, 3)):
        for layer, speed in enumerate((200, 400)):
            density = np.interp((lo + hi) / 2, [0.5, 3], [4e10, 8e10])
            here = (y > lo) & (y < hi) & (z // 1 == layer)
            for chosen, gas, share in ((nitrogen, NITROGEN, 0.8), (~nitrogen, ARGON, 0.2)):
                rate = 0.5 * share * density * flux(gas, speed, 900) * (hi - lo) * 1e-10
                assert (here & chosen).sum() == pytest.approx(rate * 0.1, abs=2)
    assert 0.499 < y.min() < y.max() < 3.001
    spread = math.sqrt(BOLTZMANN * 900 / NITROGEN.mass)
    assert_drawn_from(state["v"][nitrogen, 1], stats.norm(0, spread))
    # As in SPARTA, the internal modes keep the mixture's temperature unless they have a column.
    assert_drawn_from(state["erot"][nitrogen], stats.expon(0, BOLTZMANN * 200))


@pytest.mark.parametrize("temp", ["350", "NULL"])
def test_subsonic_faces_bring_a_gas_to_their_pressure(run, temp):
    deck = box((6, 1, 1), "o p p")
    deck += f"""global fnum 5e4 nrho 4e22
        collide vss all gas.vss
        create_particles all n 0
        fix in emit/face all xlo xhi subsonic 200 {temp}
        compute t thermal/grid all all press temp
        fix mean ave/grid all 2 100 500 c_t[*]
        run 500"""
    pressure, found = simulate(run, deck, output=True).dataset("VTKHDF/CellData/f_mean").T
    assert pressure.mean() == pytest.approx(200, rel=0.02)
    if temp != "NULL":
        assert found.mean() == pytest.approx(350, rel=0.02)


def test_a_subsonic_face_without_pressure_is_a_vacuum(run):
    deck = box((2, 2, 2), "o p p") + "create_particles all n 0\n{}\nrun 5"
    vacuum, open_face = (
        particles(simulate(run, deck.format(fix), output=True).output)
        for fix in ("fix in emit/face all xlo subsonic 0 NULL", "")
    )
    assert_same_bits(vacuum, open_face)


def test_a_subsonic_face_takes_the_stream_of_its_cell(run):
    deck = box((1, 1, 1), "o p p")
    deck += """global fnum 2e3
        mixture moving Ar vstream 150 80 0 temp 1e-6
        create_particles moving n 100
        fix in emit/face all xlo subsonic 200 350
        run 1"""
    v = particles(simulate(run, deck, output=True).output)["v"]
    new = v[abs(v - [150, 80, 0]).max(axis=1) > 1]
    assert_count(len(new), 200 / (BOLTZMANN * 350) * flux(ARGON, 150, 350) * 1e-10 * DT / 2e3)
    assert_drawn_from(new[:, 1], stats.norm(80, math.sqrt(BOLTZMANN * 350 / ARGON.mass)))


def in_ball(x):
    return np.linalg.norm(x - [1.7, 2, 2.2], axis=1) <= 1.5


def in_rod(x):
    return (np.hypot(x[:, 0] - 2.5, x[:, 2] - 1.5) <= 1.2) & (x[:, 1] >= 0.5)


REGIONS = {
    "sphere 1.7e-5 2e-5 2.2e-5 1.5e-5": in_ball,
    "cylinder y 2.5e-5 1.5e-5 1.2e-5 0.5e-5 INF": in_rod,
    "plane 2e-5 1e-5 2e-5 1 2 -1": lambda x: (x - [2, 1, 2]) @ [1, 2, -1] >= 0,
    "sphere 1.7e-5 2e-5 2.2e-5 1.5e-5 side out": lambda x: ~in_ball(x),
    "union 2 r0 r1": lambda x: in_ball(x) | in_rod(x),
    "intersect 2 r1 r3": lambda x: in_rod(x) & ~in_ball(x),
    "union 2 r0 r1 side out": lambda x: ~(in_ball(x) | in_rod(x)),
}


def test_a_region_of_any_shape_is_filled_at_the_density(run, tmp_path, backend):
    start = "clear\n" + box() + "global fnum 2e5\n"
    start += "".join(f"region r{n} {shape}\n" for n, shape in enumerate(REGIONS))
    deck = "".join(
        f"{start}create_particles all n 0 region r{n}\nwrite_restart {n}\n"
        for n in range(len(REGIONS))
    )
    simulate(run, deck, backend=backend)
    probes = np.random.default_rng(1).uniform(0, 4, (400000, 3))
    for n, holds in enumerate(REGIONS.values()):
        x = particles(tmp_path / str(n))["x"] / 1e-5
        assert holds(x).all()
        assert_count(len(x), 22400 * holds(probes).mean())
