"""Surface files and profiles, right and wrong, and what read_surf does to a body."""

import re
import shutil

import h5py
import numpy as np
import pytest

from apps.sparta_scan.tests.sparta_shapes import (
    ball,
    cuboid,
    inverted,
    loop,
    mapped,
    surface_text,
    volume_within,
)
from apps.sparta_scan.tests.sparta_support import assert_same_bits, particles, simulate

WALLS = "surf_collide wall diffuse 300 1\nsurf_modify all collide wall\n"


def room(dimension, boundary="r r p"):
    flat = dimension == 2
    return f"""seed 3
        dimension {dimension}
        boundary {boundary}
        create_box 0 8 0 8 {"-0.5 0.5" if flat else "0 8"}
        create_grid 4 4 {1 if flat else 4}
        species gas.species Ar N2
        timestep 1e-3
        """


def cube(dimension, lo=2, hi=5):
    return cuboid(np.broadcast_to(lo, dimension), np.broadcast_to(hi, dimension))


def refusal(run, *bodies, then="", ranks=1):
    deck = room(bodies[0].shape[1])
    for n, body in enumerate(bodies):
        (run.folder / f"{n}.surf").write_text(surface_text(body))
        deck += f"read_surf {n}.surf\n"
    return simulate(run, deck + then, ranks=ranks, status=1).error


def named(error):
    """The elements in a message, from 0."""
    found = re.search(r"elements? (\d+)(?: and (\d+))?", error)
    return [int(number) - 1 for number in found.groups() if number]


both = pytest.mark.parametrize("dimension", [2, 3])


@both
def test_a_hole_is_named_by_an_element_at_its_rim(run, dimension):
    body = ball(dimension, 2) + 4
    rest = np.delete(body, 9, axis=0)
    error = refusal(run, rest)
    assert "open" in error
    (number,) = named(error)
    assert (rest[number][:, None] == body[9]).all(2).sum() == dimension - 1


@both
def test_a_vertex_that_is_off_by_a_rounding_leaves_a_hole(run, dimension):
    body = cube(dimension)
    body[0, 0, 0] = np.nextafter(body[0, 0, 0], 9)
    assert "open: element 1 " in refusal(run, body)


@both
@pytest.mark.parametrize("fault", ["inverted", "doubled"])
def test_an_element_the_wrong_way_round_or_given_twice_is_named(run, dimension, fault):
    body = ball(dimension, 2) + 4
    if fault == "doubled":
        body = np.concatenate([body, body[9:10]])
    else:
        body[9] = body[9, ::-1].copy()
    error = refusal(run, body)
    assert fault in error
    assert 9 in named(error)


@both
@pytest.mark.parametrize("fault", ["inverted", "inside"])
def test_a_body_that_is_inverted_or_inside_another_is_named(run, dimension, fault):
    second = cube(dimension, 3, 4) if fault == "inside" else inverted(cube(dimension, 6, 7))
    error = refusal(run, cube(dimension), second)
    assert fault in error
    assert named(error) == [0, len(second)]


@both
@pytest.mark.parametrize(
    ("lo", "hi", "cause"),
    [([4, 4.5, 3], 6, "overlap"), ([5, 3, 3], [6, 4, 4], "overlap|no thickness")],
    ids=["crossing", "abutting"],
)
def test_bodies_that_meet_are_named_alike_on_any_ranks(run, dimension, lo, hi, cause):
    first = cube(dimension)
    second = cuboid(lo[:dimension], np.broadcast_to(hi, 3)[:dimension])
    error = refusal(run, first, second)
    assert re.search(cause, error)
    a, b = named(error)
    a, b = first[a], second[b - len(first)]
    assert (np.maximum(a.min(0), b.min(0)) <= np.minimum(a.max(0), b.max(0))).all()
    assert refusal(run, first, second, ranks=3) == error


@both
def test_a_tip_that_touches_a_face_is_refused(run, dimension):
    tip = ball(dimension, 0) + np.array([6, 3, 3.5])[:dimension]
    assert "touch" in refusal(run, cube(dimension), tip)


def test_a_body_that_crosses_itself_is_named(run):
    assert named(refusal(run, loop([[1, 1], [5, 5], [5, 1], [1, 4]]))) == [0, 2]
    pierced = mapped(ball(3, 1), lambda x: np.where(x[:, 2:] == 1, [0.1, 0.2, -2], x)) + 4
    error = refusal(run, pierced)
    assert "cross" in error
    assert pierced[named(error), :, 2].min() == 2


@both
def test_a_plate_of_no_thickness_is_named(run, dimension):
    face = np.array([[[1, 1, 2], [5, 2, 3], [2, 6, 4]]], dtype=float)[:, :dimension, :dimension]
    error = refusal(run, np.concatenate([face, inverted(face)]))
    assert "no thickness" in error
    assert named(error) == [0, 1]


