"""Flags, the screen and the log."""

import os
import pty
import subprocess

import pytest

PROBE = "harness_probe"
PASSES = "check a 1 0\nreport\n"


@pytest.mark.quick
def test_a_job_script_of_lammps_works_as_it_stands(run, tmp_path):
    deck = "variable n index 1\nlabel a\nprint 'n is $n'\nnext n\njump SELF a\n" + PASSES
    flags = "-k on g 1 t 3 -sf kk -pk kokkos newton on neigh half -nocite -v n -2 -.5 7 -l my.log"
    result = run(PROBE, None, *flags.split(), "--variant=portable", stdin=deck.encode(), ranks=2)
    assert result.lines("n is") == ["n is -2", "n is -.5", "n is 7"]
    assert result.lines("  ") == [
        "  back end: openmp",
        result.lines("  device:")[0],
        "  variant:  portable",
        "  ranks:    2",
        "  threads:  3",
        "  messages: direct",
    ]
    assert result.stdout.splitlines()[-2].startswith("Total wall time: 0:00:")
    assert not result.warnings
    log = (tmp_path / "my.log").read_text()
    assert "print 'n is $n'\nn is -2\n" in log
    assert log.endswith("VERIFY PASS\n")
    assert not (tmp_path / "log.probe").exists()


def test_screen_log_and_echo_go_where_they_are_sent(run, tmp_path):
    deck = "variable a index 5\ncheck a 9 $a\nlog second\necho none\nprint late\nfail 1 1\n"
    result = run(PROBE, deck, "-screen", "out", "-echo", "screen", status=1)
    assert result.stdout == ""
    assert "check a 9 $a\ncheck a 9 5\n" in (tmp_path / "out").read_text()
    assert "check" not in (tmp_path / "log.probe").read_text()
    assert (tmp_path / "second").read_text() == f"late\n{result.error}\nVERIFY FAIL\n"


def test_help_lists_the_tables_once(run):
    text = run(PROBE, None, "--help", ranks=2).stdout
    for item in (
        "--greet NAME",
        "--gpu-aware-mpi",
        "median PHASE",
        "jump FILE",
        "tuned, portable",
    ):
        assert text.count(item) == 1
    assert run(PROBE, None, "--version").stdout.startswith("harness_probe 7.1, on Quern ")


def test_a_flag_of_the_program_replaces_the_deck(run):
    result = run(PROBE, None, "--greet", "you", "--repeat", 7, "-skiprun")
    assert result.lines("hello") == ["hello you, 7 times, skipping"]
    assert "nothing was checked" in result.warnings[0]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--ouput x.h5", "did you mean '--output'?"),
        ("\u2013in x", "typographic minus"),
        ("in.lj", "a deck is given as -in FILE"),
        ("-partition 2x2", "-partition is not supported"),
        ("--variant fast", "use tuned or portable"),
        ("--backend cdua", "did you mean 'cuda'?"),
        ("--repeat 0", "--repeat must be from 1"),
        ("--threads 1,5", "decimal comma"),
        ("--output --no-fields", "--output needs a value"),
        ("--profile=no", "--profile takes no value"),
        ("-var n -log none", "-var n has no value"),
        ("-var n=3 4", "only letters, digits and underscores"),
        ("-in missing", "cannot open missing: No such file"),
        ("", "standard input is empty"),
    ],
)
def test_a_bad_command_line_writes_nothing(run, tmp_path, flags, message):
    result = run(PROBE, None, *flags.split(), status=1)
    assert message in result.error
    assert result.stdout == ""
    assert not (tmp_path / "log.probe").exists()


@pytest.mark.parametrize(
    "flags", ["-log ./in.test", "--output in.test", "-screen kept --output ./kept"]
)
def test_an_input_is_never_written_over(run, tmp_path, flags):
    (tmp_path / "kept").write_text("kept")
    assert "would write over" in run(PROBE, PASSES, *flags.split(), status=1).error
    assert (tmp_path / "in.test").read_text() == PASSES
    assert (tmp_path / "kept").read_text() == "kept"


def test_an_unused_or_repeated_var_is_a_warning(run):
    deck = "variable steps index 1\nprint ${steps}$n\n" + PASSES
    result = run(PROBE, deck, *["-var", "stpes", "5", "-var", "n", "2", "-var", "n", "3"])
    assert result.lines("12") == ["12"]
    assert result.warnings == [
        "WARNING: -var n is given twice; the first counts",
        "WARNING: the deck never used -var stpes; did you mean 'steps'?",
    ]


def test_a_terminal_gets_the_usage(run):
    ours, theirs = pty.openpty()
    done = subprocess.run(
        [run.find(PROBE)],
        stdin=theirs,
        capture_output=True,
        env=run.environment(),
        cwd=run.folder,
        timeout=60,
        check=False,
    )
    os.close(ours)
    os.close(theirs)
    assert done.returncode == 1
    assert b"Usage: " in done.stdout


def test_files_are_found_beside_the_deck(run, tmp_path):
    (tmp_path / "decks").mkdir()
    (tmp_path / "decks/in.main").write_text("include in.part\n")
    (tmp_path / "decks/in.part").write_text(PASSES)
    assert run(PROBE, tmp_path / "decks/in.main").checks["a"].passed
