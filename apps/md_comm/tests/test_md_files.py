"""Dumps, data files, restart files and trajectories."""

import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest
from md_potentials import write_potentials
from md_record import run_lammps
from md_systems import (
    CHECKED,
    HOT,
    LJ,
    THREE_TYPES,
    copper,
    crystal,
    moving,
)

HERE = Path(__file__).parent
MIXTURE = THREE_TYPES + "pair_modify mix arithmetic shift yes\n" + moving(2, lists=CHECKED)
RESUME = "read_restart {}\nfix 1 all nve\n"
DUMPS = """
dump plain all atom 10 {0}.atom
dump_modify plain sort id image yes
dump all all custom 15 {0}.*.custom id type mass x ys zu xsu iz vx fy
dump_modify all sort id pad 3 format float %.13g
run 30
write_data {0}.data pair ii
"""


def assert_same_words(ours: Path, theirs: Path, skip=0):
    mine, wanted = (path.read_text().split("\n", skip)[-1].split() for path in (ours, theirs))
    assert len(mine) == len(wanted)
    for word, other in zip(mine, wanted, strict=True):
        if word != other:
            assert float(word) == pytest.approx(float(other), rel=1e-9, abs=1e-10)


def last_row(result):
    return {name: column[-1] for name, column in result.tables("thermo")[-1].items()}


@pytest.mark.skipif(not shutil.which("lmp"), reason="lmp is missing")
def test_text_files_are_those_of_lammps(run, tmp_path):
    run_lammps(MIXTURE + DUMPS.format("lmp"), tmp_path, run.environment())
    run("md_comm", MIXTURE + DUMPS.format("ours"), ranks=3)
    for name in "atom", "000.custom", "015.custom", "030.custom":
        assert_same_words(tmp_path / f"ours.{name}", tmp_path / f"lmp.{name}")

    # Each program reads the other's data file, and writes it back in order.
    again = "pair_style lj/cut 2.5\nread_data {}.data\nwrite_data {}.again\n"
    run("md_comm", again.format("lmp", "lmp"))
    run_lammps(again.format("ours", "ours"), tmp_path, run.environment())
    run("md_comm", again.format("ours", "last").replace("ours.data", "ours.again"))
    for name in "lmp.again", "last.again":
        assert_same_words(tmp_path / name, tmp_path / "ours.data", skip=1)


@pytest.mark.parametrize(
    ("coefficients", "section"),
    [
        ("pair_coeff 2 2 0.5 0.88\npair_coeff 1 2 1.5 0.8", "PairIJ"),
        ("pair_coeff 2 2 0.5 0.88 1.4", "PairIJ"),
        ("pair_coeff 2 2 0.5 0.88", "Pair"),
        ("pair_coeff * * 1.2 0.9", "Pair"),
    ],
)
def test_a_data_file_keeps_the_coefficients(run, tmp_path, coefficients, section):
    style = "pair_style lj/cut 2.5\n"
    deck = crystal(types=2, atoms="basis 2 2") + f"mass * 1\n{style}pair_coeff 1 1 1 1\n"
    deck += f"{coefficients}\nrun 0\nwrite_data saved\nwrite_data own pair ii\n"
    result = run("md_comm", deck + f"clear\n{style}read_data saved\nrun 0\n", output=True)
    before, after = (table["E_pair"][0] for table in result.tables("thermo"))
    assert after == pytest.approx(before, rel=1e-13)
    assert f"\n{section} Coeffs" in (tmp_path / "saved").read_text()
    assert "\nPair Coeffs" in (tmp_path / "own").read_text()


@pytest.mark.quick
def test_start_state_ignores_the_rank_count(run, tmp_path):
    deck = THREE_TYPES + moving(2, "dist gaussian rot yes") + "replicate 2 1 3\n"
    for ranks in 1, 3:
        run("md_comm", deck + f"write_data {ranks}.data\n", ranks=ranks)
    assert (tmp_path / "1.data").read_text() == (tmp_path / "3.data").read_text()


