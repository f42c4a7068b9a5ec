"""Thermo output against LAMMPS's and miniMD's, on every back end and on awkward rank grids."""

import csv
import re
import shutil

import numpy as np
import pytest
from md_potentials import write_potentials
from md_record import assert_same_rows, run_lammps, thermo_rows
from md_systems import LJ, RECORD, SYSTEMS, crystal, moving
from md_systems import run as steps

needs_lammps = pytest.mark.skipif(not shutil.which("lmp"), reason="lmp is missing")

# One system for each path through the kernels, for the slow back end and the many-rank runs.
FEW = [
    "arithmetic mixing, shift",
    "cutoff longer than the box",
    "drop in a corner",
    "several runs",
    "morse of three types",
    "groups and displacements",
    "viscous",
    "alloy in a small box",
    "eam of two files",
]


@needs_lammps
def test_the_record_is_what_lammps_prints(run):
    write_potentials(run.folder)
    printed = run_lammps(RECORD.deck(SYSTEMS), run.folder, run.environment())
    assert_same_rows(thermo_rows(printed), RECORD.rows())


@pytest.mark.parametrize("ranks", [1, 2])
def test_systems_match_lammps(run, backend, ranks):
    names = FEW if backend == "check" else SYSTEMS
    RECORD.assert_matched(run, names, backend=backend, ranks=ranks)


@pytest.mark.quick
@pytest.mark.parametrize(("variant", "ranks"), [("tuned", 3), ("portable", 1)])
def test_both_variants_match_lammps(run, variant, ranks):
    RECORD.assert_matched(run, SYSTEMS, "--variant", variant, ranks=ranks)


@pytest.mark.parametrize(
    ("ranks", "grid", "variant"),
    [(5, "* * *", "tuned"), (5, "1 1 5", "portable"), (4, "2 2 1", "tuned")],
)
def test_lopsided_grids_and_empty_ranks(run, ranks, grid, variant):
    flags = ["--variant", variant]
    RECORD.assert_matched(run, FEW, *flags, preamble=f"processors {grid}", ranks=ranks)


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [7, 13, 27])
def test_many_ranks_match_lammps(run, ranks):
    RECORD.assert_matched(run, SYSTEMS, ranks=ranks, timeout=900)


def random_system(seed):
    """Any shape, density, cutoff and rebuild schedule; lattices only set the start.

    LAMMPS's binned lists can miss pairs of a perfect lattice whose sites lie on the bins' faces.
    """
    rng = np.random.default_rng(seed)
    lo, size = rng.integers(-9, 9, 3), rng.integers(1, 8, 3) + [1, 0, 0]
    cells = " ".join(f"{a} {a + n}" for a, n in zip(lo, size, strict=True))
    second = f"pair_coeff 2 2 1.2 0.9 {rng.uniform(1.1, 3):.3f}\n" * (seed % 2)
    return (
        f'clear\nprint "SYSTEM {seed}"'
        + crystal(cells, f"fcc {rng.uniform(0.02, 1):.3f}", 2, atoms="basis 2 2")
        + f"mass * 1\npair_style lj/cut {rng.uniform(1.1, 4):.3f}\npair_coeff * * 1 1\n"
        + f"{second}neighbor {rng.choice([0, 0.1, 0.3, 1])} nsq\n"
        + moving(2, lists=f"every {rng.integers(1, 9)} delay 0 check no")
        + steps(16)
    )


@needs_lammps
def test_random_systems_match_lammps(run):
    deck = "".join(random_system(seed) for seed in range(24))
    wanted = thermo_rows(run_lammps(deck, run.folder, run.environment()))
    for ranks in 1, 3:
        assert_same_rows(thermo_rows(run("md_comm", deck, ranks=ranks).stdout), wanted)


@pytest.mark.parametrize("variant", ["tuned", "portable"])
def test_threads_and_output_do_not_change_a_bit(run, variant):
    deck = crystal("0 9 0 8 0 3") + LJ + moving(3) + "thermo ${every}\nrun 30\n"
    ends = [
        run(
            "md_comm",
            deck,
            *("--variant", variant),
            threads=threads,
            vars={"every": 0 if variant == "portable" else threads},
            output=True,
        ).dataset("/particles/trajectory/position/value")[-1]
        for threads in (1, 2, 5)
    ]
    assert (ends[0] == ends[1]).all()
    assert (ends[0] == ends[2]).all()


def test_a_run_repeats_to_the_bit(run, backend):
    deck = crystal("0 6 0 4 0 3") + LJ + moving(3) + "run 22\n"
    first, second = (
        run("md_comm", deck, backend=backend, output=True).tables("thermo")[0] for _ in range(2)
    )
    assert all((first[name] == second[name]).all() for name in first)


