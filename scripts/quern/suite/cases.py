"""A suite's entries, as the cases that they make on a machine."""

import itertools
import math
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from quern.case import Case
from quern.errors import QuernError, unknown
from quern.paths import anchored_if_a_path
from quern.running.machine import Machine, Placement, Wish
from quern.suite.keys import entries_of, merged
from quern.suite.sizes import count_of, grown
from quern.toml_file import Table, read_toml

CASE_LIMIT = 10_000
PASSED_ON = ("flags", "samples", "repeats", "time_limit", "runs", "figure", "phase", "judge")
WRITING_FLAGS = ("-log", "-l", "-screen", "-sc")
WRITING_COMMANDS = r"^\s*(?:dump|write_\w+|restart|log|print)\s.*"
OF_COMMANDS = ("pattern", "unit", "verify")


def shipped_suites(inputs: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(inputs.glob("suites/*.toml"))}


def _combinations(lists: dict[str, list[str]]) -> Iterator[dict[str, str]]:
    return (dict(zip(lists, values, strict=True)) for values in itertools.product(*lists.values()))


def _sweeps(settings: Table, fixed: Sequence[str]) -> Iterator[dict[str, str]]:
    """The values of the swept variables for each case. Those that a flag has fixed are left out."""
    crossed, zipped = (
        {name: values for name, values in settings.get(key, {}).items() if name not in fixed}
        for key in ("sweep", "zip")
    )
    rows = dict.fromkeys(zip(*zipped.values(), strict=True)) or [()]
    for values in _combinations(crossed):
        yield from (values | dict(zip(zipped, row, strict=True)) for row in rows)


def _placements(machine: Machine, backend: str, settings: Table) -> dict[Placement, list[str]]:
    """Each with the parts of a case's name that tell it from the others."""
    defaults = {"ranks": "auto", "threads": "auto", "nodes": 0, "ranks_per_node": 0}
    wanted: dict[str, list[Any]] = {key: settings.get(key, [v]) for key, v in defaults.items()}
    if math.prod(map(len, wanted.values())) > CASE_LIMIT:
        raise QuernError(f"a suite may have at most {CASE_LIMIT} cases")
    varied = {key for key, values in wanted.items() if len(values) > 1}
    found = {}
    for ranks, threads, nodes, each in itertools.product(*wanted.values()):
        wish = Wish(ranks, threads, nodes, each, settings.get("gpus_per_node", 0))
        place = machine.place(backend, wish)
        parts = [f"{place.ranks}x{place.threads}"] * bool(varied - {"nodes"})
        spread = "nodes" in varied or "ranks_per_node" in varied and ranks != "auto"
        found[place] = parts + [f"nodes={place.nodes}"] * spread
    return found


