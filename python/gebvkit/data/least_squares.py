"""Least squares on a sparse design, for looking at records after their fixed effects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import lsqr

from gebvkit.data.centred import Floats

_TOLERANCE = 1e-13


@dataclass(frozen=True)
class LeastSquares:
    """A mean and the effects of columns that may depend on each other."""

    mean: float
    effects: Floats
    seen: NDArray[np.bool_]
    """The columns that are not 0 throughout."""

    @classmethod
    def of(cls, matrix: sparse.csr_array, values: Floats, weights: Floats) -> "LeastSquares":
        mean = float(weights @ values / weights.sum())
        if matrix.shape[1] == 0:
            return cls(mean, np.empty(0), np.empty(0, bool))
        with_mean = sparse.hstack([sparse.csr_array(np.ones((len(values), 1))), matrix], "csr")
        effects = column_effects(with_mean, values - mean, weights)
        return cls(mean + effects[0], effects[1:], weights @ abs(matrix) > 0)

    def fitted(self, matrix: sparse.csr_array) -> Floats:
        return self.mean + matrix @ self.effects


def column_effects(matrix: sparse.csr_array, values: Floats, weights: Floats) -> Floats:
    """The effects that leave the least weighted sum of squares, and among those the smallest."""
    norms, roots = np.sqrt(weights @ matrix.power(2)), np.sqrt(weights)
    scales = 1 / np.where(norms > 0, norms, 1)
    scaled = matrix.multiply(roots[:, None]).multiply(scales).tocsr()
    limit = 100 + 10 * matrix.shape[1]
    solution = lsqr(scaled, values * roots, atol=_TOLERANCE, btol=_TOLERANCE, iter_lim=limit)[0]
    return scales * solution


def residuals(matrix: sparse.csr_array, values: Floats, weights: Floats) -> Floats:
    return values - LeastSquares.of(matrix, values, weights).fitted(matrix)
