"""`screen`, on nodes that are only names and whose times are dictated."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from quern.analysis.outliers import standings
from quern.commands.screen import pairings
from quern.output.screening import screen_lines, screen_status
from quern.tests.folders import made_up


@pytest.fixture
def screen(quern, suite):
    """`slow` and `broken` are shell patterns of the hosts that a launch is on."""

    def call(hosts, slow="none", broken="none", status=1):
        script = f"case $ON in {broken}) exit 9;; {slow}) t=1.3;; *) t=1;; esac; echo FOM t $t s"
        node = {"name": "node", "command": ["sh", "-c", script], "repeats": 3}
        flags = suite(node, node | {"name": "link", "ranks": 2, "nodes": 2})
        flags += ["--launcher", "env R={ranks} ON={hosts}", "--hosts", hosts, "--out", "out"]
        return quern("screen", *flags, status=status).out.splitlines()[-1]

    return call


@pytest.mark.parametrize(
    ("hosts", "keys", "verdict"),
    [
        ("a,b,c,d,e", {"status": 0}, "PASS: no outlier among 5 nodes, 5 pairs"),
        ("a,b,c,d,e", {"slow": "c"}, "FAIL: node c"),
        ("a,b,c,d", {"slow": "a|d"}, "FAIL: node a, node d"),
        ("a,b", {"slow": "a"}, "FAIL: node a"),
        ("a,b,c,d,e", {"slow": "b,c"}, "FAIL: pair b and c"),
        ("a,b,c,d,e", {"slow": "e,?|?,e"}, "FAIL: node e"),
        ("a,b,c", {"broken": "*b*"}, "FAIL: node b"),
        ("a", {"status": 125}, "INCONCLUSIVE: it takes two"),
    ],
)
def test_the_outliers_are_named(screen, hosts, keys, verdict):
    last = screen(hosts, **keys)
    assert last == verdict or keys.get("status") == 125 and last.startswith(verdict)


def test_the_report_of_a_screen_opens_with_its_outliers(quern, screen):
    screen("a,b,c", slow="b")
    quern("report", "out")
    assert '<section class="bad"><h2>FAIL: node b' in Path("report.html").read_text()


def test_the_nodes_run_at_once(quern, suite):
    """Each waits until all have started."""
    script = (
        "touch ../$ON.up; until [ -e ../a.up -a -e ../b.up ]; do sleep 0.01; done; echo FOM t 1 s"
    )
    flags = suite({"name": "node", "command": ["sh", "-c", script], "time_limit": 20})
    quern("screen", *flags, "--launcher", "env R={ranks} ON={hosts}", "--hosts", "a,b")


@pytest.mark.parametrize("count", [3, 4, 5, 8, 11])
def test_each_node_has_two_partners_and_one_at_a_time(count):
    rounds = pairings([str(n) for n in range(count)])
    assert all(len(set(itertools.chain(*pairs))) == 2 * len(pairs) for pairs in rounds)
    pairs = {frozenset(pair) for pair in itertools.chain(*rounds)}
    assert all(sum(str(n) in pair for pair in pairs) == 2 for n in range(count))


def test_a_node_that_only_looks_slow_is_no_pass():
    times = {"a": [1, 1.5, 0.7], "b": [1.4, 2.1, 1]}
    results = made_up({node: {"triad": own} for node, own in times.items()}, problem="limits")
    results.everything[:] = [
        replace(one, case=replace(one.case, hosts=[one.name])) for one in results.everything
    ]
    assert screen_status(standings(results, 0.1)) == 125


def test_one_slow_gpu_among_hundreds_that_differ_a_little_is_named():
    rng = np.random.default_rng(1)
    results = made_up({f"n{n}": {"triad": rng.lognormal(0, 0.02, 5)} for n in range(64)})
    for number, one in enumerate(results.everything):
        levels = rng.lognormal(0, 0.02, 4) * [1, 1, 1.3 if number == 9 else 1, 1]
        for run in one.runs:
            times = levels * rng.lognormal(0, 0.02, 4)
            run.phases["triad"].gpu_seconds.update({f"GPU-{n}": t for n, t in enumerate(times)})
        case = replace(one.case, problem="limits", hosts=[one.case.name])
        results.everything[number] = replace(one, case=case)
    found = standings(results, 0.1)
    assert (screen_status(found), screen_lines(found)[-1]) == (1, "FAIL: GPU-2 of n9")
