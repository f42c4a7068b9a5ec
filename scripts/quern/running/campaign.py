"""Launches cases into a results folder, and records how each launch ended."""

import hashlib
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from quern.case import Case
from quern.errors import QuernError
from quern.results.folder import Folder, Launch, Outcome, now
from quern.results.guard import checksum
from quern.results.measurements import Results
from quern.results.reader import Reader
from quern.results.record import Record, Unusable
from quern.running import ats5, endings, foreign, inspection, peers, setting
from quern.running.install import Install
from quern.running.launcher import Launcher
from quern.running.process import Ending, Task, execute
from quern.running.progress import tell

LOG_END_BYTES = 1 << 18


def _ends(log: Path) -> str:
    """A launcher's complaints are at the start, and a program's results at the end."""
    with log.open("rb") as file:
        start = file.read(LOG_END_BYTES)
        file.seek(max(len(start), log.stat().st_size - LOG_END_BYTES))
        return (start + file.read()).decode(errors="replace")


class _FailedTrial(Exception):
    """Holds the outcome and the message."""


@dataclass
class Campaign:
    install: Install
    launcher: Launcher
    folder: Folder
    peer_commands: Mapping[str, list[str]] = field(default_factory=dict)
    reader: Reader = field(default_factory=Reader)
    witnesses: dict[str, Record] = field(default_factory=dict)  # an earlier record of each case
    made: int = 0  # launches

    def _program(self, case: Case) -> list[str]:
        if case.peer:
            return self.peer_commands[peers.PEERS[case.peer].project]
        return [case.paths.get(case.program) or str(self.install.program(case.program))]

    def command(self, case: Case, number: int) -> list[str]:
        """To be run in the case's own folder."""
        if case.command:
            return [*self.launcher.prefix(case), *foreign.command(case)]
        words = [*self.launcher.prefix(case), *self._program(case)]
        if case.peer:
            return words + peers.arguments(case)
        if case.rules:
            ats5.given_edits(case)
            words += ["-in", ats5.copy_name(case), "-log", f"{number}.sparta"]
        else:
            words += ["-in", case.deck, "-log", "none"]
            for name, values in case.variables.items():
                words += ["-var", name, *map(case.in_full, values)]
        words += ["--backend", case.backend]
        words += ["--threads", str(case.threads)] * (case.backend != "serial")
        if 0 < case.gpus_per_node < case.ranks_per_node:
            words += ["-k", "on", "g", str(case.gpus_per_node)]
        words += ["--variant", case.variant] * bool(case.variant)
        words += ["--repeat", str(case.samples)] * bool(case.samples)
        return [*words, *map(case.in_full, case.flags), "--output", f"{number}.h5", "--no-fields"]

    def shell_line(self, case: Case, number: int = 0) -> str:
        settings = [f"{n}={shlex.quote(v)}" for n, v in self.launcher.environment(case).items()]
        return " ".join([*settings, shlex.join(self.command(case, number))])

    def _fingerprint(self, case: Case) -> str:
        digest = hashlib.sha256()
        data = filter(os.path.isfile, (path.rpartition("=")[2] for path in case.paths.values()))
        for path in filter(None, dict.fromkeys([self._program(case)[0], case.deck, *data])):
            with open(path, "rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def results(self) -> Results:
        return self.reader.results(self.folder)

    def _refuse_other_setting(self, changes: Sequence[str]) -> None:
        if changes:
            more = f"; and {len(changes) - 3} more" * (len(changes) > 3)
            raise QuernError(
                f"{self.folder.path} holds launches from another machine or environment "
                f"({'; '.join(changes[:3])}{more}); choose a new --out"
            )

    def enrol(self, cases: Sequence[Case]) -> None:
        """Finds what would stop a launch, before the first, and what must be launched again."""
        self.launcher.require()
        for case in cases:
            self.command(case, 0)
        folder, here = self.folder, setting.current_setting(self.launcher.words, self.launcher.bind)
        if folder.setting and folder.has_measurements:
            self._refuse_other_setting(setting.changes(folder.setting, here))
        elif folder.setting and folder.setting != here:
            folder.forget(cases, Outcome.ERROR, Outcome.TIMEOUT, Outcome.SKIPPED)
        folder.enrol([(case, self._fingerprint(case)) for case in cases])
        folder.setting = here
        folder.forget(cases, Outcome.STOPPED)
        results, names = self.results(), {case.name for case in cases}
        for loss in results.losses:
            if loss.case in names:
                tell(f"WARNING: {loss.message}; that launch is made again")
                folder.entries[loss.case].launches[loss.number] = Launch(Outcome.PENDING)
        self.witnesses.update({m.case.name: m.record for m in results.everything if m.record})

    def needs(self, case: Case, launches: int) -> bool:
        """A case ends at its first failure."""
        outcomes = [one.outcome for one in self.folder.launches(case)]
        wanting = len(outcomes) < launches or Outcome.PENDING in outcomes
        return wanting and set(outcomes) <= {Outcome.PASS, Outcome.PENDING}

    def _edit_deck(self, case: Case) -> bool:
        """Once for all the case's launches. A trial that fails is recorded as the launch."""
        number = self.folder.next_number(case)
        log = self.folder.file(case, number, ".log")
        passed = any(one.outcome == Outcome.PASS for one in self.folder.launches(case))
        if passed and (log.parent / ats5.copy_name(case)).is_file():
            return True
        log.parent.mkdir(parents=True, exist_ok=True)
        command, added = self.command(case, number), self.launcher.environment(case)

        def trial(edits: ats5.Edits) -> ats5.Log:
            ats5.write_copy(case, edits, log.parent)
            (ending,) = execute([Task(command, added, log.parent, log, case.time_limit)])
            if ending.status != 0:
                raise _FailedTrial(*endings.failure(case, ending.status, _ends(log)))
            return ats5.Log.read(_ends(log))

        try:
            ats5.write_copy(case, ats5.chosen_edits(case, trial), log.parent)
        except _FailedTrial as failure:
            outcome, message = failure.args
            self.folder.put(case, number, Launch(outcome, f"in a trial: {message}", started=now()))
            self.made += 1
            tell(f"{outcome} {case.name}: {message} (see {os.path.relpath(log)})")
            return False
        return True

    def launch(self, *cases: Case) -> None:
        """One launch of each, all at once."""
        if ready := [case for case in cases if not case.rules or self._edit_deck(case)]:
            self._launch(ready)
        self.folder.save()

    def _launch(self, cases: Sequence[Case]) -> None:
        numbers = [self.folder.next_number(case) for case in cases]
        started = now()
        with ExitStack() as workspaces:
            tasks = []
            for case, number in zip(cases, numbers, strict=True):
                log = self.folder.file(case, number, ".log")
                log.parent.mkdir(parents=True, exist_ok=True)
                self.reader.discard(log.with_suffix(".h5"))
                place = log.parent
                if case.peer:
                    place = workspaces.enter_context(peers.workspace(case, place))
                command, added = self.command(case, number), self.launcher.environment(case)
                tasks.append(Task(command, added, place, log, case.time_limit))
            for case, number, task, ending in zip(cases, numbers, tasks, execute(tasks)):
                launch = self._read(case, task, ending)
                line = self.shell_line(case, number)
                launch = replace(launch, seconds=ending.seconds, command=line, started=started)
                self.folder.put(case, number, launch)
                self.made += 1
                if launch.outcome not in (Outcome.PASS, Outcome.SKIPPED):
                    where = os.path.relpath(task.log)
                    tell(f"{launch.outcome} {case.name}: {launch.message} (see {where})")
                elif number == 0:
                    warnings = re.findall(r"^WARNING: .*", _ends(task.log), re.MULTILINE)
                    for warning in dict.fromkeys(warnings):
                        tell(f"{case.name}: {warning}")

    def _read(self, case: Case, task: Task, ending: Ending) -> Launch:
        printed = _ends(task.log)
        if ending.status != 0:
            return Launch(*endings.failure(case, ending.status, printed))
        if case.command:
            return _read_foreign(case, task.log.read_text(errors="replace"), ending.seconds)
        loop = peers.last_loop(printed)
        launch = Launch(Outcome.PASS, work=loop[1] if loop else 0)
        if case.peer:
            times = peers.read_times(case, printed, task.folder)
            return replace(launch, times=times) if times else _error("it printed no times")
        path = task.log.with_suffix(".h5")
        launch = replace(launch, checksum=checksum(path) if path.is_file() else "")
        try:
            record = self.reader.record(path, launch.checksum)
        except Unusable as error:
            # Some launchers give status 0 for ranks that a signal stopped.
            outcome, message = endings.failure(case, 0, printed)
            return Launch(outcome, message) if outcome == Outcome.STOPPED else _error(str(error))
        told = self.launcher.spreads(case), self.launcher.binds(case)
        fault = inspection.placement_fault(case, record, *told)
        if fault := fault or inspection.content_fault(case, record):
            return _error(fault)
        self._hold_to_earlier_records(case, record, path)
        if case.rules:
            return ats5.judged(case, launch, task.log.read_text(errors="replace"))
        return launch

    def _hold_to_earlier_records(self, case: Case, record: Record, path: Path) -> None:
        # The nodes of a screen are there to be told apart.
        first = [] if case.hosts else list(self.witnesses)[:1]
        for name in filter(self.witnesses.__contains__, [case.name, *first]):
            if changes := setting.record_changes(self.witnesses[name], record, name == case.name):
                self.reader.discard(path)
                self._refuse_other_setting(changes)
        self.witnesses.setdefault(case.name, record)


def _error(message: str) -> Launch:
    return Launch(Outcome.ERROR, message)


def _read_foreign(case: Case, printed: str, seconds: float) -> Launch:
    if fault := foreign.wrong_answer(case, printed):
        return Launch(Outcome.FAIL, fault)
    try:
        found = foreign.figures(case, printed, seconds)
    except QuernError as error:
        return _error(str(error))
    values = {name: figure.value for name, figure in found.items()}
    return Launch(Outcome.PASS, figures=values, units={n: f.unit for n, f in found.items()})
