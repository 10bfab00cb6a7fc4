"""The one training problem of all models: records, joined to genotypes, weighted and coded."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

import gebvkit._core as _core
from gebvkit.data.centred import Floats
from gebvkit.data.design import Design
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.join import Rows
from gebvkit.data.quality import QualityControl
from gebvkit.data.shared_work import SharedWork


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
    labels: pd.Index
    """Those of all records as they were given, for joining further columns."""
    positions: Rows
    """The record's place in `labels`."""
    row_for_row: bool
    """Whether the records were given one for each row of the genotypes, in their order."""
    reordered: bool
    """Whether the join changed their order, so that positions would be ambiguous."""
    permanent_environment: bool | None = None
    """Whether an individual with several records gets an effect of its own. None: if it can."""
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
            positions=self.positions[records],
        )

    def reweighted(self, weights: Floats) -> "TrainingProblem":
        fixed, random = self.fixed.reweighted(weights), self.random.reweighted(weights)
        return replace(self, weights=weights, fixed=fixed, random=random)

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

    def candidates(self) -> Genotypes:
        """The genotypes of its individuals, who must all have some."""
        return self.genotypes[self.rows[self.first_records]]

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
