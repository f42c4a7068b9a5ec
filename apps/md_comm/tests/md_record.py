"""Named decks, and a file of the thermo rows that LAMMPS printed for them on one rank."""

import subprocess
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = dict[str, NDArray[np.float64]]


def thermo_rows(printed: str) -> Rows:
    """Each system's rows, from the output of either program."""
    systems: dict[str, list[list[float]]] = {}
    inside = False
    for line in printed.splitlines():
        if line.startswith("SYSTEM "):
            rows = systems[line.removeprefix("SYSTEM ")] = []
        elif line.startswith("Loop time"):
            inside = False
        elif inside and not line.startswith("WARNING"):
            rows.append([float(word) for word in line.split()])
        inside = inside or line.split()[:1] == ["Step"]
    return {name: np.array(rows) for name, rows in systems.items()}


def run_lammps(deck: str, folder: Path, env: Mapping[str, str] | None = None) -> str:
    (folder / "in.lammps").write_text(deck)
    command = ["lmp", "-in", "in.lammps", "-log", "none", "-nocite"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    return done.stdout


def assert_same_rows(found: Rows, wanted: Rows) -> None:
    """To 1e-9 of a column's largest value; a shear stress may be zero but for rounding."""
    assert found
    for name, rows in found.items():
        assert rows.shape == wanted[name].shape, name
        scale = np.abs(wanted[name]).max(axis=0)
        limit = 1e-9 * scale + 1e-14 * scale.max()
        error = np.abs(rows - wanted[name])
        assert (error <= limit).all(), f"{name}:\n{rows}\n{error / limit}"


@dataclass
class Record:
    systems: Mapping[str, str]
    path: Path
    write_files: Callable[[Path], None] = lambda folder: None

    def deck(self, names: Iterable[str], preamble: str = "") -> str:
        return "".join(
            f'clear\n{preamble}\nprint "SYSTEM {name}"\n{self.systems[name]}' for name in names
        )

    def rows(self) -> Rows:
        systems: dict[str, list[list[float]]] = {}
        for line in self.path.read_text().splitlines():
            name, *values = line.split("\t")
            systems.setdefault(name, []).append([float(value) for value in values])
        return {name: np.array(rows) for name, rows in systems.items()}

    def assert_matched(
        self, run: Any, names: Iterable[str], *flags: str, preamble: str = "", **options: Any
    ) -> Any:
        """Runs md_comm on the systems in one launch, and gives the result."""
        self.write_files(run.folder)
        result = run("md_comm", self.deck(names, preamble), *flags, **options)
        found = thermo_rows(result.stdout)
        assert list(found) == list(names)
        assert_same_rows(found, self.rows())
        return result

    def renew(self) -> None:
        """From the `lmp` on the path."""
        with tempfile.TemporaryDirectory() as scratch:
            self.write_files(Path(scratch))
            printed = run_lammps(self.deck(self.systems), Path(scratch))
        self.path.write_text(
            "".join(
                "\t".join([name, *(f"{value:.13g}" for value in row)]) + "\n"
                for name, rows in thermo_rows(printed).items()
                for row in rows
            )
        )
