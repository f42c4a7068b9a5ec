"""Run a suite, and print each case's figure, spread, share of its roofline and verdict."""

import argparse

from quern.commands.flags import add_run_flags
from quern.commands.setup import Setup, conclude
from quern.output.summary import limits_table, slow_ranks_table, summary_table


def configure(parser: argparse.ArgumentParser) -> None:
    add_run_flags(parser, suite="standard")


def main(args: argparse.Namespace) -> int:
    setup = Setup.of(args, args.prefix)
    results = setup.run([case for case, _ in setup.cases()])
    if not results:
        return 0
    for table in limits_table(results), slow_ranks_table(results):
        if table.rows:
            print(table, end="\n\n")
    print(summary_table(results))
    return conclude(results, setup.began)