def assert_expected(cases, deck, table):
    with (cases / "lammps/expected.tsv").open() as file:
        rows = [r for r in csv.DictReader(file, delimiter="\t") if r["deck"] == deck]
    assert rows
    steps_printed = list(next(iter(table.values())))
    for row in rows:
        value = table[row["column"]][steps_printed.index(int(row["step"]))]
        assert value == pytest.approx(float(row["value"]), rel=1e-9), row


@pytest.mark.parametrize(
    ("deck", "ranks", "pairs", "builds"),
    [("in.lj", 2, 1202833, 5), ("in.eam", 1, 1207784, 13), ("in.melt", 3, None, 12)],
)
def test_lammps_own_decks(run, cases, backend, deck, ranks, pairs, builds):
    if backend in ("serial", "check"):
        pytest.skip("smaller systems cover this back end")
    path = cases / "lammps" / deck
    result = run("md_comm", path, ranks=ranks, backend=backend, output=True)
    (table,), (printed,) = result.tables("thermo"), result.printed_tables()
    assert_expected(cases, deck, table)
    for name, column in table.items():
        assert list(printed[name]) == [float(f"{value:.8g}") for value in column]
    assert result.lines(f"Neighbor list builds = {builds}")
    assert pairs is None or result.lines(f"Total # of neighbors = {pairs}")


def test_minimd_own_file(run, cases):
    path = cases / "lammps/in.lj.miniMD"
    result = run("md_comm", None, "--minimd", path, "--no-fields", output=True, ranks=2)
    assert_expected(cases, path.name, result.tables("thermo")[0])
    assert result.lines("100 8.200911e-01 -5.852702e+00 -1.873921e-01")


@pytest.mark.quick
def test_minimd_file_and_summary(run):
    lines = ["Ten cells", "", "lj", "none", "lj", "1 1", "10 10 10 cells", "100"]
    lines += ["0.005", "1.44", "0.8442", "20", "2.5 0.3 cutoff and skin", "0"]
    (run.folder / "in.mini").write_text("\n".join(lines))
    result = run("md_comm", None, "--minimd", "in.mini")
    assert result.lines("100 7.208599e-01 -5.701261e+00 5.236926e-01")
    (summary,) = [line.split() for line in result.stdout.splitlines() if "PERF_" in line]
    assert summary[:4] == ["1", "2", "100", "4000"]
    assert summary[11] == "PERF_SUMMARY"


def test_job_scripts_and_log_parsers_carry_over(run):
    deck = (
        "package kokkos neigh full\nsuffix kk\natom_style atomic/kk\nboundary p p p\n"
        + crystal()
        + LJ.replace("lj/cut", "lj/cut/kk")
        + moving(lists="every 1 check yes one 3000 page 90000").replace("nve", "nve/kk")
        + "run_style verlet/kk\nrun 10\nthermo_style multi\nrun 1 post no\n"
    )
    flags = ["-k", "on", "t", "2", "-sf", "kk", "-pk", "kokkos", "newton", "on"]
    printed = run("md_comm", deck, *flags).stdout
    number = r"[-+.\de]+"
    lines = [
        r"Per MPI rank memory allocation .*\n +Step +Temp +E_pair +E_mol +TotEng +Press *",
        rf"Loop time of {number} on 2 procs for 10 steps with 256 atoms",
        rf"Performance: {number} tau/day, {number} timesteps/s, {number} .?atom-step/s",
        rf"{number}% CPU use with 1 MPI tasks x 2 OpenMP threads\n\nMPI task timing breakdown:",
        r"  master list distance cutoff = 2.8\n  ghost atom cutoff = 2.8",
        r"  Unit style    : lj\n  Current step  : 10\n  Time step     : 0.005",
        *(rf"{row} +\|.*" for row in ("Pair", "Neigh", "Comm", "Output", "Modify")),
        r"Nlocal: +256 ave +256 max +256 min\nHistogram:( \d){10}",
        r"Total # of neighbors = \d+\nAve neighs/atom = 3\d.\d+",
        r"Neighbor list builds = \d\nDangerous builds = 0",
        r"-+ Step +11 -+ CPU = .*\nTotEng += .* KinEng += .* Temp += .*",
        r"Total wall time: 0:00:\d\d",
    ]
    for text in printed, (run.folder / "log.lammps").read_text():
        for line in lines:
            assert re.search(f"^{line}$", text, re.MULTILINE), line


def test_time_follows_a_reset_step(run):
    deck = crystal() + LJ + moving() + "run 3\nreset_timestep 100\n"
    deck += "timestep 0.001\nthermo_style custom step time\nthermo 4\nrun 5\n"
    table = run("md_comm", deck).printed_tables()[-1]
    assert list(table["Step"]) == [100, 104, 105]
    assert list(table["Time"]) == [0.5, 0.504, 0.505]
