"""Training on the past and validating on what came next, as selection does."""

import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from gebvkit.cv.scheme import Scheme
from gebvkit.cv.units import Indices, Labels, Mask, Units
from gebvkit.errors import InputError


class Forward(Scheme):
    """Validates each generation but the first on a model trained on all earlier ones.

    Numbers go in numeric order even when given as text, and so do the numbers inside other text
    ("G2" before "G10"). For any other order, give an ordered categorical.
    """

    def __init__(self, generations: Labels) -> None:
        self.generations = generations

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Labels | None = None) -> int:
        return int(self._ranks(Units(X, y, groups)).max())

    def folds_per_repeat(self, X: Any) -> int:
        return self.get_n_splits(X)

    def _sides(self, units: Units) -> Iterator[tuple[Mask, Mask]]:
        ranks = self._ranks(units)
        for rank in range(1, ranks.max() + 1):
            yield ranks < rank, ranks == rank

    def _ranks(self, units: Units) -> Indices:
        labels = units.labels(self.generations, "generations")
        ranks, generations = pd.factorize(_sortable(labels), sort=True)
        if len(generations) < 2:
            raise InputError(
                f'forward validation needs two generations, but everyone is in "{labels.iloc[0]}". '
                "Check the labels, or choose another scheme."
            )
        return ranks


def _sortable(labels: pd.Series) -> pd.Series:
    if isinstance(labels.dtype, pd.CategoricalDtype) and labels.cat.ordered:
        return labels
    text = labels.astype(str)
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.notna().all():
        return numbers
    return text.map(lambda label: re.sub(r"\d+", lambda digits: digits[0].zfill(20), label))
