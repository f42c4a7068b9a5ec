import hashlib
import math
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
    figure: str = ""  # the FOM to show and to judge
    phase: str = ""  # the phase behind it
    problem: str = ""  # shared by the cases that differ only in how they are run
    study: str = ""  # limits, strong, weak, sizes, screen or empty
    peer: str = ""  # another project's program, which runs in place of ours
    over_nodes: bool = False  # the study adds whole nodes
    nodes: int = 0  # 0 leaves that to the launcher
    gpus_per_node: int = 0
    hosts: list[str] = field(default_factory=list)  # if it must run on these
    environment: dict[str, str] = field(default_factory=dict)
    judge: list[str] = field(default_factory=list)  # patterns of phases that are main figures too
    paths: dict[str, str] = field(default_factory=dict)  # in full, by the words that name them
    command: list[str] = field(default_factory=list)  # of a program that writes no record
    pattern: str = ""  # finds that program's figure,
    unit: str = "s"  # which has this unit
    verify: str = ""  # what that program must print
    rules: str = ""  # the benchmark whose rules edit the deck and give the figure

    @property
    def cores(self) -> int:
        """Cores, or GPUs."""
        return self.ranks if self.backend == "cuda" else self.ranks * self.threads

    @property
    def ranks_per_node(self) -> int:
        """On the fullest node."""
        return math.ceil(self.ranks / max(1, self.nodes))

    @property
    def placement(self) -> str:
        nodes = f" on {self.nodes} nodes" * (self.nodes > 1)
        return f"{self.backend} {self.ranks}x{self.threads}{nodes}"

    @property
    def has_record(self) -> bool:
        return not self.peer and not self.command

    @property
    def folder(self) -> str:
        """A safe file name, which no other case has."""
        readable = re.sub(r"[^A-Za-z0-9]+", "_", self.name)[:80]
        return f"{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:8]}"

    def in_full(self, word: str) -> str:
        """The word as it must be given in another working folder."""
        return self.paths.get(word, word)
