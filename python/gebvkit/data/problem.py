"""The one training problem of all models: records, joined to genotypes, weighted and coded."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import PredefinedSplit
from sklearn.utils import column_or_1d

import gebvkit._core as _core
from gebvkit.data.design import Design
from gebvkit.data.genotypes import Genotypes, as_genotypes
from gebvkit.data.ids import as_ids, ids_of
from gebvkit.data.join import (
    Rows,
    columns_for,
    find_rows,
    require_same_order,
    spelling_hint,
    split_by_position,
)
from gebvkit.errors import GebvkitWarning, InputError, examples
from gebvkit.runtime import notes

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class TrainingProblem:
    """Every array has one entry for each record. Centring and imputation happen in the core."""

    genotypes: Genotypes
    trait: str | None
    ids: pd.Index
    """The individual's id or, without ids, its row in the data as given."""
    rows: Rows
    """The individual's row of `genotypes`."""
    values: Floats
    weights: Floats
    fixed: Design
    groups: NDArray[Any] | None

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, records: Rows) -> "TrainingProblem":
        return replace(
            self,
            ids=self.ids[records],
            rows=self.rows[records],
            values=self.values[records],
            weights=self.weights[records],
            fixed=self.fixed[records],
            groups=None if self.groups is None else self.groups[records],
        )

    def without_markers(self) -> "TrainingProblem":
        return replace(self, genotypes=self.genotypes[:, :0])

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    @cached_property
    def individual(self) -> Rows:
        """For each record a code from 0 for its individual, in order of first appearance."""
        return pd.factorize(self.ids)[0]

    @cached_property
    def first_records(self) -> Rows:
        """Each individual's first record."""
        return np.unique(self.individual, return_index=True)[1]

    @property
    def individuals(self) -> pd.DataFrame:
        """What a splitter sees as X: one empty row for each individual."""
        return pd.DataFrame(index=self.ids[self.first_records])

    def individual_means(self, values: Floats) -> Floats:
        totals = np.bincount(self.individual, self.weights)
        return np.bincount(self.individual, self.weights * values) / totals

    def splits(self, cv: Any) -> Iterator[tuple[Rows, Rows]]:
        """The training and validation records of each split.

        Splitters deal out individuals. Splits that are fixed beforehand list rows of the genotypes.
        """
        if isinstance(cv, PredefinedSplit | list):
            unit, count = self.rows, len(self.genotypes)
            splits = cv if isinstance(cv, list) else cv.split()
        else:
            unit, count = self.individual, len(self.first_records)
            groups = None if self.groups is None else self.groups[self.first_records]
            splits = cv.split(self.individuals, self.individual_means(self.values), groups)
        for split in splits:
            sides = np.zeros((2, count), dtype=bool)
            sides[0, split[0]] = sides[1, split[1]] = True
            training, validation = (np.flatnonzero(side[unit]) for side in sides)
            if not (len(training) and len(validation)) or sides.all(axis=0).any():
                raise InputError("a split has an empty side, or an individual on both sides.")
            yield training, validation

    def add_to(self, digest: Any) -> None:
        """Feeds everything that a fit depends on to a hash."""
        for array in (self.rows, self.values, self.weights, self.fixed.matrix.indices):
            digest.update(np.ascontiguousarray(array))
        digest.update(self.fixed.matrix.data.astype(np.float32))
        self.genotypes.add_to(digest)

    def core(self) -> _core.Problem:
        intercept = sparse.csr_array(np.ones((len(self), 1)))
        fixed = sparse.hstack([intercept, self.fixed.matrix], format="csr")
        levels = sparse.csr_array((len(self), 0))
        calls = self.genotypes.calls
        return _core.Problem(calls, self.rows, self.values, self.weights, fixed, levels)


