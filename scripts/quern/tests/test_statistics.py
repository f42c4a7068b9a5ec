"""The gate's statistics, on seeded samples that look like a shared machine's."""

import numpy as np
import pytest
from scipy import stats

from quern.analysis.gate import Rules, Verdict
from quern.analysis.ratio import ratio_of

TRIALS = 300


def launches(rng, count, level=1.0, between=0.02, within=0.02, disturbed=0.1):
    """Each launch has a level of its own, and some samples meet interference."""
    levels = level * rng.lognormal(0, between, (count, 1))
    bursts = 1 + rng.exponential(0.5, (count, 7)) * (rng.random((count, 7)) < disturbed)
    return list(levels * rng.lognormal(0, within, (count, 7)) * bursts)


def share_of(verdict, slowdown, count, family=1, **noise):
    rng = np.random.default_rng(1)
    ratios = (
        ratio_of(launches(rng, count, **noise), launches(rng, count, slowdown, **noise))
        for _ in range(TRIALS)
    )
    return np.mean([Rules().judge(ratio, family)[0] == verdict for ratio in ratios])


def test_the_unpaired_test_is_yuens():
    rng = np.random.default_rng(2)
    base, new = rng.normal(0, 0.1, 10), rng.normal(0.1, 0.2, 15)
    ratio = ratio_of(np.exp(base)[:, None], np.exp(new)[:, None])
    yuen = stats.ttest_ind(new, base, equal_var=False, trim=0.2)
    assert (ratio.log / ratio.error, ratio.freedom) == pytest.approx((yuen.statistic, yuen.df))


@pytest.mark.parametrize("paired", [False, True])
def test_intervals_hold_the_truth_as_often_as_they_say(paired):
    rng = np.random.default_rng(3)
    pairs = ((launches(rng, 8), launches(rng, 8, 1.2)) for _ in range(TRIALS))
    bounds = np.array([ratio_of(*pair, paired).bounds(0.025) for pair in pairs])
    assert 0.92 <= np.mean((bounds[:, 0] < 1.2) & (bounds[:, 1] > 1.2)) <= 0.995


def test_noise_between_launches_raises_few_alarms_however_steady_each_is():
    assert share_of(Verdict.REGRESSION, 1, 5, between=0.15, within=0.001) <= 0.04


def test_many_cases_share_the_risk():
    assert share_of(Verdict.REGRESSION, 1, 5, family=50, between=0.15) <= 1 / TRIALS


def test_a_slowdown_of_15_percent_is_caught_and_never_passed():
    assert share_of(Verdict.REGRESSION, 1.15, 10, family=20) >= 0.95
    assert share_of(Verdict.SAME, 1.15, 3, between=0.08) <= 0.02


def test_a_certain_slowdown_under_the_threshold_passes():
    assert share_of(Verdict.SAME, 1.02, 30, between=0.005) == 1


def test_two_launches_decide_nothing():
    assert share_of(Verdict.INCONCLUSIVE, 2, 2) == share_of(Verdict.INCONCLUSIVE, 1, 2) == 1


def test_pairing_removes_a_drift_that_both_sides_share():
    rng = np.random.default_rng(4)
    drift = rng.lognormal(0, 0.3, (10, 1))
    base, new = drift * launches(rng, 10), drift * launches(rng, 10, 1.15)
    assert Rules().judge(ratio_of(base, new, paired=True), 1)[0] == Verdict.REGRESSION
    assert Rules().judge(ratio_of(base, new), 1)[0] == Verdict.INCONCLUSIVE
