"""Any scikit-learn regressor as a rival in validation."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import has_fit_parameter

from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.least_squares import residuals
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.models.base import Values
from gebvkit.runtime import job


class ForeignModel:
    """The regressor gets dense genotypes with the training mean for missing calls, and records
    less their least-squares fixed effects."""

    def __init__(self, regressor: Any) -> None:
        self._regressor = regressor

    def fit_problem(self, problem: TrainingProblem) -> Self:
        problem = problem[np.flatnonzero(problem.known_to(None))].controlled()
        reference, self.mean_ = problem.genotypes[problem.rows], problem.mean
        with job():
            self._means, _, _ = reference.calls.moments(problem.weights)
        weighted = {"sample_weight": problem.weights} if np.any(problem.weights != 1) else {}
        if weighted and not has_fit_parameter(self._regressor, "sample_weight"):
            raise InputError(f"{type(self._regressor).__name__} does not take sample_weight.")
        records = problem.values
        if not problem.fixed.columns.empty:
            records = self.mean_ + residuals(problem.fixed.matrix, records, problem.weights)
        self._regressor.fit(self._filled(reference), records, **weighted)
        self._genotypes = problem.genotypes
        return self

    def values_of(self, problem: TrainingProblem) -> Values:
        candidates = self._genotypes[problem.rows[problem.first_records]]
        return {"gebv": np.ravel(self._regressor.predict(self._filled(candidates))) - self.mean_}

    def _filled(self, genotypes: Genotypes) -> Floats:
        values = genotypes.to_numpy()
        return np.where(np.isnan(values), self._means, values)
