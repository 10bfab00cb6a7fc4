"""Reliabilities and standard errors, from the variances of true and predicted values."""

import numpy as np

from gebvkit.data.centred import Floats
from gebvkit.errors import InputError

BLOCK_ENTRIES = 1 << 24
"""Candidates are taken in blocks whose covariances with training have about this many entries."""


def reliability_columns(true_variance: Floats, error_variance: Floats) -> dict[str, Floats]:
    error_variance = np.maximum(error_variance, 0)
    unexplained = np.divide(
        error_variance, true_variance, out=np.ones_like(error_variance), where=true_variance > 0
    )
    return {
        "reliability": np.maximum(1 - unexplained, 0),
        "standard_error": np.sqrt(error_variance),
    }


def quadratic_forms(rows: Floats, matrix: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows @ matrix, rows)


def not_stored() -> InputError:
    return InputError(
        "this model was saved without reliability=True (--reliability), which that needs."
    )