@pytest.mark.parametrize(
    ("element", "cause"),
    [
        ([[1, 1], [1, 1]], "element 5 has no length"),
        ([[1, 1], [1, 9]], "element 5 has the vertex (1 9 0) outside the box"),
        ([[1, 1, 1], [1, 1, 1], [1, 2, 1]], "element 13 has no area"),
        ([[0.1, 0.2, 0.3], [0.2, 0.4, 0.6], [0.3, 0.6, 0.9]], "element 13 has no area"),
    ],
)
def test_a_degenerate_or_outlying_element_is_named(run, element, cause):
    assert cause in refusal(run, np.concatenate([cube(len(element)), [element]]))


@pytest.mark.parametrize(
    ("commands", "message"),
    [
        ("run 1", "element 1 needs a wall model"),
        ("surf_collide t transparent\nsurf_modify all collide t\nrun 1", "both be transparent"),
        ("surf_modify all react r", "chemistry"),
        ("create_particles all n 9\nread_surf 0.surf scale 0.1 0.1 1", "'particle check'"),
        ("read_surf 0.surf trans 20 0 0 clip", "no part of the surface"),
        ("read_surf 0.surf trans 0 0 1", "z of trans must be 0"),
        ("read_surf 0.surf rotate 10 1 0 0", "along z"),
        ("read_surf 0.surf scale 0 1 1", "has no length"),
        ("read_surf 0.surf scale 1e308 1e308 1 rotate 30 0 0 1 clip", "beyond"),
        ("read_surf 0.surf type", "has no type"),
        ("read_surf 0.surf custom a float 0", "custom is not supported"),
        ("read_surf part.%", "several files"),
        ("read_surf missing.surf", "missing.surf"),
    ],
)
def test_a_bad_use_of_a_surface_is_named(run, commands, message):
    assert message in refusal(run, cube(2), then=commands)


def test_a_body_must_go_on_beyond_a_periodic_face(run, tmp_path):
    (tmp_path / "post").write_text(surface_text(cuboid([2, 2, -1], [5, 5, 4])))
    deck = room(3) + "read_surf post {} clip\n" + WALLS + "create_particles all n 999\nrun 30"
    assert "zlo and zhi differ" in simulate(run, deck.format(""), status=1).error
    assert simulate(run, deck.format("scale 1 1 3")).checks["particles_in_bodies"].passed


# ---- Files ----

WEDGE = "A wedge\n\n3 points\n3 lines\n\nPoints\n\n1 1.5 1\n2 3 6\n3 6 2\n\nLines\n\n1 1 2\n2 2 3\n3 3 1\n"
JET = "JET\nNI 2\nNV 2\nVALUES nrho vx\nIMESH 1.5 7\n\n1 40 300\n2 90 500\n"
FLOW = (
    room(2, "o r p")
    + f"read_surf wedge\n{WALLS}fix in emit/face/file all xlo jet JET\n"
    + "create_particles all n 300\nrun 9"
)


def flow(run, wedge=WEDGE, jet=JET, **options):
    (run.folder / "wedge").write_bytes(wedge.encode())
    (run.folder / "jet").write_bytes(jet.encode())
    return simulate(run, FLOW, timeout=20, **options)


@pytest.mark.quick
def test_files_in_any_form_give_the_clean_result(run):
    def saved(text):
        return "\ufeff" + text.rstrip().replace(" ", " \t").replace("\n", " \r\n")

    clean = particles(flow(run, output=True).output)
    assert clean["id"].max() > 300
    shuffled = "\n3 lines # no points\nLines\n3 6 2 1.5 1\n1 1.5 1 3 6\n2 3 6 6 2\n"
    for files in (saved(WEDGE), saved(JET)), (shuffled, "# Two\nOTHER\nNI 9\n\n" + JET):
        assert_same_bits(particles(flow(run, *files, output=True).output), clean)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("wedge", WEDGE, "", "no number of lines"),
        ("wedge", "3 3 1\n", "", "promises 3 lines, and there are 2"),
        ("wedge", "3 3 1\n", "3 3", "wedge:16:"),
        ("wedge", "3 3 1\n", "3 3 1\n4 1 2\n", "goes on after"),
        ("wedge", "3 3 1\n", "3 3 4\n", "wedge:16:"),
        ("wedge", "3 3 1\n", "3 0 1\n", "wedge:16:"),
        ("wedge", "3 3 1\n", "2 3 1\n", "two elements with the id 2"),
        ("wedge", "1 1 2\n", "1 1 1 2\n", "has a type"),
        ("wedge", "1.5", "nan", "wedge:8:"),
        ("wedge", "1.5", "1e999", "wedge:8:"),
        ("wedge", "1.5", "1,5", "comma"),
        ("wedge", "3 points", "2 points", "check the header's counts"),
        ("wedge", "3 points", "299999999 points", "and there are 3"),
        ("wedge", "3 points", "99999999999999999999 points", "wedge:3:"),
        ("wedge", "3 lines", "100000001 lines", "at most 100000000"),
        ("wedge", "3 lines", "3 triangles", "made of lines"),
        ("jet", "JET", "JETS", "no section JET"),
        ("jet", "2 90 500\n", "", "jet:"),
        ("jet", "2 90", "1 90", "had a row already"),
        ("jet", "2 90", "3 90", "jet:8:"),
        ("jet", "90", "nan", "jet:8:"),
        ("jet", "90", "-90", "jet:8:"),
        ("jet", "1.5 7", "7 1.5", "must increase"),
        ("jet", "vx", "Xe", "'Xe' is neither"),
        ("jet", "vx", "nrho", "named twice"),
        ("jet", "NI 2", "NIJ 2 2", "jet:2:"),
        ("jet", "NI 2", "NI 4000000000", "jet:2:"),
    ],
)
def test_a_fault_in_a_file_is_named(run, name, old, new, message):
    text = {"wedge": WEDGE, "jet": JET}[name].replace(old, new)
    assert message in flow(run, **{name: text}, status=1).error


