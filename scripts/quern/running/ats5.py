"""The ATS-5 benchmark of SPARTA: the edits that its rules allow, its figure, and its conditions."""

import math
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import harmonic_mean

from quern.case import Case
from quern.errors import QuernError, unknown
from quern.results.folder import Launch, Outcome
from quern.running.progress import tell

FIGURE, UNIT = "ats5", "Mparticle-step/node/s"
WINDOW = (300.0, 600.0)  # seconds into the loop
LEAST_MEMORY = 0.5
SMALLEST_LENGTH = 0.1  # the box must hold the cylinder, which does not grow with it
BODY_AREA = math.pi * 0.5**2 / (10.1 * 10.2)  # which holds no gas, as a share of the box at L = 1

# What is chosen for the user has a margin over the rules, since the flow changes as it runs.
MEMORY_AIM = 1.12
LOOP_AIM = 1.2
TRIAL_LIMIT = 8

EDITABLE = {
    "L": r"variable[ \t]+L[ \t]+equal",
    "ppc": r"variable[ \t]+ppc[ \t]+equal",
    "stats": "stats",
    "run": "run",
}
HEADING = "Step CPU Np Natt Ncoll Maxlevel"

Edits = dict[str, str]


def edited(deck: str, edits: Edits) -> str:
    """The deck with those values. Its other bytes stay as they are."""
    for name, start in EDITABLE.items():
        line = re.compile(rf"^([ \t]*{start}[ \t]+)[^\s#]+", re.MULTILINE)
        if (count := len(line.findall(deck))) != 1:
            raise QuernError(f"not ATS-5's in.cylinder: {count} lines set {name}, in place of one")
        if name in edits:
            deck = line.sub(rf"\g<1>{edits[name]}", deck)
    return deck


def _text(case: Case) -> str:
    return Path(case.deck).read_bytes().decode(errors="surrogateescape")


def given_edits(case: Case) -> Edits:
    """Those that the user has fixed. Fails on whatever would stop the case from starting."""
    if not case.deck:
        raise QuernError(
            f"{case.name}: this benchmark's deck is not part of Quern; give --var deck=PATH, where "
            "PATH is SPARTA's examples/cylinder/in.cylinder, with its data files beside it"
        )
    edits = {name: " ".join(words) for name, words in case.variables.items() if words != ["auto"]}
    for name, word in edits.items():
        if name not in EDITABLE:
            raise QuernError(f"{case.name}: {unknown('variable', name, ['deck', *EDITABLE])}")
        if name != "L" and not re.fullmatch(r"[1-9][0-9]*", word):
            raise QuernError(f"{case.name}: {name} must be a positive whole number, not '{word}'")
        if name == "L" and not (re.fullmatch(r"\d+\.?\d*", word) and float(word) > SMALLEST_LENGTH):
            raise QuernError(f"{case.name}: L must be above {SMALLEST_LENGTH}, unlike '{word}'")
    try:
        edited(_text(case), edits)
    except QuernError as error:
        raise QuernError(f"{case.deck}: {error}") from None
    return edits


def copy_name(case: Case) -> str:
    return f"{Path(case.deck).name}.edited"


def write_copy(case: Case, edits: Edits, folder: Path) -> None:
    """With the data files that it names, so that the folder shows exactly what was run."""
    deck, source = edited(_text(case), edits), Path(case.deck).parent
    for name in re.findall(
        r"^\s*(?:species|read_surf|collide\s+\S+\s+\S+)\s+(\S+)", deck, re.MULTILINE
    ):
        if "/" not in name and (source / name).is_file():
            shutil.copyfile(source / name, folder / name)
    (folder / copy_name(case)).write_bytes(deck.encode(errors="surrogateescape"))


