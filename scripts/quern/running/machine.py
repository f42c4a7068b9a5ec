"""The nodes that there are to run on, and where a case's ranks go among them."""

import math
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from quern.case import Case
from quern.errors import QuernError
from quern.running import host, slurm
from quern.running.install import Install


class Wish(NamedTuple):
    """What a suite asks for. 0 is what it leaves open."""

    ranks: int | str = "auto"
    threads: int | str = "auto"
    nodes: int | str = 0
    ranks_per_node: int = 0
    gpus_per_node: int = 0


class Placement(NamedTuple):
    ranks: int
    threads: int
    nodes: int
    gpus_per_node: int

    def of(self, case: Case) -> Case:
        ranks, threads, nodes, gpus = self
        return replace(case, ranks=ranks, threads=threads, nodes=nodes, gpus_per_node=gpus)


@dataclass(frozen=True)
class Machine:
    """Nodes that are all alike."""

    install: Install
    cores_a_node: int
    counted_nodes: int = 0  # 0 if neither a flag nor a job says, and then it plans for one
    told_gpus: int | None = None  # on each node
    hosts: Sequence[str] = ()  # named by a flag, so the launcher must be told
    job_hosts: Sequence[str] = ()
    remote: bool = False  # the driver's own host says nothing about the nodes

    @staticmethod
    def find(
        install: Install,
        launcher: Sequence[str],
        *,
        nodes: int | None = None,
        cores: int | None = None,
        gpus: int | None = None,
        hosts: Sequence[str] = (),
    ) -> "Machine":
        """What is not given is asked of Slurm, and else taken to be as on this host."""
        told = slurm.Nodes()
        if launcher and slurm.in_job():
            told = slurm.job_nodes()
        elif launcher and Path(launcher[0]).name == "srun":
            told = slurm.partition_nodes(launcher)
        among = slurm.on_a_node_of_the_job() or socket.gethostname().split(".")[0] in told.names
        remote = told.cores is not None and not among
        # A site that does not schedule its GPUs has them all the same.
        gpus = gpus or told.gpus or (0 if remote else None)
        if hosts and nodes and nodes > len(hosts):
            raise QuernError(f"--nodes is {nodes}, but --hosts names {len(hosts)}")
        in_job = os.environ.get("SLURM_JOB_NUM_NODES", "") if launcher else ""
        nodes = nodes or len(hosts) or (int(in_job) if in_job.isdecimal() else 0)
        cores = cores or told.cores or host.usable_cores()
        return Machine(install, cores, nodes, gpus, hosts, told.names, remote)

    @property
    def nodes(self) -> int:
        return self.counted_nodes or 1

    @property
    def cores(self) -> int:
        return self.cores_a_node * self.nodes

    @cached_property
    def gpus_a_node(self) -> int:
        return host.count_gpus() if self.told_gpus is None else self.told_gpus

    @property
    def may_bind(self) -> bool:
        return self.remote or host.owns_its_cores()

    def backend(self, asked: str) -> str:
        if asked != "auto":
            return asked
        return "cuda" if self.gpus_a_node and self.install.built_with_cuda else "openmp"

    def _nodes_for(self, ranks: int, wish: Wish, room: int, spreads: bool) -> int:
        if isinstance(wish.nodes, int) and wish.nodes:
            each = math.ceil(ranks / wish.nodes)
            if math.ceil(ranks / each) != wish.nodes or wish.ranks_per_node not in (0, each):
                at = f" at {wish.ranks_per_node} a node" * bool(wish.ranks_per_node)
                raise QuernError(f"{ranks} rank(s){at} do not make {wish.nodes} even nodes")
            return wish.nodes
        if wish.ranks_per_node:
            return math.ceil(ranks / wish.ranks_per_node)
        nodes = min(self.nodes, ranks if spreads else math.ceil(ranks / room))
        return math.ceil(ranks / math.ceil(ranks / nodes))

    def place(self, backend: str, wish: Wish) -> Placement:
        """Fills in "auto": a rank for each core or GPU, and threads for the cores left over.

        Ranks fill the fewest nodes, unless their threads or `nodes` take more.
        """
        on_gpus, threads = backend == "cuda", wish.threads if isinstance(wish.threads, int) else 0
        gpus = (wish.gpus_per_node or self.gpus_a_node) * on_gpus
        if on_gpus and 0 < self.gpus_a_node < gpus:
            raise QuernError(f"it needs {gpus} GPUs a node, and they have {self.gpus_a_node}")
        room = max(1, gpus if on_gpus else self.cores_a_node // max(1, threads))
        fills = not threads and backend in ("openmp", "check")
        if isinstance(wish.ranks, int):
            ranks = wish.ranks
            nodes = self._nodes_for(ranks, wish, room, spreads=fills or wish.nodes == "auto")
        else:
            nodes = wish.nodes if isinstance(wish.nodes, int) and wish.nodes else self.nodes
            ranks = (wish.ranks_per_node or room) * nodes
        if fills:
            threads = self.cores_a_node // math.ceil(ranks / nodes)
        planned = self.counted_nodes or wish.ranks_per_node or wish.nodes not in (0, "auto")
        return Placement(ranks, max(1, threads), nodes if planned else 0, gpus)
