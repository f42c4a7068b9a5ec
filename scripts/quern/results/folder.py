"""A results folder: quern.json says what ran and how it ended, and cases/ has the files."""

import fcntl
import json
import os
import re
import typing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from quern.case import Case
from quern.errors import QuernError
from quern.results.record import Unusable, refuse_newer

INDEX = "quern.json"
SPARE_INDEX = "cases/index.json"  # the same, so that no one file can cost the whole run
FORMAT = "quern results"
FORMAT_VERSION = 1
OPTIONAL_KEYS = ("created", "command", "setting", "spent", "unfinished")  # not in 0.1.0's


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"  # a wrong answer
    ERROR = "ERROR"
    TIMEOUT = "TIMEOUT"
    SKIPPED = (
        "SKIPPED"  # a vendor's library that the build lacks, or a sweep's size that does not fit
    )
    STOPPED = "STOPPED"  # by a scheduler, or another signal from outside
    PENDING = "PENDING"


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"


@dataclass(frozen=True)
class Launch:
    outcome: Outcome
    message: str = ""
    seconds: float = 0
    command: str = ""
    times: dict[str, float] = field(default_factory=dict)  # of a peer, which leaves no record
    work: int = 0  # steps times particles
    started: str = ""
    checksum: str = ""  # of its record
    figures: dict[str, float] = field(default_factory=dict)  # of a suite's `command` or `rules`
    units: dict[str, str] = field(default_factory=dict)


@dataclass
class Entry:
    case: Case
    fingerprint: str  # of the program and the deck
    launches: list[Launch] = field(default_factory=list)


def _typed(kind: Any, value: Any) -> Any:
    """The value from JSON as the annotated type. Keys that later releases add are passed over."""
    if hasattr(kind, "__dataclass_fields__"):
        hints = typing.get_type_hints(kind)
        return kind(**{key: _typed(hints[key], v) for key, v in value.items() if key in hints})
    if kind is Outcome:
        return Outcome(value)
    if not isinstance(value, int | float if kind is float else typing.get_origin(kind) or kind):
        raise TypeError(f"{value!r} is of the wrong type")
    if isinstance(value, list):
        return [_typed(typing.get_args(kind)[0], item) for item in value]
    if isinstance(value, dict):
        return {key: _typed(typing.get_args(kind)[1], item) for key, item in value.items()}
    return value


def _what_is_run(case: Case) -> Case:
    return replace(case, repeats=0, time_limit=0, deck="", paths={}, judge=[])


def holds_a_run(path: Path) -> bool:
    return (path / INDEX).is_file() or (path / SPARE_INDEX).is_file()