def test_a_fault_in_a_file_gives_one_message_on_many_ranks(run):
    assert "wedge:8:" in flow(run, WEDGE.replace("1.5", "x"), ranks=3, status=1).error


def test_damaged_cells_or_elements_in_a_restart_file_are_named(run, tmp_path):
    (tmp_path / "wedge").write_text(WEDGE)
    simulate(run, room(2) + "read_surf wedge\nadapt_grid all refine surf all 0\nwrite_restart good")
    for name, value, message, ranks in (
        ("cells/in_root", 2**31 - 1, "impossible /cells/in_root", 2),
        ("cells/levels", 0, "impossible /cells/levels", 1),
        ("cells/id", 2**62, "no cell with the id", 1),
        ("surface/vertices", np.nan, "element 3 has the vertex", 1),
    ):
        shutil.copy(tmp_path / "good", tmp_path / "bad")
        with h5py.File(tmp_path / "bad", "r+") as file:
            file[name][-1] = value
            del file[name].attrs["crc32"]
        result = run("sparta_scan", "read_restart bad", ranks=ranks, status=1, timeout=20)
        assert message in result.error


# ---- Transforms ----


def placed(run, body, keywords):
    """The elements as the program has them, and its volume of gas."""
    count, d, _ = body.shape
    (run.folder / "body").write_text(surface_text(body))
    columns = " ".join(f"v{n + 1}{axis}" for n in range(d) for axis in "xyz"[:d])
    deck = f"""read_surf body {keywords}
        {WALLS}
        dump d surf all 1 elements {columns}
        dump_modify d format float %.17g
        run 0
    """
    result = simulate(run, room(d, "r r p" if d == 2 else "r r r") + deck)
    (line,) = (line for line in result.stdout.splitlines() if "flow volume" in line)
    assert "clip" in keywords or result.lines(f"  {count} ")
    return np.loadtxt(run.folder / "elements", skiprows=9).reshape(-1, d, d), float(line.split()[0])


def rotation(degrees, axis):
    """Rodrigues's formula, for rows."""
    cross = np.cross(axis / np.linalg.norm(axis), np.eye(3))
    angle = np.radians(degrees)
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross


@both
def test_transforms_act_in_order_about_an_origin_that_moves_along(run, dimension):
    def given(x, y, z, flat):
        return f"{x} {y} {z if dimension == 3 else flat}", np.array([x, y, z])[:dimension]

    body, axis = ball(dimension, 1), np.array([1, -2, 3] if dimension == 3 else [0, 0, -2])
    origin, scale = given(0.5, 0.25, -0.5, 0), given(2, 0.5, 1.5, 1)
    turn = rotation(37, axis)[:dimension, :dimension]
    shape = (body - origin[1]) * scale[1] @ turn
    first = f"origin {origin[0]} trans {given(9, 8, 7, 0)[0]} scale {scale[0]}"
    first += f" rotate 37 {' '.join(map(str, axis))}"
    place, share = given(4, 3, 5, 0), given(0.5, 0.375, 0.625, 0.5)
    for last in f"atrans {place[0]}", f"ftrans {share[0]}":
        elements, volume = placed(run, body, f"{first} {last}")
        np.testing.assert_allclose(elements, shape + place[1], rtol=0, atol=1e-13)
    solid = volume_within(elements, [0] * dimension, [8] * dimension)
    assert volume == pytest.approx(8**dimension - solid, rel=1e-13)
    assert placed(run, body, f"{first} {last} invert")[1] == pytest.approx(solid, rel=1e-12)


@both
@pytest.mark.parametrize("centre", [[0, 0, 0], [7.3, 0.4, 4], [4, 4, 4]])
def test_clipping_keeps_what_is_in_the_box(run, dimension, centre):
    body = ball(dimension, 2) * 4.7 + centre[:dimension]
    elements, volume = placed(run, body, "clip")
    assert elements.min() >= 0
    assert elements.max() <= 8
    solid = volume_within(body, [0] * dimension, [8] * dimension)
    assert volume == pytest.approx(8**dimension - solid, rel=1e-13)


def test_clipping_can_push_near_vertices_onto_the_box(run):
    elements, volume = placed(run, cuboid([0.05, 2], [3, 7.95]), "clip 0.01")
    assert len(elements) == 2
    assert volume == 64 - 3 * 6
