"""Run a short suite on every node at once, then on pairs of nodes, and name the outliers."""

import argparse
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from quern.analysis.outliers import DEFAULT_THRESHOLD, standings
from quern.case import Case
from quern.commands.flags import add_folder_flags, add_threshold
from quern.commands.setup import Setup, earlier_launches, warn_of_losses
from quern.errors import QuernError
from quern.output.screening import screen_lines, screen_status, screen_table
from quern.output.table import printable
from quern.running import rounds
from quern.running.machine import Machine


def configure(parser: argparse.ArgumentParser) -> None:
    add_threshold(parser, default=DEFAULT_THRESHOLD)
    add_folder_flags(parser, suite="screen")


def pairings(hosts: Sequence[str]) -> list[list[tuple[str, str]]]:
    """Rounds of pairs that can run at once. They make a ring, so each node has two partners."""
    if len(hosts) < 3:
        return [[(hosts[0], hosts[1])]] if hosts[1:] else []
    ring = list(zip(hosts, [*hosts[1:], hosts[0]], strict=True))
    even = len(ring) // 2 * 2
    return list(filter(None, [ring[0:even:2], ring[1:even:2], ring[even:]]))


def _hosts(machine: Machine) -> list[str]:
    listed = Path(os.environ.get("PBS_NODEFILE") or os.devnull).read_text().split()
    hosts = list(dict.fromkeys(machine.hosts or machine.job_hosts or listed))
    if len(hosts) < machine.counted_nodes > 1:
        raise QuernError(f"name the {machine.counted_nodes} nodes with --hosts")
    return hosts[: machine.counted_nodes or None]


def _on(case: Case, hosts: Sequence[str]) -> Case:
    name = "/".join([case.name, "+".join(hosts)]) if hosts else case.name
    return replace(case, name=name, problem=case.name, study="screen", hosts=list(hosts))


def _groups(setup: Setup) -> list[list[Case]]:
    """The suite's cases are planned for one node, or for two if they ask for two."""
    hosts = _hosts(setup.machine)
    one_node = replace(setup.machine, counted_nodes=0)
    cases = [case for case, _ in replace(setup, machine=one_node).cases()]
    groups = []
    for case in sorted(cases, key=lambda case: case.nodes > 1):
        if case.nodes > 2:
            raise QuernError(f"{case.name}: a screen's cases run on one node, or on two")
        if case.nodes == 2:
            groups += [[_on(case, pair) for pair in pairs] for pairs in pairings(hosts)]
        elif hosts:
            groups.append([_on(replace(case, nodes=1), [host]) for host in hosts])
        else:
            groups.append([_on(case, [])])
    if not groups:
        raise QuernError("these cases need two nodes; name them with --hosts")
    return groups


def main(args: argparse.Namespace) -> int:
    setup = Setup.of(args, args.prefix)
    groups = _groups(setup)
    cases = [case for group in groups for case in group]
    results = setup.fill(cases, lambda campaign: rounds.make_repeats(campaign, groups))
    if not results:
        return 0
    warn_of_losses(results)
    found = standings(results, args.threshold)
    lines = [*earlier_launches(results, setup.began), f"The results are in {results.path}"]
    if (table := screen_table(found)).rows:
        print(table, end="\n\n")
    print(printable("\n".join([*lines, *screen_lines(found)])))
    return screen_status(found)
