import hashlib
import re
from dataclasses import dataclass, field

OUR_VARIANTS = ("tuned", "portable")


@dataclass(frozen=True)
class Case:
    """One command line, and how to read its results."""

    name: str
    program: str
    deck: str
    variables: dict[str, list[str]] = field(default_factory=dict)
    backend: str = "openmp"
    variant: str = ""  # empty for the program's default
    ranks: int = 1
    threads: int = 1
    flags: list[str] = field(default_factory=list)
    samples: int = 0  # --repeat; 0 for the program's default
    repeats: int = 3
    time_limit: float = 600
    runs: str = "last"  # which of the deck's runs count: last or all
    figure: str = ""  # the FOM to show
    phase: str = ""  # the phase behind it
    problem: str = ""  # shared by the cases that differ only in how they are run
    study: str = ""  # limits, strong, weak or empty
    peer: str = ""  # another project's program, which runs in place of ours

    @property
    def cores(self) -> int:
        """Cores, or GPUs."""
        return self.ranks if self.backend == "cuda" else self.ranks * self.threads

    @property
    def placement(self) -> str:
        return f"{self.backend} {self.ranks}x{self.threads}"

    @property
    def folder(self) -> str:
        """A safe file name, which no other case has."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", self.name)[:80]
        return f"{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"
