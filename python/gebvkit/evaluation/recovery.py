"""How well estimated marker effects recover the true ones."""

import numpy as np
from numpy.typing import ArrayLike


def normalised_error(estimated: ArrayLike, true: ArrayLike) -> float:
    """|estimated - true| / |true| (Donoho and Stodden 2006). Estimating nothing gives 1."""
    return float(np.linalg.norm(np.subtract(estimated, true)) / np.linalg.norm(np.asarray(true)))


def sensitivity(estimated: ArrayLike, true: ArrayLike, largest: int | None = None) -> float:
    """The share of the QTL, or of the `largest` of them, that get an effect."""
    sizes = np.abs(np.asarray(true))
    qtl = np.argsort(-sizes)[: np.count_nonzero(sizes)][:largest]
    return float(np.mean(np.asarray(estimated)[qtl] != 0))


def false_positives(estimated: ArrayLike, true: ArrayLike) -> int:
    return int(np.count_nonzero(np.asarray(estimated)[np.asarray(true) == 0]))
