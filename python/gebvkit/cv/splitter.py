"""What a `cv` argument may be, and the splits of the records that it gives."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import PredefinedSplit

from gebvkit.cv.scheme import Scheme, split_individuals
from gebvkit.cv.shuffled import KFold
from gebvkit.cv.units import Indices, records_of
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.parameters import Seed


@dataclass(frozen=True)
class Split:
    """Positions among the records of a problem."""

    repeat: int
    fold: int
    training: Indices
    validation: Indices


def as_splitter(cv: Any, random_state: Seed) -> Any:
    """A splitter, or a list of splits, from either of those or a number of folds.

    One that draws at random and has no seed of its own gets `random_state`.
    """
    splitter = KFold(int(cv)) if isinstance(cv, Integral) else cv
    if isinstance(cv, Iterable) and not isinstance(cv, str):
        return list(cv)
    if not hasattr(splitter, "get_n_splits"):
        raise InputError(f"cv must be a scheme, a splitter or a number of folds, not {cv!r}.")
    if getattr(splitter, "random_state", 0) is None and getattr(splitter, "shuffle", True):
        splitter = copy(splitter)
        splitter.random_state = random_state
    return splitter


def record_splits(problem: TrainingProblem, splitter: Any) -> list[Split]:
    """A splitter that is not a scheme starts a new repeat when it holds someone out again."""
    per_repeat = None
    if isinstance(splitter, Scheme):
        sides = splitter.split_records(problem)
        per_repeat = splitter.folds_per_repeat(problem.individuals)
    elif isinstance(splitter, PredefinedSplit | list):
        sides = _fixed_splits(problem, splitter)
    else:
        sides = split_individuals(splitter, problem)
    splits, repeat, fold = [], 0, 0
    held_out = np.zeros(len(problem), dtype=bool)
    for training, validation in sides:
        if fold == per_repeat or held_out[validation].any():
            repeat, fold = repeat + 1, 0
            held_out[:] = False
        splits.append(Split(repeat, fold, training, validation))
        held_out[validation] = True
        fold += 1
    return splits


def without_twins(splits: list[Split], problem: TrainingProblem, samples: Indices) -> list[Split]:
    """Takes out of training those who are a held-out sample under another id.

    Individuals with the same code in `samples` are one sample.
    """
    purged, individual = [], problem.individual
    for split in splits:
        held_out, trained = individual[split.validation], individual[split.training]
        twin = np.isin(samples[trained], samples[held_out]) & ~np.isin(trained, held_out)
        if twin.all():
            raise InputError("all who would train have the genotypes of one who is held out.")
        purged.append(replace(split, training=split.training[~twin]))
    return purged


def _fixed_splits(problem: TrainingProblem, cv: Any) -> Iterator[tuple[Indices, Indices]]:
    """Splits that are fixed beforehand list rows of the genotypes."""
    listed = isinstance(cv, list) or len(cv.test_fold) != len(problem.genotypes)
    if problem.reordered or (listed and not problem.row_for_row):
        raise InputError(
            "fixed splits go by position, but the genotypes and records are not row for "
            "row. Pass the result of gk.align(genotypes, y), or use a scheme of gk.cv."
        )
    count = len(problem.genotypes) + 1  # the last is the ungenotyped's
    splits = cv if isinstance(cv, list) else cv.split()
    return (records_of(split, problem.rows, count) for split in splits)
