"""Write one self-contained HTML page. Several runs give a verdict on the newest, and a history."""

import argparse
from pathlib import Path

from quern.commands.flags import add_threshold, check_output
from quern.commands.setup import warn_of_losses
from quern.errors import QuernError
from quern.results.folder import write_whole
from quern.results.reader import load, load_in_order


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, nargs="+", metavar="DIR", help="results folders, or a folder of them")
    add("--base", type=Path, metavar="DIR", help="to judge the newest by (default: the one before)")
    add("--out", type=Path, default="report.html", metavar="FILE", help="default: report.html")
    add_threshold(parser)


def main(args: argparse.Namespace) -> int:
    from quern.output.page import render  # Matplotlib is slow to load

    check_output(args.out)
    runs, base = load_in_order(args.results), load(args.base) if args.base else None
    if base and not (runs := [run for run in runs if run.path.resolve() != base.path.resolve()]):
        raise QuernError("there is no run to judge but the --base itself")
    warn_of_losses(*runs, *filter(None, [base]))
    write_whole(args.out, render(runs, base, args.threshold))
    print(f"Wrote {args.out}")
    return 0
