"""What goes in front of a program: mpirun, srun or the like, with ranks tied to cores."""

import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from quern.case import Case
from quern.errors import QuernError
from quern.running.machine import Machine

PLACING_FLAGS = ("map-by", "bind", "rankfile", "cpu-set", "cpu-list")


def command_words(command: str) -> list[str]:
    """Split as a shell would, with a path that holds in any working folder."""
    try:
        first, *rest = shlex.split(command)
    except ValueError:
        raise QuernError(f"{command!r} is empty, or has an unclosed quote") from None
    found = shutil.which(first)
    return [os.path.abspath(found) if found else first, *rest]


@dataclass(frozen=True)
class Launcher:
    command: str
    machine: Machine
    bind: bool

    @cached_property
    def words(self) -> list[str]:
        return [] if self.command == "none" else command_words(self.command)

    @cached_property
    def kind(self) -> str:
        if Path(self.words[0]).name == "srun":
            return "slurm"
        if Path(self.words[0]).name.startswith(("mpirun", "mpiexec")):
            self.require()
            reply = subprocess.run([self.words[0], "--version"], capture_output=True, check=False)
            if b"open-mpi" in reply.stdout:
                return "open-mpi"
            if b"HYDRA" in reply.stdout:
                return "hydra"
        return "other"

    def require(self) -> None:
        if self.words and not shutil.which(self.words[0]):
            raise QuernError(
                f"the launcher {self.words[0]} is not on PATH; load your MPI, or give --launcher"
            )

    def _crowded(self, case: Case) -> bool:
        return case.ranks * case.threads > self.machine.cores

    def _binds(self, case: Case) -> bool:
        # The launcher does not know which cores are near a rank's GPU.
        return self.bind and not self._crowded(case) and case.backend != "cuda"

    @property
    def _placed_by_user(self) -> bool:
        flags = [word for word in self.words if word.startswith("-")]
        return "{ranks}" in self.command or any(p in f for f in flags for p in PLACING_FLAGS)

    def _binding(self, case: Case) -> list[str]:
        """The flags that give each rank its own cores, if it is for us to do so."""
        if not self._binds(case) or self._placed_by_user:
            return []
        return {
            "slurm": ["--threads-per-core=1", "--cpu-bind=threads"],
            "open-mpi": ["--map-by", f"slot:PE={case.threads}", "--bind-to", "core"],
            "hydra": ["-bind-to", f"core:{case.threads}"],
        }.get(self.kind, [])

    def prefix(self, case: Case) -> list[str]:
        if not self.words:
            if case.ranks > 1:
                raise QuernError(f"{case.name} has {case.ranks} ranks, so it needs a launcher")
            return []
        ranks, threads = str(case.ranks), str(case.threads)
        words = [w.replace("{ranks}", ranks).replace("{threads}", threads) for w in self.words]
        if "{ranks}" in self.command:
            return words
        words += ["-n", ranks]
        if self.kind == "slurm":
            words += ["-c", threads]
        if self.kind == "open-mpi" and not self._placed_by_user and not self._binds(case):
            words += ["--oversubscribe", "--bind-to", "none"]
        return words + self._binding(case)

    def environment(self, case: Case) -> dict[str, str]:
        """What to add to the user's, whose own settings win but for the thread count."""
        wanted: dict[str, str] = {}
        if os.geteuid() == 0:
            wanted |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        if self._crowded(case):
            wanted |= {"OMPI_MCA_mpi_yield_when_idle": "1", "OMP_WAIT_POLICY": "passive"}
        # Threads may be pinned only within a rank that has cores to itself.
        if self._binds(case) and case.threads > 1 and (case.ranks == 1 or self._binding(case)):
            wanted |= {"OMP_PROC_BIND": "true", "OMP_PLACES": "cores"}
        added = {name: value for name, value in wanted.items() if name not in os.environ}
        return added | {"OMP_NUM_THREADS": str(case.threads)}
