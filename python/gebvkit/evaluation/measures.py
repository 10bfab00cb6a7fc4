"""Correlations within folds, and their bootstrap."""

import numpy as np
from numpy.typing import ArrayLike

from gebvkit.data.centred import Floats


def correlation(first: ArrayLike, second: ArrayLike) -> float:
    """Pearson's, or 0 if either is constant, as predictions are when no marker is selected."""
    x, y = np.asarray(first, dtype=float), np.asarray(second, dtype=float)
    return float(weighted_correlations(x, y, np.ones((1, len(x))))[0])


def slope(predicted: ArrayLike, observed: ArrayLike) -> float:
    """The regression of observed on predicted; NaN if the predictions are constant."""
    x, y = np.asarray(predicted, dtype=float), np.asarray(observed, dtype=float)
    return float(np.cov(x, y)[0, 1] / x.var(ddof=1)) if np.ptp(x) > 0 else np.nan


def weighted_correlations(x: Floats, y: Floats, counts: Floats) -> Floats:
    """The correlation for each row of `counts`, which says how often each pair is drawn."""
    x, y = _standardised(x), _standardised(y)
    n, sx, sy, xx, yy, xy = np.stack([np.ones_like(x), x, y, x * x, y * y, x * y]) @ counts.T
    spread = (n * xx - sx**2) * (n * yy - sy**2)
    defined = spread > 1e-12 * n**4
    return np.where(defined, n * xy - sx * sy, 0) / np.sqrt(np.where(defined, spread, 1))


def _standardised(values: Floats) -> Floats:
    return (values - values.mean()) / values.std() if np.ptp(values) > 0 else np.zeros_like(values)
