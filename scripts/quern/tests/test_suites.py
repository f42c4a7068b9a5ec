"""Suite files, and the cases that they make."""

import math
from pathlib import Path

import pytest

from quern.tests.folders import RUN
from runtime.testing.fixtures import bin_dir


def listed(quern, *flags):
    """Each case's variables, by its name."""
    rows = map(str.split, quern("list", *flags).out.splitlines()[2:])
    return {row[0]: dict(word.split("=") for word in row[1:] if "=" in word) for row in rows}


def test_zipped_variables_step_together_and_sweeps_cross(quern, suite):
    flags = suite({"name": "a", "zip": {"x": [1, 2], "y": [3, 4]}, "sweep": {"z": [5, 6]}})
    assert list(listed(quern, *flags, "--exclude", "z=6/x=1", "--exclude", "nothing")) == [
        "a/z=5/x=1/y=3",
        "a/z=5/x=2/y=4",
        "a/z=6/x=2/y=4",
    ]
    assert "no case" in quern("list", *flags, "--exclude", "a", status=2).err


def test_every_shipped_suite_is_listed_and_expands(quern):
    real = ["--prefix", bin_dir().parent]
    names = [line.split()[0] for line in quern("list", *real).out.splitlines()[2:]]
    assert {"smoke", "standard", "network", "screen"} <= set(names)
    for name in names:
        assert listed(quern, *real, "--suite", name, "--nodes", 7, "--cores", 24)


@pytest.mark.parametrize("name", ["standard", "large"])
@pytest.mark.parametrize(
    ("machine", "parts"), [(["--backend", "openmp"], 60), (["--gpus", 4, "--backend", "cuda"], 240)]
)
def test_a_node_or_a_gpu_has_the_same_work_on_any_machine(quern, name, machine, parts):
    def sizes(*flags):
        found = listed(quern, "--prefix", bin_dir().parent, "--suite", name, *machine, *flags)
        found.pop("messages", None)
        size = ("n", "entries", "rows", "nx", "ny", "nz", "x", "y", "z")
        return [
            math.prod(int(v) for n, v in one.items() if n in size and v.isdecimal())
            for one in found.values()
        ]

    alone = sizes("--gpus", 1, "--nodes", 1)
    assert sizes("--nodes", 60) == [parts * size for size in alone]


def test_a_size_from_a_flag_is_the_whole_problems(quern, suite):
    flags = suite({"name": "a", "ranks": "auto", "variables": {"n": 3}, "grow": "n", "per": "node"})
    assert listed(quern, *flags, "--nodes", 5)["a"] == {"n": "15"}
    assert listed(quern, *flags, "--nodes", 5, "--var", "n=4")["a"] == {"n": "4"}


@pytest.mark.parametrize("name", ["smoke", "standard", "large", "scaling", "peers"])
def test_a_shipped_suite_expands(quern, name):
    printed = quern(*RUN, "--suite", name, "--prefix", bin_dir().parent, "--dry-run").out
    for app in ("gemm_batched", "gram_schmidt", "fem_box", "md_comm", "sparta_scan"):
        assert f"/bin/{app} " in printed


def test_a_suite_as_people_save_it_gives_the_same_commands(quern, suite):
    flags = [*RUN, *suite({"name": "a", "variables": {"seconds": 0.5}}), "--dry-run"]
    clean = quern(*flags).out
    text = Path("suite.toml").read_text().replace(" = ", "\t=\t").replace("\n", " \r\n\r\n")
    Path("suite.toml").write_bytes(text.rstrip().encode("utf-8-sig"))
    assert quern(*flags).out == clean


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[case]]\ndeck = "in.probe"\n'.encode("utf-16"), "UTF-16"),
        (b"[[case]]\ntime_limit = 1,5\n", "decimal comma"),
        ("[[case]]\nranks = \u22121\n".encode(), "typographic minus"),
        (b'[[case]]\ndeck = "in.probe"\nrank = 2\n', "'ranks'"),
        (b'[[case]]\ndeck = "in.probe"\nranks = 0\n', "ranks"),
        (b'[[case]]\ndeck = "in.absent"\n', "in.absent"),
        (b'[[case]]\ndeck = "in.probe"\nvariables = { a = "-log" }\n', "taken for a flag"),
        (b'[[case]]\ndeck = "in.probe"\nzip = { a = [1], b = [1, 2] }\n', "one length"),
        (b'[[case]]\ndeck = "in.probe"\nper = "node"\n', "`grow`"),
        (b'[[case]]\ndeck = "in.probe"\nranks = 4\nnodes = 3\n', "even nodes"),
        (b'[[case]]\ndeck = "in.probe"\ncommand = ["sh"]\n', "or else a command"),
        (b'[[case]]\ncommand = "./solver -n 8"\n', "a list of words"),
        (b'[[case]]\ncommand = ["./absent"]\n', "no program './absent'"),
        (b'[[case]]\ncommand = ["sh", "{rank}"]\n', "did you mean 'ranks'"),
        (b'[[case]]\ncommand = ["sh"]\npattern = "time"\n', "one group"),
        (b'[[case]]\ncommand = ["sh"]\nunit = "GB"\n', "a rate"),
        (b"#" * (2 << 20), "1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_suite_is_named_with_its_cause(quern, text, cause):
    Path("bad.toml").write_bytes(text)
    error = quern(*RUN, "--suite", "bad.toml", status=2).err
    assert "bad.toml" in error
    assert cause in error
