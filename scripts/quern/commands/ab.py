"""Run two installs in turn until they can be told apart, or not. Suits `git bisect run`."""

import argparse
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from quern.analysis.findings import INCONCLUSIVE_STATUS, Finding, status_of
from quern.analysis.gate import LOOKS, Rules, compare, unsettled_cases
from quern.case import Case
from quern.commands.flags import add_comparison_flags, add_suite_flags, seconds
from quern.commands.setup import Setup, print_commands, warn_of_losses
from quern.errors import QuernError
from quern.output.comparison import comparison_text
from quern.results.folder import Folder, holds_a_run
from quern.results.measurements import Results
from quern.running.campaign import Campaign
from quern.running.progress import show_progress, tell


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--base", type=Path, required=True, metavar="PREFIX", help="an install or build folder")
    add("--new", type=Path, required=True, metavar="PREFIX", help="the one to judge")
    add("--max-time", type=seconds, default=600, metavar="SECONDS", help="in all (default: 600)")
    add("--new-launcher", default="", metavar="COMMAND", help="if the new install has another MPI")
    add_comparison_flags(parser)
    add_suite_flags(parser, suite="smoke")


@dataclass
class Duel:
    base: Campaign
    new: Campaign
    rules: Rules
    deadline: float

    def _done(self, case: Case) -> int:
        return len(self.new.folder.launches(case))

    def _wants(self, case: Case, launches: int) -> bool:
        return self.base.needs(case, launches) and self.new.needs(case, launches)

    def sample(self, cases: Sequence[Case]) -> None:
        """Brings each case to its next look, or stops at the deadline."""
        looks = [(case, min(n for n in LOOKS if n > self._done(case))) for case in cases]
        jobs = [
            (f"{case.name}, pair {number + 1}", (case, look))
            for number in range(LOOKS[-1])
            for case, look in looks
            if self._done(case) <= number < look
        ]
        for case, launches in show_progress(jobs):
            sides = [self.base, self.new]
            if time.monotonic() < self.deadline and self._wants(case, launches):
                # A fixed order would favour one side, as through the heat or caches left to it.
                random.shuffle(sides)
                for side in sides:
                    side.launch(case)

    def results(self) -> tuple[Results, Results]:
        return self.base.results(), self.new.results()

    def decide(self, cases: Sequence[Case]) -> list[Finding]:
        due = cases
        while True:
            self.sample(due)
            findings = compare(*self.results(), self.rules)
            unsettled = unsettled_cases(findings, self.rules)
            due = [c for c in cases if c.name in unsettled and self._wants(c, LOOKS[-1])]
            # One alarm decides the status, so the cases that look slower go first.
            due = [case for case in due if unsettled[case.name]] or due
            if not due or time.monotonic() >= self.deadline:
                return findings


def main(args: argparse.Namespace) -> int:
    start = time.monotonic()
    base = Setup.of(args, args.base)
    # Both sides run the base's decks.
    cases = [replace(case, repeats=LOOKS[0]) for case, _ in base.cases()]
    try:
        new = Setup.of(args, args.new)
        for case in (case for case in cases if case.program not in case.paths):
            new.machine.install.program(case.program)
    except QuernError as error:
        tell(f"INCONCLUSIVE: {error}")  # as for a commit that does not build
        return INCONCLUSIVE_STATUS

    out = base.out
    if args.dry_run:
        print_commands(base.campaign(Folder(out)), cases)
        print_commands(new.campaign(Folder(out), args.new_launcher), cases)
        return 0
    if holds_a_run(out / "base") or holds_a_run(out / "new"):
        raise QuernError(f"{out} already holds a comparison; choose a new --out")
    with Folder.writing(out / "base") as old, Folder.writing(out / "new") as now:
        rules = Rules(args.threshold, paired=True)
        campaigns = base.campaign(old), new.campaign(now, args.new_launcher)
        for campaign in campaigns:
            campaign.enrol(cases)
            campaign.folder.command = args.words
            campaign.folder.save()
        duel = Duel(*campaigns, rules, start + args.max_time)
        findings = duel.decide(cases)
    pairs = max(len(old.launches(case)) for case in cases)
    print(f"Up to {pairs} launches of a case on each side. The results are in {out}\n")
    warn_of_losses(*duel.results())
    print(comparison_text(*duel.results(), findings, rules, args.phases))
    return status_of(findings)
