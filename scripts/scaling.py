#!/usr/bin/env python3
"""Count the apps' messages and memory under SimGrid, and model their efficiency on many ranks."""

import argparse
import os
import re
import sys
import tomllib
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from simulated.bounds import BOUNDS, SERIES, excesses
from simulated.cases import CASES, Case, count
from simulated.counts import Counts
from simulated.model import Link, Step, efficiency

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/scaling.md"
MODELLED_RANKS = (1000, 100_000)

Counted = Sequence[tuple[Case, Counts, Counts]]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head, *body = (f"| {' | '.join(cells)} |\n" for cells in [headings, *rows])
    return head + "|---" * len(headings) + "|\n" + "".join(body)


def pairs(few: Sequence[float], many: Sequence[float]) -> list[str]:
    def shown(value: float) -> str:
        return f"{value:,.0f}" if value >= 100 else f"{round(value, 1):g}"

    return [f"{shown(a)}; {shown(b)}" for a, b in zip(few, many, strict=True)]


def counts_text(counted: Counted) -> str:
    names = ("Peers", "Exchanges", "Sends", "Bytes sent", "Collective rounds", "Collective bytes")
    steps = (
        [f"`{case.name}`", *pairs(few.step, many.step)] for case, few, many in counted if case.step
    )
    jobs = (
        [f"`{case.name}`", *pairs(*((*one.job.traffic(), one.job.memory / 1e3) for one in both))]
        for case, *both in counted
    )
    _, few, many = counted[0]
    return "\n".join(
        [
            f"Each cell gives {few.ranks} ranks, and then {many.ranks}.\n",
            table(("A step", *names), steps),
            table(("The whole job", *names, "Memory, kB"), jobs),
        ]
    )


def model_text(counted: Counted, inputs: dict[str, Any]) -> str:
    links = {name: Link(**given) for name, given in inputs["links"].items()}
    steps = {name: Step(**given) for name, given in inputs["steps"].items()}
    measured = []
    for name, link in links.items():
        times = (f"{1e6 * seconds:.3g} µs" for seconds in (link.halo, link.round))
        measured.append([name, *times, f"{link.bandwidth:.3g} GB/s", link.source])
    columns = [(name, ranks) for name in links for ranks in MODELLED_RANKS]
    rows = []
    for case, few, many in counted:
        if step := steps.get(case.name):
            given = few, many, case.share, step
            cells = (f"{efficiency(*given, links[name], ranks):.0%}" for name, ranks in columns)
            share, time = f"{step.share:,} {step.of}", f"{1e6 * step.seconds:,.0f} µs"
            rows.append([f"`{case.name}`", share, time, *cells])
    headings = ["Modelled efficiency", "A rank's share", "`step`"]
    headings += [f"{name}, {ranks:,} ranks" for name, ranks in columns]
    link_headings = ("Link", "`halo`", "`round`", "`bandwidth`", "Measured by")
    return table(link_headings, measured) + "\n" + table(headings, rows)


def replace_part(page: str, name: str, text: str) -> str:
    part = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    return part.sub(lambda _: f"\n{text}\n", page, count=1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build/release", metavar="DIR")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--quick", action="store_true", help="only the counts, on up to 64 ranks")
    add("--write", action="store_true", help="put the tables in docs/scaling.md")
    args = parser.parse_args()
    if not (args.build / "tests/ring_simulated").is_file():
        parser.error(f"install SimGrid, and build the target `simulated` in {args.build}")
    inputs = tomllib.loads((ROOT / "scripts/simulated/model.toml").read_text())

    def count_series(case: Case) -> list[Counts]:
        return [count(case, args.build, side) for side in SERIES[64 if args.quick else 512]]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        series = list(zip(CASES, pool.map(count_series, CASES), strict=True))
    counted = [(case, counts[-2], counts[-1]) for case, counts in series]
    counts, model = counts_text(counted), "" if args.quick else model_text(counted, inputs)
    print(counts, model, sep="\n")
    if args.write:
        PAGE.write_text(
            replace_part(replace_part(PAGE.read_text(), "counts", counts), "model", model)
        )
    grown = [f"{c.name}: {one}" for c, runs in series for one in excesses(runs, BOUNDS[c.name])]
    print(*grown or ["Nothing grows beyond its bound."], sep="\n")
    return 1 if grown else 0


if __name__ == "__main__":
    sys.exit(main())
