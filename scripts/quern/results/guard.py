"""Some damage makes HDF5 loop for ever or crash, so a file that may have any is tried in a child."""

import os
import signal
import zlib
from pathlib import Path

from quern.results.record import Unusable, read_record

CPU_SECONDS = 3  # for any record; a large one gets more


def checksum(path: Path) -> str:
    return f"{zlib.crc32(path.read_bytes()):08x}"


def vet(path: Path, known_checksum: str) -> None:
    """Raises Unusable if reading the file would not come back. One that is as written will."""
    try:
        if known_checksum and checksum(path) == known_checksum:
            return
        seconds = CPU_SECONDS + min(path.stat().st_size / 1e6, 60)
    except OSError:
        return  # the reader has words for that
    if not (child := os.fork()):
        try:
            signal.setitimer(signal.ITIMER_PROF, seconds)
            read_record(path)
        finally:
            os._exit(0)
    if os.waitpid(child, 0)[1]:
        raise Unusable(f"{path}: the result file is damaged: HDF5 cannot get through it")
