"""The pytest fixtures and markers that the tests of all programs share.

QUERN_BIN_DIR        the programs (default: the newest build/*/bin)
QUERN_TEST_BACKENDS  what `backend` runs through (default: serial openmp check, and cuda if usable)
QUERN_TEST_TRANSPORT the transport of runs on several cuda ranks (default: auto)
QUERN_CASES_DIR      other projects' decks; tests that use `cases` are skipped without it
QUERN_MPIEXEC        the launcher, with any flags of its own (default: mpiexec)
"""

import functools
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pytest

from runtime.testing.programs import Runner

ROOT = Path(__file__).resolve().parents[2]


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "quick: also runs in the sanitizer build")
    config.addinivalue_line("markers", "slow: runs only with QUERN_TEST_SLOW=1")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("slow") and os.environ.get("QUERN_TEST_SLOW") != "1":
        pytest.skip("QUERN_TEST_SLOW=1 runs this")


@functools.cache
def bin_dir() -> Path:
    if given := os.environ.get("QUERN_BIN_DIR"):
        return Path(given).resolve()
    built = list(ROOT.glob("build/*/bin"))
    if not built:
        raise pytest.UsageError("build the programs first, or set QUERN_BIN_DIR")
    return max(built, key=lambda folder: folder.stat().st_mtime)


@functools.cache
def backends() -> list[str]:
    if given := os.environ.get("QUERN_TEST_BACKENDS"):
        return re.findall(r"\w+", given)
    on_cpu = ["serial", "openmp", "check"]
    program = bin_dir() / "gemm_batched"
    if not Path("/dev/nvidiactl").exists() or not program.exists():
        return on_cpu
    trial = subprocess.run(
        [program, "--backend", "cuda"],
        input=b"quit\n",
        capture_output=True,
        check=False,
    )
    return [*on_cpu, "cuda"] if trial.returncode == 0 else on_cpu


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A test that takes `backend` runs on each, unless it chooses its own."""
    marks = metafunc.definition.iter_markers("parametrize")
    chosen = any("backend" in re.findall(r"\w+", str(mark.args[0])) for mark in marks)
    if "backend" in metafunc.fixturenames and not chosen:
        metafunc.parametrize("backend", backends())


def runner_in(folder: Path, request: pytest.FixtureRequest) -> Runner:
    """The runtime's own tests look for races between ranks, so theirs run at the same time."""
    launcher = shlex.split(os.environ.get("QUERN_MPIEXEC") or "mpiexec")
    return Runner(bin_dir(), launcher, folder, thrifty=request.path.is_relative_to(ROOT / "apps"))


@pytest.fixture
def run(tmp_path: Path, request: pytest.FixtureRequest) -> Iterator[Runner]:
    """Runs programs in the test's own empty folder, `tmp_path`."""
    with runner_in(tmp_path, request) as runner:
        yield runner


@pytest.fixture(scope="module")
def module_run(
    tmp_path_factory: pytest.TempPathFactory, request: pytest.FixtureRequest
) -> Iterator[Runner]:
    """The same for fixtures that a module's tests share."""
    with runner_in(tmp_path_factory.mktemp("module"), request) as runner:
        yield runner


@pytest.fixture
def inputs() -> Path:
    """The decks that Quern ships."""
    return ROOT / "inputs"


@pytest.fixture
def cases() -> Path:
    """Other projects' decks and reference values."""
    given = os.environ.get("QUERN_CASES_DIR")
    if not given:
        pytest.skip("QUERN_CASES_DIR is not set")
    assert Path(given).is_dir(), f"QUERN_CASES_DIR is not a folder: {given}"
    return Path(given).resolve()
