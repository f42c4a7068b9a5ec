"""How much longer one set of launches takes than another.

Samples of one process share its memory placement and its neighbours, so they are not independent:
each launch counts once, with a log time. Launches are summed up by trimmed means, which a few
disturbed ones do not move: Yuen's test, or Tukey and McLaughlin's where they ran in pairs. A few
launches say little about their own variance, so each set borrows from the others, by Smyth's
empirical Bayes rule.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from quern.results.record import Samples

FEWEST_LAUNCHES = 3

# The shares of the launches that are left out at the fast end and at the slow one.
Trim = tuple[float, float]
SLOWEST: Trim = (0, 0.3)  # interference only ever adds time
BOTH_ENDS: Trim = (0.2, 0.2)  # of differences
NOTHING: Trim = (0, 0)

FEWEST_TO_SHARE = 4  # sets of launches
MOST_BORROWED = 12  # degrees of freedom, since the dispersion of a few variances is a guess too
LEAST_VARIANCE = 1e-12

# The quartile of n normal samples has the variance (this * their interquartile range)^2 / n.
QUARTILE_ERROR = 1.01

# A machine whose launches scatter also drifts, and no number of launches averages that away. This
# is the variance of a run's level, as a share of that of its launches.
DRIFT = 0.06


@dataclass(frozen=True)
class Level:
    """The log time of a set of launches."""

    log: float
    variance: float  # of one launch; infinite with too few
    count: int
    freedom: float
    floor: float = 0  # launches can agree by luck more closely than their own samples allow

    def squared_error(self, drift: float = DRIFT) -> float:
        return max(self.variance, self.floor) * (1 / self.count + drift)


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


def usual_times(launches: Sequence[Samples]) -> tuple[Samples, float]:
    """Each launch's log time, and the variance that the scatter within a launch alone gives it.

    The time is the lower quartile of its samples, since interference only ever adds time.
    """
    low, middle = np.array([np.percentile(np.log(one), [25, 50]) for one in launches]).T
    # The upper half of the samples holds the interference, so the range is judged by the lower.
    variances = (QUARTILE_ERROR * 2 * (middle - low)) ** 2 / [one.size for one in launches]
    return low, float(np.median(variances))


def level_of(values: Samples, floor: float = 0, trim: Trim = SLOWEST) -> Level:
    count = values.size
    kept = np.sort(values)[int(trim[0] * count) : count - int(trim[1] * count)]
    if count < FEWEST_LAUNCHES:
        return Level(float(kept.mean()), math.inf, count, 1)
    squares = float(np.clip(values, kept[0], kept[-1]).var()) * count
    variance = count * squares / (kept.size * (kept.size - 1))
    return Level(float(kept.mean()), variance, count, kept.size - 1, floor)


def _prior(levels: Sequence[Level]) -> tuple[float, float]:
    """The variance that the levels have in common, and the degrees of freedom that it is worth."""
    from scipy.special import digamma, polygamma

    half = np.array([level.freedom for level in levels]) / 2
    variances = np.maximum([level.variance for level in levels], LEAST_VARIANCE)
    logs = np.log(variances) - digamma(half) + np.log(half)
    # What chance cannot explain of their dispersion is a real difference between the cases.
    excess = logs.var(ddof=1) - polygamma(1, half).mean()
    halves = np.geomspace(min(MOST_BORROWED / 2, half.sum() / 2), 1e-3, 200)
    own = float(np.interp(excess, polygamma(1, halves), halves))
    return math.exp(logs.mean() + digamma(own) - math.log(own)), 2 * own


def sharing_variance(levels: Sequence[Level]) -> list[Level]:
    """Each with its variance drawn towards the others', as far as they are alike."""
    known = [level for level in levels if level.variance < math.inf]
    if len(known) < FEWEST_TO_SHARE:
        return list(levels)
    variance, freedom = _prior(known)
    return [
        replace(
            level,
            variance=(freedom * variance + level.freedom * level.variance)
            / (freedom + level.freedom),
            freedom=freedom + level.freedom,
        )
        for level in levels
    ]


def ratio_between(base: Level, new: Level, drift: float = DRIFT) -> Ratio:
    """Welch's rule."""
    old, now = base.squared_error(drift), new.squared_error(drift)
    total = old + now
    if not 0 < total < math.inf:
        return Ratio(new.log - base.log, math.sqrt(total), 1)
    shares = (old / total) ** 2 / base.freedom + (now / total) ** 2 / new.freedom
    return Ratio(new.log - base.log, math.sqrt(total), 1 / shares)


def as_ratio(level: Level, drift: float = 0) -> Ratio:
    """Of a level of paired differences, which drift does not reach; or for its own interval."""
    return Ratio(level.log, math.sqrt(level.squared_error(drift)), level.freedom)


def paired_ratio(base: Sequence[Samples], new: Sequence[Samples]) -> Ratio:
    """Each item is a launch's samples, and the two sides' launches alternated."""
    (old, old_floor), (now, now_floor) = usual_times(base), usual_times(new)
    pairs = min(old.size, now.size)
    return as_ratio(level_of(now[:pairs] - old[:pairs], old_floor + now_floor, BOTH_ENDS))
