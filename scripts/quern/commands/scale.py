"""Study strong or weak scaling over ranks, threads or nodes."""

import argparse
from dataclasses import replace

from quern.analysis.scaling import scaling_series
from quern.case import Case
from quern.commands.flags import add_run_flags, counts
from quern.commands.setup import Setup, conclude
from quern.errors import QuernError
from quern.output.summary import scaling_table
from quern.running.machine import Machine, Placement, Wish
from quern.suite.sizes import count_of, grown
from quern.toml_file import Table


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", choices=("strong", "weak", "both"), default="strong", help="default: strong")
    add(
        "--over",
        choices=("ranks", "threads", "both", "nodes"),
        help="default: nodes if there are several and no --counts, else both",
    )
    add("--counts", type=counts, metavar="N,N...", help="default: 1, 2, 4... and all there are")
    add_run_flags(parser, suite="scaling", placement=False)


def _doubling(most: int) -> list[int]:
    return sorted({most, *(1 << power for power in range(most.bit_length()))})


def _study_case(case: Case, study: str, placement: Placement, over_nodes: bool) -> Case:
    nodes = f"/nodes={placement.nodes}" * over_nodes
    return replace(
        placement.of(case),
        name=f"{case.name}/{study}/{placement.ranks}x{placement.threads}{nodes}",
        problem=case.name,
        study=study,
        over_nodes=over_nodes,
        runs="last",
    )


def _wishes(machine: Machine, case: Case, settings: Table, args: argparse.Namespace) -> list[Wish]:
    each, gpus = settings.get("ranks_per_node", [0])[0], settings.get("gpus_per_node", 0)
    if args.over == "nodes":
        threads = settings.get("threads", ["auto"])[0]
        ladder = args.counts or _doubling(machine.nodes)
        return [Wish("auto", threads, nodes, each, gpus) for nodes in ladder]
    wishes = []
    if args.over != "threads":
        room = each or (
            gpus or machine.gpus_a_node if case.backend == "cuda" else machine.cores_a_node
        )
        ladder = args.counts or _doubling(max(1, room) * machine.nodes)
        wishes += [Wish(ranks, 1, 0, each, gpus) for ranks in ladder]
    if args.over != "ranks" and case.backend == "openmp":
        wishes += [Wish(1, threads) for threads in args.counts or _doubling(machine.cores_a_node)]
    return [wish._replace(ranks_per_node=0) if wish.ranks == 1 else wish for wish in wishes]


def _sized(cases: list[Case], settings: Table) -> list[Case]:
    """Unless the suite says otherwise, its sizes are one core's, or one GPU's."""
    per, grow, first = settings.get("per", "core"), settings.get("grow", []), cases[0]
    if first.study == "weak":
        unit = per if per != "job" and first.over_nodes else "core"
        return [grown(case, grow, count_of(case, unit)) for case in cases]
    # One core's problem would starve a node, so the first count of nodes gets its fill.
    fills = first.over_nodes and grow
    count = min(count_of(case, per) for case in cases)
    return [grown(case, grow, count) for case in cases] if fills else cases


def main(args: argparse.Namespace) -> int:
    setup = Setup.of(args, args.prefix)
    machine = setup.machine
    args.over = args.over or ("nodes" if machine.nodes > 1 and not args.counts else "both")
    studies = ("strong", "weak") if args.mode == "both" else (args.mode,)
    cases = []
    for case, settings in setup.cases(placed=False):
        wishes = _wishes(machine, case, settings, args)
        places = list(dict.fromkeys(machine.place(case.backend, wish) for wish in wishes))
        if len(places) < 2:
            raise QuernError(
                f"{case.name}: there is nothing to scale over on {case.backend}; "
                "give at least two --counts, or --backend openmp"
            )
        for study in studies:
            found = [_study_case(case, study, place, args.over == "nodes") for place in places]
            cases += _sized(found, settings)
    results = setup.run(cases)
    if not results:
        return 0
    print(scaling_table(scaling_series(results)))
    return conclude(results, setup.began)
