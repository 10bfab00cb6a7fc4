"""What all schemes share: a scheme chooses units to hold out, and this turns them into rows."""

from collections.abc import Iterator
from numbers import Real
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from gebvkit.cv.units import Indices, Labels, Mask, Units, records_of
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError


class Scheme(BaseCrossValidator):
    """A scikit-learn splitter that keeps together the rows that share an id or a `groups` value.

    Labels are looked up by id when they and the data carry ids, and go by position otherwise.
    With `groups`, folds and fractions count groups instead of individuals.
    """

    __metadata_request__split = {"groups": True}  # noqa: RUF012

    repeats: int

    def split(
        self, X: Any, y: Any = None, groups: Labels | None = None
    ) -> Iterator[tuple[Indices, Indices]]:
        """The positions of the training rows and of the validation rows, for each split."""
        units = Units(X, y, groups)
        for training, validation in self._sides(units):
            yield np.flatnonzero(training[units.of_row]), np.flatnonzero(validation[units.of_row])

    def split_records(self, problem: TrainingProblem) -> Iterator[tuple[Indices, Indices]]:
        """The same for the records of a problem."""
        return split_individuals(self, problem)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Labels | None = None) -> int:
        """How many splits `split` gives."""
        return self.repeats * self.folds_per_repeat(X)

    def folds_per_repeat(self, X: Any) -> int:
        """How many consecutive splits form one repeat."""
        return 1

    def resampling_units(self, X: Any) -> Indices:
        """For each row of `X`, a code from 0 for the unit that a bootstrap draws."""
        return Units(X).of_row

    def _sides(self, units: Units) -> Iterator[tuple[Mask, Mask]]:
        """The training units and the validation units, for each split."""
        raise NotImplementedError

    def __repr__(self) -> str:
        numbers = (f"{k}={v}" for k, v in vars(self).items() if isinstance(v, Real))
        return f"{type(self).__name__}({', '.join(numbers)})"


def split_individuals(splitter: Any, problem: TrainingProblem) -> Iterator[tuple[Indices, Indices]]:
    """Lets any splitter deal out the individuals, and gives their records."""
    groups = None if problem.groups is None else problem.groups[problem.first_records]
    for split in splitter.split(
        problem.individuals, problem.individual_means(problem.values), groups
    ):
        yield records_of(split, problem.individual, len(problem.first_records))


def holding_out(chosen: Indices, units: Units) -> tuple[Mask, Mask]:
    """The split that validates on the chosen units and trains on all others."""
    validation = np.zeros(len(units), dtype=bool)
    validation[chosen] = True
    return ~validation, validation


def validation_size(fraction: float, units: Units, most: int, limit: str) -> int:
    """How many units to hold out. `limit` says why there can be no more than `most`."""
    size = max(1, round(fraction * len(units)))
    if size > most:
        raise InputError(
            f"validation_fraction={fraction} asks for {size} of {len(units)} individuals, but at "
            f"most {most} can be held out: {limit}. Lower it, or choose another scheme."
        )
    return size
