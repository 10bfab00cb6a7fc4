"""What all models share: fitting through the one training problem, predicting, and saving."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from gebvkit.data.centred import Floats
from gebvkit.data.genotypes import Genotypes, as_genotypes
from gebvkit.data.ids import as_text, ids_of
from gebvkit.data.join import columns_for, refuse_parts_cut_by_position, require_same_order
from gebvkit.data.problem import TrainingProblem
from gebvkit.data.quality import QualityControl
from gebvkit.data.records import covariate_columns, training_problem
from gebvkit.data.repeats import with_repeats_modelled
from gebvkit.data.screening import Outliers
from gebvkit.display import as_facts, as_html, as_number
from gebvkit.errors import InputError
from gebvkit.io.archive import write_archive
from gebvkit.models.effects import effect_table, record_effects, without_individuals
from gebvkit.models.scoring import MIN_COVERAGE, Leniency, MarkerScore
from gebvkit.runtime import blas_threads, job

_FEWEST_FOR_BLAS_THREADS = 600
"""With fewer records they gain nothing, and while they wait they take processors from the core."""

Values = dict[str, Floats]
"""`gebv` and, where they apply, `genetic_value`, `reliability` and `standard_error`."""


class Model(RegressorMixin, BaseEstimator, ABC):
    """A model of breeding values.

    Attributes after fitting:
        fixed_effects_, random_effects_: tables of `term`, `level`, `mean` and `effect`.
        markers_, ploidy_, coding_: as in the training genotypes.
        trait_, mean_, n_records_, n_individuals_: what the model was trained on.
    """

    has_reliability: ClassVar[bool] = False
    needs_training_data: ClassVar[bool] = False
    """Whether it cannot predict without the training genotypes or pedigree."""

    n_jobs: int | None

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        fixed: Any = None,
        covariates: Any = None,
        random: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        permanent_environment: bool | None = None,
        outliers: Outliers = "stop",
        quality: QualityControl | None = None,
    ) -> Self:
        """Fits the model to the records `y`, joined to `X` by id where both have ids.

        Args:
            X: Genotypes, a DataFrame or a numeric array, with NaN for missing calls.
            y: the records. NaN is missing, and an id may repeat.
            fixed: a table of fixed factors. A column of fractions is taken as a covariate, and
                one of whole numbers is refused, because it could be either.
            covariates: a table of numbers that get a slope each.
            random: a table of random factors.
            sample_weight: precisions. A record's residual variance is divided by its weight.
            groups: labels of individuals that any validation inside the fit keeps together.
            permanent_environment: whether the individual is a random factor. None: if ids repeat.
                With fewer than 20 repeats, each id's records are then averaged instead.
            outliers: "stop" at records that are far from all others, "drop" them or "keep" them.
            quality: limits on allele frequency and call rate.
        """
        refuse_parts_cut_by_position(X, y)
        problem = training_problem(
            X,
            y,
            fixed=fixed,
            covariates=covariates,
            random=random,
            sample_weight=sample_weight,
            groups=groups,
            permanent_environment=permanent_environment,
            outliers=outliers,
            quality=quality,
            relatives=self.relatives(),
        )
        return self.fit_problem(problem)

    def relatives(self) -> pd.Index | None:
        """The individuals whose records the model can use without their genotypes."""
        return None

    def _everyone(self) -> pd.Index | None:
        """Those whom the fitted model can rank by id alone."""
        return None

    def fit_problem(self, problem: TrainingProblem) -> Self:
        """Fits the model to those records of a joined problem that it can use."""
        if not (usable := problem.known_to(self.relatives())).all():
            problem = problem[np.flatnonzero(usable)]
        few = len(problem) < _FEWEST_FOR_BLAS_THREADS and problem.genotypes.calls.packed
        with job(self.n_jobs), blas_threads(1 if few else None):
            self.n_records_, problem = len(problem), self._with_repeats(problem)
            fixed, levels = self._fit(problem.controlled())
        self.fixed_effects_ = effect_table(problem.fixed, fixed)
        self.random_effects_ = effect_table(problem.random, levels)
        self.markers_, self.ploidy_ = problem.genotypes.markers, problem.genotypes.ploidy
        self.coding_ = problem.genotypes.coding
        self.trait_, self.mean_ = problem.trait, problem.mean
        self.n_individuals_ = len(problem.first_records)
        self.n_features_in_ = len(self.markers_)
        self._shareable = {
            "fixed_effects_": without_individuals(self.fixed_effects_, problem.fixed, problem),
            "random_effects_": without_individuals(self.random_effects_, problem.random, problem),
        }
        return self

    def _with_repeats(self, problem: TrainingProblem) -> TrainingProblem:
        return with_repeats_modelled(problem)

    @abstractmethod
    def _fit(self, problem: TrainingProblem) -> tuple[Floats, Floats]:
        """The effects of the problem's fixed and random columns."""

    @abstractmethod
    def _values(self, candidates: Genotypes, leniency: Leniency, reliability: bool) -> Values: ...

    def _score(self, means: Floats, variances: Floats, shares: Floats) -> MarkerScore:
        name = type(self).__name__
        return MarkerScore(
            name, self.markers_, self.ploidy_, self.n_individuals_, means, variances, shares
        )

    def breeding_values(
        self,
        X: Any = None,
        *,
        ids: Iterable[Any] | None = None,
        reliability: bool = False,
        min_coverage: float = MIN_COVERAGE,
        trust_coding: bool = False,
    ) -> pd.DataFrame:
        """Each individual's `gebv`: its deviation from the training mean, in the trait's units.

        Args:
            X: the candidates' genotypes. Markers are matched by id and allele.
            ids: the candidates; by default all of `X`, or else everyone in the model's pedigree.
            reliability: add each value's `reliability` and `standard_error`.
            min_coverage: absent markers take their training mean, with a warning, unless those
                found carry less than this share of the variance of the model's effects.
            trust_coding: where a file names no alleles, accept it although its allele frequencies
                are far from those of training.
        """
        check_is_fitted(self)
        if reliability and not self.has_reliability:
            raise InputError(f"{type(self).__name__} gives no reliabilities.")
        chosen = None if ids is None else as_text(pd.Index([ids] if isinstance(ids, str) else ids))
        if X is not None:
            candidates = as_genotypes(X) if chosen is None else as_genotypes(X)[chosen]
        elif (everyone := self._everyone()) is not None:
            candidates = Genotypes.of_ids((everyone if chosen is None else chosen).rename("id"))
        else:
            raise InputError(f"{type(self).__name__} needs the candidates' genotypes.")
        if len(candidates) == 0:
            raise InputError("there are no candidates.")
        same_source = candidates.markers.index.is_(
            self.markers_.index
        ) and candidates.markers.equals(self.markers_)
        leniency = Leniency(min_coverage, trust_coding, same_source)
        with job(self.n_jobs), blas_threads():
            values = self._values(candidates, leniency, reliability)
        return pd.DataFrame(values, candidates.samples)

    def predict(
        self, X: Any, *, fixed: Any = None, covariates: Any = None, random: Any = None
    ) -> Floats:
        """The expected record of each row of `X`. Effects that are not given are at their mean."""
        values = self.breeding_values(as_genotypes(X))
        predicted = self.mean_ + total_genetic_values(values)
        if fixed is not None:
            terms = columns_for(values.index, fixed, "fixed")
            predicted += record_effects(terms, self.fixed_effects_, random=False)
        if covariates is not None:
            terms = covariate_columns(values.index, covariates)
            predicted += record_effects(terms, self.fixed_effects_, random=False)
        if random is not None:
            terms = columns_for(values.index, random, "random")
            predicted += record_effects(terms, self.random_effects_, random=True)
        return predicted

    def values_of(self, problem: TrainingProblem) -> Values:
        """For each individual of a problem that is part of the same whole as training."""
        by_id = self.relatives() is not None
        candidates = Genotypes.of_ids(problem.individuals.index) if by_id else problem.candidates()
        with job(self.n_jobs), blas_threads():
            return self._values(candidates, Leniency(training_source=True), reliability=False)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R-squared over the records that are not missing. `X` and `y` must be row for row."""
        require_same_order(X, y)
        observed, predicted = np.asarray(y, dtype=float).ravel(), self.predict(X)
        known = ~np.isnan(observed)
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(r2_score(observed[known], predicted[known], sample_weight=weights))

    def summary(self) -> pd.Series:
        """The main facts of the fit."""
        check_is_fitted(self)
        facts = {"records": self.n_records_, "individuals": self.n_individuals_}
        return pd.Series(facts | {"markers": self.n_features_in_} | self._facts(), dtype=object)

    def _facts(self) -> dict[str, Any]:
        return {}

    def __repr__(self, N_CHAR_MAX: int = 700) -> str:
        call = super().__repr__(N_CHAR_MAX)
        if not hasattr(self, "trait_"):
            return call
        return f"{call}, fitted to {self.trait_ or 'a trait'}\n{as_facts(self.summary().to_dict())}"

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "trait_"):
            return super()._repr_mimebundle_(**options)
        facts = self.summary().map(as_number).to_frame(self.trait_ or "")
        return {"text/plain": repr(self), "text/html": as_html(super().__repr__(), facts)}

    def save(
        self, path: str | PathLike[str], *, reliability: bool = False, training_data: bool = False
    ) -> None:
        """Writes a model file for `load`. By default it holds nothing of any individual.

        Args:
            reliability: add what reliabilities need, which can reveal the training genotypes.
            training_data: consent to storing the training genotypes or pedigree, without which a
                kernel model or an ensemble cannot predict.
        """
        check_is_fitted(self)
        self.check_saving(reliability=reliability, training_data=training_data)
        with job(self.n_jobs), blas_threads():
            write_archive(path, "model file", self.contents(reliability))

    def check_saving(self, *, reliability: bool, training_data: bool) -> None:
        """Raises the error that `save` would, and may be called before fitting."""
        name = type(self).__name__
        if reliability and not self.has_reliability:
            raise InputError(f"{name} gives no reliabilities. RR-BLUP and the Bayesian models do.")
        if self.needs_training_data and not training_data:
            raise InputError(
                f"{name} cannot predict without its training genotypes or pedigree, so anyone with "
                "its file can read them. To agree, pass training_data=True (--training-data)."
            )

    def contents(self, reliability: bool) -> dict[str, Any]:
        """What a model file holds."""
        fitted = {name: value for name, value in vars(self).items() if name.endswith("_")}
        fitted |= getattr(self, "_shareable", {}) | self._stored(reliability)
        # A scheme may hold individuals' labels, so parameters that are objects are left out.
        parameters = {k: v for k, v in self.get_params(deep=False).items() if _is_plain(v)}
        return {"method": type(self).__name__, "parameters": parameters, "fitted": fitted}

    def _stored(self, reliability: bool) -> dict[str, Any]:
        """Further attributes for the model file."""
        return {}

    @property
    def feature_names_in_(self) -> Any:
        ids = ids_of(self.markers_)
        if ids is None:
            raise AttributeError("the markers have no ids")
        return ids.to_numpy(dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def total_genetic_values(values: pd.DataFrame | Values) -> Floats:
    return np.asarray(values.get("genetic_value", values["gebv"]))


def _is_plain(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return value is None or np.isscalar(value)
