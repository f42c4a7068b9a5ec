"""Run the same problems in vendors' libraries and in your LAMMPS, SPARTA and miniFE."""

import argparse
import shutil
from dataclasses import replace

from quern.analysis.rivals import contests
from quern.case import Case
from quern.commands.flags import add_run_flags
from quern.commands.setup import Setup, conclude
from quern.errors import QuernError
from quern.output.summary import contest_table
from quern.output.table import printable
from quern.running.launcher import command_words
from quern.running.peers import PEERS, PROJECTS
from quern.running.progress import tell
from quern.suite.keys import peer_parts


def configure(parser: argparse.ArgumentParser) -> None:
    for project, names in PROJECTS.items():
        text = f"its program, with any flags (default: {' or '.join(names)} on PATH), or none"
        parser.add_argument(f"--{project}", metavar="COMMAND", help=text)
    add_run_flags(parser, suite="peers")


def _commands(args: argparse.Namespace) -> dict[str, list[str]]:
    commands = {}
    for project, names in PROJECTS.items():
        command = getattr(args, project) or next(filter(shutil.which, names), "none")
        if command != "none":
            commands[project] = words = command_words(command)
            if not shutil.which(words[0]):
                raise QuernError(f"--{project}: {words[0]} is not a program")
    return commands


def _rival(case: Case, peer: str) -> Case:
    name, variables = peer_parts(peer)
    whole_name = "/".join([case.name, *peer.split()])
    rival = replace(case, name=whole_name, variables=case.variables | variables)
    return replace(rival, peer=name, runs="last") if name in PEERS else replace(rival, variant=name)


def main(args: argparse.Namespace) -> int:
    setup, commands = Setup.of(args, args.prefix), _commands(args)
    cases, absent = [], set()
    for case, settings in setup.cases():
        rivals = []
        for given in dict.fromkeys(settings.get("peers", [])):
            rival = _rival(case, given)
            peer = PEERS.get(rival.peer)
            named = peer and vars(args)[peer.project]
            # A program that happens to be on PATH is probably no GPU build, and so no fair match.
            if peer and not (peer.project in commands and (case.backend != "cuda" or named)):
                absent.add(peer.project)
            elif peer and peer.package and not named:
                tell(f"Leaving {case.name} out; give --{peer.project} a build with {peer.package}")
            else:
                rivals.append(rival)
        cases += [case, *rivals] if rivals else []
    for project in sorted(absent):
        tell(f"Leaving {project} out; name its program with --{project}")
    if not cases:
        raise QuernError("none of the cases has `peers` that can be run")
    results = setup.run(cases, commands)
    if not results:
        return 0
    found = contests(results)
    print(f"{contest_table(found)}\n\nThe ratio is their time over ours: above 1, Quern is faster.")
    for one in found:
        if one.remark:
            print(printable(f"No ratio for {one.name} against {one.rival}: {one.remark}"))
    return conclude(results, setup.began)
