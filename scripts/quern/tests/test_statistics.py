"""The gate's statistics, on seeded samples that look like a shared machine's."""

import numpy as np
import pytest
from scipy import stats

from quern.analysis.findings import Verdict, status_of
from quern.analysis.gate import Rules, compare
from quern.analysis.history import histories
from quern.analysis.ratio import (
    BOTH_ENDS,
    NOTHING,
    level_of,
    paired_ratio,
    ratio_between,
    sharing_variance,
    usual_times,
)
from quern.output.comparison import findings_table, lines_of
from quern.tests.folders import made_up

TRIALS = 60


def launches(rng, count, level=1.0, between=0.02, within=0.02, disturbed=0.1, samples=7):
    """Each launch has a level of its own, and some samples meet interference."""
    shape = (count, samples)
    levels = level * rng.lognormal(0, between, (count, 1))
    bursts = 1 + rng.exponential(0.5, shape) * (rng.random(shape) < disturbed)
    return levels * rng.lognormal(0, within, shape) * bursts


def suite_run(rng, count, slowdown=1, drift=0, between=(0.02,) * 7, **noise):
    """Case 0 has the slowdown."""
    levels = rng.lognormal(0, drift * np.array(between)) * [slowdown, *[1] * (len(between) - 1)]
    times = (launches(rng, count, *pair, **noise) for pair in zip(levels, between, strict=True))
    return made_up({str(number): {"solve": one} for number, one in enumerate(times)})


def trials(count, slowdown, **noise):
    rng = np.random.default_rng(1)
    for _ in range(TRIALS):
        base, new = suite_run(rng, count, **noise), suite_run(rng, count, slowdown, **noise)
        yield compare(base, new, Rules())


def share_of(verdict, count, slowdown, **noise):
    return np.mean([found[0].verdict == verdict for found in trials(count, slowdown, **noise)])


def value_of(cell):
    number, unit = cell.split()
    return float(number) * {"ms": 1e-3, "s": 1, "x": 1}[unit]


def test_without_drift_the_unpaired_test_is_yuens():
    rng = np.random.default_rng(2)
    base, new = rng.normal(0, 0.1, 10), rng.normal(0.1, 0.2, 15)
    ratio = ratio_between(*(level_of(side, trim=BOTH_ENDS) for side in (base, new)), drift=0)
    yuen = stats.ttest_ind(new, base, equal_var=False, trim=0.2)
    assert (ratio.log / ratio.error, ratio.freedom) == pytest.approx((yuen.statistic, yuen.df))


@pytest.mark.parametrize("paired", [False, True])
def test_intervals_hold_the_truth_as_often_as_they_say(paired):
    def ratio(*sides):
        if paired:
            return paired_ratio(*sides)
        return ratio_between(*(level_of(*usual_times(side)) for side in sides), drift=0)

    rng = np.random.default_rng(3)
    pairs = ((launches(rng, 8), launches(rng, 8, 1.2)) for _ in range(300))
    bounds = np.array([ratio(*pair).bounds(0.025) for pair in pairs])
    assert 0.92 <= np.mean((bounds[:, 0] < 1.2) & (bounds[:, 1] > 1.2)) <= 0.995


def test_the_shared_variance_is_that_of_the_population_it_was_drawn_from():
    """Variances from a scaled inverse chi-square of 5 degrees of freedom, as in Smyth's model."""
    rng = np.random.default_rng(5)
    deviations = 0.1 * np.sqrt(5 / rng.chisquare(5, 3000))
    own = [level_of(rng.normal(0, one, 5), trim=NOTHING) for one in deviations]
    shared = sharing_variance(own)[0]
    assert shared.freedom == pytest.approx(4 + 5, abs=0.8)
    assert shared.variance == pytest.approx((4 * own[0].variance + 5 * 0.01) / 9, rel=0.1)


@pytest.mark.parametrize(
    ("count", "noise"),
    [
        (5, {"between": (0.15,) * 7, "within": 0.001}),
        (3, {"between": (0.3, *[0.01] * 6)}),  # it must not borrow the others' steadiness
        (40, {"between": (0.15,) * 7, "drift": 0.25}),
    ],
)
def test_unchanged_code_raises_few_alarms(count, noise):
    assert sum(status_of(found) == 1 for found in trials(count, 1, **noise)) <= 0.05 * TRIALS


def test_five_noisy_launches_catch_a_threefold_slowdown():
    assert share_of(Verdict.REGRESSION, 5, 3, between=(0.15,) * 7, samples=1) == 1


