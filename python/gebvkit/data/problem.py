"""The one training problem of all models: records, joined to genotypes, weighted and coded."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from sklearn.model_selection import PredefinedSplit

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.data.design import Design
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import Rows
from gebvkit.data.quality import QualityControl
from gebvkit.data.shared_work import SharedWork
from gebvkit.errors import InputError


@dataclass(frozen=True)
class TrainingProblem:
    """Every array has one entry for each record. Centring and imputation happen in the core."""

    genotypes: Genotypes
    trait: str | None
    ids: pd.Index
    """The individual's id or, without ids, its row in the data as given."""
    rows: Rows
    """The individual's row of `genotypes`, or -1. Records are in the order of these rows."""
    values: Floats
    weights: Floats
    fixed: Design
    random: Design
    groups: NDArray[Any] | None
    row_for_row: bool
    """Whether the records were given one for each row of the genotypes, in their order."""
    reordered: bool
    """Whether the join changed their order, so that positions would be ambiguous."""
    quality: QualityControl | None = None
    shared: SharedWork | None = None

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
            random=self.random[records],
            groups=None if self.groups is None else self.groups[records],
        )

    def sharing_work(self) -> "TrainingProblem":
        """The same problem, for fitting to many of its subsets."""
        return replace(
            self, shared=self.shared or SharedWork(self.genotypes, self.rows, exact=False)
        )

    def controlled(self) -> "TrainingProblem":
        """Without the calls of markers that fail quality control among these individuals."""
        if self.quality is None or not (self.rows >= 0).any():
            return self
        genotypes = self.quality.blanked(self.genotypes, self.rows)
        return replace(self, genotypes=genotypes, quality=None, shared=None)

    def alone(self) -> "TrainingProblem":
        """The same problem, without a hold on any shared work."""
        return replace(self, shared=None)

    def known_to(self, relatives: pd.Index | None) -> NDArray[np.bool_]:
        """The records of genotyped individuals, and of these relatives."""
        return (self.rows >= 0) | (False if relatives is None else self.ids.isin(relatives))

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
        individuals = pd.DataFrame(index=self.ids[self.first_records])
        individuals.attrs["reordered"] = self.reordered
        return individuals

    @property
    def individual_weights(self) -> Floats:
        return np.bincount(self.individual, self.weights).astype(float)

    def individual_means(self, values: Floats) -> Floats:
        return np.bincount(self.individual, self.weights * values) / self.individual_weights

    def corrected(self, records: "TrainingProblem") -> Floats:
        """`records`, which are of the same whole, less this part's least-squares fixed effects."""
        if self.fixed.columns.empty:
            return records.values
        regression = self.regression_without_markers()
        return self.mean + regression.corrected_records(records.core(markers=False))

    def splits(self, cv: Any) -> Iterator[tuple[Rows, Rows]]:
        """The training and validation records of each split.

        Splitters deal out individuals. Splits that are fixed beforehand list rows of the genotypes.
        """
        if isinstance(cv, PredefinedSplit | list):
            listed = isinstance(cv, list) or len(cv.test_fold) != len(self.genotypes)
            if self.reordered or (listed and not self.row_for_row):
                raise InputError(
                    "fixed splits go by position, but the genotypes and records are not row for "
                    "row. Pass the result of gk.align(genotypes, y), or use a scheme of gk.cv."
                )
            unit, count = self.rows, len(self.genotypes) + 1  # the last is the ungenotyped's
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

    def design_digest(self) -> str:
        """A hash of everything but the genotypes and the values of the records."""
        digest = hashlib.sha256(self.rows.tobytes() + self.weights.tobytes())
        for matrix in (self.fixed.matrix, self.random.matrix):
            digest.update(matrix.indices.tobytes() + matrix.data.astype(np.float32).tobytes())
        return digest.hexdigest()

    def core(self, markers: bool = True) -> _core.Problem:
        intercept = sparse.csr_array(np.ones((len(self), 1)))
        fixed = sparse.hstack([intercept, self.fixed.matrix], format="csr")
        calls, rows = self.genotypes.calls, self.rows
        if not markers:
            calls, rows = Genotypes.of_ids(self.individuals.index).calls, self.individual
        return _core.Problem(calls, rows, self.values, self.weights, fixed, self.random.matrix)

    def regression_without_markers(self) -> _core.Regression:
        return _core.Regression(self.core(markers=False))
