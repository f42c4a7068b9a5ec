"""What goes in front of a program, so that mpirun, Hydra and srun place and bind its ranks alike.

Ranks go to the nodes in blocks. Within a node each gets the next few whole cores.
"""

import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from quern.case import Case
from quern.errors import QuernError
from quern.paths import anchored
from quern.running import slurm
from quern.running.machine import Machine
from quern.running.setting import recorded_variables

BINDING_FLAGS = r"map-by|bind|rankfile|cpu-set|cpu-list"
SPREADING_FLAGS = r"^-N|^--nodes|per-?node|^-+ppn|perhost|^-m$|distribution|map-by|rankfile"
GPU_FLAGS = r"^--gres|^--gpus|^-G"
# These take a name, even if a file in the working folder happens to have it.
NAMING_FLAGS = r"-[pAqCJwH]|-+(partition|account|qos|constraint|job-name|nodelist|hosts?)(=.*)?"
PLACEHOLDERS = ("ranks", "threads", "nodes", "ranks_per_node", "hosts")


def command_words(command: str) -> list[str]:
    """Split as a shell would, with paths that hold in any working folder."""
    try:
        first, *rest = shlex.split(command)
    except ValueError:
        raise QuernError(f"{command!r} is empty, or has an unclosed quote") from None
    found = shutil.which(first)
    words = [os.path.abspath(found) if found else first]
    for word in rest:
        names = re.fullmatch(NAMING_FLAGS, word if word.startswith("-") else words[-1])
        words.append(word if names else anchored(word, Path.cwd()))
    return words


def launcher_words(command: str) -> list[str]:
    return [] if command == "none" else command_words(command)