def training_problem(
    X: Any, y: Any, *, fixed: Any = None, sample_weight: Any = None, groups: Any = None
) -> TrainingProblem:
    """Joins everything by id, and drops the records that are missing or have weight 0."""
    genotypes = as_genotypes(X)
    if genotypes.shape[1] == 0:
        raise InputError("the genotypes have no markers.")
    records = _record_series(y)
    if split_by_position():
        require_same_order(genotypes, records)
    rows = find_rows(
        records.index,
        genotypes.samples,
        _named("the records", getattr(y, "attrs", {}).get("source")),
        _named("the genotypes", genotypes.source),
    )
    # Positional records take the ids of their genotypes, so that other columns can join by id.
    labels = records.index if ids_of(records) is not None else genotypes.samples[rows]
    ids = as_ids(labels)
    if ids is None:
        ids = pd.Index(labels.to_numpy() if labels.is_unique else np.arange(len(labels)))

    values = records.to_numpy()
    weights = _weights(labels, sample_weight, needed=~np.isnan(values) & (rows >= 0))
    terms = _optional_columns(labels, fixed, "fixed")
    usable = _usable_records(ids, values, weights, rows, terms, genotypes)
    kept = np.flatnonzero(usable)
    kept = kept[np.argsort(rows[kept], kind="stable")]
    problem = TrainingProblem(
        genotypes=genotypes,
        trait=None if records.name is None else str(records.name),
        ids=ids[kept],
        rows=rows[kept],
        values=values[kept],
        weights=weights[kept],
        fixed=Design.of(terms.iloc[kept], weights[kept]),
        groups=None if groups is None else _one_column(labels, groups, "groups").to_numpy()[kept],
    )
    notes.info(
        f"{problem.trait or 'Trait'}: {len(kept):,} records on {len(problem.first_records):,} of "
        f"{len(genotypes):,} genotyped individuals; {np.isnan(values).sum():,} are missing."
    )
    return problem


def _named(what: str, source: str | None) -> str:
    return f"{what} of {source}" if source else what


def _record_series(y: Any) -> pd.Series:
    if y is None:
        raise InputError("fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    records = y if isinstance(y, pd.Series) else pd.Series(column_or_1d(np.asarray(y), warn=True))
    numbers = pd.to_numeric(records, errors="coerce").astype(float)
    unusable = np.isinf(numbers) | (numbers.isna() & records.notna())
    if unusable.any():
        raise InputError(
            f"records must be finite numbers or NaN, but y holds {examples(records[unusable])} "
            f"for {examples(records.index[unusable])}."
        )
    return numbers


def _optional_columns(labels: pd.Index, table: Any, name: str) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(index=pd.RangeIndex(len(labels)))
    return columns_for(labels, table, name)


def _one_column(labels: pd.Index, column: Any, name: str) -> pd.Series:
    table = columns_for(labels, column, name)
    if table.shape[1] != 1:
        raise InputError(f"{name} must be one column, not {table.shape[1]}.")
    return table.iloc[:, 0]


def _weights(labels: pd.Index, given: Any, needed: NDArray[np.bool_]) -> Floats:
    if given is None:
        return np.ones(len(labels))
    weights = _one_column(labels, given, "sample_weight").to_numpy(float)
    wrong = needed & ~(np.isfinite(weights) & (weights >= 0))
    if wrong.any():
        raise InputError(
            f"weights must be finite and not negative, but {examples(labels[wrong])} have "
            f"{examples(weights[wrong])}. Give weight 0 to leave a record out."
        )
    if needed.any() and not weights[needed].any():
        raise InputError("all weights are zero, so there is no record to train on.")
    return weights


def _usable_records(
    ids: pd.Index,
    values: Floats,
    weights: Floats,
    rows: Rows,
    terms: pd.DataFrame,
    genotypes: Genotypes,
) -> NDArray[np.bool_]:
    usable = ~np.isnan(values) & (weights != 0)
    if (ungenotyped := usable & (rows < 0)).any():
        absent = ids[ungenotyped].unique()
        message = f"{ungenotyped.sum():,} records have no genotypes: {examples(absent)}."
        if hint := spelling_hint(absent, genotypes.samples.astype(str).difference(ids)):
            raise InputError(f"{message}{hint} Spell them as the genotypes do, or remove them.")
        notes.info(message)
    usable &= rows >= 0
    if (incomplete := usable & terms.isna().any(axis=1).to_numpy()).any():
        lacking = terms.columns[terms[incomplete].isna().any()]
        warnings.warn(
            f"{incomplete.sum():,} records are left out because they have no value for "
            f"{examples(lacking)}: {examples(ids[incomplete])}.",
            GebvkitWarning,
            stacklevel=4,
        )
    usable &= ~incomplete
    if (count := ids[usable].nunique()) < 2:
        raise InputError(
            f"training needs records on at least 2 genotyped individuals, but n_samples={count}."
        )
    return usable
