"""Named decks, and a file of the thermo rows that LAMMPS printed for them on one rank."""

import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from md_systems import assert_same_rows, run_lammps, thermo_rows
from numpy.typing import NDArray


@dataclass
class Record:
    systems: Mapping[str, str]
    path: Path
    write_files: Callable[[Path], None] = lambda folder: None

    def deck(self, names: Iterable[str], preamble: str = "") -> str:
        return "".join(
            f'clear\n{preamble}\nprint "SYSTEM {name}"\n{self.systems[name]}' for name in names
        )

    def rows(self) -> dict[str, NDArray[np.float64]]:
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