@dataclass
class Folder:
    path: Path
    label: str = ""
    created: str = field(default_factory=now)
    entries: dict[str, Entry] = field(default_factory=dict)
    setting: dict[str, str] = field(default_factory=dict)  # see running/setting.py
    command: list[str] = field(default_factory=list)  # the driver's words, when it last wrote here
    spent: float = 0  # the largest --max-time that a run here has seen out
    unfinished: bool = False  # the driver was stopped, or is still at work
    damage: str = ""  # of the index, if the spare one was read

    @staticmethod
    def _read_index(path: Path, index: Path) -> "Folder":
        try:
            saved = json.loads(index.read_bytes())
            if not isinstance(saved, dict) or saved.get("format") != FORMAT:
                raise Unusable(f"{index}: not the index of a results folder")
            refuse_newer(index, saved["format_version"], FORMAT_VERSION)
            entries = {entry.case.name: entry for entry in _typed(list[Entry], saved["cases"])}
            kinds = typing.get_type_hints(Folder)
            added = {key: _typed(kinds[key], saved[key]) for key in OPTIONAL_KEYS if key in saved}
            started = {"created": _typed(str, saved["started"])}
            return Folder(path, _typed(str, saved["label"]), entries=entries, **started | added)
        except OSError as error:
            raise Unusable(f"{index}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise Unusable(f"{index}: the file is damaged: {error}") from None

    @staticmethod
    def read(path: Path) -> "Folder":
        try:
            return Folder._read_index(path, path / INDEX)
        except Unusable as error:
            if not (path / SPARE_INDEX).exists():
                raise
            damage = f"{error}; its copy was read"
            return replace(Folder._read_index(path, path / SPARE_INDEX), damage=damage)

    @staticmethod
    @contextmanager
    def writing(path: Path, label: str = "") -> Iterator["Folder"]:
        """A new folder, or one to resume, which no other run may use meanwhile."""
        path.mkdir(parents=True, exist_ok=True)
        with (path / ".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise QuernError(f"{path}: another quern is writing there") from None
            except OSError:
                pass  # some cluster file systems have no locks
            folder = Folder.read(path) if holds_a_run(path) else Folder(path)
            if label and label != folder.label and folder.has_measurements:
                known = f"the label '{folder.label}'" if folder.label else "no label"
                raise QuernError(
                    f"{path} holds a run of {folder.started} with {known}; choose a new --out"
                )
            folder.label = label or folder.label
            yield folder

    @property
    def started(self) -> str:
        """To the second."""
        return re.sub(r"\.\d+", "", self.created)

    @property
    def has_measurements(self) -> bool:
        launches = (one for entry in self.entries.values() for one in entry.launches)
        return any(one.outcome in (Outcome.PASS, Outcome.FAIL) for one in launches)

    def file(self, case: Case, number: int, suffix: str) -> Path:
        return self.path.absolute() / "cases" / case.folder / f"{number}{suffix}"

    def launches(self, case: Case) -> list[Launch]:
        return self.entries[case.name].launches

    def enrol(self, cases: Sequence[tuple[Case, str]]) -> None:
        """Adds cases, each with its fingerprint. Samples of two builds are never mixed."""
        for case, fingerprint in cases:
            entry = self.entries.get(case.name)
            if not entry or all(one.outcome != Outcome.PASS for one in entry.launches):
                same = entry and (entry.case, entry.fingerprint) == (case, fingerprint)
                self.entries[case.name] = entry if entry and same else Entry(case, fingerprint)
            elif (_what_is_run(entry.case), entry.fingerprint) == (_what_is_run(case), fingerprint):
                entry.case = case
            else:
                raise QuernError(
                    f"{self.path} holds results of '{case.name}' from another program, deck or "
                    "settings; choose a new --out"
                )

    def forget(self, cases: Sequence[Case], *outcomes: Outcome) -> None:
        """So that the launches which ended so are made again."""
        for entry in filter(None, (self.entries.get(case.name) for case in cases)):
            pending = Launch(Outcome.PENDING)
            entry.launches = [pending if one.outcome in outcomes else one for one in entry.launches]

    def next_number(self, case: Case) -> int:
        """That of a launch to be made again, or else a new one."""
        outcomes = [*(one.outcome for one in self.launches(case)), Outcome.PENDING]
        return outcomes.index(Outcome.PENDING)

    def put(self, case: Case, number: int, launch: Launch) -> None:
        self.launches(case)[number : number + 1] = [launch]

    def save(self) -> None:
        saved = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "label": self.label,
            "started": self.started,
            **{key: getattr(self, key) for key in OPTIONAL_KEYS},
            "cases": list(self.entries.values()),
        }
        text = json.dumps(saved, indent=1, default=vars)
        (self.path / SPARE_INDEX).parent.mkdir(exist_ok=True)
        for name in (INDEX, SPARE_INDEX):
            write_whole(self.path / name, text)


def write_whole(path: Path, text: str) -> None:
    """An interruption or a full disk leaves the earlier file as it was."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8", errors="replace")
        partial.replace(path)
    except OSError as error:
        raise QuernError(f"{path}: cannot write it: {error.strerror}") from None
    finally:
        partial.unlink(missing_ok=True)