@dataclass(frozen=True)
class Suite:
    path: Path
    inputs: Path
    entries: list[Table]

    @staticmethod
    def read(name: str, inputs: Path) -> "Suite":
        """`name` is a file, or a suite that ships in `inputs`."""
        shipped = shipped_suites(inputs)
        path = shipped.get(name, Path(name))
        if not path.exists():
            raise QuernError(
                unknown("suite", name, shipped)
                if shipped and not path.suffix
                else f"{name}: no such file, nor a suite in {inputs / 'suites'}"
            )
        try:
            return Suite(path.absolute(), inputs, list(entries_of(read_toml(path, mebibytes=1))))
        except QuernError as error:
            raise QuernError(f"{path}: {error}") from None

    def expand(
        self, machine: Machine, over: Table, placed: bool = True
    ) -> list[tuple[Case, Table]]:
        """Each case, with its settings. Unless `placed`, it is left on one core, as sized."""
        every = (pair for e in self.entries for pair in self._cases(e, machine, over, placed))
        pairs = list(itertools.islice(every, CASE_LIMIT + 1))
        if len(pairs) > CASE_LIMIT:
            raise QuernError(f"{self.path}: a suite may have at most {CASE_LIMIT} cases")
        for name, uses in Counter(case.name for case, _ in pairs).most_common(1):
            if uses > 1:
                raise QuernError(f"{self.path}: {uses} cases are called '{name}'; name them apart")
        return pairs

    def _deck(self, name: str) -> Path:
        for folder in (self.path.parent, self.inputs):
            if (folder / name).is_file():
                return folder / name
        raise QuernError(f"no deck '{name}' beside the suite, nor in {self.inputs}")

    def _users_deck(self, settings: Table, given: list[str]) -> str:
        """The one that --var names, else the entry's. A case without one can still be listed."""
        if not given:
            return str(self._deck(settings["deck"])) if "deck" in settings else ""
        path = Path(given[0]).expanduser()
        if not path.is_file():
            raise QuernError(f"the deck '{given[0]}' is not a file")
        return str(path.absolute())

    def _users_program(self, name: str) -> str:
        found = shutil.which(self.path.parent / name if "/" in name else name)
        if not found:
            place = "beside the suite" if "/" in name else "on PATH"
            raise QuernError(f"there is no program '{name}' {place}")
        return str(Path(found).absolute())

    def _base(self, settings: Table, backend: str) -> Case:
        """What all the entry's cases share."""
        given = {key: settings[key] for key in (*PASSED_ON, *OF_COMMANDS) if key in settings}
        case = Case(settings["name"], "", "", settings.get("variables", {}), backend, **given)
        if command := settings.get("command"):
            program, deck = command[0], ""
        elif rules := settings.get("rules"):
            variables = dict(case.variables)
            program, deck = (
                settings["program"],
                self._users_deck(settings, variables.pop("deck", [])),
            )
            case = replace(case, rules=rules, variables=variables)
        else:
            deck = str(self._deck(settings["deck"]))
            program = settings.get("program", Path(deck).parent.name)
        paths = {program: self._users_program(program)} if command or "/" in program else {}
        return replace(case, program=program, deck=deck, command=command or [], paths=paths)

    def _variations(self, base: Case, settings: Table, over: Table) -> Iterator[Case]:
        """A name holds only what varies, so that it is the same on another machine."""
        variants, variables = settings.get("variant", [""]), settings.get("environment", {})
        for swept in _sweeps(settings, list(over.get("variables", {}))):
            for environment in _combinations(variables):
                varied = {n: v for n, v in environment.items() if len(variables[n]) > 1}
                named = [f"{n}={v}" for n, v in (*swept.items(), *varied.items())]
                problem = "/".join([base.name, *named])
                for variant in variants:
                    yield replace(
                        base,
                        name="/".join([problem, *[variant] * (len(variants) > 1)]),
                        problem=problem,
                        variant=variant,
                        variables=base.variables | {n: [v] for n, v in swept.items()},
                        environment=environment,
                    )

    def _cases(
        self, entry: Table, machine: Machine, over: Table, placed: bool
    ) -> Iterator[tuple[Case, Table]]:
        asked = merged(entry, over).get("backend", ["auto"])
        backends = dict.fromkeys(map(machine.backend, asked))
        try:
            for backend in backends:
                special = entry.get("cuda", {}) if backend == "cuda" else {}
                settings = _overridden(merged(entry, special), over)
                asks = settings if placed else {"ranks": [1], "threads": [1]}
                placements = _placements(machine, backend, asks)
                for one in self._variations(self._base(settings, backend), settings, over):
                    for place, parts in placements.items():
                        name = "/".join([one.name, *[backend] * (len(backends) > 1), *parts])
                        case = _sized(place.of(replace(one, name=name)), asks)
                        yield with_paths(_with_known_names(case), over, self.path.parent), settings
        except QuernError as error:
            raise QuernError(f"{self.path}: {entry['name']}: {error}") from None


def _outputs(case: Case) -> set[str]:
    """The words that name files to write. Those stay in the case's folder, and replace nothing."""
    flagged = {word for flag, word in itertools.pairwise(case.flags) if flag in WRITING_FLAGS}
    if not case.deck or not any(re.search("[./]", w) for v in case.variables.values() for w in v):
        return flagged
    deck = Path(case.deck).read_text(errors="replace").replace("&\n", " ")
    lines = " ".join(re.findall(WRITING_COMMANDS, deck, re.MULTILINE))
    names = {long or short for long, short in re.findall(r"\$(?:\{(\w+)\}|(\w))", lines)}
    return flagged.union(*(case.variables.get(name, ()) for name in names))


def with_paths(case: Case, over: Table, beside: Path) -> Case:
    """A flag's paths are from the working folder, and the suite's from its own."""
    flagged = [*over.get("variables", {}).values(), *over.get("environment", {}).values()]
    words = [*case.flags, *case.command[1:], *case.environment.values()]
    paths, outputs = {}, _outputs(case)
    for word in set(itertools.chain(words, *case.variables.values())) - outputs:
        folder = Path.cwd() if [word] in flagged else beside
        if (whole := anchored_if_a_path(word, folder)) != word:
            paths[word] = whole
    return replace(case, paths=dict(sorted(paths.items())) | case.paths)


def _overridden(settings: Table, over: Table) -> Table:
    """A size that a flag gives is the whole problem's, and its ranks replace the suite's spread."""
    if over.get("variables", {}).keys() & set(settings.get("grow", [])):
        settings = settings | {"per": "job"}
    if "ranks" in over:
        settings = {k: v for k, v in settings.items() if k not in ("nodes", "ranks_per_node")}
    return merged(settings, over)


def _sized(case: Case, settings: Table) -> Case:
    per = settings.get("per", "job")
    return case if per == "job" else grown(case, settings.get("grow", []), count_of(case, per))


def _with_known_names(case: Case) -> Case:
    """Fails early on a {name} in a command that stands for nothing."""
    for name in re.findall(r"\{(\w+)\}", " ".join(case.command)):
        if name not in (known := ["ranks", "threads", "nodes", *case.variables]):
            raise QuernError(f"command: {unknown('variable', name, known)}")
    return case
