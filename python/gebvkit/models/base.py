"""What all models share: fitting through the one training problem, predicting, and saving."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import gebvkit._core as _core
from gebvkit.data.genotypes import Genotypes, as_genotypes
from gebvkit.data.ids import ids_of
from gebvkit.data.join import columns_for, require_same_order
from gebvkit.data.problem import Floats, TrainingProblem, training_problem
from gebvkit.io.archive import write_archive
from gebvkit.models.effects import effect_table, record_effects
from gebvkit.models.scoring import MIN_COVERAGE, MarkerScore, MatchedCalls
from gebvkit.runtime import job


class Model(RegressorMixin, BaseEstimator, ABC):
    """A linear model in the markers.

    Attributes after fitting:
        coef_: each marker's effect, per copy of the counted allele.
        intercept_: predict(X) is intercept_ + X @ coef_, at the mean of any other effects.
        markers_, marker_means_, marker_variances_: the markers as they were in training.
        fixed_effects_: a table of `term`, `level`, `mean` and `effect`.
        trait_, n_records_, n_individuals_: what the model was trained on.
    """

    n_jobs: int | None

    def fit(
        self, X: Any, y: Any, *, fixed: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Fits the model to the records `y`, joined to `X` by id where both have ids.

        Args:
            X: Genotypes, a DataFrame or a numeric array, with NaN for missing calls.
            y: the records. NaN is missing, and an id may repeat.
            fixed: a table of fixed effects. Numeric columns are covariates, the others factors.
            sample_weight: precisions. A record's residual variance is divided by its weight.
            groups: labels of individuals that any validation inside the fit keeps together.
        """
        return self.fit_problem(
            training_problem(X, y, fixed=fixed, sample_weight=sample_weight, groups=groups)
        )

    def fit_problem(self, problem: TrainingProblem) -> Self:
        """Fits the model to records that are already joined."""
        with job(self.n_jobs):
            regression, effects = self._solve(problem)
        self.coef_ = effects
        self.marker_means_ = regression.means
        self.marker_variances_ = regression.variances
        self.markers_ = problem.genotypes.markers
        self.ploidy_ = problem.genotypes.ploidy
        self.intercept_ = problem.mean - float(np.sum(self.marker_means_ * self.coef_))
        self.fixed_effects_ = effect_table(problem.fixed, regression.fixed_effects(effects)[1:])
        self.trait_ = problem.trait
        self.n_records_, self.n_individuals_ = len(problem), len(problem.first_records)
        self.n_features_in_ = len(self.coef_)
        return self

    @abstractmethod
    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        """The regression and its effects. Sets the attributes that are the model's own."""

    def breeding_values(self, X: Any, *, min_coverage: float = MIN_COVERAGE) -> pd.DataFrame:
        """Each individual's `gebv`: its deviation from the training mean, in the trait's units.

        Markers are matched by id and allele. Absent ones take their training mean, with a warning,
        unless those found carry less than `min_coverage` of the variance of the model's effects.
        """
        genotypes = as_genotypes(X)
        return pd.DataFrame({"gebv": self._gebv(genotypes, min_coverage)}, genotypes.samples)

    def predict(self, X: Any, *, fixed: Any = None) -> Floats:
        """The expected record of each row of `X`. Fixed effects not given are at their mean."""
        genotypes = as_genotypes(X)
        predicted = self._gebv(genotypes, MIN_COVERAGE)
        predicted += self.intercept_ + np.sum(self.marker_means_ * self.coef_)
        if fixed is not None:
            terms = columns_for(genotypes.samples, fixed, "fixed")
            predicted += record_effects(terms, self.fixed_effects_)
        return predicted

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R-squared over the records that are not missing. `X` and `y` must be row for row."""
        require_same_order(X, y)
        observed, predicted = np.asarray(y, dtype=float).ravel(), self.predict(X)
        known = ~np.isnan(observed)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(observed[known], predicted[known], sample_weight=weights))

    def marker_effects(self) -> pd.DataFrame:
        """The markers, with the training `mean` of the counted allele and its `effect`."""
        check_is_fitted(self)
        return self.markers_.assign(mean=self.marker_means_, effect=self.coef_)

    def summary(self) -> pd.Series:
        """The main facts of the fit."""
        check_is_fitted(self)
        facts = {"records": self.n_records_, "individuals": self.n_individuals_}
        return pd.Series(facts | {"markers": self.n_features_in_} | self._facts(), dtype=object)

    def _facts(self) -> dict[str, Any]:
        return {}

    def save(self, path: str | PathLike[str]) -> None:
        """Writes a model file for `load`. It holds no individual's genotypes or records."""
        check_is_fitted(self)
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        # A scheme may hold individuals' labels, so parameters that are objects are left out.
        parameters = {k: v for k, v in self.get_params(deep=False).items() if _is_plain(v)}
        content = {"method": type(self).__name__, "parameters": parameters, "fitted": fitted}
        write_archive(path, "model file", content)

    @property
    def feature_names_in_(self) -> Any:
        ids = ids_of(self.markers_)
        if ids is None:
            raise AttributeError("the markers have no ids")
        return ids.to_numpy(dtype=object)

    def _gebv(self, genotypes: Genotypes, min_coverage: float) -> Floats:
        calls = self._matched(genotypes, min_coverage)
        with job(self.n_jobs):
            return calls.times(self.coef_)

    def _matched(self, genotypes: Genotypes, min_coverage: float = MIN_COVERAGE) -> MatchedCalls:
        check_is_fitted(self)
        score = MarkerScore(
            type(self).__name__,
            self.markers_,
            self.ploidy_,
            self.marker_means_,
            self.marker_variances_,
            self.coef_,
        )
        return score.match(genotypes, min_coverage)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or np.isscalar(value)