@dataclass(frozen=True)
class Log:
    seconds: float
    step_seconds: float  # between the last two rows, so without the cost of the first steps
    rates: list[float]  # of the rows within the window, in millions of particle-steps a second
    used: float  # MB over all ranks
    free: float  # MB on the fullest node or GPU

    @staticmethod
    def read(text: str) -> "Log":
        loop = re.search(rf"^{HEADING} *$(.*?)^Loop time of (\S+)", text, re.MULTILINE | re.DOTALL)
        used = re.search(r"^Memory: (\S+) MB in use", text, re.MULTILINE)
        free = re.search(r"^Memory left: (\S+) MB", text, re.MULTILINE)
        row = r"^ *(\d+) +([\d.e+-]+) +(\d+)(?: +\d+){3} *$"
        rows = [
            list(map(float, one)) for one in re.findall(row, loop[1] if loop else "", re.MULTILINE)
        ]
        if not (loop and used and free and len(rows) > 1):
            raise QuernError(f"it printed no whole run under the heading '{HEADING}'")
        rates = [n * step / cpu / 1e6 for step, cpu, n in rows if WINDOW[0] < cpu < WINDOW[1]]
        pace = (rows[-1][1] - rows[-2][1]) / (rows[-1][0] - rows[-2][0])
        return Log(float(loop[2]), pace, rates, float(used[1]), float(free[1]))

    def memory_share(self, case: Case) -> float:
        nodes = max(1, case.nodes)
        gpus = min(case.ranks, nodes * case.gpus_per_node or case.ranks)
        each = self.used / (gpus if case.backend == "cuda" else nodes)
        return each / (each + self.free)


def chosen_edits(case: Case, trial: Callable[[Edits], Log]) -> Edits:
    """Finds by short runs the L, run and stats that the user has left open."""
    given = given_edits(case)
    if {"L", "run"} <= given.keys():
        return given
    length = float(given.get("L", 1.2 * SMALLEST_LENGTH * math.sqrt(max(1, case.nodes))))
    steps, aim = 10, MEMORY_AIM * LEAST_MEMORY
    for _ in range(TRIAL_LIMIT):
        edits = {"L": f"{length:.3f}"} | given
        tell(f"{case.name}: a trial of {steps} steps with L = {edits['L']}")
        log = trial(edits | {"stats": str(math.ceil(steps / 2)), "run": str(steps)})
        step_seconds, share = log.step_seconds, log.memory_share(case)
        if "L" not in given and share < (LEAST_MEMORY + aim) / 2:
            length = math.sqrt((length**2 - BODY_AREA) * aim / share + BODY_AREA)
        elif "run" not in given and log.seconds < WINDOW[1] / 30:
            steps = math.ceil(WINDOW[1] / 20 / step_seconds)
        else:
            break
    every = next((n for n in (100, 10) if n * step_seconds < WINDOW[0] / 10), 1)
    steps = every * math.ceil(LOOP_AIM * WINDOW[1] / step_seconds / every)
    edits |= {"stats": str(every), "run": str(steps)} | given
    tell(f"{case.name}: " + ", ".join(f"{name} = {value}" for name, value in edits.items()))
    return edits


def judged(case: Case, launch: Launch, text: str) -> Launch:
    """A launch with right answers, as the rules see it. One that breaks any has no figure."""
    try:
        log = Log.read(text)
    except QuernError as error:
        return Launch(Outcome.ERROR, str(error))
    share, faults = log.memory_share(case), []
    if log.seconds < WINDOW[1]:
        faults.append(f"the loop took {log.seconds:g} s, under {WINDOW[1]:g} (raise run)")
    elif not log.rates:
        faults.append(
            f"no line of stats is between {WINDOW[0]:g} and {WINDOW[1]:g} s (lower stats)"
        )
    if share < LEAST_MEMORY:
        faults.append(f"{share:.1%} of the memory was in use, under {LEAST_MEMORY:.0%} (raise L)")
    figure = harmonic_mean(log.rates) / max(1, case.nodes) if log.rates else 0
    if faults:
        aside = f"; the figure would be {figure:.6g} {UNIT}" * bool(figure)
        return Launch(Outcome.ERROR, f"void by ATS-5's rules: {', and '.join(faults)}{aside}")
    message = (
        f"ATS-5's rules are met: {figure:.6g} {UNIT} from {len(log.rates)} lines of stats, "
        f"a loop of {log.seconds:g} s, and {share:.1%} of the memory in use"
    )
    return replace(launch, message=message, figures={FIGURE: figure}, units={FIGURE: UNIT})
