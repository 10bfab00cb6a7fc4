"""Heritability and the other ratios of variances, for estimates and for draws alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from gebvkit.data.problem import TrainingProblem

RATIO_NAMES = {
    "broad_sense_heritability_": "broad-sense heritability",
    "repeatability_": "repeatability",
    "heritability_of_means_": "heritability of an individual's mean",
}


class VarianceRatios:
    """Attributes after fitting. Those that do not apply to the model or the records are NaN.

    heritability_: the additive variance over the sum of all, for a record of the mean weight.
    broad_sense_heritability_: the same for the whole genetic variance.
    repeatability_: the share of the variance that an individual's records have in common.
    heritability_of_means_: the additive share of the variance of an individual's mean.
    """

    broad_sense_heritability_ = repeatability_ = heritability_of_means_ = np.nan

    def _keep_ratios(
        self,
        problem: TrainingProblem,
        additive: float,
        genetic: float,
        factors: Mapping[str, float],
        residual: float,
    ) -> None:
        """`residual` is the variance at weight 1."""
        total = total_variance(problem, genetic, factors, residual) or np.inf
        self.broad_sense_heritability_ = genetic / total if genetic != additive else np.nan
        self.repeatability_ = self.heritability_of_means_ = np.nan
        if problem.ids.is_unique:
            return
        left = {term: _left_in_means(problem, term) for term in factors}
        shared = sum(variance for term, variance in factors.items() if np.isclose(left[term], 1))
        self.repeatability_ = (genetic + shared) / total
        of_mean = genetic + sum(left[term] * variance for term, variance in factors.items())
        of_mean += residual * np.mean(1 / problem.individual_weights)
        self.heritability_of_means_ = float(additive / (of_mean or np.inf))

    def _ratio_facts(self) -> dict[str, float]:
        ratios = {name: getattr(self, attribute) for attribute, name in RATIO_NAMES.items()}
        return {name: float(ratio) for name, ratio in ratios.items() if not np.isnan(ratio)}


def total_variance(
    problem: TrainingProblem, genetic: Any, factors: Mapping[str, Any], residual: Any
) -> Any:
    """Of a record of the mean weight, so that the unit of the weights does not matter."""
    return genetic + sum(factors.values()) + residual / problem.weights.mean()


def _left_in_means(problem: TrainingProblem, term: str) -> float:
    """The share of a factor's variance that averaging an individual's records leaves."""
    shares = problem.weights / problem.individual_weights[problem.individual]
    averaging = sparse.csr_array((shares, (problem.individual, np.arange(len(problem)))))
    return float((averaging @ problem.random.only([term]).matrix).power(2).sum(axis=1).mean())
