"""Runs a program as a user would, and holds every run to the contract of docs/running.md.

result = run("md_comm", inputs / "md_comm/in.lj", ranks=2, backend=backend, vars={"nx": 4})
result = run("md_comm", "units lj\\nbogus\\n", status=1)
assert "in.test:2: unknown command" in result.error
"""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

DEFAULT_ENVIRONMENT = dict(
    line.split("=", 1)
    for line in Path(__file__).with_name("environment.txt").read_text().splitlines()
    if line[:1].isupper()
)

Columns = dict[str, NDArray[np.float64]]


class Check(NamedTuple):
    value: float
    limit: float
    passed: bool


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str
    output: Path  # exists after a good run with output=True

    def lines(self, start: str) -> list[str]:
        """The lines of standard output that begin so."""
        return [line for line in self.stdout.splitlines() if line.startswith(start)]

    @property
    def foms(self) -> dict[str, float]:
        """The last figure of each name."""
        return {words[1]: float(words[2]) for words in map(str.split, self.lines("FOM "))}

    @property
    def checks(self) -> dict[str, Check]:
        """The last check of each name."""
        rows = map(str.split, self.lines("CHECK "))
        return {w[1]: Check(float(w[2]), float(w[3]), w[4] == "PASS") for w in rows}

    @property
    def warnings(self) -> list[str]:
        """All but those about shared cores and GPUs, which depend on the machine."""
        shared = ("spoils the timings", "without MPS")
        return [line for line in self.lines("WARNING: ") if not any(s in line for s in shared)]

    @property
    def errors(self) -> list[str]:
        lines = self.stderr.splitlines()
        return [line for line in lines if line.startswith(("ERROR: ", "STOPPED: "))]

    @property
    def error(self) -> str:
        """A failed run's one message."""
        (message,) = self.errors
        return message

    @property
    def kept(self) -> Path:
        """Where a failed run's output is, relative to its working folder."""
        (name,) = (line[6:] for line in self.stderr.splitlines() if line.startswith("KEPT: "))
        return Path(name)

    def printed_tables(self, first_heading: str = "Step") -> list[Columns]:
        """Each printed table of numbers that starts with this heading, by column."""
        tables: list[tuple[list[str], list[list[float]]]] = []
        inside = False
        for words in map(str.split, self.stdout.splitlines()):
            if words[:1] == [first_heading]:
                tables.append((words, []))
                inside = True
            elif inside and words[:1] != ["WARNING:"]:
                try:
                    row = [float(word) for word in words]
                except ValueError:
                    row = []
                inside = len(row) == len(tables[-1][0])
                if inside:
                    tables[-1][1].append(row)
        return [
            dict(zip(names, np.reshape(rows, (-1, len(names))).T, strict=True))
            for names, rows in tables
        ]

    def tables(self, name: str) -> list[Columns]:
        """Each table of this name in the output file, by column, at full precision."""
        with h5py.File(self.output) as file:
            group = file["quern/tables"][name]
            tables = [group[str(number)] for number in range(len(group))]
            return [
                dict(zip(table["columns"].asstr()[:], table["values"][:].T, strict=True))
                for table in tables
            ]

    def dataset(self, path: str) -> NDArray[Any]:
        with h5py.File(self.output) as file:
            return np.asarray(file[path][()])


def assert_contract(result: Result, status: int, prints_verdict: bool) -> None:
    assert result.status == status
    assert "Sanitizer" not in result.stderr
    assert "runtime error:" not in result.stderr
    assert len(result.errors) == (status != 0)
    verdicts = result.lines("VERIFY")
    if status != 0:
        assert verdicts in ([], ["VERIFY FAIL"])
        assert not result.lines("Total wall time")
    if status in (0, 2) and prints_verdict:
        assert verdicts == ["VERIFY PASS" if status == 0 else "VERIFY FAIL"]
    if status == 0 and prints_verdict:
        assert result.stdout.splitlines()[-1] == "VERIFY PASS"
        assert all(line.endswith(" PASS") for line in result.lines("CHECK "))


def children(parent: int) -> list[int]:
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(stat.read_text().rpartition(")")[2].split()[1]) == parent:
                found.append(int(stat.parent.name))
    return found


def on_this_core() -> list[str]:
    """The words that keep a command on the core that this process is on."""
    core = Path("/proc/self/stat").read_text().rpartition(")")[2].split()[36]
    return ["taskset", "--cpu-list", core]


