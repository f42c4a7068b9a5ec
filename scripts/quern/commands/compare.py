"""Compare two runs. Status 1 is a regression, a failure or a missing case; 125 is inconclusive."""

import argparse
from pathlib import Path

from quern.analysis.gate import Rules, compare, status_of
from quern.commands.common import add_threshold
from quern.output.summary import comparison_text
from quern.results.measurements import load


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", type=Path, metavar="BASE", help="a results folder, or .h5 files")
    parser.add_argument("new", type=Path, metavar="NEW", help="the one to judge")
    add_threshold(parser)


def main(args: argparse.Namespace) -> int:
    base, new = load(args.base), load(args.new)
    findings = compare(base, new, Rules(args.threshold))
    print(comparison_text(base, new, findings))
    return status_of(findings)
