"""How much longer one set of launches takes than another.

Samples of one process share its memory placement and its neighbours, so they are not independent:
each launch counts once. It counts with the lower quartile of its samples, since interference only
ever adds time. Launches are then compared on a log scale by 20% trimmed means, which a few disturbed
launches do not move: Yuen's test, or Tukey and McLaughlin's where they ran in pairs.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from quern.results.record import Samples

FEWEST_LAUNCHES = 3
TRIM = 0.2

# The quartile of n normal samples has the variance (this * their interquartile range)^2 / n.
QUARTILE_ERROR = 1.01


@dataclass(frozen=True)
class Ratio:
    """New time over base time."""

    log: float
    error: float  # standard error of the log; infinite with too few launches
    freedom: float

    @property
    def value(self) -> float:
        return math.exp(self.log)

    def bounds(self, tail: float) -> tuple[float, float]:
        """The truth lies beyond each with the probability `tail`."""
        from scipy.special import stdtrit  # slow to load, and most commands do without

        margin = self.error * float(stdtrit(self.freedom, 1 - tail))
        if margin > 100:
            return 0, math.inf
        return math.exp(self.log - margin), math.exp(self.log + margin)


def _levels(launches: Sequence[Samples]) -> tuple[Samples, float]:
    """Each launch's log time, and the variance that the scatter within a launch alone gives it."""
    low, middle = np.array([np.percentile(np.log(one), [25, 50]) for one in launches]).T
    # The upper half of the samples holds the interference, so the range is judged by the lower.
    variances = (QUARTILE_ERROR * 2 * (middle - low)) ** 2 / [one.size for one in launches]
    return low, float(np.median(variances))


def _trimmed(values: Samples, least_variance: float) -> tuple[float, float, int]:
    """The trimmed mean, its variance, and the degrees of freedom.

    A few launches can agree by luck more closely than their own samples say they should, so the
    variance of one is taken to be at least `least_variance`.
    """
    count = values.size
    cut = int(TRIM * count)
    kept = np.sort(values)[cut : count - cut]
    if count < FEWEST_LAUNCHES:
        return float(kept.mean()), math.inf, 1
    squares = float(np.clip(values, kept[0], kept[-1]).var()) * count
    variance = max(squares / (kept.size * (kept.size - 1)), least_variance / count)
    return float(kept.mean()), variance, kept.size - 1


def ratio_of(base: Sequence[Samples], new: Sequence[Samples], paired: bool = False) -> Ratio:
    """Each item is a launch's samples. `paired` says that the two sides' launches alternated."""
    (old, old_within), (now, now_within) = _levels(base), _levels(new)
    if paired:
        pairs = min(old.size, now.size)
        mean, variance, freedom = _trimmed(now[:pairs] - old[:pairs], old_within + now_within)
        return Ratio(mean, math.sqrt(variance), freedom)
    old_mean, old_variance, old_freedom = _trimmed(old, old_within)
    now_mean, now_variance, now_freedom = _trimmed(now, now_within)
    total = old_variance + now_variance
    if not 0 < total < math.inf:
        return Ratio(now_mean - old_mean, math.sqrt(total), 1)
    shares = (old_variance / total) ** 2 / old_freedom + (now_variance / total) ** 2 / now_freedom
    return Ratio(now_mean - old_mean, math.sqrt(total), 1 / shares)
