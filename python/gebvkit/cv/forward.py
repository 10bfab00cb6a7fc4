"""Training on the past and validating on what came next, as selection does."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gebvkit.cv.scheme import Scheme
from gebvkit.cv.units import Indices, Labels, Units, row_for_row
from gebvkit.data.ids import as_text, ids_of
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import GebvkitWarning, InputError, examples


class Forward(Scheme):
    """Validates each generation but the first on a model trained on all earlier ones.

    Numbers go in numeric order even when given as text, and so do the numbers inside other text
    ("G2" before "G10"). For any other order, give an ordered categorical.

    Args:
        generations: a label for each individual or, where a line recurs over the years, one for
            each record. A record without one takes that of its contemporaries, or is left out.
        cutoff: the last generation that trains. All later ones are then validated together.
    """

    def __init__(self, generations: Labels, *, cutoff: Any = None) -> None:
        self.generations = generations
        self.cutoff = cutoff

    def split(
        self, X: Any, y: Any = None, groups: Labels | None = None
    ) -> Iterator[tuple[Indices, Indices]]:
        return self._splits(*self._ranks(self._of_rows(X, y, groups)))

    def split_records(self, problem: TrainingProblem) -> Iterator[tuple[Indices, Indices]]:
        if problem.groups is None and row_for_row(self.generations, problem.labels):
            labels = pd.Series(self.generations).iloc[problem.positions]
        else:
            groups = None if problem.groups is None else problem.groups[problem.first_records]
            labels = self._of_rows(problem.individuals, None, groups).iloc[problem.individual]
        ranks, last = self._ranks(labels)
        ranks = _with_contemporaries(ranks, problem.fixed.joined(problem.random).factor_matrix())
        if (undated := ranks < 0).any():
            warnings.warn(
                f"{undated.sum():,} records are left out, because nothing shows their generation: "
                f"{examples(problem.ids[undated])}. To use them, give everyone's generation or "
                "year (--generation COLUMN).",
                GebvkitWarning,
                stacklevel=2,
            )
        return self._splits(ranks, last)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Labels | None = None) -> int:
        return sum(1 for _ in self.split(X, y, groups))

    def folds_per_repeat(self, X: Any) -> int:
        return max(1, pd.Series(self.generations).nunique() - 1) if self.cutoff is None else 1

    def _of_rows(self, X: Any, y: Any, groups: Labels | None) -> pd.Series:
        units, labels = Units(X, y, groups), pd.Series(self.generations)
        if groups is None and row_for_row(labels, units.names[units.of_row]):
            return labels
        ids = ids_of(labels)
        if ids is not None and (counts := labels.groupby(ids).nunique()).max() > 1:
            raise InputError(
                f'generations gives "{counts.idxmax()}" several labels, so it must go row for row '
                "with the records, and no groups can be kept together. Take both from the same "
                "table, after any selection of rows."
            )
        listed = ids is not None and groups is None and as_text(units.names).isin(ids)
        return units.labels(labels, "generations", needed=~np.array(listed)).iloc[units.of_row]

    def _ranks(self, labels: pd.Series) -> tuple[Indices, int | None]:
        """From 0, and -1 where unknown; and the last rank that the cutoff lets train."""
        keys, cutoff = _sortable(labels, self.cutoff)
        ranks, generations = pd.factorize(keys, sort=True)
        if len(generations) < 2:
            raise InputError(
                f"forward validation needs two generations, but there is only "
                f"{examples(labels.dropna().unique()) or 'none'}. Check the labels, or choose "
                "another scheme."
            )
        if cutoff is None:
            return ranks, None
        training = int(np.sum(generations <= cutoff))
        if not 0 < training < len(generations):
            first, last = (labels[ranks == k].iloc[0] for k in (0, len(generations) - 1))
            raise InputError(
                f'the cutoff is the last generation that trains, so it must be from "{first}" '
                f'and before "{last}", not "{self.cutoff}".'
            )
        return ranks, training - 1

    def _splits(self, ranks: Indices, last: int | None) -> Iterator[tuple[Indices, Indices]]:
        for latest in range(ranks.max()) if last is None else [last]:
            validation = ranks == latest + 1 if last is None else ranks > latest
            yield np.flatnonzero((ranks >= 0) & (ranks <= latest)), np.flatnonzero(validation)


def _with_contemporaries(ranks: Indices, levels: sparse.csr_array) -> Indices:
    """A level, such as a herd-year or a litter, dates its records if all known ones agree."""
    if (ranks >= 0).all() or levels.shape[1] == 0:
        return ranks
    entries = levels.tocoo()
    known = pd.Series(np.where(ranks < 0, np.nan, ranks)[entries.row]).groupby(entries.col)
    dates = known.transform("max").where(known.transform("nunique") == 1)
    latest = dates.groupby(entries.row).max().reindex(range(len(ranks))).fillna(-1)
    return np.where(ranks < 0, latest, ranks).astype(np.intp)


def _sortable(labels: pd.Series, cutoff: Any) -> tuple[pd.Series, Any]:
    """The labels and the cutoff in a form that sorts in the order of time."""
    if isinstance(labels.dtype, pd.CategoricalDtype) and labels.cat.ordered:
        if cutoff is not None and cutoff not in labels.cat.categories:
            raise InputError(f'the cutoff "{cutoff}" is none of {examples(labels.cat.categories)}.')
        place = None if cutoff is None else labels.cat.categories.get_loc(cutoff)
        return labels.cat.codes.where(labels.notna()), place
    text = labels.astype(str)
    keys = pd.to_numeric(text, errors="coerce")
    if keys.count() < labels.count():
        return text.map(_padded, na_action="ignore"), None if cutoff is None else _padded(cutoff)
    return keys, None if cutoff is None else pd.to_numeric(cutoff, errors="coerce")


def _padded(label: Any) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(label))
