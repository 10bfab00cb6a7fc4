"""Ridge regression BLUP: all marker effects from one normal distribution."""

from collections.abc import Mapping
from math import inf
from typing import Any

import gebvkit._core as _core
from gebvkit.data.problem import Floats, TrainingProblem
from gebvkit.errors import InputError, examples
from gebvkit.models.base import Model
from gebvkit.parameters import checked_number
from gebvkit.runtime import blas_threads, job, notes


class RRBLUP(Model):
    """RR-BLUP, with its variances by exact REML unless their ratio is given.

    Args:
        heritability: the genetic share of the variance at weight 1, if it is known.
        variance_ratios: {"markers": residual variance / marker variance}, the ridge penalty.
        random_state: unused, because the fit draws nothing at random.
        n_jobs: threads; all by default.

    Attributes after fitting, besides those of every model:
        marker_variance_, genetic_variance_, residual_variance_, heritability_.
        heritability_standard_error_: from the curvature of the likelihood; NaN if the
            heritability was given or lies at a boundary.
        at_boundary_: whether REML ended at a heritability of practically 0 or 1.
    """

    def __init__(
        self,
        heritability: float | None = None,
        *,
        variance_ratios: Mapping[str, float] | None = None,
        random_state: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.heritability = heritability
        self.variance_ratios = variance_ratios
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _solve(self, problem: TrainingProblem) -> tuple[_core.Regression, Floats]:
        with job(description="RR-BLUP"), blas_threads():
            regression = _core.Regression(problem.core(), most_copy_bytes=inf)
            spread = float(regression.variances.sum())
            fit = _core.fit_ridge(regression, self._given_ridge(spread))
        self.residual_variance_ = fit.residual_variance
        self.marker_variance_ = fit.residual_variance / fit.ridge if spread else 0.0
        self.genetic_variance_ = self.marker_variance_ * spread
        self.heritability_ = share = spread / (spread + fit.ridge) if spread else 0.0
        self.heritability_standard_error_ = share * (1 - share) * fit.log_ridge_error
        self.at_boundary_ = fit.at_boundary
        if fit.at_boundary:
            notes.info(f"REML ended at the boundary, with a heritability of {share:.0f}.")
        return regression, fit.effects.copy()

    def _given_ridge(self, spread: float) -> float | None:
        ratios = dict(self.variance_ratios or {})
        if self.heritability is not None:
            if ratios:
                raise InputError("give heritability or variance_ratios, not both.")
            share = checked_number(self.heritability, "heritability", "(0, 1)")
            return spread * (1 - share) / share
        if unknown := ratios.keys() - {"markers"}:
            raise InputError(f'variance_ratios takes "markers", not {examples(unknown)}.')
        return checked_number(ratios["markers"], "the ratio for markers") if ratios else None

    def _facts(self) -> dict[str, Any]:
        return {
            "heritability": self.heritability_,
            "its standard error": self.heritability_standard_error_,
            "genetic variance": self.genetic_variance_,
            "residual variance": self.residual_variance_,
        }
