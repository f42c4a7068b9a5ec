"""Child processes, which never outlive their time limits or the driver."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

GRACE_SECONDS = 5


class Task(NamedTuple):
    command: Sequence[str]
    added: Mapping[str, str]  # to the environment
    folder: Path
    log: Path
    time_limit: float


class Ending(NamedTuple):
    status: int | None  # None at the time limit
    seconds: float


def _start(task: Task) -> subprocess.Popen[bytes]:
    with task.log.open("wb") as output:
        return subprocess.Popen(
            task.command,
            cwd=task.folder,
            env={**os.environ, **task.added},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            process_group=0,
        )


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    # A launcher needs a moment to end its ranks.
    deadline = time.monotonic() + GRACE_SECONDS
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, number)
        for process in processes:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(deadline - time.monotonic() if number == signal.SIGTERM else None)


def _await(process: subprocess.Popen[bytes], start: float) -> Ending:
    return Ending(process.wait(), time.monotonic() - start)


def execute(tasks: Sequence[Task]) -> list[Ending]:
    """Runs them all at once. No shell is involved."""
    processes, waits, endings = [], [], []
    # A wait with a time limit would poll, and so blur the time that a launch took.
    with ThreadPoolExecutor(len(tasks)) as pool:
        try:
            for task in tasks:
                start = time.monotonic()
                processes.append(_start(task))
                waits.append((pool.submit(_await, processes[-1], start), start + task.time_limit))
            for task, (wait, deadline) in zip(tasks, waits, strict=True):
                try:
                    endings.append(wait.result(deadline - time.monotonic()))
                except TimeoutError:
                    endings.append(Ending(None, task.time_limit))
        finally:
            _stop([process for process in processes if process.returncode is None])
    return endings
