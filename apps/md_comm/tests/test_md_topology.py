"""Bonded atoms and spheres in files and in the commands that make them, against NumPy and LAMMPS.
The refusals are in layers/test_styled_atoms.c."""

import re
import shutil

import h5py
import numpy as np
import pytest
from md_record import run_lammps
from scipy.sparse import coo_matrix, csgraph

RNG = np.random.default_rng(11)
SIDES = np.array([6.6, 5.5, 4.4])
SITES = np.argwhere(np.ones((6, 5, 4)))
N = len(SITES)
IDS = RNG.permutation(3 * N)[:N] + 1

# The cluster lies across three faces of the box.
UNWRAPPED = (SITES + RNG.uniform(0.45, 0.55, (N, 3)) + [2, -1, 3]) * 1.1
IMAGES = np.floor(UNWRAPPED / SIDES).astype(int)
X = UNWRAPPED - IMAGES * SIDES
MOLECULES = RNG.integers(0, 4, N)
V, OMEGA = RNG.normal(size=(2, N, 3))
DIAMETERS, DENSITIES = RNG.uniform(0.9, 1.25, N), RNG.uniform(1, 3, N)

# Half of the lattice's edges make rings, branches and lone atoms. One bond is given twice.
ADJACENT = np.abs(SITES[:, None] - SITES).sum(axis=2) == 1
EDGES = np.argwhere(np.triu(ADJACENT))
EDGES = RNG.permuted(RNG.permutation(EDGES)[: len(EDGES) // 2], axis=1)
EDGES = np.vstack([EDGES, EDGES[:1]])
BOND_TYPES = RNG.integers(1, 3, len(EDGES))
SPRINGS = np.array([[0, 0], [40, 1.0], [25, 1.2]])

STYLES = "pair_style lj/cut 2.1\nbond_style harmonic\n"
BONDED = f"clear\natom_style bond\n{STYLES}read_data network\n"
GRAINS = "clear\natom_style sphere\nread_data grains\n"
THERMO = "thermo_style custom step evdwl ebond ke press lx ly lz\n"
THERMO += "thermo_modify norm no format float %.15g\n"
needs_lammps = pytest.mark.skipif(not shutil.which("lmp"), reason="lmp is missing")


def section(name, *columns):
    rows = RNG.permutation(np.column_stack(columns))
    return f"\n{name}\n\n" + "".join(" ".join(f"{v:.17g}" for v in row) + "\n" for row in rows)


BOX = "".join(f"0 {side} {a}lo {a}hi\n" for side, a in zip(SIDES, "xyz", strict=True))
NETWORK = (
    f"rings\n\n{N} atoms\n1 atom types\n{len(EDGES)} bonds\n2 bond types\n{BOX}"
    + section("Masses", [1], [1.5])
    + section("Pair Coeffs # lj/cut", [1], [1], [1])
    + section("Bond Coeffs # harmonic", [1, 2], SPRINGS[1:])
    + section("Atoms # bond", IDS, MOLECULES, np.ones(N), X, IMAGES)
    + section("Velocities", IDS, V)
    + section("Bonds", np.arange(len(EDGES)) + 1, BOND_TYPES, IDS[EDGES])
)
SPHERES = (
    f"grains\n\n{N} atoms\n2 atom types\n{BOX}"
    + section("Atoms # sphere", IDS, 1 + IDS % 2, DIAMETERS, DENSITIES, X, IMAGES)
    + section("Velocities", IDS, V, OMEGA)
)


def write_data_files(folder):
    (folder / "network").write_text(NETWORK)
    (folder / "grains").write_text(SPHERES)


@pytest.fixture(autouse=True)
def _data_files(tmp_path):
    write_data_files(tmp_path)


def in_order(rows):
    return rows[np.lexsort(rows.T[::-1])]


def bond_rows(types, ends):
    return in_order(np.column_stack([types, np.sort(ends, axis=1)]))


def read(path):
    """A data file's box and sections, whatever the order of its rows."""
    header, *parts = re.split(r"\n\n([A-Z][\w ]*?)(?: #.*)?\n\n", path.read_text())
    found = {"box": np.array(re.findall(r"(\S+) (\S+) [xyz]lo", header), dtype=float)}
    for name, text in zip(parts[::2], parts[1::2], strict=True):
        found[name] = in_order(np.loadtxt(text.splitlines(), ndmin=2))
    if "Bonds" in found:
        assert list(found["Bonds"][:, 0]) == list(range(1, len(found["Bonds"]) + 1))
        found["Bonds"] = bond_rows(found["Bonds"][:, 1], found["Bonds"][:, 2:])
    return found


def distances():
    d = X[:, None] - X
    return np.linalg.norm(d - SIDES * np.round(d / SIDES), axis=2)


def bonds_apart(edges):
    graph = coo_matrix((np.ones(len(edges)), tuple(edges.T)), (N, N))
    return np.minimum(csgraph.shortest_path(graph, directed=False, unweighted=True), 4).astype(int)


def pair_energy(edges, weights, replicated=()):
    """Along a replicated axis, the images of the cluster are other molecules."""
    r = distances() + np.eye(N)
    weight = np.array([0, *weights, 1])[bonds_apart(edges)]
    for axis in replicated:
        weight[np.abs(UNWRAPPED[:, None, axis] - UNWRAPPED[:, axis]) > SIDES[axis] / 2] = 1
    return (weight * (r < 2.1) * 2 * (r**-12 - r**-6)).sum()


def bond_energy():
    stiffness, length = SPRINGS[BOND_TYPES].T
    return (stiffness * (distances()[tuple(EDGES.T)] - length) ** 2).sum()


@pytest.mark.parametrize("ranks", [pytest.param(1, marks=pytest.mark.quick), 5])
def test_special_neighbours_are_those_of_the_shortest_paths(run, ranks):
    """They must also follow other weights, a new bond and a replication."""
    weights = [(0, 0, 0), (0.1, 0.4, 1), (0, 1, 1), (1, 0.3, 0.7)]
    deck = (
        BONDED + THERMO + "".join("special_bonds lj {} {} {}\nrun 0\n".format(*w) for w in weights)
    )
    new = np.argwhere((bonds_apart(EDGES) == 4) & ADJACENT)[0]
    deck += "create_bonds single/bond 2 {} {}\nrun 0\nreplicate 2 1 3\nrun 0\n".format(*IDS[new])
    tables = run("md_comm", deck, ranks=ranks).printed_tables()
    wanted = [pair_energy(EDGES, w) for w in weights]
    edges = np.vstack([EDGES, new])
    wanted += [pair_energy(edges, weights[-1]), 6 * pair_energy(edges, weights[-1], (0, 2))]
    assert [table["E_vdwl"][0] for table in tables] == pytest.approx(wanted, rel=1e-12)
    assert tables[0]["E_bond"][0] == pytest.approx(bond_energy(), rel=1e-12)
    assert tables[-1]["E_bond"][0] == pytest.approx(6 * tables[-2]["E_bond"][0], rel=1e-12)


def test_create_bonds_takes_the_listed_pairs_between_two_groups(run, tmp_path, backend):
    deck = BONDED + "group low id < 200\ngroup high id > 120\ngroup none empty\n"
    deck += "special_bonds lj 0 0 0.5\ncreate_bonds many none all 1 0 2\n"
    deck += "create_bonds many low high 2 1.08 1.6\nwrite_data more\n"
    run("md_comm", deck, ranks=3, backend=backend)
    r, sides = distances(), np.outer(IDS < 200, IDS > 120)
    chosen = (sides | sides.T) & (r >= 1.08) & (r <= 1.6) & (bonds_apart(EDGES) > 2)
    new = np.argwhere(np.triu(chosen))
    assert len(new) > N
    wanted = bond_rows([*BOND_TYPES, *[2] * len(new)], IDS[np.vstack([EDGES, new])])
    assert np.array_equal(read(tmp_path / "more")["Bonds"], wanted)


def test_a_network_without_end_is_replicated_by_its_nearest_images(run, tmp_path):
    deck = BONDED + "create_bonds many all all 1 0 1.3\nset atom 1*99 image 2 0 -1\n"
    deck += "write_data one\nreplicate 3 1 2 bond/periodic\nwrite_data six\n"
    run("md_comm", deck, ranks=3)

    def spans(name):
        found = read(tmp_path / name)
        ids, x, sides = found["Atoms"][:, 0], found["Atoms"][:, 3:6], found["box"][:, 1]
        ends = x[np.searchsorted(ids, found["Bonds"][:, 1:])]
        d = (ends[:, 1] - ends[:, 0]) / sides
        return np.sort(
            np.linalg.norm(sides * (d - np.round(d)), axis=1) + 10 * found["Bonds"][:, 0]
        )

    assert spans("six") == pytest.approx(np.repeat(spans("one"), 6), rel=1e-13)
    assert not read(tmp_path / "six")["Atoms"][:, 6:].any()


@pytest.mark.quick
def test_files_as_people_save_them_and_labels_for_bonds(run, tmp_path):
    head, rows = NETWORK.split("\nBonds\n")
    rows = re.sub(r"(?m)^(\d+) 2 ", r"\1 C-O ", rows)
    labelled = f"{head}\nBond Type Labels\n\n1 C-C\n2 C-O\n\nBonds # all\n{rows}".rstrip()
    saved = "\ufeff" + labelled.replace(" ", "\t").replace("\n", "\r\n")
    (tmp_path / "saved").write_bytes(saved.encode())
    deck = BONDED + "write_data plain\n" + BONDED.replace("network", "saved")
    deck += "write_restart kept\nclear\nread_restart kept\n"
    run("md_comm", deck + "write_data same nolabelmap\nwrite_data labelled\n", ranks=2)
    assert (tmp_path / "same").read_text() == (tmp_path / "plain").read_text()
    assert "Bond Type Labels\n\n1 C-C\n2 C-O\n" in (tmp_path / "labelled").read_text()


FLAT = """clear
dimension 2
boundary s p p
atom_style {}
lattice sq 0.8
region box block 0 3.5 0 3 -0.5 0.5
create_box 1 box {}
create_atoms 1 box
"""
DUMP = "dump 1 all custom 1 @.dump id mass {}\ndump_modify 1 sort id format float %.15g\nrun 0\n"
PAIRS = "pair_style lj/cut 1.3\npair_coeff * * 1 1\n"
WRITTEN = {
    "network": BONDED + "replicate 2 3 1\n" + DUMP.format("mol xu y iz"),
    "grains": GRAINS
    + "replicate 1 2 2\n"
    + PAIRS
    + DUMP.format("radius diameter omegax omegaz tqy"),
    "net": FLAT.format(
        "bond", "bond/types 1 extra/bond/per/atom 4 extra/special/per/atom 40"
    ).replace("s p p", "f p p")
    + f"mass 1 1\n{PAIRS}bond_style fene\nbond_coeff 1 30 1.5 1 1\n"
    + "create_bonds many all all 1 1 1.2\n"
    + DUMP.format("mol xs y"),
    "discs": FLAT.format("sphere", "") + "replicate 2 2 1\n" + PAIRS + DUMP.format("diameter x y"),
}


@needs_lammps
def test_text_files_are_those_of_lammps_and_each_program_reads_the_others(run, tmp_path):
    def writing(who):
        decks = WRITTEN.items()
        return "".join(f"{d}write_data @.data\n".replace("@", f"{who}.{n}") for n, d in decks)

    def copying(whose):
        deck = ""
        for name, written in WRITTEN.items():
            deck += "".join(re.findall(r"(?m)^(?:clear|dimension|boundary|\w+_style).*\n", written))
            deck += f"read_data {whose}.{name}.data\nwrite_data {whose}.{name}.again\n"
        return deck

    run("md_comm", writing("ours"), ranks=3)
    run_lammps(writing("lmp") + copying("ours"), tmp_path, run.environment())
    run("md_comm", copying("lmp"), ranks=2)
    for name in WRITTEN:
        for kind in "data", "again":
            ours, theirs = (read(tmp_path / f"{who}.{name}.{kind}") for who in ("ours", "lmp"))
            assert ours.keys() == theirs.keys()
            for key, rows in ours.items():
                assert rows == pytest.approx(theirs[key], rel=1e-12, abs=1e-13), (name, kind, key)
        ours, theirs = ((tmp_path / f"{who}.{name}.dump").read_text() for who in ("ours", "lmp"))
        for word, other in zip(ours.split(), theirs.split(), strict=True):
            assert word == other or float(word) == pytest.approx(float(other), abs=1e-12), name


@pytest.fixture(scope="module")
def interrupted(module_run):
    """The deck that resumes some systems, and what they printed without a break. Each is its
    description, and what a deck must say again."""
    write_data_files(module_run.folder)
    nve = "fix 1 all nve\n"
    systems = [
        (BONDED + "special_bonds lj 0 0.5 0\n", nve),
        (BONDED + "special_bonds fene\n", "fix hot all nvt temp 2 2 0.1\n"),
        (
            GRAINS.replace("read", "boundary p sm p\nread")
            + "pair_style gran/hooke/history 500 NULL 5 NULL 0.5 1\npair_coeff * *\n"
            + "comm_modify vel yes\ntimestep 0.001\n",
            "fix 1 all nve/sphere\n",
        ),
        (BONDED + "pair_style zbl 1.5 2\npair_coeff 1 1 0.1 0.1\n", nve),
        (WRITTEN["net"].split("dump")[0] + "velocity all create 1 3\n", nve),
    ]
    whole = resumed = ""
    for n, (system, fixes) in enumerate(systems):
        steps = f"{fixes}neigh_modify delay 0\n{THERMO.replace(' press lx ly lz', '')}run 15\n"
        whole += f"{system}{steps}write_restart {n}.restart\nrun 15\n"
        resumed += f"clear\nread_restart {module_run.folder}/{n}.restart\n{steps}"
    return resumed, module_run("md_comm", whole, ranks=2).printed_tables()[1::2]


def test_a_restarted_run_goes_on_elsewhere(run, interrupted, backend):
    resumed, wanted = interrupted
    found = run("md_comm", resumed, ranks=3, backend=backend).printed_tables()
    for n, (ours, theirs) in enumerate(zip(found, wanted, strict=True)):
        for column, values in theirs.items():
            assert ours[column] == pytest.approx(values, rel=1e-9), (n, column)


def test_a_fix_gets_its_numbers_back_only_as_itself_and_before_a_run(run):
    nvt = "fix hot all nvt temp 2 2 0.1\n"
    deck = f"{BONDED}{THERMO}{nvt}run 10\nwrite_restart hot\n"
    for fixes in (
        nvt,
        nvt.replace("hot", "new"),
        f"run 0\n{nvt}",
        "fix hot all nve\nunfix hot\n" + nvt,
    ):
        deck += f"clear\nread_restart hot\n{THERMO}{fixes}run 10\n"
    tables = run("md_comm", deck).printed_tables()
    _, kept, fresh, _, late, after_another = (table["KinEng"][-1] for table in tables)
    assert (kept, fresh) == (after_another, pytest.approx(late, rel=1e-12))
    assert abs(kept / fresh - 1) > 1e-3


def test_files_that_need_care_get_a_warning(run, tmp_path):
    (tmp_path / "other").write_text(NETWORK.replace("# harmonic", "# harmonic/shift"))
    deck = BONDED.replace("network", "other").replace("lj/cut", "zero")
    deck += GRAINS.replace("read", "boundary p p f\nread") + "replicate 1 1 2\n"
    deck += (
        PAIRS
        + "velocity all set 0 0 9\nfix 1 all nve\nneigh_modify once yes\nrun 20\nwrite_data out\n"
    )
    warnings = "\n".join(run("md_comm", deck, ranks=2).warnings)
    for text in "Bond style harmonic/shift", "image flags", "along z", "beyond a fixed face":
        assert text in warnings


def test_the_trajectory_follows_the_box_and_the_atoms(run):
    deck = FLAT.format("sphere", "") + PAIRS + "velocity all create 2 3\nfix 1 all nve\n" + THERMO
    deck += "neigh_modify delay 0 check no\nrun 20\nrun 5\nset atom 2 diameter 0.5\nrun 1\n"
    result = run("md_comm", deck, ranks=2, output=True)
    with h5py.File(result.output) as file:
        first, second = file["particles/trajectory"], file["particles/trajectory_2"]
        assert list(first["box"].attrs["boundary"]) == [b"none", b"periodic", b"none"]
        assert list(first["position/step"]) == [0, 20, 25]
        edges, x = first["box/edges/value"][:, 0], first["position/value"][..., 0]
        assert edges[:2] == pytest.approx(result.printed_tables()[0]["Lx"], rel=1e-13)
        assert abs(edges[1] - edges[0]) > 0.01
        assert first["box_lo"][:, 0] + edges / 2 == pytest.approx((x.min(1) + x.max(1)) / 2)
        assert list(first["mass"]) == pytest.approx([np.pi / 6] * 12)
        assert list(second["radius"][:3]) == [0.5, 0.25, 0.5]


def test_a_shrink_wrapped_box_with_bonds_is_that_of_lammps_2025(run, tmp_path):
    header = "two\n2 atoms\n1 bonds\n1 atom types\n1 bond types\n0 10 xlo xhi\n0 10 ylo yhi\n"
    (tmp_path / "two").write_text(f"{header}Atoms\n1 0 1 1 1 0\n2 0 1 5 5 0\nBonds\n1 1 1 2\n")
    deck = (
        'atom_style bond\nboundary s fs p\nread_data two\nprint "BOX $(xlo:%.12g) $(yhi:%.12g)"\n'
    )
    assert run("md_comm", deck).lines("BOX") == ["BOX 0.9989998 5.0010001"]


def test_si_and_cgs_units_have_their_constants(run):
    deck = "".join(
        GRAINS.replace("read", f"units {units}\nread")
        + PAIRS
        + THERMO.replace("evdwl", "temp dt")
        + "run 0\n"
        for units in ("si", "cgs")
    )
    kinetic = (np.pi / 12 * DENSITIES * DIAMETERS**3) @ (V * V).sum(axis=1)
    tables = run("md_comm", deck).printed_tables()
    for table, boltzmann in zip(tables, (1.3806504e-23, 1.3806504e-16), strict=True):
        assert table["KinEng"][0] == pytest.approx(kinetic, rel=1e-13)
        assert table["Temp"][0] == pytest.approx(2 * kinetic / (3 * N - 3) / boltzmann, rel=1e-13)
        assert table["Dt"][0] == 1e-8
