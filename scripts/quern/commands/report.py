"""Write one self-contained HTML page. Several runs also give a history."""

import argparse
from pathlib import Path

from quern.commands.common import check_output
from quern.results.folder import write_whole
from quern.results.measurements import load_in_order


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, nargs="+", metavar="DIR", help="results folders")
    parser.add_argument(
        "--out", type=Path, default="report.html", metavar="FILE", help="default: report.html"
    )


def main(args: argparse.Namespace) -> int:
    from quern.output.page import render  # Matplotlib is slow to load

    check_output(args.out)
    write_whole(args.out, render(load_in_order(args.results)))
    print(f"Wrote {args.out}")
    return 0
