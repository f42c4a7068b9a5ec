"""Progress on standard error: a bar on a terminal, and a line for each launch in a log."""

import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

from quern.output.table import printable

BAR_WIDTH = 20
CLEAR_LINE = "\r\x1b[K"

T = TypeVar("T")


def tell(text: str) -> None:
    print(CLEAR_LINE * sys.stderr.isatty() + printable(text), file=sys.stderr, flush=True)


def show_progress(jobs: Sequence[tuple[str, T]]) -> Iterator[T]:
    """Yields each job, and shows its name meanwhile."""
    start = time.monotonic()
    for done, (name, job) in enumerate(jobs):
        line = f"{done + 1}/{len(jobs)}  {time.monotonic() - start:.0f} s  {name}"
        if sys.stderr.isatty():
            bar = "#" * (BAR_WIDTH * done // len(jobs))
            line = f"[{bar:<{BAR_WIDTH}}] {line}"[: shutil.get_terminal_size().columns - 1]
            print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
        else:
            tell(line)
        yield job
    print(CLEAR_LINE * sys.stderr.isatty(), end="", file=sys.stderr, flush=True)
