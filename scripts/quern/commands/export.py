"""Write results for Google Benchmark's tools, github-action-benchmark, spreadsheets or CI."""

import argparse
from pathlib import Path

from quern.analysis.gate import Rules, compare
from quern.commands.flags import add_threshold, check_output
from quern.commands.setup import warn_of_losses
from quern.errors import QuernError
from quern.output import exports
from quern.results.folder import write_whole
from quern.results.measurements import Results
from quern.results.reader import load, load_in_order

OF_ONE_RUN = {
    "google-benchmark": exports.google_benchmark,
    "github-action": exports.github_action,
    "ctest": exports.ctest_measurements,
}
OF_MANY_RUNS = {
    "csv": exports.table_csv,
    "history": exports.history_csv,
    "curves": exports.curves_csv,
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("results", type=Path, nargs="+", metavar="DIR", help="several for csv, curves and history")
    add("--format", required=True, choices=sorted([*OF_ONE_RUN, *OF_MANY_RUNS, "junit"]))
    add("--out", type=Path, metavar="FILE", help="default: standard output")
    add("--base", type=Path, metavar="DIR", help="for junit: also fail what is slower than there")
    add_threshold(parser)


def _text(args: argparse.Namespace, runs: list[Results]) -> str:
    if args.base and args.format != "junit":
        raise QuernError("--base goes with --format junit only")
    if args.format in OF_MANY_RUNS:
        return OF_MANY_RUNS[args.format](runs)
    if len(runs) > 1:
        raise QuernError(f"--format {args.format} holds one run, not {len(runs)}")
    if args.format in OF_ONE_RUN:
        return OF_ONE_RUN[args.format](runs[0])
    if not args.base:
        return exports.junit(runs[0])
    base = load(args.base)
    warn_of_losses(base)
    rules = Rules.between(base, runs[0], args.threshold)
    return exports.junit(runs[0], compare(base, runs[0], rules))


def main(args: argparse.Namespace) -> int:
    runs = load_in_order(args.results)
    warn_of_losses(*runs)
    text = _text(args, runs)
    if args.out:
        check_output(args.out)
        write_whole(args.out, text)
    else:
        print(text, end="")
    return 0
