"""The suite that runs ATS-5's benchmark of SPARTA by its rules."""

import json
import shutil
from pathlib import Path

import pytest

from quern.case import Case
from quern.results.folder import Launch, Outcome
from quern.results.reader import load
from quern.running import ats5
from runtime.testing.fixtures import ROOT, bin_dir

# It has the four lines that may be edited, and the benchmark's columns.
DECK = """variable L equal 1.  # length
variable\tppc equal 4
seed 1
dimension 2
create_box 0 $L 0 $L -0.5 0.5
create_grid 20 20 1
species gas.species Ar
collide vss all gas.vss
create_particles all n $(400*v_ppc)
timestep 1e-6
stats_style step cpu np nattempt ncoll maxlevel
stats 100
run 10000000
"""
ROWS = [(100, 300, 9e9), (200, 400, 8e6), (500, 500, 12e6), (600, 600, 9e9)]


def log(rows=ROWS, seconds=700, used=1200, free=400):
    lines = [f"{step:8} {cpu:12} {int(particles):8} 5 4 6 " for step, cpu, particles in rows]
    lines += [f"Loop time of {seconds} on 2 procs for 700 steps with 9 particles"]
    lines += [f"Memory: {used} MB in use", f"Memory left: {free} MB on the fullest node"]
    return "\n".join([f"{ats5.HEADING} ", *lines])


def judged(text, **placement):
    return ats5.judged(Case("a", "", "", **placement), Launch(Outcome.PASS), text)


@pytest.fixture
def deck(tmp_path):
    folder = tmp_path / "mine"
    folder.mkdir()
    for name in ("gas.species", "gas.vss"):
        shutil.copy(ROOT / "inputs/sparta_scan" / name, folder)
    (folder / "in.box").write_text(DECK)
    return folder / "in.box"


@pytest.fixture
def benchmark(quern):
    def call(*variables, status=0):
        flags = ["--prefix", bin_dir().parent, "--launcher", "none", "--ranks", 1, "--no-limits"]
        flags += ["--backend", "serial", *(word for v in variables for word in ("--var", v))]
        return quern("run", "--suite", "ats5", "--out", "out", *flags, status=status)

    return call


def test_the_figure_is_the_harmonic_mean_within_the_window_for_each_node():
    launch = judged(log(), nodes=2, ranks=2)
    assert launch.figures == {"ats5": pytest.approx(2 / (1 / 4 + 1 / 12) / 2)}
    assert ats5.Log.read(log(ROWS[:3])).step_seconds == pytest.approx(1 / 3)
    assert "rules are met" in launch.message
    assert "60.0% of the memory" in launch.message


@pytest.mark.parametrize(
    ("text", "placement", "cause"),
    [
        (log(seconds=599.9), {}, "the loop took 599.9 s"),
        (log(rows=ROWS[::3]), {}, "no line of stats"),
        (log(free=1800), {}, "40.0% of the memory was in use, under 50% (raise L); the figure wo"),
        (log(), {"backend": "cuda", "ranks": 8, "gpus_per_node": 4}, "42.9% of the memory"),
        (log().replace("Maxlevel", "T"), {}, "no whole run"),
    ],
    ids=["short", "sparse", "small", "small on GPUs", "other columns"],
)
def test_a_run_that_breaks_a_rule_has_no_figure(text, placement, cause):
    launch = judged(text, **placement)
    assert (launch.outcome, launch.figures) == (Outcome.ERROR, {})
    assert cause in launch.message


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_only_four_values_are_edited(end):
    wanted = DECK.replace("1.  #", "2.5  #").replace("equal 4", "equal 35")
    wanted = wanted.replace("stats 100", "stats 1").replace("run 10000000", "run 7")
    edits = {"L": "2.5", "ppc": "35", "stats": "1", "run": "7"}
    assert ats5.edited(DECK.replace("\n", end), edits) == wanted.replace("\n", end)


@pytest.mark.parametrize(("memory", "rate"), [(4e3, 1e5), (141e3, 1e8), (512e3, 1e4)])
def test_the_trials_choose_a_run_that_meets_the_rules(deck, memory, rate):
    def model(edits):
        used = 30 + 320 * (103 * float(edits["L"]) ** 2 - 0.785)  # MB, by the area of the gas
        assert used < 0.6 * memory
        return ats5.Log(
            (0.5 + int(edits["run"])) * used / rate, used / rate, [], used, memory - used
        )

    case = Case("a", "", str(deck), {"ppc": ["35"], "L": ["auto"]})
    edits = ats5.chosen_edits(case, model)
    assert model(edits).memory_share(case) > 0.5
    assert 660 < model(edits).seconds < 780
    assert model(edits).step_seconds * int(edits["stats"]) < 31
    assert edits["ppc"] == "35"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ([], "give --var deck=PATH"),
        (["deck=absent"], "'absent' is not a file"),
        (["deck=in.probe"], "0 lines set L"),
        (["deck=mine/in.box", "seed=2"], "unknown variable 'seed'"),
        (["deck=mine/in.box", "L=0.1"], "L must be above 0.1"),
        (["deck=mine/in.box", "run=1e3"], "whole number"),
    ],
)
def test_what_cannot_start_is_refused(benchmark, deck, variables, cause):
    assert cause in benchmark(*variables, status=2).err


def test_a_short_run_is_void(benchmark, deck):
    printed = benchmark(f"deck={deck}", "L=0.2", "run=20", status=1).out
    assert "void by ATS-5's rules: the loop took" in printed
    assert "of the memory was in use" in printed


def test_a_failed_trial_ends_the_case(benchmark, deck):
    deck.with_name("gas.vss").unlink()
    assert "in a trial: " in benchmark(f"deck={deck}", status=1).out


def test_a_real_run_gives_its_figure_to_the_results(benchmark, quern, deck, monkeypatch):
    monkeypatch.setattr(ats5, "WINDOW", (0, 1e3))
    monkeypatch.setattr(ats5, "LEAST_MEMORY", 0)
    read = ats5.Log.read
    monkeypatch.setattr(ats5.Log, "read", lambda text: ats5.replace(read(text), seconds=1e3))
    assert "rules are met" in benchmark(f"deck={deck}", "L=0.2", "ppc=3", "run=1", "stats=1").out
    assert deck.read_text() == DECK

    (kept,) = Path("out/cases").glob("*/0.sparta")
    lines = [line.split() for line in kept.read_text().splitlines()]
    assert ["variable", "ppc", "equal", "3"] in lines
    step, cpu, particles, *_ = map(float, lines[lines.index(ats5.HEADING.split()) + 2])
    assert (step, particles) == (1, 1200)
    (measured,) = load(Path("out")).measurements
    assert measured.figure == ("ats5", (pytest.approx(1200 / cpu / 1e6), ats5.UNIT))
    assert (
        "rules are met"
        in json.loads(Path("out/quern.json").read_text())["cases"][0]["launches"][0]["message"]
    )
    assert "ats5" in quern("export", "--format", "csv", "out").out
