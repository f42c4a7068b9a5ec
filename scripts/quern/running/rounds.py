"""Which case to launch next. They go round by round, so that drift spreads over all of them."""

import time
from collections.abc import Callable, Mapping, Sequence
from statistics import median

from quern.case import Case
from quern.results.folder import Outcome
from quern.running.campaign import Campaign
from quern.running.progress import show_progress, tell

MOST_LAUNCHES = 1000  # of a case, in pursuit of precision
WORTH = {"limits": 0.1}  # of its precision, beside that of a case


def _passes(campaign: Campaign, case: Case) -> int:
    return sum(one.outcome == Outcome.PASS for one in campaign.folder.launches(case))


def _lacking(campaign: Campaign, case: Case) -> int:
    wanted = max(case.repeats, len(campaign.folder.launches(case)))
    return wanted - _passes(campaign, case) if campaign.needs(case, case.repeats) else 0


def make_repeats(campaign: Campaign, groups: Sequence[Sequence[Case]]) -> None:
    """Makes the launches that the folder lacks. A group's cases run at once."""
    lacking = [max(_lacking(campaign, case) for case in group) for group in groups]
    # A case with few launches has them spread over the whole run.
    order = sorted(
        ((number + 0.5) / count, place)
        for place, count in enumerate(lacking)
        for number in range(count)
    )
    names = [group[0].problem if len(group) > 1 else group[0].name for group in groups]
    jobs = [(names[place], groups[place]) for _, place in order]
    done = sum(_passes(campaign, case) for group in groups for case in group)
    if done and jobs:
        tell(f"Resuming: {done} launches are done, and {len(jobs)} to go.")
    for group in show_progress(jobs):
        if due := [case for case in group if campaign.needs(case, case.repeats)]:
            campaign.launch(*due)


def make_precise(
    campaign: Campaign,
    cases: Sequence[Case],
    imprecise: Callable[[], Mapping[str, float]],
    budget: float,
) -> None:
    """Goes on until the folder's launches have taken `budget` seconds, or all cases are precise.

    `imprecise` gives the half-widths of those that are not.
    """

    def seconds(case: Case) -> list[float]:
        return [one.seconds for one in campaign.folder.launches(case)]

    folder, spent = campaign.folder, sum(sum(seconds(case)) for case in cases)
    if budget <= folder.spent and not campaign.made:
        return  # what a finished run left of its budget does not make it a new one
    deadline = time.monotonic() + budget - spent
    while True:
        widths, left = imprecise(), deadline - time.monotonic()
        gains = {
            place: widths[case.name] ** 2 / sum(seconds(case)) * WORTH.get(case.study, 1)
            for place, case in enumerate(cases)
            if case.name in widths and max(seconds(case)) < left
            if len(seconds(case)) < MOST_LAUNCHES and campaign.needs(case, MOST_LAUNCHES)
        }
        if not gains:
            folder.spent = max(folder.spent, budget)
            return
        # A second of launching narrows some intervals far more than others.
        due = [cases[place] for place, gain in gains.items() if gain >= median(gains.values()) / 4]
        jobs = [(f"{c.name}, now within {widths[c.name]:.1%}; {left:.0f} s left", c) for c in due]
        for case in show_progress(jobs):
            if time.monotonic() + median(seconds(case)) < deadline:
                campaign.launch(case)
