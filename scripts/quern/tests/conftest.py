"""The driver's tests run it on `harness_probe`, whose decks dictate their own timings."""

import json
import os
import shlex
from dataclasses import dataclass

import pytest

from quern.cli import dispatch
from runtime.testing.fixtures import ROOT

DECK = """
variable seconds index 1
variable wrong index 0
sample solve ${seconds}
sample solve ${seconds}
sample solve ${seconds}
sample setup 0.5
median solve
check error 0 ${wrong}
report
"""


@dataclass
class Reply:
    status: int
    out: str
    err: str


@pytest.fixture
def install(run, tmp_path):
    """Makes a prefix whose probe is given these extra flags."""

    def make(name, *flags):
        prefix = tmp_path / name
        (prefix / "bin").mkdir(parents=True)
        (prefix / "share/quern").mkdir(parents=True)
        (prefix / "share/quern/inputs").symlink_to(ROOT / "inputs")
        command = shlex.join(map(str, [run.find("harness_probe"), *flags]))
        (prefix / "bin/probe").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (prefix / "bin/probe").chmod(0o755)
        return prefix

    return make


@pytest.fixture
def quern(run, install, tmp_path, monkeypatch, capsys):
    # The tests may themselves run in a job.
    outside = {name: None for name in os.environ if name.startswith(("SLURM", "PBS_", "LSB_"))}
    environment = run.environment(outside | {"QUERN_BIN_DIR": install("usual") / "bin"})
    monkeypatch.setattr(os, "environ", environment)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.probe").write_text(DECK)

    def call(*words, status=0):
        capsys.readouterr()
        reply = Reply(dispatch([str(word) for word in words]), *capsys.readouterr())
        assert reply.status == status, reply.out + reply.err
        return reply

    return call


@pytest.fixture
def suite(tmp_path):
    """Writes a suite of the probe's cases, and gives the flags that run it."""

    def write(*cases, file="suite.toml"):
        def toml(value):
            if isinstance(value, dict):
                return "{" + ", ".join(f"{k} = {toml(v)}" for k, v in value.items()) + "}"
            return json.dumps(value)

        common = {"deck": "in.probe", "program": "probe", "backend": "serial", "ranks": 1}
        own = {"backend": "serial", "ranks": 1}
        cases = [(own if "command" in case else common) | case for case in cases]
        tables = ["\n".join(f"{k} = {toml(v)}" for k, v in case.items()) for case in cases]
        (tmp_path / file).write_text("".join(f"[[case]]\n{table}\n" for table in tables))
        return ["--suite", file, "--launcher", "none"]

    return write


@pytest.fixture
def scripted(tmp_path):
    """Makes a case of a user's program, whose launches print these times in turn."""

    def make(name, times):
        (tmp_path / f"{name}.times").write_text("".join(f"FOM solve {t} s\n" for t in times))
        script = 'echo >>count; sed -n "$(wc -l <count)p" "$0"'
        return {"name": name, "command": ["sh", "-c", script, f"{name}.times"]}

    return make
