"""Results folders: reading the one that a test filled, and making up others from their times."""

import json
from pathlib import Path

import numpy as np

from quern.case import Case
from quern.results.folder import Launch, Outcome
from quern.results.measurements import Measurement, Results
from quern.results.record import Phase, Run

RUN = ["run", "--no-limits", "--out", "out"]


def launches():
    cases = json.loads(Path("out/quern.json").read_text())["cases"]
    return {c["case"]["name"]: [one["outcome"] for one in c["launches"]] for c in cases}


def made_up(cases, title="run", **keys):
    """`cases` has, by name and then by phase, each launch's samples. The first phase is the main."""
    found = []
    for name, phases in cases.items():
        runs = [
            Run({phase: Phase(np.atleast_1d(np.array(s, float))) for phase, s in zip(phases, one)})
            for one in zip(*phases.values())
        ]
        case = Case(name, "app", "in.app", phase=next(iter(phases)), repeats=1, **keys)
        found.append(Measurement(case, "", [Launch(Outcome.PASS)] * len(runs), runs))
    return Results(Path(title), title, "", found)
