"""Records so far from all others that they would decide the fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gebvkit.data.centred import Floats
from gebvkit.data.least_squares import LeastSquares, residuals

Mask = NDArray[np.bool_]

_FAR = 10
"""In standard deviations of the other records, after the fixed effects."""
_FAR_FOR_ZEROS = 6
"""Several equal values that stand apart from the rest are better evidence than one."""
_SHARE_OF_SQUARES = 0.1
_SKEWED = 0.8
_FEWEST_DEGREES_OF_FREEDOM = 10


def wild_records(values: Floats, weights: Floats, fixed: sparse.csr_array) -> Mask:
    """Each group that is found is set aside, because it may hide a lesser one."""
    wild = np.zeros(len(values), dtype=bool)
    if (size := np.abs(values).max()) == 0:
        return wild
    # A low weight excuses a large residual. A high one does not shrink the genetic part of it.
    weights = np.minimum(weights / np.median(weights), 1)
    while True:
        kept = np.flatnonzero(~wild)
        records = _Records(values[kept] / size, weights[kept], fixed[kept])
        found = next((far for far in records.far_groups() if far.any()), None)
        if found is None:
            return wild
        wild[kept[found]] = True


@dataclass(frozen=True)
class _Records:
    values: Floats
    weights: Floats
    fixed: sparse.csr_array

    def far_groups(self) -> Iterator[Mask]:
        """Judges the zeros, the furthest record, and those beyond the widest gap."""
        values, n = self.values, len(self.values)
        zeros, nearest = values == 0, np.abs(values[values != 0]).min(initial=np.inf)
        if 1 < zeros.sum() < n / 2 and nearest > 2 * values[~zeros].std():
            yield self._judged(zeros, _FAR_FOR_ZEROS, together=True)
        deviations = residuals(self.fixed, values, self.weights) * np.sqrt(self.weights)
        distances = np.abs(deviations - np.median(deviations))
        # The two records of one level are equally far from its mean: suspect the less usual.
        order = np.argsort(-distances - 1e-6 * np.abs(values - np.median(values)))
        furthest = distances[order[: 1 + max(3, n // 20)]]
        gaps = furthest[:-1] / np.maximum(furthest[1:], np.finfo(float).eps)
        for count in sorted({1, int(gaps.argmax()) + 1}):
            if np.sum(furthest[:count] ** 2) > _SHARE_OF_SQUARES * np.sum(distances**2):
                yield self._judged(np.isin(np.arange(n), order[:count]), _FAR, together=False)

    def _judged(self, suspects: Mask, limit: float, together: bool) -> Mask:
        """Those of the suspects that are far from what a fit to the others expects."""
        others = np.flatnonzero(~suspects)
        fit = LeastSquares.of(self.fixed[others], self.values[others], self.weights[others])
        freedom = len(others) - max(1, fit.seen.sum())
        steps = np.diff(np.unique(self.values[others]))
        if freedom < _FEWEST_DEGREES_OF_FREEDOM or len(steps) == 0:
            return np.zeros_like(suspects)
        deviations = (self.values - fit.fitted(self.fixed)) * np.sqrt(self.weights)
        usual = np.sqrt(np.sum(deviations[others] ** 2) / freedom)
        # A count or a score is never more precise than its step.
        reach = limit * max(usual, steps.min())
        far = suspects & (abs(self.fixed) @ ~fit.seen == 0)
        if together:
            far &= far.any() and abs(deviations[far].mean()) > reach
        else:
            # Where most records are equal, the rest are many deviations away, but not apart.
            far &= np.abs(deviations) > max(reach, 2 * np.abs(deviations[others]).max())
            if far.any() and np.abs(deviations[far]).min() < 1.2 * np.abs(deviations[~far]).max():
                return np.zeros_like(far)  # the end of a tail, and no group apart
            # Small groups make the residuals of a skewed trait look symmetric.
            skewness = max(map(_skewness, (deviations[others], self.values[others])), key=abs)
            if abs(skewness) > _SKEWED:
                side = np.sign(skewness)
                far &= (side * deviations < 0) | _beyond_tail(side * self.values, steps.min())
        return far & (np.sum(deviations[far] ** 2) > _SHARE_OF_SQUARES * np.sum(deviations**2))


def _skewness(values: Floats) -> float:
    return float(np.mean(((values - values.mean()) / (values.std() or 1)) ** 3))


def _beyond_tail(values: Floats, step: float) -> Mask:
    """Further than the upper tail of a skewed trait reaches, if that is as long as a lognormal's.

    Four times the distance from the median to the 90th percentile is five standard deviations.
    """
    heights = values - values.min()
    median, high = np.quantile(heights[heights > 0], [0.5, 0.9])
    return heights > max(median * (high / median) ** 4, 3 * _FAR * step)
