"""The units that a scheme deals out, and the labels that belong to each."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gebvkit.data.ids import as_text, ids_of, row_labels
from gebvkit.errors import InputError, examples

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Labels = Collection[Any]


class Units:
    """The individuals behind the rows of `X`, or their groups. A split never divides one.

    Units are numbered in the order of the sorted ids, so no draw depends on the order of rows.
    """

    def __init__(self, X: Any, y: Any = None, groups: Labels | None = None) -> None:
        if X is None:
            raise InputError("this scheme's splits depend on the individuals, so pass X.")
        self._n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        self._ids = ids_of(X)
        self._reordered = getattr(X, "attrs", {}).get("reordered", False)
        self._positions = row_labels(X) if self._ids is None else None
        if self._ids is None:
            self._ids = ids_of(y)
        if self._ids is not None and len(self._ids) != self._n_rows:
            raise InputError(
                f"X has {self._n_rows} rows and y has {len(self._ids)}. Give X its ids, "
                "or pass the two row for row."
            )
        choices = (self._ids, self._positions, pd.RangeIndex(self._n_rows))
        individuals = next(keys for keys in choices if keys is not None)
        self.of_row, self.names = pd.factorize(individuals, sort=True, use_na_sentinel=False)
        if groups is not None:
            group, self.names = pd.factorize(self.labels(groups, "groups"))
            self.of_row = group[self.of_row]

    def __len__(self) -> int:
        return len(self.names)

    def labels(self, labels: Labels, what: str, needed: Mask | bool = True) -> pd.Series:
        """One label for each unit, which may be missing only where it is not `needed`."""
        of_row = self._by_row(labels, what).set_axis(self.names[self.of_row])
        of_unit = _one_each(of_row, what).reindex(self.names)
        unlabelled = self.names[of_unit.isna().to_numpy() & needed]
        if len(unlabelled):
            raise InputError(
                f"{what} has no label for {len(unlabelled)} of {len(self)} individuals: "
                f"{examples(unlabelled)}. Give them a label, or leave them out."
            )
        return of_unit

    def among(self, eligible: Labels | None) -> Mask:
        """The units whose rows are all eligible, given as booleans or as a collection of ids."""
        if eligible is None:
            return np.ones(len(self), dtype=bool)
        values = pd.Index(list(eligible))
        if values.dropna().inferred_type != "boolean":
            eligible = pd.Series(True, index=as_text(values))
        allowed = self._by_row(eligible, "eligible").to_numpy(dtype=bool, na_value=False)
        mask = np.bincount(self.of_row[~allowed], minlength=len(self)) == 0
        if not mask.any():
            raise InputError(
                f"none of the individuals ({examples(self.names)}) is eligible. Give eligible as "
                "booleans indexed by id, or as the ids that may be held out."
            )
        return mask

    def _by_row(self, labels: Labels, what: str) -> pd.Series:
        series = pd.Series(labels)
        ids = ids_of(series)
        if ids is None:
            if self._reordered and what != "groups":
                raise InputError(
                    f"{what} goes by position, but the genotypes and records are in different "
                    f"orders. Give {what} as a Series indexed by id."
                )
            return self._by_position(series, what)
        if self._ids is None:
            raise InputError(
                f"{what} is given by id, but neither X nor y has ids. Give them ids, "
                f"or give {what} as a plain array with one value for each row."
            )
        return _one_each(series.set_axis(ids), what).reindex(self._ids)

    def _by_position(self, labels: pd.Series, what: str) -> pd.Series:
        rows = self._positions
        if rows is None or rows.equals(labels.index) or rows.identical(pd.RangeIndex(len(rows))):
            if len(labels) == self._n_rows:
                return labels
        elif rows.min() >= 0 and rows.max() < len(labels):
            return labels.iloc[rows]
        raise InputError(
            f"{what} has {len(labels)} values, which do not line up with the {self._n_rows} rows "
            f"of X. Give one for each row, or give {what} as a Series indexed by id."
        )


def row_for_row(labels: Labels, rows: pd.Index) -> bool:
    """Whether ids repeat among the rows, and there is a label for each row, in their order."""
    ids = ids_of(labels)
    return rows.has_duplicates and (
        len(labels) == len(rows) if ids is None else ids.equals(as_text(rows))
    )


def records_of(split: tuple[Any, Any], unit: Indices, count: int) -> tuple[Indices, Indices]:
    """The records on each side of a split of `count` units, given the unit of each record."""
    sides = np.zeros((2, count), dtype=bool)
    sides[0, split[0]] = sides[1, split[1]] = True
    training, validation = (np.flatnonzero(side[unit]) for side in sides)
    if not (len(training) and len(validation)) or sides.all(axis=0).any():
        raise InputError("a split has an empty side, or an individual on both sides.")
    return training, validation


def _one_each(labels: pd.Series, what: str) -> pd.Series:
    """The known labels, once for each key of the index."""
    known = labels.dropna()
    distinct = known[~pd.MultiIndex.from_arrays([known.index, known]).duplicated()]
    if distinct.index.has_duplicates:
        key = distinct.index[distinct.index.duplicated()][0]
        raise InputError(
            f'{what} gives "{key}" several labels: {examples(distinct.loc[[key]])}. '
            "The rows of one individual, or of one group, stay together and must share one."
        )
    return distinct
