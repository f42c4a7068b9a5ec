"""Hold a run to reference values with tolerances, or write such a file from a good run."""

import argparse
from pathlib import Path

from quern.analysis.reference import hold_to, read_references, references_text, scattered_cases
from quern.commands.flags import check_output, percentage
from quern.commands.setup import warn_of_losses
from quern.errors import QuernError
from quern.output.comparison import cautions
from quern.output.summary import acceptance_table, failure_lines
from quern.output.table import printable
from quern.results.folder import write_whole
from quern.results.measurements import Results
from quern.results.reader import load
from quern.running.progress import tell

DEFAULT_TOLERANCE = 0.1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("results", type=Path, metavar="DIR", help="a results folder, or .h5 files")
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("--reference", type=Path, metavar="FILE", help="the TOML file to hold the run to")
    add("--write", type=Path, metavar="FILE", help="a new such file, with the run's figures")
    text = "with --write: how much worse a figure may be (default: 10)"
    parser.add_argument("--tolerance", type=percentage, metavar="PERCENT", help=text)


def _write(results: Results, path: Path, tolerance: float) -> None:
    check_output(path)
    if path.exists():
        raise QuernError(f"{path} exists, and may hold your own values; choose another name")
    if flaws := [*failure_lines(results), *cautions(results)]:
        raise QuernError(f"a reference needs a good run, but {flaws[0]}")
    write_whole(path, references_text(results, tolerance))
    if scattered := list(scattered_cases(results, tolerance)):
        tell(f"WARNING: a sound run may miss that tolerance, by its noise: {', '.join(scattered)}")
    print(printable(f"Wrote {path}"))


def main(args: argparse.Namespace) -> int:
    if args.tolerance and not args.write:
        raise QuernError("--tolerance goes with --write; the reference file has its own")
    results = load(args.results)
    warn_of_losses(results)
    if args.write:
        _write(results, args.write, 100 * (args.tolerance or DEFAULT_TOLERANCE))
        return 0
    holdings = hold_to(read_references(args.reference), results)
    missed = [one for one in holdings if one.fault]
    lines = [f"REJECTED {h.reference.case}, {h.reference.figure}: {h.fault}" for h in missed]
    lines += [*failure_lines(results), *(f"NOTE: {line}" for line in cautions(results))]
    passed = not missed and not results.failures
    verdict = f"{len(holdings) - len(missed)} of {len(holdings)} figures are within their tolerance"
    lines.append(f"{'PASS' if passed else 'FAIL'}: {verdict}")
    print(f"{acceptance_table(holdings)}\n\n" + printable("\n".join(lines)))
    return 0 if passed else 1
