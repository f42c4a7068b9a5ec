"""Launches cases into a results folder, round by round, so that drift spreads over all of them."""

import hashlib
import os
import re
import shlex
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quern.case import OUR_VARIANTS, Case
from quern.errors import QuernError, unknown
from quern.results.folder import Folder, Launch, Outcome
from quern.results.record import read_record
from quern.running import peers
from quern.running.install import Install
from quern.running.launcher import Launcher
from quern.running.process import execute
from quern.running.progress import show_progress, tell

BAD_INPUT, CHECK_FAILED = 1, 2
LOG_TAIL_BYTES = 1 << 18


def _tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
        return file.read().decode(errors="replace")


def _failure(case: Case, status: int | None, log: str) -> tuple[Outcome, str]:
    if status is None:
        return Outcome.TIMEOUT, f"stopped at the time limit of {case.time_limit:g} s"
    said = re.search(r"^(?:ERROR|STOPPED)\b:? *(.*)", log, re.MULTILINE)
    words = [line.strip() for line in log.splitlines() if re.search(r"\w", line)]
    message = said[1] if said else f"status {status}: {words[-1] if words else 'no output'}"
    vendor = case.variant not in ("", *OUR_VARIANTS)
    if status == BAD_INPUT and vendor and "not available" in message:
        return Outcome.SKIPPED, message
    return Outcome.FAIL if status == CHECK_FAILED and not case.peer else Outcome.ERROR, message


@dataclass(frozen=True)
class Campaign:
    install: Install
    launcher: Launcher
    folder: Folder
    peer_commands: Mapping[str, list[str]] = field(default_factory=dict)

    def _program(self, case: Case) -> list[str]:
        if case.peer:
            return self.peer_commands[peers.PEERS[case.peer].project]
        return [str(self.install.program(case.program))]

    def command(self, case: Case, number: int) -> list[str]:
        """To be run in the case's own folder."""
        words = [*self.launcher.prefix(case), *self._program(case)]
        if case.peer:
            return words + peers.arguments(case)
        words += ["-in", case.deck, "-log", "none"]
        for name, values in case.variables.items():
            words += ["-var", name, *values]
        words += ["--backend", case.backend]
        words += ["--threads", str(case.threads)] * (case.backend != "serial")
        words += ["--variant", case.variant] * bool(case.variant)
        words += ["--repeat", str(case.samples)] * bool(case.samples)
        return [*words, *case.flags, "--output", f"{number}.h5", "--no-fields"]

    def shell_line(self, case: Case, number: int = 0) -> str:
        settings = [f"{name}={value}" for name, value in self.launcher.environment(case).items()]
        return shlex.join([*settings, *self.command(case, number)])

    def _fingerprint(self, case: Case) -> str:
        digest = hashlib.sha256()
        for path in (self._program(case)[0], case.deck):
            digest.update(Path(path).read_bytes())
        return digest.hexdigest()

    def enrol(self, cases: Sequence[Case]) -> None:
        """Finds what would stop a launch, before the first."""
        self.launcher.require()
        for case in cases:
            self.command(case, 0)
        self.folder.enrol([(case, self._fingerprint(case)) for case in cases])

    def launch(self, case: Case) -> None:
        number = len(self.folder.launches(case))
        log = self.folder.file(case, number, ".log")
        log.parent.mkdir(parents=True, exist_ok=True)
        record = log.with_suffix(".h5")
        record.unlink(missing_ok=True)
        start = time.monotonic()
        times: dict[str, float] = {}
        command, added = self.command(case, number), self.launcher.environment(case)
        if case.peer:
            with peers.workspace(case, log.parent) as place:
                status = execute(command, added, place, log, case.time_limit)
                times = peers.read_times(case, _tail(log), place)
        else:
            status = execute(command, added, log.parent, log, case.time_limit)
        seconds = time.monotonic() - start

        printed = _tail(log)
        outcome, message = Outcome.PASS, ""
        if status != 0:
            outcome, message = _failure(case, status, printed)
        elif case.peer and not times:
            outcome, message = Outcome.ERROR, "it printed no times"
        elif not case.peer:
            outcome, message = _inspect(case, record)
        loop = peers.last_loop(printed)
        work = loop[1] if loop else 0
        line = self.shell_line(case, number)
        self.folder.add(case, Launch(outcome, message, seconds, line, times, work))
        if outcome not in (Outcome.PASS, Outcome.SKIPPED):
            tell(f"{outcome} {case.name}: {message} (see {os.path.relpath(log)})")
        elif number == 0:
            for warning in dict.fromkeys(re.findall(r"^WARNING: .*", printed, re.MULTILINE)):
                tell(f"{case.name}: {warning}")

    def needs(self, case: Case, launches: int) -> bool:
        """A case ends at its first failure."""
        done = self.folder.launches(case)
        return len(done) < launches and all(one.outcome == Outcome.PASS for one in done)

    def run(self, cases: Sequence[Case]) -> None:
        """Makes the launches that the folder still lacks."""
        self.enrol(cases)
        jobs = [
            (case.name, case)
            for number in range(max(case.repeats for case in cases))
            for case in cases
            if len(self.folder.launches(case)) <= number < case.repeats
            and self.needs(case, case.repeats)
        ]
        if done := sum(len(self.folder.launches(case)) for case in cases):
            tell(f"Resuming: {done} launches are done, and {len(jobs)} to go.")
        for case in show_progress(jobs):
            if self.needs(case, case.repeats):
                self.launch(case)


def _inspect(case: Case, path: Path) -> tuple[Outcome, str]:
    """Status 0 is believed only with a record that holds what the case asks for."""
    try:
        record = read_record(path)
    except QuernError as error:
        return Outcome.ERROR, str(error)
    if record.ranks != case.ranks:
        return Outcome.ERROR, (
            f"it ran on {record.ranks} rank(s), not {case.ranks}; "
            "use the launcher of the MPI that the programs were built with"
        )
    if not record.runs or not record.runs[-1].phases:
        return Outcome.ERROR, "the deck timed nothing; it needs a run command"
    last = record.runs[-1]
    for kind, name, known in (
        ("figure", case.figure, last.foms),
        ("phase", case.phase, last.phases),
    ):
        if name and name not in known and case.runs == "last":
            return Outcome.ERROR, unknown(kind, name, known)
    return Outcome.PASS, ""
