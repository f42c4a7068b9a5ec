"""What, besides speed, tells two runs apart."""

import difflib
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from quern.results.folder import Outcome
from quern.results.measurements import Measurement, Results

WORK_TOLERANCE = 0.02  # random creation makes particle counts differ a little
UNSET = "(not set)"
OPEN_ENDED = ("$", "modules", "library ")  # facts that a record has only where they apply

Pair = tuple[Measurement | None, Measurement | None]


class Difference(NamedTuple):
    name: str
    base: str
    new: str


def pairs_of(base: Results, new: Results) -> list[Pair]:
    """A case without results stands for all the runs that it has on the other side."""
    old, now = (
        {(one.case.name, one.label): one for one in side.everything if not one.case.peer}
        for side in (base, new)
    )
    broken_old, broken_now = (
        {case: one for (case, _), one in side.items() if not one.runs} for side in (old, now)
    )
    pairs: dict[tuple[str, str], Pair] = {}
    for case, label in old | now:
        key = (case, "" if case in broken_old or case in broken_now else label)
        earlier = pairs.get(key, (None, None))
        pairs[key] = (old.get((case, label), earlier[0]), now.get((case, label), earlier[1]))
    return [
        (before, after)
        for before, after in pairs.values()
        if any(one and one.outcome != Outcome.SKIPPED for one in (before, after))
    ]


def _commands(deck: str) -> list[str]:
    lines = (" ".join(line.partition("#")[0].split()) for line in deck.splitlines())
    return list(filter(None, lines))


def _deck_change(old: str, now: str) -> tuple[str, str]:
    """The first command that each side alone has."""
    lines = list(difflib.unified_diff(_commands(old), _commands(now), n=0))[2:]
    removed, added = (next((x[1:] for x in lines if x[0] == sign), "") for sign in "-+")
    return removed, added


def _same_work(base: Measurement, new: Measurement) -> bool:
    """A release may edit a deck and leave its problem as it was."""
    phase = base.main_phase
    if phase not in new.phases:
        return False
    old, now = (one.work or one.phases[phase][0].flops for one in (base, new))
    if not old:
        old, now = (one.phases[phase][0].bytes for one in (base, new))
    return old > 0 and math.isclose(old, now, rel_tol=WORK_TOLERANCE)


def problem_changes(base: Measurement, new: Measurement) -> list[str]:
    """Why the two have times that cannot be compared."""
    old, now = (one.record.variables if one.record else {} for one in (base, new))
    old, now = (
        values | {name: " ".join(words) for name, words in one.case.variables.items()}
        for values, one in ((old, base), (now, new))
    )
    given = sorted(base.case.variables | new.case.variables)
    found = [f"{n} {old.get(n)} -> {now.get(n)}" for n in given if old.get(n) != now.get(n)]
    if base.case.command[1:] != new.case.command[1:]:
        found.append(" -> ".join(" ".join(one.case.command[1:]) for one in (base, new)))
    if base.record and new.record:
        removed, added = _deck_change(base.record.deck, new.record.deck)
        if (removed or added) and not _same_work(base, new):
            found.append(f"the deck's '{removed}' -> '{added}'")
    return found


def _facts(one: Measurement, results: Results) -> dict[str, str]:
    case, record = one.case, one.record
    facts = {"ranks x threads": f"{case.ranks}x{case.threads}", "flags": " ".join(case.flags)}
    facts["launcher command"] = results.setting.get("launcher", "")
    if not record:
        seen = results.setting | case.environment
        return facts | {f"${n}" if n.isupper() else n: v for n, v in seen.items()}
    facts |= {"back end": record.backend, "variant": record.variant}
    facts["samples"] = str(one.phases[one.main_phase][0].samples.size) * bool(case.samples)
    own = {f"${name}": value for name, value in case.environment.items()}
    facts |= record.facts | own
    facts[f"build of {record.program}"] = facts.pop("build id", "")[:8]
    return facts


def _list_change(name: str, old: str, now: str) -> Difference:
    """Of a list such as the loaded modules, only the items that came and went."""
    before, after = old.split(":"), now.split(":")
    gone, come = (
        [item for item in a if item not in b] for a, b in ((before, after), (after, before))
    )
    if len(before) + len(after) > 2 and (gone or come) and UNSET not in (old, now):
        return Difference(name, " ".join(gone), " ".join(come))
    return Difference(name, old, now)


def _differences(old: dict[str, str], now: dict[str, str], both_tell: bool) -> Iterator[Difference]:
    """What an earlier release did not record is not known to have changed."""
    for name in old | now:
        if name.startswith(OPEN_ENDED) and both_tell:
            values = old.get(name, UNSET), now.get(name, UNSET)
            if values[0] != values[1]:
                listed = re.search("modules|PATH|PRELOAD", name)
                yield _list_change(name, *values) if listed else Difference(name, *values)
        elif name in old and name in now and old[name] != now[name]:
            optional = name.startswith(("build of", "launcher command"))
            if not optional or old[name] and now[name]:
                yield Difference(name.replace("_", " "), old[name], now[name])


def differences(base: Results, new: Results) -> list[Difference]:
    found: dict[Difference, None] = {}
    for before, after in pairs_of(base, new):
        if not (before and before.runs and after and after.runs):
            continue
        both_tell = all(not m.record or "job_id" in m.record.facts for m in (before, after))
        found |= dict.fromkeys(_differences(_facts(before, base), _facts(after, new), both_tell))
        if before.record and after.record:
            change = _deck_change(before.record.deck, after.record.deck)
            if any(change):
                found[Difference(f"deck of {before.case.problem or before.name}", *change)] = None
    return sorted(found, key=lambda row: row.name.startswith(("library ", "build of", "job id")))