@pytest.mark.skipif(not shutil.which("lmp"), reason="lmp is missing")
def test_velocities_by_id_are_those_of_lammps_on_one_rank(run, tmp_path):
    styles = [f"loop {loop} dist {d}" for loop in ("all", "local") for d in ("uniform", "gaussian")]
    deck = crystal("0 3 0 3 0 5", types=2, atoms="basis 2 2") + "mass 1 1\nmass 2 3\n"
    deck += "replicate 1 3 1\n"
    for n, style in enumerate(styles):
        deck += f"velocity all create 1.5 {87287 + n} {style}\nwrite_data {{0}}.{n}\n"

    def velocities(name):
        rows = np.loadtxt((tmp_path / name).read_text().split("Velocities")[1].splitlines())
        return rows[np.argsort(rows[:, 0])]

    run_lammps("atom_modify sort 0 0\n" + deck.format("lmp"), tmp_path, run.environment())
    run("md_comm", deck.format("ours"), ranks=5)
    for n, style in enumerate(styles):
        assert np.allclose(velocities(f"ours.{n}"), velocities(f"lmp.{n}"), 0, 1e-13), style


def test_dumped_forces_are_the_gradient(run, tmp_path, backend):
    deck = crystal() + LJ + moving(3, lists=CHECKED)
    deck += "run 10\ndump 1 all custom 1 forces x y z fx fy fz\n"
    deck += "dump_modify 1 format float %.17g\nrun 0\nundump 1\nrun 1\n"
    run("md_comm", deck, backend=backend)
    rows = np.loadtxt(tmp_path / "forces", skiprows=9)
    side = 4 * (4 / 0.8442) ** (1 / 3)
    d = rows[:, None, :3] - rows[None, :, :3]
    d -= side * np.round(d / side)
    r2 = (d * d).sum(axis=2) + 100 * np.eye(len(rows))
    force = np.where(r2 < 6.25, 48 / r2**7 - 24 / r2**4, 0)
    assert np.allclose(rows[:, 3:], (force[..., None] * d).sum(axis=1), 0, 1e-10)


def test_restart_continues_elsewhere(run, backend):
    whole = run("md_comm", MIXTURE + "run 20\nwrite_restart at.*\nrun 20\n", output=True)
    deck = RESUME.format("at.20") + "run 40 upto\nwrite_restart end\n"
    resumed = run("md_comm", deck, ranks=3, backend=backend, output=True)
    assert last_row(resumed) == pytest.approx(last_row(whole), rel=1e-11)


@pytest.mark.quick
def test_restart_file_of_version_1_opens(run):
    """The file holds MIXTURE after 20 steps."""
    deck = RESUME.format(HERE / "version1.restart") + "run 10\n"
    whole = run("md_comm", MIXTURE + "run 30\n", output=True)
    assert last_row(run("md_comm", deck, output=True)) == pytest.approx(last_row(whole), rel=1e-11)


