"""Suite files: TOML in, cases out."""

import itertools
import math
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quern.case import Case
from quern.errors import QuernError, unknown
from quern.running.machine import Machine

FILE_LIMIT = 1 << 20
CASE_LIMIT = 10_000
BACKENDS = ("auto", "serial", "openmp", "cuda", "check")

Table = dict[str, Any]


def _text(value: object) -> str:
    if not isinstance(value, str) or not value or not value.isprintable():
        raise QuernError(f"expected text on one line, not {value!r}")
    return value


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
    return _text(value)


def deck_word(value: object) -> str:
    """A variable's value, which neither the launcher nor the program can take for a flag."""
    if isinstance(value, float) and not math.isfinite(value):
        raise QuernError(f"expected a finite number, not {value}")
    word = _flag(str(value) if type(value) in (int, float) else value)
    if re.match(r"-[^\d.]", word):
        raise QuernError(f"'{word}' would be taken for a flag")
    return word


def variable_name(value: object) -> str:
    if not re.fullmatch(r"\w+", _text(value), re.ASCII):
        raise QuernError(f"a variable's name has letters, digits and _ only, unlike {value!r}")
    return str(value)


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


def _cuda(value: object) -> Table:
    table = _settings(value)
    if fixed := table.keys() & {"name", "backend", "cuda"}:
        raise QuernError(f"'{min(fixed)}' cannot depend on the back end")
    return table


READERS: dict[str, Callable[[object], Any]] = {
    "name": _text,
    "deck": _text,
    "program": _text,
    "variables": _variables,
    "sweep": _variables,
    "backend": _several(_choice(*BACKENDS)),
    "variant": _several(deck_word),
    "ranks": _several(_count_or_auto),
    "threads": _several(_count_or_auto),
    "flags": _several(_flag),
    "samples": _count,
    "repeats": _count,
    "time_limit": _seconds,
    "runs": _choice("last", "all"),
    "figure": _text,
    "phase": _text,
    "grow": _several(variable_name),
    "peers": _several(deck_word),
    "cuda": _cuda,
}
PASSED_ON = ("flags", "samples", "repeats", "time_limit", "runs", "figure", "phase")


def _settings(given: object) -> Table:
    if not isinstance(given, dict):
        raise QuernError(f"expected a table, not {given!r}")
    table = {}
    for key, value in given.items():
        if key not in READERS:
            raise QuernError(unknown("key", key, READERS))
        try:
            table[key] = READERS[key](value)
        except QuernError as error:
            raise QuernError(f"{key}: {error}") from None
    return table


def merged(under: Table, over: Table) -> Table:
    """Tables within the two are merged too."""
    table = under | over
    for key in under.keys() & over.keys():
        if isinstance(over[key], dict):
            table[key] = merged(under[key], over[key])
    return table


def _likely_cause(text: str, error: tomllib.TOMLDecodeError) -> str:
    place = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(place[1]) - 1 if place else -1]
    causes = {
        "[\u2212\u2013\u2014]": "a typographic minus or dash; use -",
        "[\u2018\u2019\u201c\u201d]": 'typographic quotes; use "',
        "\u00a0": "a no-break space; use a plain one",
        r"=\s*-?\d+,\d": "a decimal comma; use a point",
    }
    found = [cause for pattern, cause in causes.items() if re.search(pattern, line)]
    return f": the line has {found[0]}" if found else ""


