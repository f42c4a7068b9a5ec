"""Data files as other programs write them. Each form must give what the plain file gives."""

import gzip
import re

import numpy as np
import pytest
from md_potentials import write_potentials
from md_systems import HOT, copper
from scipy.spatial.transform import Rotation

RNG = np.random.default_rng(5)
ORIGIN, SIDES = np.array([-1.25, 0.5, 2]), np.array([3.3, 4.4, 2.2])
PLACES = (np.argwhere(np.ones((3, 4, 2))) + RNG.uniform(0.45, 0.55, (24, 3))) * 1.1
SPEEDS = RNG.normal(size=(24, 3))
BOUNDS = "-1.25 2.05 xlo xhi\n0.5 4.9 ylo yhi\n2 4.2 zlo zhi\n"
LABELS = "\nAtom Type Labels\n\n2 Kr*\n1 Ar\n"
STEPS = """
pair_style lj/cut 2.5
pair_coeff * * 1 1
pair_coeff 1 2 1.2 0.9
fix 1 all nve
thermo_style custom step pe ke pxx pyy pxz xlo yhi lz
thermo_modify format float %.15g
run 10
"""


def words(values):
    return " ".join(f"{value:.17g}" for value in values)


def data(box=BOUNDS, turn=None, types=("1", "2")):
    turn = np.eye(3) if turn is None else turn
    text = f"title\n\n24 atoms\n2 atom types\n{box}\nMasses\n\n{types[0]} 1\n{types[1]} 2.5\n"
    text += "\nAtoms # atomic\n\n"
    for n, x in enumerate(ORIGIN + PLACES @ turn):
        text += f"{n + 1} {types[n % 2]} {words(x)}\n"
    text += "\nVelocities\n\n"
    return text + "".join(f"{n + 1} {words(v)}\n" for n, v in enumerate(SPEEDS @ turn))


def by_vectors(turn):
    a, b, c = (words(edge) for edge in np.diag(SIDES) @ turn)
    return data(f"{words(ORIGIN)} abc origin\n{c} cvec\n{a} avec\n{b} bvec\n", turn)


FORMS = {
    "plain": data(),
    "zero tilts": data(BOUNDS + "0.0 -0.0 0 xy xz yz\n"),
    "tilts of cos(90)": data(BOUNDS + f"{words(SIDES[[1, 2, 2]] * np.cos(np.pi / 2))} xy xz yz\n"),
    "edge vectors": by_vectors(np.eye(3)),
    "other axes": by_vectors(np.eye(3)[[1, 2, 0]]),
    "turned": by_vectors(Rotation.from_rotvec([0.3, -1, 2]).as_matrix()),
    "labels": data(BOUNDS + LABELS),
    "labels in rows": data(BOUNDS + LABELS, types=("Ar", "Kr*")),
    "reserves": data(
        "0 bonds\n0 ellipsoids\n0 extra bond per atom\n2 extra special per atom\n" + BOUNDS
    ),
    "Fortran": re.sub(r"-?\d+\.\d+", lambda m: f"{float(m[0]):.16E}".replace("E", "D"), data()),
    "another style": data(BOUNDS + "\nPair Coeffs # buck\n\n1 9 0.3 4 8\n2 9 -0.3 4 8\n"),
}


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_every_form_gives_the_plain_file(run, tmp_path, ranks):
    files = {name: text.encode() for name, text in FORMS.items()}
    files["gzip.gz"] = gzip.compress(files["plain"])
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    deck = "".join(f'clear\nread_data "{name}" nocoeff\n{STEPS}' for name in files)
    plain, *others = run("md_comm", deck, ranks=ranks).printed_tables()
    for name, table in zip(list(files)[1:], others, strict=True):
        for column, values in plain.items():
            assert table[column] == pytest.approx(values, rel=1e-11), (name, column)


def test_potentials_and_decks_may_be_packed_and_fortran(run, tmp_path):
    write_potentials(tmp_path)
    title, table = (tmp_path / "a.eam").read_text().split("\n", 1)
    fortran = re.sub(r"(?<=\d)e(?=[-+])", "D", table)
    assert fortran != table
    (tmp_path / "a.gz").write_bytes(gzip.compress(f"{title}\n{fortran}".encode()))
    deck = "clear" + copper() + "pair_style eam\npair_coeff 1 1 {}\n" + HOT + "run 2\n"
    (tmp_path / "in.gz").write_bytes(gzip.compress(deck.format("a.gz").encode()))
    plain, packed = run("md_comm", deck.format("a.eam") + "include in.gz\n").printed_tables()
    assert list(packed["Press"]) == list(plain["Press"])


PACKED = gzip.compress(data().encode())
REFUSED = {
    "tilt xz is 1e-09": data(BOUNDS + "0 1e-9 0 xy xz yz\n"),
    "tilt yz is 0.5": data("3 0 0 avec\n0 4 0 bvec\n0 0.5 2 cvec\n"),
    "right-handed": data("0 3 0 avec\n4 0 0 bvec\n0 0 2 cvec\n"),
    "enclose a volume": data("0 0 0 avec\n"),
    "one of the two": data(BOUNDS + "3 0 0 avec\n"),
    "ellipsoids are not supported": data("1 ellipsoids\n" + BOUNDS),
    "no atom type has the label 'Xe'": data(BOUNDS + LABELS, types=("Ar", "Xe")),
    "has the label Ar already": data(BOUNDS + LABELS.replace("Kr*", "Ar")),
    "has a type twice": data(BOUNDS + LABELS.replace("2 ", "1 ")),
    "'2nd' cannot be a type label": data(BOUNDS + LABELS.replace("Ar", "2nd")),
    "Labels ends after 1 of the 2 rows": data(BOUNDS + LABELS.replace("1 Ar", "")),
    "gzip file is cut short": PACKED[:-20],
    "gzip file is damaged": PACKED[:300] + bytes([PACKED[300] ^ 1]) + PACKED[301:],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_named(run, tmp_path, cause):
    content = REFUSED[cause]
    packed = isinstance(content, bytes)
    (tmp_path / "bad.data").write_bytes(content if packed else content.encode())
    error = run("md_comm", "read_data bad.data\n", status=1, ranks=2 if packed else 1).error
    assert "bad.data" in error
    assert cause in error


def test_other_units_in_the_title_get_a_warning(run, tmp_path):
    (tmp_path / "real").write_text(data().replace("title", "timestep = 0, units = real"))
    assert not run("md_comm", "units real\nread_data real\n" + STEPS.replace("10", "0")).warnings
    (warning,) = run("md_comm", "read_data real\n" + STEPS).warnings
    assert "current = lj, data file = real" in warning
