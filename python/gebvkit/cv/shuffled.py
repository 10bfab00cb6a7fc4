"""Schemes that hold out individuals at random, whatever their family or generation."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gebvkit.cv.scheme import (
    Scheme,
    holding_out,
    validation_size,
)
from gebvkit.cv.units import Mask, Units
from gebvkit.errors import InputError
from gebvkit.parameters import Seed, checked_count, checked_number, generator


class KFold(Scheme):
    """Shuffles the individuals into `n` folds and validates on each in turn, `repeats` times."""

    def __init__(self, n: int = 5, *, repeats: int = 1, random_state: Seed = None) -> None:
        self.n = checked_count(n, "the number of folds", least=2)
        self.repeats = checked_count(repeats, "repeats")
        self.random_state = random_state

    def folds_per_repeat(self, X: Any) -> int:
        return self.n

    def _sides(self, units: Units) -> Iterator[tuple[Mask, Mask]]:
        if len(units) < self.n:
            raise InputError(
                f"{self.n} folds need at least {self.n} individuals, but n_samples={len(units)}. "
                "Use fewer folds."
            )
        rng = generator(self.random_state)
        for _ in range(self.repeats):
            for fold in np.array_split(rng.permutation(len(units)), self.n):
                yield holding_out(fold, units)


class RandomSplit(Scheme):
    """Holds out a random share of the individuals, `repeats` times (RAN in Usai et al. 2009)."""

    def __init__(
        self, validation_fraction: float = 0.5, *, repeats: int = 100, random_state: Seed = None
    ) -> None:
        self.validation_fraction = checked_number(
            validation_fraction, "validation_fraction", "(0, 1)"
        )
        self.repeats = checked_count(repeats, "repeats")
        self.random_state = random_state

    def _sides(self, units: Units) -> Iterator[tuple[Mask, Mask]]:
        limit = f"one of n_samples={len(units)} must train"
        size = validation_size(self.validation_fraction, units, len(units) - 1, limit)
        rng = generator(self.random_state)
        for _ in range(self.repeats):
            yield holding_out(rng.choice(len(units), size, replace=False, shuffle=False), units)