def test_damaged_restart_files_are_named(run, tmp_path):
    good = (HERE / "version1.restart").read_bytes()
    (tmp_path / "cut").write_bytes(good[: len(good) // 2])
    (tmp_path / "text").write_text("LammpS RestartT")
    for name in "type", "newer":
        (tmp_path / name).write_bytes(good)
    with h5py.File(tmp_path / "type", "r+") as file:
        file["atoms/type"][-1] = 77
    with h5py.File(tmp_path / "newer", "r+") as file:
        file["restart"].attrs["format_version"] = 3
    for name, cause in ("cut", "truncated"), ("text", "HDF5"), ("newer", "format 3"):
        error = run("md_comm", RESUME.format(name), status=1).error
        assert name in error
        assert cause in error
    error = run("md_comm", RESUME.format("type"), status=1, ranks=2).error
    assert "type is damaged: impossible atom type" in error


@pytest.mark.parametrize(("ranks", "number"), [(1, signal.SIGTERM), (2, signal.SIGUSR1)])
def test_a_signal_leaves_a_restart_file(run, ranks, number):
    deck = MIXTURE + "thermo_style custom step temp etotal\nrun 1000000000\n"
    job = run.start("md_comm", deck, ranks=ranks)
    job.wait_for("TotEng")
    job.send(number)
    stopped = job.finish(4)
    assert not stopped.foms
    before = stopped.printed_tables()[0]
    after = run("md_comm", RESUME.format("md_comm.restart") + "run 0\n").printed_tables()[0]
    assert f"at step {after['Step'][0]:.0f};" in stopped.error
    for name in "Step", "Temp", "TotEng":
        assert after[name][0] == pytest.approx(before[name][-1], rel=1e-7)


@pytest.mark.quick
def test_trajectory_has_the_frames_asked_for(run, tmp_path):
    deck = MIXTURE + "trajectory 4\nrun 6\ndump 1 all custom 9 end id type x y z vx vy vz\n"
    result = run("md_comm", deck + "run 3\n", ranks=2, output=True)
    steps = result.dataset("/particles/trajectory/position/step")
    assert list(steps) == [0, 4, 6, 8, 9]
    rows = np.loadtxt(tmp_path / "end", skiprows=9)
    assert (result.dataset("/particles/trajectory/species") == rows[:, 1]).all()
    for name, columns in ("position", rows[:, 2:5]), ("velocity", rows[:, 5:]):
        frames = result.dataset(f"/particles/trajectory/{name}/value")
        assert np.allclose(frames[-1], columns, 1e-5)


def test_mdanalysis_opens_the_trajectory(run, tmp_path):
    analysis = pytest.importorskip("MDAnalysis")
    write_potentials(tmp_path)
    deck = copper() + "pair_style eam\npair_coeff 1 1 a.eam\n" + HOT
    result = run("md_comm", deck + "trajectory 5\nrun 10\n", output=True)
    universe = analysis.Universe.empty(256).load_new(result.output, format="H5MD")
    assert [frame.time for frame in universe.trajectory] == pytest.approx([0, 0.025, 0.05])
    assert universe.dimensions == pytest.approx([14.4] * 3 + [90] * 3)
    assert universe.atoms.positions[1] == pytest.approx([1.8, 1.8, 0])
    with h5py.File(result.output) as file:
        module = file["h5md/modules/units"].attrs
        assert (list(module["version"]), module["system"]) == ([1, 0], b"SI with Angstrom")


SAVED = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: text.replace(" ", "\t").replace("\n", " \t\n"),
    "no last newline": str.rstrip,
}
READ_BOTH = """
units metal
read_data atoms.data
pair_style eam
pair_coeff * * a.eam
run 0
pair_style eam/alloy
pair_coeff * * abc.eam.alloy Bb
run 0
"""


@pytest.fixture
def data_files(run, tmp_path):
    write_potentials(tmp_path)
    deck = copper() + "mass 1 60\n" + HOT + "write_data atoms.data\n"
    run("md_comm", deck)
    return [tmp_path / name for name in ("atoms.data", "a.eam", "abc.eam.alloy")]


@pytest.mark.quick
def test_files_as_people_save_them(run, data_files):
    texts = [path.read_text() for path in data_files]
    clean = run("md_comm", READ_BOTH).lines("         0 ")
    assert len(clean) == 2
    for save in SAVED.values():
        for path, text in zip(data_files, texts, strict=True):
            path.write_bytes(save(text).encode())
        assert run("md_comm", save(READ_BOTH)).lines("         0 ") == clean


def test_mistyped_files_get_the_cause(run, data_files):
    mistakes = {
        "comma": lambda text: text.replace(".", ",").encode(),
        "minus": lambda text: text.replace(" -", " \u2212").encode(),
        "UTF-16": lambda text: text.encode("utf-16"),
        "end": lambda text: text[: text.index("\n", len(text) // 2)].encode(),
    }
    for path in data_files:
        text = path.read_text()
        for cause, spoil in mistakes.items():
            path.write_bytes(spoil(text))
            error = run("md_comm", READ_BOTH, status=1).error
            assert path.name in error
            assert cause in error
        path.write_text(text)
