"""List the suites, or with --suite its cases as they would run on this machine."""

import argparse

from quern.commands.flags import add_choice_flags, add_prefix
from quern.commands.setup import Setup
from quern.output.table import NONE, Table
from quern.suite.cases import shipped_suites


def configure(parser: argparse.ArgumentParser) -> None:
    add_choice_flags(parser, suite=None, placement=True)
    add_prefix(parser)


def _suites(setup: Setup) -> Table:
    """A suite's first comment says what it is for."""
    table = Table(("Suite", "Is"), "<<")
    for name, path in shipped_suites(setup.machine.install.inputs).items():
        comment = path.read_text(encoding="utf-8", errors="replace").split("\n\n")[0]
        words = comment.replace("#", " ").split() if comment.startswith("#") else []
        table.rows.append([name, " ".join(words).partition(". ")[0].removesuffix(".")])
    return table


def _cases(setup: Setup) -> Table:
    table = Table(("Case", "Program", "Runs on", "Launches", "Variables"), "<<<><")
    for case, _ in setup.cases():
        given = [f"{name}={','.join(words)}" for name, words in case.variables.items()]
        given += [f"${name}={value}" for name, value in case.environment.items()]
        cells = (case.placement, str(case.repeats), " ".join(given) or NONE)
        table.rows.append([case.name, case.program, *cells])
    return table


def main(args: argparse.Namespace) -> int:
    if not args.suite and (args.filter or args.exclude):
        args.suite = "standard"
    setup = Setup.of(args, args.prefix)
    print(_cases(setup) if args.suite else _suites(setup))
    return 0