@dataclass(frozen=True)
class Launcher:
    words: list[str]
    machine: Machine
    bind: bool

    @cached_property
    def kind(self) -> str:
        name = Path(self.words[0]).name if self.words else ""
        if name == "srun":
            return "slurm"
        if name.startswith(("mpirun", "mpiexec")):
            self.require()
            reply = subprocess.run([self.words[0], "--version"], capture_output=True, check=False)
            if b"open-mpi" in reply.stdout:
                return "open-mpi"
            if b"HYDRA" in reply.stdout or b"Intel(R) MPI" in reply.stdout:
                return "hydra"
        return "other"

    def require(self) -> None:
        if self.words and not shutil.which(self.words[0]):
            raise QuernError(
                f"the launcher {self.words[0]} is not on PATH; load your MPI, or give --launcher"
            )

    @property
    def _is_template(self) -> bool:
        return any("{ranks}" in word for word in self.words)

    def _has_flag(self, pattern: str) -> bool:
        return any(word.startswith("-") and re.search(pattern, word) for word in self.words)

    def _crowded(self, case: Case) -> bool:
        return case.ranks_per_node * case.threads > self.machine.cores_a_node

    def binds(self, case: Case) -> bool:
        """Whether our flags give each rank cores of its own."""
        ours = not self._is_template and not self._has_flag(BINDING_FLAGS)
        return self.bind and not self._crowded(case) and ours and self.kind != "other"

    def spreads(self, case: Case) -> bool:
        """Whether it is for us to say which node a rank is on."""
        if self._is_template:
            return bool(case.nodes) and any(re.search(r"\{(nodes|ranks_)", w) for w in self.words)
        return bool(case.nodes) and not self._has_flag(SPREADING_FLAGS) and self.kind != "other"

    def _width(self, case: Case) -> int:
        """A rank's cores. GPU ranks share out the node, as its GPUs do the sockets."""
        if case.backend == "cuda" and self.binds(case):
            return self.machine.cores_a_node // case.ranks_per_node
        return case.threads

    def _hosts(self, case: Case) -> list[str]:
        return case.hosts or list(self.machine.hosts[: case.nodes])

    def _srun_flags(self, case: Case) -> list[str]:
        overcommits = self._crowded(case) and bool(case.nodes)
        flags = ["--overcommit"] if overcommits else ["-c", str(self._width(case))]
        if self.spreads(case):
            flags += [f"--nodes={case.nodes}", f"--ntasks-per-node={case.ranks_per_node}"]
            flags += ["--distribution=block:block,Pack"]
        elif not self._crowded(case) and not self._has_flag(f"{SPREADING_FLAGS}|^-w|nodelist"):
            flags += ["--nodes=1"]
        if hosts := self._hosts(case):
            flags += [f"--nodelist={','.join(hosts)}"]
        if case.gpus_per_node and not slurm.in_job() and not self._has_flag(GPU_FLAGS):
            flags += [f"--gres=gpu:{case.gpus_per_node}"]
        if self.binds(case):
            flags += ["--threads-per-core=1", "--cpu-bind=threads"]
        elif not self._has_flag(BINDING_FLAGS):
            flags += ["--cpu-bind=none"]
        # A job that was submitted with --export=NONE passes that on to its steps.
        return flags + ["--export=ALL"] * (not self._has_flag("export"))

    def _open_mpi_flags(self, case: Case) -> list[str]:
        flags = []
        if hosts := self._hosts(case):
            flags += ["--host", ",".join(f"{host}:{case.ranks_per_node}" for host in hosts)]
        by = f"ppr:{case.ranks_per_node}:node" if self.spreads(case) else "slot"
        if self.binds(case):
            flags += ["--map-by", f"{by}:PE={self._width(case)}", "--bind-to", "core"]
        else:
            flags += ["--map-by", by] * self.spreads(case)
            flags += ["--bind-to", "none"] * (not self._has_flag(BINDING_FLAGS))
        # A scheduler's count of slots need not be that of the cores.
        if self.spreads(case) or not (self.binds(case) or self._has_flag(BINDING_FLAGS)):
            flags += ["--oversubscribe"]
        # The other launchers give ranks on other nodes the whole environment.
        if case.nodes > 1 or hosts or self._has_flag("host|machinefile") or slurm.in_job():
            names = recorded_variables(os.environ) | self.environment(case)
            flags += [w for name in names if not name.startswith("OMPI_") for w in ("-x", name)]
        return flags

    def _hydra_flags(self, case: Case) -> list[str]:
        hosts = self._hosts(case)
        flags = ["-hosts", ",".join(hosts)] * bool(hosts)
        flags += ["-ppn", str(case.ranks_per_node)] * self.spreads(case)
        return flags + ["-bind-to", f"core:{self._width(case)}"] * self.binds(case)

    def prefix(self, case: Case) -> list[str]:
        if 0 < (nodes := self.machine.counted_nodes) < case.nodes:
            raise QuernError(f"{case.name} needs {case.nodes} nodes, and there are {nodes}")
        known = not self._is_template and self.kind != "other"
        if self._hosts(case) and not known and not any("{hosts}" in word for word in self.words):
            raise QuernError(
                "to choose nodes, the launcher must be mpirun, srun, or a command with {hosts}"
            )
        if not self.words:
            if case.ranks > 1:
                raise QuernError(f"{case.name} has {case.ranks} ranks, so it needs a launcher")
            return []
        counts = (case.ranks, case.threads, max(1, case.nodes), case.ranks_per_node)
        values = dict(zip(PLACEHOLDERS, [*map(str, counts), ",".join(self._hosts(case))]))
        words = [re.sub(r"\{(\w+)\}", lambda m: values.get(m[1], m[0]), w) for w in self.words]
        if self._is_template:
            return words
        flags = {
            "slurm": self._srun_flags,
            "open-mpi": self._open_mpi_flags,
            "hydra": self._hydra_flags,
        }.get(self.kind)
        return [*words, "-n", str(case.ranks), *(flags(case) if flags else [])]

    def environment(self, case: Case) -> dict[str, str]:
        """What to add to the user's, whose own settings win but for the thread count."""
        wanted: dict[str, str] = {}
        if os.geteuid() == 0:
            wanted |= {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}
        if self._crowded(case):
            wanted |= {"OMPI_MCA_mpi_yield_when_idle": "1", "OMP_WAIT_POLICY": "passive"}
        # One rank needs no network, and Open MPI's search for one can be most of a short launch.
        if case.ranks == 1 and case.has_record:
            wanted |= {"OMPI_MCA_pml": "ob1"}
        # Threads may be pinned only within a rank that has cores to itself.
        alone = case.ranks == 1 and self.bind and not self._crowded(case)
        if case.threads > 1 and case.backend != "cuda" and (alone or self.binds(case)):
            wanted |= {"OMP_PROC_BIND": "true", "OMP_PLACES": "cores"}
        added = {name: value for name, value in wanted.items() if name not in os.environ}
        own = {name: case.in_full(value) for name, value in case.environment.items()}
        return added | {"OMP_NUM_THREADS": str(case.threads)} | own
