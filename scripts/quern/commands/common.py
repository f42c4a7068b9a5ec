"""What the commands that launch programs share: their flags, and the path from suite to results."""

import argparse
import fnmatch
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from quern.analysis.roofline import limit_cases
from quern.case import Case
from quern.errors import QuernError
from quern.output.summary import failure_lines
from quern.output.table import printable
from quern.results.folder import INDEX, Folder
from quern.results.measurements import Reader, Results
from quern.running.campaign import Campaign
from quern.running.install import Install
from quern.running.launcher import Launcher
from quern.running.machine import Machine, owns_its_cores, usable_cores
from quern.running.progress import tell
from quern.suite import BACKENDS, Suite, Table, deck_word, variable_name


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


def add_threshold(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threshold",
        type=percentage,
        default="5",
        metavar="PERCENT",
        help="the least slowdown that counts (default: 5)",
    )


def add_suite_flags(parser: argparse.ArgumentParser, suite: str, placement: bool = True) -> None:
    add = parser.add_argument_group("what to run").add_argument
    add("--suite", default=suite, help=f"a suite's name, or a TOML file (default: {suite})")
    add(
        "--filter",
        action="append",
        metavar="PATTERN",
        help="only cases whose name contains this; * and ? are wildcards; may be repeated",
    )
    add("--backend", choices=BACKENDS, help="in place of the suite's")
    add("--variant", help="in place of the suite's")
    if placement:
        add("--ranks", type=counts, metavar="N[,N...]", help="in place of the suite's")
        add("--threads", type=counts, metavar="N[,N...]", help="in place of the suite's")
    add("--var", action="append", metavar="NAME=VALUE", help="sets a deck variable in every case")
    add("--samples", type=count, metavar="N", help="timing samples within each launch")
    add("--time-limit", type=seconds, metavar="SECONDS", help="for each launch of a case")

    add = parser.add_argument_group("where and how").add_argument
    add("--out", type=Path, metavar="DIR", help="for the results (default: results/DATE_TIME)")
    add(
        "--launcher",
        default=os.environ.get("QUERN_LAUNCHER") or "mpirun",
        metavar="COMMAND",
        help="mpirun (the default), srun, none, or a command with {ranks} and {threads} in it",
    )
    add("--no-bind", action="store_true", help="do not tie ranks and threads to cores")
    add("--cores", type=count, metavar="N", help="on each node (default: as on this one)")
    add(
        "--nodes",
        type=count,
        default=os.environ.get("SLURM_JOB_NUM_NODES") or "1",
        metavar="N",
        help="default: those of the Slurm job, or 1",
    )
    add("--dry-run", action="store_true", help="print the commands, and run nothing")


def add_run_flags(parser: argparse.ArgumentParser, suite: str, placement: bool = True) -> None:
    add_suite_flags(parser, suite, placement)
    add = parser.add_argument
    add("--prefix", type=Path, metavar="DIR", help="the install or build folder to run")
    add("--repeats", type=count, metavar="N", help="launches of each case")
    add("--label", default="", metavar="TEXT", help="names this run in reports, such as a commit")
    add("--no-limits", action="store_true", help="do not measure the machine's limits")
    add("--retry", action="store_true", help="on resuming, try errors and timeouts again")


def _overrides(args: argparse.Namespace) -> Table:
    given = {key: value for key, value in vars(args).items() if value}
    keys = ("ranks", "threads", "samples", "repeats", "time_limit")
    table = {key: given[key] for key in keys if key in given}
    table |= {key: [deck_word(given[key])] for key in ("backend", "variant") if key in given}
    for setting in args.var or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise QuernError(f"--var takes NAME=VALUE, not '{setting}'")
        table.setdefault("variables", {})[variable_name(name)] = [deck_word(value)]
    return table


def _matches(name: str, pattern: str) -> bool:
    return pattern in name or fnmatch.fnmatchcase(name, f"*{pattern}*")


@dataclass(frozen=True)
class Setup:
    args: argparse.Namespace
    machine: Machine

    @staticmethod
    def of(args: argparse.Namespace, prefix: Path | None) -> "Setup":
        return Setup(args, Machine(Install.find(prefix), args.cores or usable_cores(), args.nodes))

    @property
    def out(self) -> Path:
        default = Path("results", f"{datetime.now().astimezone():%Y-%m-%d_%H%M%S}")
        return Path(self.args.out or default)

    def cases(self, **forced: object) -> list[tuple[Case, Table]]:
        """The suite's cases after the flags' changes, each with its settings."""
        suite = Suite.read(self.args.suite, self.machine.install.inputs)
        pairs = suite.expand(self.machine, _overrides(self.args) | forced)
        patterns = self.args.filter or [""]
        chosen = [pair for pair in pairs if any(_matches(pair[0].name, p) for p in patterns)]
        if not chosen:
            names = ", ".join(dict.fromkeys(settings["name"] for _, settings in pairs))
            raise QuernError(f"--filter matches none of the suite's cases: {names}")
        return chosen

    def campaign(
        self, folder: Folder, launcher: str = "", peers: Mapping[str, list[str]] | None = None
    ) -> Campaign:
        bind = not self.args.no_bind and owns_its_cores()
        how = Launcher(launcher or self.args.launcher, self.machine, bind)
        return Campaign(self.machine.install, how, folder, peers or {})

    def run(
        self, cases: Sequence[Case], peers: Mapping[str, list[str]] | None = None
    ) -> Results | None:
        """Launches the cases, after measuring the machine. A dry run has no results."""
        out, install = self.out, self.machine.install
        if not self.args.no_limits and install.has("runtime_bench"):
            cases = [*limit_cases(cases, install.inputs), *cases]
        elif not self.args.no_limits:
            tell(f"WARNING: {install.bin} has no runtime_bench, so there will be no rooflines")
        if self.args.dry_run:
            print_commands(self.campaign(Folder(out), peers=peers), cases)
            return None
        with Folder.writing(out, self.args.label) as folder:
            if self.args.retry:
                folder.forget_errors()
            try:
                self.campaign(folder, peers=peers).run(cases)
            except KeyboardInterrupt:
                tell(f"To resume, give the same command with --out {out}")
                raise
            return Reader().results(folder)


def print_commands(campaign: Campaign, cases: Sequence[Case]) -> None:
    for case in cases:
        print(f"# {case.name}\n{campaign.shell_line(case)}")


def conclude(results: Results) -> int:
    """Prints the last lines, and gives the exit status."""
    failed = failure_lines(results)
    verdict = f"{len(failed)} did not pass" if failed else "All passed"
    print(printable("\n".join(["", *failed, f"{verdict}. The results are in {results.path}"])))
    return 1 if failed else 0


def check_output(path: Path) -> None:
    """A slip, such as a pattern that expands after --out, must not cost measurements."""
    if path.name == INDEX or path.suffix in (".h5", ".vtkhdf"):
        raise QuernError(f"--out {path} has the name of a result file; choose another")
    if path.exists() and not path.is_file() or path.is_symlink():
        raise QuernError(f"--out {path} is not a plain file; choose another")
