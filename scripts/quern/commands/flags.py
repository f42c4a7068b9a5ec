"""The flags that several commands share."""

import argparse
import math
import os
import re
from pathlib import Path

from quern.analysis.gate import Rules
from quern.errors import QuernError
from quern.results.folder import INDEX
from quern.suite.keys import BACKENDS, deck_word, setting_value, variable_name
from quern.toml_file import Table


def count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 1_000_000:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 to 1000000, not '{text}'")
    return int(text)


def counts(text: str) -> list[int]:
    return [count(word) for word in text.split(",")]


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e9:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")
    return float(text)


def percentage(text: str) -> float:
    value = float(text.removesuffix("%"))
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive percentage, not '{text}'")
    return value / 100


def host_names(text: str) -> list[str]:
    names = text.split(",")
    if not all(re.fullmatch(r"\w[\w.-]*", name) for name in names) or len(set(names)) < len(names):
        raise argparse.ArgumentTypeError(f"expected names such as n1,n2, each once, not '{text}'")
    return names


def add_threshold(parser: argparse.ArgumentParser, default: float = Rules.threshold) -> None:
    parser.add_argument(
        "--threshold",
        type=percentage,
        default=default,
        metavar="PERCENT",
        help=f"the least slowdown that counts (default: {100 * default:g})",
    )


def add_comparison_flags(parser: argparse.ArgumentParser) -> None:
    add_threshold(parser)
    parser.add_argument("--phases", action="store_true", help="give every phase a row")


def add_choice_flags(parser: argparse.ArgumentParser, suite: str | None, placement: bool) -> None:
    """Those that say which cases there are."""
    add = parser.add_argument_group("what to run").add_argument
    default = f" (default: {suite})" if suite else ""
    add("--suite", default=suite, help=f"a suite's name, or a TOML file{default}")
    add(
        "--filter",
        action="append",
        metavar="PATTERN",
        help="only cases whose name contains this; * and ? are wildcards; may be repeated",
    )
    add("--exclude", action="append", metavar="PATTERN", help="no cases whose name contains this")
    add("--backend", choices=BACKENDS, help="in place of the suite's")
    add("--variant", help="in place of the suite's")
    if placement:
        add("--ranks", type=counts, metavar="N[,N...]", help="in place of the suite's")
        add("--threads", type=counts, metavar="N[,N...]", help="in place of the suite's")
    add("--ranks-per-node", type=counts, metavar="N[,N...]", help="in place of the suite's")
    add("--var", action="append", metavar="NAME=VALUE", help="sets a deck variable in every case")
    add("--env", action="append", metavar="NAME=VALUE", help="sets an environment variable so")
    add("--samples", type=count, metavar="N", help="timing samples within each launch")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for each launch of a case")

    add = parser.add_argument_group(
        "the machine (default: as Slurm says, or this host)"
    ).add_argument
    add("--nodes", type=count, metavar="N", help="how many there are")
    add("--hosts", type=host_names, metavar="NAME,NAME...", help="the nodes, by name")
    add("--cores", type=count, metavar="N", help="on each node")
    add("--gpus", type=count, metavar="N", help="on each node")
    add(
        "--launcher",
        default=os.environ.get("QUERN_LAUNCHER") or "mpirun",
        metavar="COMMAND",
        help="mpirun (the default), srun, none, or a command with {ranks} in it, and any of "
        "{threads}, {nodes}, {ranks_per_node} and {hosts}",
    )


def add_suite_flags(parser: argparse.ArgumentParser, suite: str, placement: bool = True) -> None:
    add_choice_flags(parser, suite, placement)
    add = parser.add_argument
    add("--out", type=Path, metavar="DIR", help="for the results (default: results/DATE_TIME)")
    add("--no-bind", action="store_true", help="do not tie ranks and threads to cores")
    add("--dry-run", action="store_true", help="print the commands, and run nothing")


def add_prefix(parser: argparse.ArgumentParser) -> None:
    text = "the install or build folder to run"
    parser.add_argument("--prefix", type=Path, metavar="DIR", help=text)


def add_folder_flags(parser: argparse.ArgumentParser, suite: str, placement: bool = True) -> None:
    """For a command that fills one results folder."""
    add_suite_flags(parser, suite, placement)
    add_prefix(parser)
    add = parser.add_argument
    add("--repeats", type=count, metavar="N", help="launches of each case")
    add("--label", default="", metavar="TEXT", help="names this run in reports, such as a commit")
    add("--retry", action="store_true", help="on resuming, try errors and timeouts again")


def add_run_flags(parser: argparse.ArgumentParser, suite: str, placement: bool = True) -> None:
    add_folder_flags(parser, suite, placement)
    add = parser.add_argument
    add(
        "--max-time",
        type=seconds,
        metavar="SECONDS",
        help="go on launching the cases that are not yet precise, for this long in all",
    )
    add(
        "--precision",
        type=percentage,
        default="2",
        metavar="PERCENT",
        help="half the 95%% interval at which a figure is precise (default: 2)",
    )
    add("--no-limits", action="store_true", help="do not measure the machine's limits")


def overrides(args: argparse.Namespace) -> Table:
    """The suite's keys that the flags replace."""
    given = {key: value for key, value in vars(args).items() if value}
    keys = ("ranks", "threads", "ranks_per_node", "samples", "repeats", "time_limit")
    table = {key: given[key] for key in keys if key in given}
    table |= {key: [deck_word(given[key])] for key in ("backend", "variant") if key in given}
    for flag, key, read in (("var", "variables", deck_word), ("env", "environment", setting_value)):
        for setting in given.get(flag, []):
            name, equals, value = setting.partition("=")
            if not equals:
                raise QuernError(f"--{flag} takes NAME=VALUE, not '{setting}'")
            table.setdefault(key, {})[variable_name(name)] = [read(value)]
    return table


def check_output(path: Path) -> None:
    """A slip, such as a pattern that expands after --out, must not cost measurements."""
    if path.name == INDEX or path.suffix in (".h5", ".vtkhdf"):
        raise QuernError(f"{path} has the name of a result file; choose another")
    if path.exists() and not path.is_file() or path.is_symlink():
        raise QuernError(f"{path} is not a plain file; choose another")
