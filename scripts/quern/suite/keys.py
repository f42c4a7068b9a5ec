"""The keys of a suite file, and the values that each may have."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from quern.errors import QuernError, unknown
from quern.results.units import cost_of
from quern.toml_file import Readers, Table, checked, one_line

BACKENDS = ("auto", "serial", "openmp", "cuda", "check")


def _count(value: object) -> int:
    if type(value) is not int or not 1 <= value <= 1_000_000:
        raise QuernError(f"expected a whole number from 1 to 1000000, not {value!r}")
    return value


def _count_or_auto(value: object) -> int | str:
    return "auto" if value == "auto" else _count(value)


def _seconds(value: Any) -> float:
    if type(value) not in (int, float) or not 0 < value < 1e9:
        raise QuernError(f"expected a positive number of seconds, not {value!r}")
    return float(value)


def _flag(value: object) -> str:
    if value == ":":
        raise QuernError("':' would make the launcher start a second program")
    return one_line(value)


def deck_word(value: object) -> str:
    """A variable's value, which neither the launcher nor the program can take for a flag."""
    if isinstance(value, float) and not math.isfinite(value):
        raise QuernError(f"expected a finite number, not {value}")
    word = _flag(str(value) if type(value) in (int, float) else value)
    if re.match(r"-[^\d.]", word):
        raise QuernError(f"'{word}' would be taken for a flag")
    return word


def variable_name(value: object) -> str:
    if not re.fullmatch(r"\w+", one_line(value), re.ASCII):
        raise QuernError(f"a variable's name has letters, digits and _ only, unlike {value!r}")
    return str(value)


def peer_parts(peer: str) -> tuple[str, dict[str, list[str]]]:
    """The name and the variables in a peer such as "mkl method=cholqr2"."""
    name, *settings = peer.split() or [""]
    pairs = [setting.partition("=") for setting in settings]
    if not name or not all(value for _, _, value in pairs):
        raise QuernError(f"expected a name and then any NAME=VALUE words, not {peer!r}")
    return deck_word(name), {variable_name(key): [deck_word(value)] for key, _, value in pairs}


def _peer(value: object) -> str:
    peer_parts(peer := deck_word(value))
    return " ".join(peer.split())


def _choice(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if value not in choices:
            raise QuernError(unknown("value", str(value), choices))
        return str(value)

    return read


def _several(read: Callable[[object], Any]) -> Callable[[object], list[Any]]:
    def read_all(value: object) -> list[Any]:
        if value == []:
            raise QuernError("the list is empty")
        return [read(item) for item in (value if isinstance(value, list) else [value])]

    return read_all


def _variables(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise QuernError(f"expected a table, such as {{ nx = 20 }}, not {value!r}")
    return {variable_name(name): _several(deck_word)(words) for name, words in value.items()}


def _zipped(value: object) -> dict[str, list[str]]:
    table = _variables(value)
    if len({len(words) for words in table.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(words)}" for name, words in table.items())
        raise QuernError(f"the lists must be of one length, but {lengths}")
    return table


def setting_value(value: object) -> str:
    """Of an environment variable."""
    return "" if value == "" else one_line(str(value) if type(value) in (int, float) else value)


def _environment(value: object) -> dict[str, list[str]]:
    if not isinstance(value, dict):
        raise QuernError(f'expected a table, such as {{ UCX_TLS = "rc" }}, not {value!r}')
    return {variable_name(name): _several(setting_value)(words) for name, words in value.items()}


def _command(value: object) -> list[str]:
    if not isinstance(value, list):
        raise QuernError(f'expected a list of words, such as ["./solver", "-n", 8], not {value!r}')
    return _several(lambda word: _flag(setting_value(word)))(value)


def _expression(groups: int | None) -> Callable[[object], str]:
    def read(value: object) -> str:
        try:
            found = re.compile(one_line(value)).groups
        except (re.error, RecursionError, OverflowError) as error:
            raise QuernError(f"not a regular expression: {error}") from None
        if groups not in (None, found):
            raise QuernError("it needs one group in parentheses, round the number")
        return str(value)

    return read


def _unit(value: object) -> str:
    if cost_of(1, one_line(value)) is None:
        raise QuernError(f"expected s, ms, us, ns, or a rate such as GB/s, not {value!r}")
    return str(value)


def _cuda(value: object) -> Table:
    table = checked(value, READERS)
    if fixed := table.keys() & {"name", "backend", "cuda"}:
        raise QuernError(f"'{min(fixed)}' cannot depend on the back end")
    return table


READERS: Readers = {
    "name": one_line,
    "deck": one_line,
    "program": one_line,
    "rules": _choice("ats5"),
    "command": _command,
    "pattern": _expression(groups=1),
    "unit": _unit,
    "verify": _expression(groups=None),
    "variables": _variables,
    "sweep": _variables,
    "zip": _zipped,
    "environment": _environment,
    "backend": _several(_choice(*BACKENDS)),
    "variant": _several(deck_word),
    "ranks": _several(_count_or_auto),
    "threads": _several(_count_or_auto),
    "nodes": _several(_count_or_auto),
    "ranks_per_node": _several(_count),
    "gpus_per_node": _count,
    "flags": _several(_flag),
    "samples": _count,
    "repeats": _count,
    "time_limit": _seconds,
    "runs": _choice("last", "all"),
    "figure": one_line,
    "phase": one_line,
    "judge": _several(one_line),
    "grow": _several(variable_name),
    "per": _choice("job", "node", "gpu", "core"),
    "peers": _several(_peer),
    "cuda": _cuda,
}


def merged(under: Table, over: Table) -> Table:
    """Tables within the two are merged too."""
    table = under | over
    for key in under.keys() & over.keys():
        if isinstance(over[key], dict):
            table[key] = merged(under[key], over[key])
    return table


def _named(entry: Table) -> Table:
    if "rules" in entry:
        if stray := entry.keys() & {"command", "pattern", "unit", "verify", "peers", "grow"}:
            raise QuernError(f"'{min(stray)}' does not go with rules")
        return {"name": entry["rules"], "program": "sparta_scan"} | entry
    if ("deck" in entry) == ("command" in entry):
        raise QuernError("it needs a deck, or else a command")
    if "deck" in entry and (stray := entry.keys() & {"pattern", "unit", "verify"}):
        raise QuernError(f"'{min(stray)}' goes with a command, not with a deck")
    return {"name": entry.get("deck") or entry["command"][0]} | entry


def entries_of(document: Table) -> Iterator[Table]:
    """Each [[case]], over the defaults."""
    for key in document.keys() - {"defaults", "case"}:
        raise QuernError(unknown("table", key, ("defaults", "case")))
    cases = document.get("case")
    if not isinstance(cases, list) or not cases:
        raise QuernError("a suite needs at least one [[case]]")
    place = "[defaults]"
    try:
        defaults = checked(document.get("defaults", {}), READERS)
        for number, given in enumerate(cases, 1):
            place = f"case {number}"
            yield _named(merged(defaults, checked(given, READERS)))
    except QuernError as error:
        raise QuernError(f"{place}: {error}") from None