def test_a_slowdown_of_15_percent_is_caught_and_never_passed():
    assert share_of(Verdict.REGRESSION, 10, 1.15) >= 0.95
    assert share_of(Verdict.SAME, 3, 1.15, between=(0.08,) * 3) <= 0.02


def test_a_certain_slowdown_under_the_threshold_passes():
    assert share_of(Verdict.SAME, 30, 1.02, between=(0.005,)) == 1


@pytest.mark.parametrize("slowdown", [1, 2])
def test_two_launches_decide_nothing(slowdown):
    assert share_of(Verdict.INCONCLUSIVE, 2, slowdown, between=(0.02,)) == 1


def test_pairing_removes_a_drift_that_both_sides_share():
    rng = np.random.default_rng(4)
    drift = rng.lognormal(0, 0.3, (10, 1))
    sides = [made_up({"a": {"solve": drift * launches(rng, 10, level)}}) for level in (1, 1.15)]
    assert compare(*sides, Rules(paired=True))[0].verdict == Verdict.REGRESSION
    assert compare(*sides, Rules())[0].verdict == Verdict.INCONCLUSIVE


@pytest.mark.parametrize("paired", [False, True])
def test_stalls_are_a_regression_and_the_table_shows_what_is_judged(paired):
    rng = np.random.default_rng(6)
    base, new = (launches(rng, 5, samples=10, disturbed=0) for _ in range(2))
    new[:, 3:7] *= 3
    sides = (made_up({"a": {"solve": side}}) for side in (base, new))
    found = compare(*sides, Rules(paired=paired))
    assert lines_of(found, Verdict.REGRESSION)[0].startswith("a, stalls: slow samples add 8")
    for _, _, old, now, ratio, *_ in findings_table(found).rows:
        assert value_of(now) / value_of(old) == pytest.approx(float(ratio), rel=0.01)


@pytest.mark.parametrize("stalled", [3, 4, 8])
def test_whole_launches_that_stall_never_pass(stalled):
    rng = np.random.default_rng(7)
    base, new = (launches(rng, 16, samples=1, disturbed=0) for _ in range(2))
    new[:stalled] *= 4
    assert status_of(compare(*(made_up({"a": {"loop": s}}) for s in (base, new)), Rules())) != 0


def test_phases_say_where_and_work_that_only_moved_is_no_alarm():
    def run(pair, comm):
        rng = np.random.default_rng(8)
        parts = {"Pair": pair, "Comm": comm, "Neigh": 2}
        parts = {name: launches(rng, 8, t, samples=1, disturbed=0) for name, t in parts.items()}
        return made_up({"md": {"loop": sum(parts.values()), **parts}})

    (line,) = lines_of(compare(run(6, 2), run(6, 5), Rules()), Verdict.REGRESSION)
    assert line.startswith("md, phase Comm: loop is 3")
    assert "Pair" not in line
    assert status_of(compare(run(6, 2), run(4, 4), Rules())) == 0


def test_a_machine_that_lost_bandwidth_is_named():
    def run(triad):
        rng = np.random.default_rng(9)
        results = suite_run(rng, 5)
        phases = {"triad": launches(rng, 3, triad), "fma": launches(rng, 3)}
        results.everything.extend(made_up({"limits": phases}, study="limits").everything)
        return results

    (line,) = lines_of(compare(run(1), run(1.4), Rules()), Verdict.REGRESSION)
    assert line.startswith("the machine's triad")


def test_the_message_sizes_that_lost_are_named():
    def run(seed, delay):
        rng = np.random.default_rng(seed)
        times = {size: 1e-6 + size * 1e-10 for size in 2 ** np.arange(3, 25)}
        times |= {size: t + delay for size, t in times.items() if 8 << 10 <= size <= 512 << 10}
        phases = {f"latency_{size}": launches(rng, 5, t) for size, t in times.items()}
        return made_up({"pair": phases})

    (line,) = lines_of(compare(run(1, 0), run(2, 5e-5), Rules()), Verdict.REGRESSION)
    assert line.startswith("pair, latency at 8 KiB to 512 KiB:")


@pytest.mark.parametrize("seed", range(5))
def test_a_history_names_the_runs_at_which_a_case_stepped(seed):
    rng = np.random.default_rng(seed)
    levels = [1] * 6 + [1.4] + [1] * 5 + [1.25] * 8
    runs = [suite_run(rng, 5, level, drift=0.5, between=(0.03,) * 4) for level in levels]
    found = histories(runs, threshold=0.05)
    steps = {name: [step.run for step in stretch.steps] for name, (stretch,) in found.items()}
    assert steps == {"0": [6, 7, 12], "1": [], "2": [], "3": []}
    assert found["0"][0].steps[-1].ratio == pytest.approx(1.25, rel=0.06)
