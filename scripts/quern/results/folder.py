"""A results folder: quern.json says what ran and how it ended, and cases/ has the files."""

import fcntl
import json
import os
import typing
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from quern.case import Case
from quern.errors import QuernError
from quern.results.record import refuse_newer

INDEX = "quern.json"
FORMAT = "quern results"
FORMAT_VERSION = 1


class Outcome(StrEnum):
    PASS = "PASS"
    FAIL = "FAIL"  # a wrong answer
    ERROR = "ERROR"
    TIMEOUT = "TIMEOUT"
    SKIPPED = "SKIPPED"  # a vendor's library that the build lacks
    PENDING = "PENDING"


@dataclass(frozen=True)
class Launch:
    outcome: Outcome
    message: str = ""
    seconds: float = 0
    command: str = ""
    times: dict[str, float] = field(default_factory=dict)  # of a peer, which leaves no record
    work: int = 0  # steps times particles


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
    return replace(case, repeats=0, time_limit=0, deck="")


@dataclass
class Folder:
    path: Path
    label: str = ""
    started: str = field(default_factory=lambda: f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}")
    entries: dict[str, Entry] = field(default_factory=dict)

    @staticmethod
    def read(path: Path) -> "Folder":
        index = path / INDEX
        try:
            saved = json.loads(index.read_bytes())
            if not isinstance(saved, dict) or saved.get("format") != FORMAT:
                raise QuernError(f"{index}: not the index of a results folder")
            refuse_newer(index, saved["format_version"], FORMAT_VERSION)
            entries = {entry.case.name: entry for entry in _typed(list[Entry], saved["cases"])}
            return Folder(path, _typed(str, saved["label"]), _typed(str, saved["started"]), entries)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise QuernError(f"{index}: the file is damaged: {error}") from None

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
            folder = Folder.read(path) if (path / INDEX).exists() else Folder(path)
            folder.label = label or folder.label
            yield folder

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
        self.save()

    def forget_errors(self) -> None:
        """So that they are tried again. A wrong answer stays on record."""
        for entry in self.entries.values():
            if entry.launches and entry.launches[-1].outcome in (Outcome.ERROR, Outcome.TIMEOUT):
                entry.launches.pop()

    def add(self, case: Case, launch: Launch) -> None:
        self.launches(case).append(launch)
        self.save()

    def save(self) -> None:
        saved = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "label": self.label,
            "started": self.started,
            "cases": [asdict(entry) for entry in self.entries.values()],
        }
        write_whole(self.path / INDEX, json.dumps(saved, indent=1))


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
