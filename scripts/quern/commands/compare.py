"""Compare two runs. Status 1 is a regression, a failure or a missing case; 125 is inconclusive."""

import argparse
from pathlib import Path

from quern.analysis.findings import status_of
from quern.analysis.gate import Rules, compare
from quern.commands.flags import add_comparison_flags
from quern.commands.setup import warn_of_losses
from quern.output.comparison import comparison_text
from quern.results.reader import load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", type=Path, metavar="BASE", help="a results folder, or .h5 files")
    parser.add_argument("new", type=Path, metavar="NEW", help="the one to judge")
    add_comparison_flags(parser)


def main(args: argparse.Namespace) -> int:
    base, new = load(args.base), load(args.new)
    rules = Rules.between(base, new, args.threshold)
    warn_of_losses(base, new)
    findings = compare(base, new, rules)
    print(comparison_text(base, new, findings, rules, args.phases))
    return status_of(findings)
