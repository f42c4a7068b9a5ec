"""LAMMPS, SPARTA and miniFE: how to give them one of our cases, and how to read their times."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from quern.case import Case
from quern.errors import QuernError

# The names that each project's program has on PATH.
PROJECTS = {
    "lammps": ("lmp", "lmp_mpi"),
    "sparta": ("spa_mpi", "sparta"),
    "minife": ("miniFE.x",),
}

MINIFE_TIMES = {
    "setup": "Mat-struc-gen Time",
    "assembly": "FE assembly Time",
    "iteration": "Time per iteration",
    "solve": "Total CG Time",
}


@dataclass(frozen=True)
class Peer:
    project: str
    flags: tuple[str, ...] = ()
    preamble: str = ""  # commands that go before the deck
    package: str = ""  # one that it needs, and that many builds lack


PEERS = {
    "lammps": Peer("lammps"),
    "lammps-opt": Peer("lammps", flags=("-sf", "opt")),
    "lammps-snap": Peer("lammps", package="ML-SNAP"),
    "sparta": Peer("sparta"),
    "sparta-tuned": Peer("sparta", preamble="global optmove yes particle/reorder 10\n"),
    "sparta-reordered": Peer("sparta", preamble="global particle/reorder 10\n"),
    "minife": Peer("minife"),
}


def arguments(case: Case) -> list[str]:
    """For a working folder that `workspace` made."""
    peer = PEERS[case.peer]
    if peer.project == "minife":
        if not {"nx", "ny", "nz"} <= case.variables.keys():
            raise QuernError(f"{case.name}: miniFE needs the variables nx, ny and nz")
        return [f"{axis}={case.variables[axis][0]}" for axis in ("nx", "ny", "nz")]
    words = ["-in", f"./{Path(case.deck).name}", "-log", "none", *peer.flags]
    for name, values in case.variables.items():
        words += ["-var", name, *map(case.in_full, values)]
    return words


@contextmanager
def workspace(case: Case, parent: Path) -> Iterator[Path]:
    """A folder with the deck and its neighbours, which the peers look for only where they run."""
    deck = Path(case.deck)
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        for neighbour in deck.parent.iterdir():
            if neighbour != deck and neighbour.suffix != ".yaml":
                (folder / neighbour.name).symlink_to(neighbour)
        (folder / deck.name).write_bytes(PEERS[case.peer].preamble.encode() + deck.read_bytes())
        yield folder


def last_loop(log: str) -> tuple[float, int] | None:
    """The seconds, and steps times particles, on the line that all the particle codes print."""
    lines = re.findall(
        r"^Loop time of ([\d.e+-]+) on .* for (\d+) steps with (\d+)", log, re.MULTILINE
    )
    return (float(lines[-1][0]), int(lines[-1][1]) * int(lines[-1][2])) if lines else None


def read_times(case: Case, log: str, folder: Path) -> dict[str, float]:
    """Seconds, by the name of our phase that does the same work; empty if there are none."""
    if PEERS[case.peer].project != "minife":
        loop = last_loop(log)
        return {"loop": loop[0]} if loop else {}
    report = "".join(path.read_text(errors="replace") for path in folder.glob("*.yaml"))
    found = {p: re.search(rf"{key}: (\d[\d.e+-]*)", report) for p, key in MINIFE_TIMES.items()}
    return {phase: float(match[1]) for phase, match in found.items() if match}
