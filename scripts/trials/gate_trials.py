"""Measures how often the gate is right, on real runs (docs/gate.md has the figures).

    python3 scripts/trials/gate_trials.py build/release OUT compare
    python3 scripts/trials/gate_trials.py build/release OUT ab-same & ... ab-slow

Runs that are already in OUT are judged again, and not made again.
"""

import argparse
import os
import re
import shlex
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

RECIPE = ("run", "--max-time", "90")
FACTORS = (1.5, 3)
SMALL_SUITE = """
[defaults]
ranks = 1
threads = 1

[[case]]
name = "gemm"
deck = "gemm_batched/in.gemm"
variables = { m = 8, n = 8, k = 8, batch = 20000 }

[[case]]
name = "qr"
deck = "gram_schmidt/in.qr"
variables = { rows = 32768, cols = 16 }

[[case]]
name = "fem"
deck = "fem_box/in.minife"
variables = { nx = 24, ny = 24, nz = 24, operator = "csr", precond = "none", tol = 0, maxit = 50 }
figure = "solve_time"
"""


class Trials:
    def __init__(self, build: Path, out: Path, count: int) -> None:
        self.build, self.out, self.count = build.resolve(), out.resolve(), count
        self.library = self.build / "tests/libhindrance.so"
        out.mkdir(parents=True, exist_ok=True)

    def quern(self, *words: object) -> tuple[int, str]:
        command = [str(word) for word in (self.build / "bin/quern", *words)]
        reply = subprocess.run(command, capture_output=True, text=True, check=False)
        if reply.returncode not in (0, 1, 125):
            raise SystemExit(reply.stderr)
        return reply.returncode, reply.stdout

    def run(self, name: str, suite: str) -> Path:
        folder = self.out / name
        if not folder.exists():
            folder.with_suffix(".toml").write_text(suite)
            self.quern(*RECIPE, "--suite", folder.with_suffix(".toml"), "--out", folder)
        return folder

    def compare(self) -> Iterator[str]:
        """Plain and slowed runs alternate. Each is judged by the plain one before it."""
        smoke = (self.build / "share/quern/inputs/suites/smoke.toml").read_text()
        names = re.findall(r'^name = "(.*)"', smoke, re.MULTILINE)
        base = self.run("plain00", smoke)
        for trial in range(self.count):
            slowed = {names[(trial + 3 * n) % len(names)]: f for n, f in enumerate(FACTORS)}
            suite = smoke
            for name, factor in slowed.items():
                added = (
                    f'environment = {{ LD_PRELOAD = "{self.library}", HINDER_FACTOR = {factor} }}'
                )
                suite = suite.replace(f'name = "{name}"\n', f'name = "{name}"\n{added}\n')
            named = _alarms(self.quern("compare", base, self.run(f"slowed{trial:02}", suite))[1])
            for name, factor in slowed.items():
                yield f"{factor} times slower: {'caught' if name in named else 'missed'}"
            if named - slowed.keys():
                yield "another case was named beside those"
            base, before = self.run(f"plain{trial + 1:02}", smoke), base
            yield f"unchanged: status {self.quern('compare', before, base)[0]}"

    def _install(self, name: str, factor: float) -> Path:
        """One whose CSR product takes `factor` times as long."""
        prefix = self.out / name
        (prefix / "bin").mkdir(parents=True)
        (prefix / "share").symlink_to(self.build / "share")
        settings = f"KOKKOS_TOOLS_LIBS={shlex.quote(str(self.library))} HINDER_KERNEL='tuned_product {factor}'"
        for program in (self.build / "bin").iterdir():
            wrapper = prefix / "bin" / program.name
            wrapper.write_text(f'#!/bin/sh\n{settings} exec {shlex.quote(str(program))} "$@"\n')
            wrapper.chmod(0o755)
        return prefix

    def ab(self, factor: float) -> Iterator[str]:
        stem = f"ab{factor}-{os.getpid()}"
        base, new = self._install(f"{stem}-base", 1), self._install(f"{stem}-new", factor)
        (suite := self.out / f"{stem}.toml").write_text(SMALL_SUITE)
        flags = ("--suite", suite, "--launcher", "none", "--max-time", 60, "--base", base)
        for trial in range(self.count):
            out = self.out / f"{stem}-{trial:02}"
            status, text = self.quern("ab", *flags, "--new", new, "--out", out)
            named = re.findall(r"^REGRESSION ([^:]+)", text, re.MULTILINE)
            yield f"status {status} {'; '.join(named)}"


def _alarms(text: str) -> set[str]:
    return set(re.findall(r"^REGRESSION ([^,:]+)", text, re.MULTILINE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder, with its tests")
    parser.add_argument("out", type=Path)
    parser.add_argument("series", choices=("compare", "ab-same", "ab-slow"))
    parser.add_argument("--trials", type=int, default=20)
    args = parser.parse_args()
    trials, tally = Trials(args.build, args.out, args.trials), Counter[str]()
    factor = {"ab-same": 1, "ab-slow": 1.15}.get(args.series)
    for outcome in trials.ab(factor) if factor else trials.compare():
        print(outcome, flush=True)
        tally[outcome] += 1
    print("", *(f"{count:3} {outcome}" for outcome, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
