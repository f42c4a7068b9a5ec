"""Getting started on a machine whose Python lacks the modules."""

import ast
import os
import subprocess
import sys
import zipfile

import pytest

from runtime.testing.fixtures import ROOT, bin_dir


def finished(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_a_script_can_use_the_modules_it_has_just_installed(tmp_path):
    with zipfile.ZipFile(tmp_path / "lacking-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("lacking.py", "print('imported')")
        wheel.writestr("lacking-1.dist-info/METADATA", "Name: lacking\nVersion: 1\n")
        wheel.writestr("lacking-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr("lacking-1.dist-info/RECORD", "")
    # A wrapper, as pyenv makes: a real Python would find .venv by looking itself up on PATH.
    (tmp_path / "python3").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    (tmp_path / "python3").chmod(0o755)
    script = 'source "$0"; python3 -V; need_modules lacking; install_modules; python3 -m lacking'
    offline = {**os.environ, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(tmp_path)}
    offline["PATH"] = f"{tmp_path}:{os.environ['PATH']}"
    reply = finished("bash", "-ec", script, ROOT / "scripts/prepare.sh", cwd=tmp_path, env=offline)
    assert reply.stdout.endswith("imported\n"), reply.stderr


def test_a_build_folders_driver_ignores_the_python_on_path(tmp_path):
    (tmp_path / "python3").symlink_to("/bin/false")
    path = f"{tmp_path}:{os.environ['PATH']}"
    reply = finished(bin_dir() / "quern", "--version", env={**os.environ, "PATH": path})
    assert reply.stdout.startswith("quern "), reply.stderr


@pytest.mark.parametrize(("command", "status"), [("compare", 2), ("ab", 128)])
def test_a_missing_module_is_named_and_is_no_verdict(command, status):
    reply = finished(sys.executable, "-IS", bin_dir() / "quern", command)
    assert reply.returncode == status
    assert "lacks the module" in reply.stderr
    assert "Traceback" not in reply.stderr


@pytest.mark.parametrize("start", ["runpy.run_path({!r})", "runpy.run_module('quern')"])
def test_an_old_python_is_named(start):
    script = "import runpy, sys; sys.version_info = (3, 6, 8); "
    script += start.format(str(bin_dir() / "quern"))
    reply = finished(sys.executable, "-c", script, cwd=ROOT / "scripts")
    assert reply.returncode == 2
    assert reply.stderr.startswith("ERROR: quern needs Python 3.11")
    for path in (bin_dir() / "quern", ROOT / "scripts/quern/__init__.py"):
        ast.parse(path.read_text(), feature_version=(3, 6))
