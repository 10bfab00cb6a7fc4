"""Models that are linear in the markers, and so predict from their effects alone."""

from abc import abstractmethod

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

import gebvkit._core as _core
from gebvkit.data.centred import CentredCalls, Floats
from gebvkit.data.genotypes import Genotypes
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError
from gebvkit.models.base import Model, Values
from gebvkit.models.scoring import Leniency


class LinearModel(Model):
    """Attributes after fitting, besides those of every model:

    coef_: each marker's effect, per copy of the counted allele.
    intercept_: predict(X) is intercept_ + X @ coef_.
    marker_means_, marker_variances_: as they were in training.
    """

    def _fit(self, problem: TrainingProblem) -> tuple[Floats, Floats]:
        regression, effects = self._solve(problem)
        if not np.isfinite(effects).all():
            raise InputError(
                "the numbers are too large or too small to compute with. Rescale them."
            )
        self.coef_, levels = np.split(effects, [problem.genotypes.shape[1]])
        self.marker_means_ = regression.means
        self.marker_variances_ = regression.variances[: len(self.coef_)]
        self.intercept_ = problem.mean - float(np.sum(self.marker_means_ * self.coef_))
        return regression.fixed_effects(effects)[1:], levels

    @abstractmethod
    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        """The regression, and the effects of its markers and levels."""

    def _values(self, candidates: Genotypes, leniency: Leniency, reliability: bool) -> Values:
        calls = self._centred(candidates, leniency)
        return {"gebv": calls.times(self.coef_)} | (self._reliability(calls) if reliability else {})

    def _reliability(self, candidates: CentredCalls) -> Values:
        """For the models that have it."""
        raise NotImplementedError

    def _centred(self, genotypes: Genotypes, leniency: Leniency) -> CentredCalls:
        variances = self.marker_variances_
        return self._score(self.marker_means_, variances, variances * self.coef_**2).match(
            genotypes, leniency
        )

    def marker_effects(self) -> pd.DataFrame:
        """The markers, with the training `mean` of the counted allele and its `effect`."""
        check_is_fitted(self)
        return self.markers_.assign(mean=self.marker_means_, effect=self.coef_)
