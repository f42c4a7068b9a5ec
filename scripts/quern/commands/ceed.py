"""Sweep the size and order of CEED's bake-off problems, and print the rates, N_0.8 and t_0.8."""

import argparse
import re
from collections.abc import Callable

from quern.analysis.rates import rate_charts
from quern.commands.flags import add_run_flags, counts
from quern.commands.setup import Setup, conclude
from quern.errors import QuernError
from quern.output import rate_tables
from quern.output.table import printable
from quern.suite.bake_off import LAST_ORDER, LAST_PROBLEM, size_cases

MULTIPLES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9}
MOST_DOFS = 1e12


def _up_to(last: int) -> Callable[[str], list[str]]:
    def numbers(text: str) -> list[str]:
        if max(counts(text)) > last:
            raise argparse.ArgumentTypeError(f"expected numbers from 1 to {last}, not '{text}'")
        return list(map(str, sorted(set(counts(text)))))

    return numbers


def _dofs(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*(?:e\+?\d+)?)([kMG]?)", text)
    value = float(match[1]) * MULTIPLES[match[2]] if match else 0
    if not 1 <= value <= MOST_DOFS:
        raise argparse.ArgumentTypeError(
            f"expected a number from 1 to {MOST_DOFS:g}, such as 50000, 2e6 or 2M, not '{text}'"
        )
    return value


def configure(parser: argparse.ArgumentParser) -> None:
    add, each = parser.add_argument, "for each node or GPU"
    add("--bp", type=_up_to(LAST_PROBLEM), metavar="N,N...", help="the problems (default: 1,3,5)")
    add("--orders", type=_up_to(LAST_ORDER), metavar="N,N...", help="default: all from 1 to 8")
    add("--smallest", type=_dofs, default=100, metavar="DOFS", help=f"{each} (default: 100)")
    add("--largest", type=_dofs, metavar="DOFS", help=f"{each} (default: 600k a core, 40M a GPU)")
    add_run_flags(parser, suite="ceed")


def main(args: argparse.Namespace) -> int:
    setup = Setup.of(args, args.prefix)
    swept = {name: given for name, given in (("bp", args.bp), ("order", args.orders)) if given}
    for name in (setting.partition("=")[0] for setting in args.var or []):
        if name in ("nx", "ny", "nz", *swept):
            raise QuernError(f"the sweep sets {name} itself, so leave out --var {name}")
    curves = [case for case, _ in setup.cases(swept=swept)]
    results = setup.run([one for c in curves for one in size_cases(c, args.smallest, args.largest)])
    if not results:
        return 0
    charts = rate_charts(results)
    for chart in charts:
        print(printable(f"{chart.title}: {rate_tables.legend(chart)}"))
        for table in rate_tables.rates_table(chart), rate_tables.figures_table(chart):
            print(table, end="\n\n")
    print(printable("\n".join([*rate_tables.skipped_lines(results), rate_tables.DEFINITIONS])))
    if not charts and not results.failures:
        raise QuernError("no size fits in the memory; lower --largest")
    return conclude(results, setup.began)
