"""Ridge regression BLUP: all marker effects from one normal distribution."""

from collections.abc import Mapping
from math import inf
from typing import Any, Literal

import numpy as np

import gebvkit._core as _core
from gebvkit.data.centred import CentredCalls, Floats, blocks
from gebvkit.data.problem import TrainingProblem
from gebvkit.errors import InputError, examples
from gebvkit.models.base import Values
from gebvkit.models.linear import LinearModel
from gebvkit.models.reliability import (
    BLOCK_ENTRIES,
    not_stored,
    quadratic_forms,
    reliability_columns,
)
from gebvkit.models.scoring import Leniency
from gebvkit.models.variances import VarianceComponents, given_ratios
from gebvkit.parameters import checked_number, core_seeds
from gebvkit.runtime import job

_LARGEST_EXACT = 10_000
"""The side of a matrix of 0.8 GB. Iteration is by then several times faster."""


class RRBLUP(VarianceComponents, LinearModel):
    """RR-BLUP, with its variances by REML unless their ratios are given.

    Args:
        heritability: that of a record of the mean weight, if it is known.
        variance_ratios: residual variance / each known variance, as in {"markers": 500, "cage": 4}.
            That of the markers is the ridge penalty.
        solver: "exact" factors a matrix over the individuals or the markers, whichever are fewer.
            "iterative" needs no matrix, and its REML is stochastic. "auto" takes that above 10,000.
        random_state: seeds stochastic REML. None is a fixed seed.
        n_jobs: threads; all by default.

    Attributes after fitting, besides those of a linear model and of `VarianceComponents`:
        marker_variance_: the variance of one marker's effect.
    """

    has_reliability = True

    def __init__(
        self,
        heritability: float | None = None,
        *,
        variance_ratios: Mapping[str, float] | None = None,
        solver: Literal["auto", "exact", "iterative"] = "auto",
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.heritability = heritability
        self.variance_ratios = variance_ratios
        self.solver = solver
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        names = ["markers", *problem.random.sizes.index]
        with job(description="RR-BLUP"):
            regression = _core.Regression(problem.core(), most_copy_bytes=inf)
            spread = regression.variances[: problem.genotypes.shape[1]].sum(keepdims=True)
            given = self._given(names, float(spread[0]), problem.weights.mean())
            if self._iterates(problem):
                (seed,) = core_seeds(0 if self.random_state is None else self.random_state, 1)
                blup = _core.Blup(regression, [], problem.random.sizes.to_numpy(), given, seed)
            elif problem.shared and problem.shared.exact:  # several traits, perhaps of one design
                key = problem.design_digest(), given.tobytes()
                blup = problem.shared.latest("blup", key, lambda: _blup(problem, regression, given))
            else:
                blup = _blup(problem, regression, given)
            fit = blup.fit(regression)
        self._keep_variances(problem, fit, names, spread, spread)
        self.marker_variance_ = float(fit.ratios[0] * fit.residual_variance)
        self._training: tuple[TrainingProblem, Floats] | None = (problem.alone(), fit.ratios.copy())
        self._precision: dict[str, Any] | None = None
        return regression, fit.effects.copy()

    def _iterates(self, problem: TrainingProblem) -> bool:
        if self.solver not in ("auto", "exact", "iterative"):
            raise InputError(f'solver must be "auto", "exact" or "iterative", not {self.solver!r}.')
        predictors = problem.genotypes.shape[1] + len(problem.random.columns)
        large = min(len(problem.first_records), predictors) > _LARGEST_EXACT
        return large if self.solver == "auto" else self.solver == "iterative"

    def _given(self, names: list[str], spread: float, mean_weight: float) -> Floats:
        given = given_ratios(self.variance_ratios, names)
        if self.heritability is not None:
            if not np.isnan(given[0]) or np.isnan(given[1:]).any():
                raise InputError(
                    "with heritability, variance_ratios must give that of every random factor "
                    f'({examples(names[1:], 9) or "none here"}), and not that of "markers".'
                )
            share = checked_number(self.heritability, "heritability", "(0, 1)")
            given[0] = share / (1 - share) * (1 / mean_weight + given[1:].sum()) / (spread or inf)
        return given

    def _reliability(self, candidates: CentredCalls) -> Values:
        precision = self._exact_precision()
        explained, reference = precision["explained"], precision["reference"]
        forms = []
        for block in blocks(len(candidates), 1 + BLOCK_ENTRIES // len(explained)):
            part = candidates.rows(block)
            features = (
                part.dense()
                if reference is None
                else part.products(self._centred(reference, Leniency()))
            )
            forms.append(quadratic_forms(features, explained))
        true_variance = self.marker_variance_ * candidates.squared_norms(self.marker_variances_)
        return reliability_columns(true_variance, true_variance - np.concatenate(forms))

    def _exact_precision(self) -> dict[str, Any]:
        """The variance of a prediction is a quadratic form: in the candidate's calls or, if there
        is a `reference`, in their products with its calls."""
        if self._precision is None:
            if self._training is None:
                raise not_stored()
            problem, ratios = self._training
            regression = _core.Regression(problem.core(), most_copy_bytes=inf)
            explained = _blup(problem, regression, ratios).explained_variance(regression)
            explained *= self.residual_variance_
            reference = None
            if _core.Blup.works_on_rows(regression):
                explained *= ratios[0] ** 2
                reference = problem.candidates().without_ids()
            self._precision = {"explained": explained, "reference": reference}
        return self._precision

    def _stored(self, reliability: bool) -> dict[str, Any]:
        precision = self._exact_precision() if reliability else None
        return {"_training": None, "_precision": precision, "reliability_stored_": reliability}


def _blup(problem: TrainingProblem, regression: _core.Regression, given: Floats) -> _core.Blup:
    gram = None
    if problem.shared and _core.Blup.works_on_rows(regression):
        gram = problem.shared.row_gram(problem.rows[problem.first_records])
    return _core.Blup(
        regression, [] if gram is None else [gram], problem.random.sizes.to_numpy(), given
    )
