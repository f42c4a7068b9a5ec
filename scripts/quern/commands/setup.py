"""The path from a command's flags, through the suite, to its results."""

import argparse
import copy
import fnmatch
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from quern.analysis.precision import imprecise_cases
from quern.analysis.roofline import limit_cases
from quern.case import Case
from quern.commands.flags import overrides
from quern.errors import QuernError
from quern.output.summary import failure_lines
from quern.output.table import printable
from quern.results.folder import Folder, Outcome, now
from quern.results.measurements import Results
from quern.running import rounds
from quern.running.campaign import Campaign
from quern.running.install import Install
from quern.running.launcher import Launcher, launcher_words
from quern.running.machine import Machine
from quern.running.progress import tell
from quern.suite.cases import Suite, with_paths
from quern.toml_file import Table

Peers = Mapping[str, list[str]]


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(p in name or fnmatch.fnmatchcase(name, f"*{p}*") for p in patterns)


@dataclass(frozen=True)
class Setup:
    args: argparse.Namespace
    machine: Machine
    began: str = field(default_factory=now)

    @staticmethod
    def of(args: argparse.Namespace, prefix: Path | None) -> "Setup":
        given = {key: getattr(args, key) for key in ("nodes", "cores", "gpus")}
        install, launcher = Install.find(prefix), launcher_words(args.launcher)
        return Setup(args, Machine.find(install, launcher, hosts=args.hosts or (), **given))

    @property
    def out(self) -> Path:
        default = Path("results", f"{datetime.now().astimezone():%Y-%m-%d_%H%M%S}")
        return Path(self.args.out or default)

    def cases(self, placed: bool = True, swept: Table | None = None) -> list[tuple[Case, Table]]:
        """The suite's cases after the flags' changes, each with its settings.

        `swept` has lists that replace those of the suite's sweeps.
        """
        suite = Suite.read(self.args.suite, self.machine.install.inputs)
        pairs = suite.expand(self.machine, overrides(self.args) | {"sweep": swept or {}}, placed)
        wanted, unwanted = self.args.filter or [""], self.args.exclude or []
        chosen = [pair for pair in pairs if _matches(pair[0].name, wanted)]
        if not chosen:
            names = ", ".join(dict.fromkeys(settings["name"] for _, settings in pairs))
            raise QuernError(f"--filter matches none of the suite's cases: {names}")
        if not (kept := [pair for pair in chosen if not _matches(pair[0].name, unwanted)]):
            raise QuernError("--exclude leaves no case to run")
        on_gpus = any(case.backend == "cuda" and not case.gpus_per_node for case, _ in kept)
        if on_gpus and not self.machine.gpus_a_node:
            tell("WARNING: no GPU is seen from here, so the plan is for one a node; give --gpus")
        return kept

    def campaign(self, folder: Folder, launcher: str = "", peers: Peers | None = None) -> Campaign:
        bind = not self.args.no_bind and self.machine.may_bind
        how = Launcher(launcher_words(launcher or self.args.launcher), self.machine, bind)
        return Campaign(self.machine.install, how, folder, peers or {})

    def fill(
        self,
        cases: Sequence[Case],
        make: Callable[[Campaign], None],
        peers: Peers | None = None,
    ) -> Results | None:
        """`make` makes the launches. A dry run has no results."""
        out = self.out
        if self.args.dry_run:
            print_commands(self.campaign(Folder(out), peers=peers), cases)
            return None
        with Folder.writing(out, self.args.label) as folder:
            earlier = copy.deepcopy(folder)
            if self.args.retry:
                folder.forget(cases, Outcome.ERROR, Outcome.TIMEOUT)
            campaign = self.campaign(folder, peers=peers)
            campaign.enrol(cases)
            folder.command, folder.unfinished = self.args.words, True
            if any(campaign.needs(case, case.repeats) for case in cases):
                folder.save()
            try:
                make(campaign)
            except KeyboardInterrupt:
                tell(f"To resume, give the same command with --out {out}")
                raise
            except QuernError:
                if earlier.entries and not campaign.made:
                    earlier.save()  # a refused run leaves no mark on the one that was there
                raise
            if not campaign.made:
                if earlier.damage:
                    earlier.save()
                retry = ", or --retry its errors" * bool(campaign.results().failures)
                raise QuernError(
                    f"{out} holds a finished run of {folder.started}, so nothing was launched; "
                    f"choose a new --out{retry}"
                )
            folder.unfinished = False
            folder.save()
            return campaign.results()

    def _limits(self, cases: Sequence[Case]) -> list[Case]:
        install, over = self.machine.install, overrides(self.args)
        if self.args.no_limits:
            return []
        if not install.has("runtime_bench"):
            tell(f"WARNING: {install.bin} has no runtime_bench, so there will be no rooflines")
            return []
        environment = {name: value for name, (value,) in over.get("environment", {}).items()}
        limits = limit_cases(cases, install.inputs)
        return [with_paths(replace(one, environment=environment), over, Path()) for one in limits]

    def run(self, cases: Sequence[Case], peers: Peers | None = None) -> Results | None:
        """Launches the cases, and measures the machine among them."""
        cases = [*self._limits(cases), *cases]

        def make(campaign: Campaign) -> None:
            def imprecise() -> dict[str, float]:
                return imprecise_cases(campaign.results(), self.args.precision)

            rounds.make_repeats(campaign, [[case] for case in cases])
            if self.args.max_time:
                rounds.make_precise(campaign, cases, imprecise, self.args.max_time)

        return self.fill(cases, make, peers)


def print_commands(campaign: Campaign, cases: Sequence[Case]) -> None:
    for case in cases:
        print(f"# {printable(case.name)}\n{campaign.shell_line(case)}")


def earlier_launches(results: Results, began: str) -> list[str]:
    """A line that keeps those of a resumed run from being taken for new, if there are any."""
    made = {one.case.name: one.launches for one in results.everything}.values()
    times = [one.started for launches in made for one in launches if one.outcome != Outcome.PENDING]
    old = sum(time < began for time in times)
    line = f"{old} of the {len(times)} launches are from the run of {results.started}."
    return [line] if old else []


def warn_of_losses(*runs: Results) -> None:
    for message in dict.fromkeys(loss.message for results in runs for loss in results.losses):
        tell(f"WARNING: {message}")


def conclude(results: Results, began: str) -> int:
    """Prints the last lines, and gives the exit status."""
    warn_of_losses(results)
    failed = failure_lines(results)
    verdict = f"{len(failed)} did not pass" if failed else "All passed"
    ruled = [f"{m.name}: {m.message}" for m in results.everything if m.case.rules and m.runs]
    lines = [*ruled, *failed, *earlier_launches(results, began)]
    print(printable("\n".join(["", *lines, f"{verdict}. The results are in {results.path}"])))
    return 1 if failed else 0
