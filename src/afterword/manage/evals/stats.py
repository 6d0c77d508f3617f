"""Means with 95% intervals."""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

_Z = 1.96


@dataclass(frozen=True)
class Estimate:
    """A mean of `count` observations, and its 95% interval."""

    mean: float
    low: float
    high: float
    count: int

    def __str__(self) -> str:
        return f"{self.mean:.0%} ({self.low:.0%}–{self.high:.0%})" if self.count else "–"


def rate(flags: Iterable[bool]) -> Estimate:
    """A share, with Wilson's interval, which stays honest for few observations and near 0 or 1."""
    values = list(flags)
    if not values:
        return Estimate(0.0, 0.0, 1.0, 0)
    count, share = len(values), statistics.fmean(values)
    centre = (share + _Z**2 / (2 * count)) / (1 + _Z**2 / count)
    margin = _Z * math.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2)) / (1 + _Z**2 / count)
    return Estimate(share, max(0.0, centre - margin), min(1.0, centre + margin), count)


def mean(scores: Iterable[float]) -> Estimate:
    """The mean of scores from 0 to 1. An imagined score at each end keeps a small sample's interval wide."""
    values = list(scores)
    if not values:
        return rate([])
    average = statistics.fmean(values)
    margin = _Z * statistics.stdev([*values, 0.0, 1.0]) / math.sqrt(len(values))
    return Estimate(average, max(0.0, average - margin), min(1.0, average + margin), len(values))


def quantile(values: list[float], share: float) -> Estimate:
    """A quantile, with the interval that the order of the observations gives."""
    ordered, count = sorted(values), len(values)
    spread = _Z * math.sqrt(count * share * (1 - share))
    middle, low, high = (min(count - 1, max(0, round(count * share + by))) for by in (0, -spread - 1, spread))
    return Estimate(ordered[middle], ordered[low], ordered[high], count)


def is_clear_loss(lost: int, gained: int) -> bool:
    """Whether this many paired losses against gains is more than chance (McNemar's test)."""
    return lost - gained > _Z * math.sqrt(lost + gained)