class Job:
    """A program that has been started."""

    def __init__(
        self,
        program: Path,
        command: list[str],
        env: dict[str, str],
        cwd: Path,
        stem: Path,
        stdin: bytes,
    ) -> None:
        self.program, self.command = program, command
        self.output = stem.with_suffix(".h5")
        self.streams = [stem.with_suffix(suffix) for suffix in (".stdin", ".stdout", ".stderr")]
        self.streams[0].write_bytes(stdin)
        with (
            self.streams[0].open("rb") as given,
            self.streams[1].open("wb") as out,
            self.streams[2].open("wb") as err,
        ):
            self.process = subprocess.Popen(
                command, env=env, cwd=cwd, stdin=given, stdout=out, stderr=err
            )

    def _printed(self) -> tuple[str, str]:
        out, err = (path.read_text(errors="replace") for path in self.streams[1:])
        return out, err

    def wait_for(self, text: str, timeout: float = 60) -> None:
        """Waits until standard output holds `text`."""
        deadline = time.monotonic() + timeout
        while True:
            running = self.process.poll() is None and time.monotonic() < deadline
            if text in self._printed()[0]:
                return
            assert running, f"never printed {text!r}: {self._printed()}"
            time.sleep(0.02)

    def send(self, number: signal.Signals) -> None:
        """Signals every rank, as a scheduler does. Launchers differ in what they pass on."""
        for pid in self.ranks():
            os.kill(pid, number)

    def ranks(self) -> list[int]:
        """The processes of the program itself, under whatever started them."""
        found, family = [], [self.process.pid]
        while family:
            pid = family.pop()
            with contextlib.suppress(OSError):
                if Path(f"/proc/{pid}/exe").samefile(self.program):
                    found.append(pid)
            family += children(pid)
        assert found, "the program is not running"
        return sorted(found)

    def finish(self, status: int | None = 0, timeout: float = 120) -> Result:
        """Waits for the end, and asserts the contract for this status unless it is None."""
        try:
            self.process.wait(timeout)
        finally:
            self.kill()
            out, err = self._printed()
            print(f"$ {shlex.join(self.command)}\n{out[-6000:]}{err[-6000:]}")
        result = Result(self.process.returncode, out, err, self.output)
        if status is not None:
            silent = {"-screen", "-sc", "--help", "-help", "-h", "--version"} & set(self.command)
            assert_contract(result, status, prints_verdict=not silent)
        return result

    def kill(self) -> None:
        self.process.terminate()  # a launcher then ends its ranks
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.process.kill()
        self.process.wait()


class Runner(contextlib.AbstractContextManager["Runner"]):
    """With `thrifty`, a few ranks that outnumber the cores of a two-core machine share one.

    They must take turns anyway, and on both cores they spend a quarter of their time spinning.
    Dozens of ranks on one core spin longer still.
    """

    def __init__(
        self, bin_dir: Path, launcher: list[str], folder: Path, thrifty: bool = False
    ) -> None:
        self.bin_dir, self.launcher, self.folder = bin_dir, launcher, folder
        self.thrifty = thrifty and len(os.sched_getaffinity(0)) == 2
        self.jobs: list[Job] = []
        (folder / ".runs").mkdir(exist_ok=True)

    def __exit__(self, *failure: object) -> None:
        for job in self.jobs:
            job.kill()

    def __call__(
        self,
        program: str,
        deck: Path | str | bytes | None = None,
        *flags: object,
        status: int | None = 0,
        timeout: float = 120,
        **options: Any,
    ) -> Result:
        """Runs to the end; see `start` and `Job.finish`."""
        return self.start(program, deck, *flags, **options).finish(status, timeout)

    def start(
        self,
        program: str,
        deck: Path | str | bytes | None = None,
        *flags: object,
        ranks: int = 1,
        backend: str | None = "openmp",
        threads: int | None = None,
        vars: Mapping[str, object] | None = None,
        output: bool = False,
        env: Mapping[str, object] | None = None,
        stdin: bytes = b"",
        cwd: Path | None = None,
        prefix: Sequence[str] = (),
    ) -> Job:
        """Starts a program on a deck: a Path, or the text of one, which is saved as in.test.

        One rank runs without the launcher, on two threads; more have one thread each. A list in
        `vars` gives several values, and None in `env` unsets. `prefix` goes before the program.
        """
        stem = self.folder / ".runs" / str(len(self.jobs))
        command: list[object] = [*self.launcher, "-n", ranks] if ranks > 1 else []
        command += [*prefix, self.find(program)]
        if isinstance(deck, str | bytes):
            saved = self.folder / "in.test"
            saved.write_bytes(deck.encode() if isinstance(deck, str) else deck)
            deck = saved if cwd else Path(saved.name)
        command += ["-in", deck] if deck else []
        command += ["--backend", backend] if backend else []
        transport = os.environ.get("QUERN_TEST_TRANSPORT")
        if transport and backend == "cuda" and ranks > 1:
            command += ["--transport", transport]
        command += ["--output", stem.with_suffix(".h5")] if output else []
        for name, value in (vars or {}).items():
            command += [
                "-var",
                name,
                *(value if isinstance(value, list | tuple) else [value]),
            ]

        threads = threads or (2 if ranks == 1 else 1)
        if self.thrifty and 3 <= ranks <= 13 and threads == 1:
            command = [*on_this_core(), *command]
        environment = self.environment({"OMP_NUM_THREADS": threads, **(env or {})})
        words = [str(word) for word in (*command, *flags)]
        self.jobs.append(
            Job(self.find(program), words, environment, cwd or self.folder, stem, stdin)
        )
        return self.jobs[-1]

    def environment(self, changes: Mapping[str, object] | None = None) -> dict[str, str]:
        """The one that programs get, which also suits a peer."""
        # Open MPI's jobs race to make and remove a shared folder, so each test has its own.
        own = {"OMPI_MCA_orte_tmpdir_base": self.folder / ".runs"}
        settings = {**DEFAULT_ENVIRONMENT, **os.environ, **own, **(changes or {})}
        return {name: str(value) for name, value in settings.items() if value is not None}

    def find(self, program: str) -> Path:
        """An installed program, or one of the build's own test programs."""
        places = [self.bin_dir / program, self.bin_dir.parent / "tests" / program]
        found = [place for place in places if place.is_file()]
        assert found, f"{program} is not in {self.bin_dir}; build it, or set QUERN_BIN_DIR"
        return found[0]
