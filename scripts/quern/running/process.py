"""Child processes, which never outlive their time limits or the driver."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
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


def execute(tasks: Sequence[Task]) -> list[Ending]:
    """Runs them all at once. No shell is involved."""
    running: dict[int, tuple[subprocess.Popen[bytes], float]] = {}
    endings: dict[int, Ending] = {}
    try:
        for number, task in enumerate(tasks):
            running[number] = _start(task), time.monotonic()
        while running:
            oldest = min(running)
            process, start = running[oldest]
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(min(1, start + tasks[oldest].time_limit - time.monotonic()))
            for number, (process, start) in list(running.items()):
                status, seconds = process.poll(), time.monotonic() - start
                if status is not None or seconds >= tasks[number].time_limit:
                    _stop([process] * (status is None))
                    endings[number] = Ending(status, seconds)
                    del running[number]
    finally:
        _stop([process for process, _ in running.values()])
    return [endings[number] for number in range(len(tasks))]