def _parse(path: Path) -> Table:
    with path.open("rb") as file:
        data = file.read(FILE_LIMIT + 1)
    if len(data) > FILE_LIMIT:
        raise QuernError("a suite may have at most 1 MiB")
    try:
        text = data.decode("utf-8-sig")
        return tomllib.loads(text)
    except UnicodeDecodeError:
        raise QuernError("not UTF-8, but UTF-16 or the like; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise QuernError(f"{error}{_likely_cause(text, error)}") from None
    except (RecursionError, ValueError):
        raise QuernError("a value is too long or too deeply nested") from None


def _entries(document: Table) -> Iterator[Table]:
    for key in document.keys() - {"defaults", "case"}:
        raise QuernError(unknown("table", key, ("defaults", "case")))
    cases = document.get("case")
    if not isinstance(cases, list) or not cases:
        raise QuernError("a suite needs at least one [[case]]")
    place = "[defaults]"
    try:
        defaults = _settings(document.get("defaults", {}))
        for number, given in enumerate(cases, 1):
            place = f"case {number}"
            entry = merged(defaults, _settings(given))
            if "deck" not in entry:
                raise QuernError("it needs a deck")
            yield {"name": entry["deck"]} | entry
    except QuernError as error:
        raise QuernError(f"{place}: {error}") from None


@dataclass(frozen=True)
class Suite:
    path: Path
    inputs: Path
    entries: list[Table]

    @staticmethod
    def read(name: str, inputs: Path) -> "Suite":
        """`name` is a file, or a suite that ships in `inputs`."""
        shipped = {path.stem: path for path in sorted(inputs.glob("suites/*.toml"))}
        path = shipped.get(name, Path(name))
        if not path.exists():
            raise QuernError(
                unknown("suite", name, shipped)
                if shipped and not path.suffix
                else f"{name}: no such file, nor a suite in {inputs / 'suites'}"
            )
        try:
            return Suite(path.absolute(), inputs, list(_entries(_parse(path))))
        except QuernError as error:
            raise QuernError(f"{path}: {error}") from None

    def expand(self, machine: Machine, overrides: Table) -> list[tuple[Case, Table]]:
        """Each case, with the settings that it came from."""
        every = (pair for e in self.entries for pair in self._cases(e, machine, overrides))
        pairs = list(itertools.islice(every, CASE_LIMIT + 1))
        if len(pairs) > CASE_LIMIT:
            raise QuernError(f"{self.path}: a suite may have at most {CASE_LIMIT} cases")
        name, uses = Counter(case.name for case, _ in pairs).most_common(1)[0]
        if uses > 1:
            raise QuernError(f"{self.path}: {uses} cases are called '{name}'; name them apart")
        return pairs

    def _deck(self, name: str) -> Path:
        for folder in (self.path.parent, self.inputs):
            if (folder / name).is_file():
                return folder / name
        raise QuernError(f"{self.path}: no deck '{name}' beside it, nor in {self.inputs}")

    def _cases(self, entry: Table, machine: Machine, over: Table) -> Iterator[tuple[Case, Table]]:
        asked = merged(entry, over).get("backend", ["auto"])
        backends = dict.fromkeys(map(machine.backend, asked))
        for backend in backends:
            special = entry.get("cuda", {}) if backend == "cuda" else {}
            settings = merged(merged(entry, special), over)
            deck = self._deck(settings["deck"])
            sweep = settings.get("sweep", {})
            sweep = {name: sweep[name] for name in sweep if name not in over.get("variables", {})}
            variants = settings.get("variant", [""])
            wanted = [settings.get(key, ["auto"]) for key in ("ranks", "threads")]
            if math.prod(map(len, wanted)) > CASE_LIMIT:
                raise QuernError(f"{self.path}: a suite may have at most {CASE_LIMIT} cases")
            placements = dict.fromkeys(
                machine.place(backend, *pair) for pair in itertools.product(*wanted)
            )
            axes: list[Iterable[Any]] = [*sweep.values(), variants, placements]
            for *values, variant, (ranks, threads) in itertools.product(*axes):
                swept = dict(zip(sweep, values, strict=True))
                problem = "/".join([settings["name"], *(f"{n}={v}" for n, v in swept.items())])
                # A name holds only what varies, so that it is the same on another machine.
                parts = [problem]
                parts += [variant] * (len(variants) > 1)
                parts += [backend] * (len(backends) > 1)
                parts += [f"{ranks}x{threads}"] * (max(map(len, wanted)) > 1)
                case = Case(
                    name="/".join(parts),
                    program=settings.get("program", deck.parent.name),
                    deck=str(deck),
                    variables=settings.get("variables", {}) | {n: [v] for n, v in swept.items()},
                    backend=backend,
                    variant=variant,
                    ranks=ranks,
                    threads=threads,
                    problem=problem,
                    **{key: settings[key] for key in PASSED_ON if key in settings},
                )
                yield case, settings
