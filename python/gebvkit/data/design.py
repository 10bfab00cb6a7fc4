"""Covariates and factors as the columns of a design matrix."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from gebvkit.data.ids import as_text
from gebvkit.errors import InputError, examples
from gebvkit.runtime import notes

_FEW_LEVELS = 4


@dataclass(frozen=True)
class Design:
    """`columns` has a row for each column of `matrix`: its `term`, `level` and weighted `mean`.

    A covariate has no level, and its column is centred. A factor has a column for every level, the
    first level last, so that it becomes the reference when dependent columns are dropped in order.
    """

    columns: pd.DataFrame
    matrix: sparse.csr_array

    @classmethod
    def of(cls, table: pd.DataFrame, weights: NDArray[np.float64]) -> "Design":
        """Numeric columns are covariates, and the others factors."""
        described: list[tuple[str, str | None, float]] = []
        for term, values in table.items():
            if is_covariate(values):
                if np.isinf(values).any():
                    raise InputError(f'the covariate "{term}" holds an infinite value.')
                described.append((term, None, np.average(values, weights=weights)))
                continue
            codes, levels = pd.factorize(factor_labels(values), sort=True)
            shares = np.bincount(codes, weights) / weights.sum()
            order = np.roll(np.arange(len(levels)), -1)
            described.extend(zip([term] * len(order), levels[order], shares[order], strict=True))
        columns = pd.DataFrame(described, columns=["term", "level", "mean"])
        columns = columns.astype({"term": "str", "level": "str", "mean": float})
        return cls(columns, encode(table, columns))

    @property
    def sizes(self) -> pd.Series:
        """The number of columns of each term."""
        return pd.Series(Counter(self.columns["term"]), dtype=np.intp)

    def __getitem__(self, records: NDArray[np.intp]) -> "Design":
        return Design(self.columns, self.matrix[records])

    def only(self, terms: Collection[str]) -> "Design":
        kept = np.flatnonzero(self.columns["term"].isin(terms))
        return Design(self.columns.iloc[kept].reset_index(drop=True), self.matrix[:, kept])

    def factor_matrix(self) -> sparse.csr_array:
        return self.matrix[:, self.columns["level"].notna().to_numpy()]

    def joined(self, other: "Design") -> "Design":
        columns = pd.concat([self.columns, other.columns], ignore_index=True)
        return Design(columns, sparse.hstack([self.matrix, other.matrix], format="csr"))

    def reweighted(self, weights: NDArray[np.float64]) -> "Design":
        """With the means that these weights give, and the covariates centred on them."""
        means, covariate = weights @ self.matrix / weights.sum(), self.columns["level"].isna()
        shifts = sparse.csr_array(np.where(covariate, means, 0)[None])
        matrix = self.matrix - sparse.csr_array(np.ones((len(weights), 1))) @ shifts
        means += np.where(covariate, self.columns["mean"], 0)
        return Design(self.columns.assign(mean=means), matrix)


def is_covariate(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values)


def one_spelling(values: pd.Series, regardless: bool = False) -> pd.Series:
    """Labels that differ only in letter case, as F and f do, take the commonest spelling.

    Short codes of a factor with many levels may be meant to differ, so those stop the run.
    """
    if is_covariate(values) or isinstance(values.dtype, pd.CategoricalDtype):
        return values
    labels = pd.Series(values.value_counts().index, dtype=object)
    folded = labels.map(lambda label: label.strip().casefold() if isinstance(label, str) else label)
    varied = folded.duplicated(keep=False)
    if not varied.any() or (folded.nunique() == 1 and not regardless):  # as in AA, Aa and aa
        return values
    worded = folded[varied].str.contains(r"[^\W\d]{3}").all()
    shown = examples(sorted(labels[varied], key=str.casefold), 6)
    if not (regardless or worded or folded.nunique() <= _FEW_LEVELS):
        raise InputError(
            f'"{values.name}" has levels that differ only in letter case: {shown}. Set the option '
            '"letter_case" to ignore if they are the same, or to keep. In Python, factor_column '
            "takes it."
        )
    notes.info(
        f'In "{values.name}", labels that differ only in letter case are one level: {shown}.'
    )
    return values.map(dict(zip(labels, labels.groupby(folded).transform("first"), strict=True)))


def encode(table: pd.DataFrame, columns: pd.DataFrame) -> sparse.csr_array:
    """The rows of `table` under the given columns. A level without a column gives a row of 0."""
    entries = [(np.empty(0), np.empty(0, int), np.empty(0, int))]
    rows = np.arange(len(table))
    for term, values in table.items():
        own = np.flatnonzero(columns["term"] == term)
        levels = pd.Index(columns["level"].iloc[own])
        if levels.hasnans:
            centred = values.to_numpy(float) - columns["mean"].iloc[own[0]]
            entries.append((centred, rows, np.full(len(rows), own[0])))
        else:
            codes = levels.get_indexer(factor_labels(values))
            if (codes < 0).any() and (folded := levels.str.casefold()).is_unique:
                codes = folded.get_indexer(factor_labels(values).str.casefold())
            known = codes >= 0
            entries.append((np.ones(known.sum()), rows[known], own[codes[known]]))
    data, *places = (np.concatenate(part) for part in zip(*entries, strict=True))
    return sparse.csr_array((data, tuple(places)), shape=(len(table), len(columns)))


def factor_labels(values: pd.Series) -> pd.Index:
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    return as_text(pd.Index(np.asarray(levels)))[codes]
